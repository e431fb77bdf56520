//! Why a kernel cannot be lowered.

use samebits_graph::Op;
use samebits_types::Type;

/// Why a kernel cannot be lowered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No target has this name.
    #[error("there is no target `{0}`; the targets are {names}", names = crate::Target::NAMES.join(", "))]
    UnknownTarget(String),
    /// The target lacks an op, and no pass can make it from those that it has.
    #[error("`{kernel}` needs `{op}` on {ty}, which the target `{target}` does not have")]
    #[non_exhaustive]
    Illegal {
        /// The kernel's name.
        kernel: String,
        /// The target's name.
        target: String,
        /// The op.
        op: Op,
        /// The type that it lacks the op on.
        ty: Type,
    },
    /// A pass could not build its result.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}
