//! Why a kernel cannot be lowered.

use samebits_fpenv::DenormalMode;
use samebits_graph::Op;
use samebits_types::Type;

/// Why a kernel cannot be lowered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No target has this name.
    #[error("there is no target `{0}`; the targets are {names}", names = crate::NAMES.join(", "))]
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
    /// The target with this name cannot be put in this mode at run time.
    #[error("the target `{0}` has no denormal mode {1} to choose at run time")]
    NoSuchMode(String, DenormalMode),
    /// An op is not offered with the accuracy that was asked for.
    #[error(transparent)]
    Math(#[from] samebits_math::Error),
    /// Something that the target lacks cannot be done in software.
    #[error(transparent)]
    Legalize(#[from] samebits_legalize::Error),
    /// The kernel cannot be mapped, or have its vector length fixed.
    #[error(transparent)]
    Vector(#[from] samebits_vector::Error),
    /// A pass could not build its result.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}
