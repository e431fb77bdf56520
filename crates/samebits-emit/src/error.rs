//! Why no code can be written.

/// Why no code can be written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The language or the target cannot express something in the kernel.
    #[error("`{kernel}` cannot be emitted: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// What is in the way.
        reason: String,
    },
    /// The kernel cannot be lowered.
    #[error(transparent)]
    Target(#[from] samebits_target::Error),
    /// A pass could not build its result.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}

impl Error {
    /// The fault in a kernel that it stems from, which may have a place in the source.
    pub fn in_graph(&self) -> Option<&samebits_graph::Error> {
        use samebits_target::Error::{Graph, Vector};
        match self {
            Self::Graph(fault)
            | Self::Target(Graph(fault) | Vector(samebits_vector::Error::Graph(fault))) => {
                Some(fault)
            }
            _ => None,
        }
    }

    /// The error of a writer that cannot express something in `kernel`.
    pub fn unsupported(kernel: &samebits_graph::Kernel, reason: impl Into<String>) -> Self {
        Self::Unsupported { kernel: kernel.name().into(), reason: reason.into() }
    }
}
