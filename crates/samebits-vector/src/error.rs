//! Why a kernel cannot be mapped, or have its length fixed.

use samebits_types::Type;

/// Why a kernel cannot be mapped, or have its length fixed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel with this name takes or gives a vector or a pointer.
    #[error(
        "`{0}` cannot be mapped over arrays: it takes or gives {1}, and only numbers and bools can be elements"
    )]
    NotScalar(String, Type),
    /// The kernel with this name is portable.
    #[error(
        "`{0}` is portable, and arrays are in the machine's byte order; lower its memory first"
    )]
    Portable(String),
    /// The type has too many lanes at this vscale, or the vscale is 0.
    #[error("{0} cannot be fixed at vscale {1}: a vector has from 1 to {max} lanes", max = samebits_types::MAX_LANES)]
    Lanes(Type, u32),
    /// The result could not be built.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}
