//! What cannot be done in software.

use samebits_fpenv::DenormalMode;
use samebits_graph::Op;
use samebits_types::{ScalarFloatMode, Type};

/// What cannot be done in software.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Software would not raise the exceptions that a strict kernel observes.
    #[error(
        "a `strict` kernel cannot have `{op}` on {ty} under {mode} done in software, which keeps no exception flags"
    )]
    #[non_exhaustive]
    Strict {
        /// The op.
        op: Op,
        /// The type of its first operand.
        ty: Type,
        /// The mode that it needs.
        mode: DenormalMode,
    },
    /// A mode is chosen at run time, and the machine's is not.
    #[error("the mode of {0} is `dynamic`, so it cannot be flushed in software; state the mode")]
    Dynamic(ScalarFloatMode),
    /// The kernel with this name has arrays or reductions.
    #[error("`{0}` has arrays or reductions; lower them to loops first")]
    NeedsLoops(String),
    /// The result could not be built.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
}
