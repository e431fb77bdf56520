//! Why a kernel cannot be lowered.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Location, Op};
use samebits_types::Type;

/// Why a kernel cannot be lowered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No target has this name.
    #[error("there is no target `{0}`; the targets are {names}, or give the path of a `.toml` file{hint}", names = crate::NAMES.join(", "), hint = crate::field::suggestion(.0, crate::NAMES.iter().copied()))]
    UnknownTarget(String),
    /// A target file cannot be opened, for this reason.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(std::path::PathBuf, String),
    /// A target file has a mistake.
    #[error(transparent)]
    File(#[from] samebits_source::ParseError),
    /// The target lacks an op, and no pass can make it from those that it has.
    #[error("{need}, which the target `{target}` does not have{advice}")]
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
        /// What the kernel needs, in the terms in which it was written.
        need: Box<str>,
        /// What more there is to say.
        advice: Box<str>,
        /// The statement that needs it, if that is known.
        location: Option<Location>,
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
