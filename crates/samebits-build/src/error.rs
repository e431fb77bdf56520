//! Why a build fails.

use std::io;
use std::path::PathBuf;

use samebits_text::ParseError;

/// Why a build fails.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Cargo has not set this variable.
    #[error("`{0}` is not set; call this from a build script")]
    NotABuildScript(&'static str),
    /// A source cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// The output cannot be written.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// A source has a fault. It prints with the line, and a caret under the place.
    #[error(transparent)]
    Source(#[from] ParseError),
    /// A kernel cannot be emitted. This is the whole message.
    #[error("{0}")]
    Kernel(String),
}
