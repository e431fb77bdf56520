//! Why compiled code gives no result.

/// Why compiled code gives no result. A variant with one string holds the whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program that is needed is not installed.
    #[error("{tool} was not found; on Debian, install {package}")]
    #[non_exhaustive]
    MissingTool {
        /// The program.
        tool: String,
        /// The packages that have it.
        package: String,
    },
    /// Something else that is needed is not there, such as a GPU or Rust's library for a target.
    #[error("{0}")]
    Missing(String),
    /// This CPU cannot run the target with this name, and no emulator will do.
    #[error("this CPU does not have the instructions of `{0}`")]
    MissingInstructions(String),
    /// A compiler or a linker failed.
    #[error("{0}")]
    Build(String),
    /// A library cannot be loaded, or lacks the function.
    #[error("{0}")]
    Load(String),
    /// The call cannot be made, such as one at a vector length that the machine lacks.
    #[error("{0}")]
    Call(String),
    /// The compiled code crashed or exited.
    #[error("{0}")]
    Crash(String),
    /// A compilation or a call outlasted its time limit.
    #[error("{0}")]
    TimeLimit(String),
    /// The code changed its caller's float mode, or gave other bits in another.
    #[error("{0}")]
    Mode(String),
    /// A temporary file could not be written or read.
    #[error("a temporary file cannot be used: {0}")]
    Io(std::io::Error),
    /// A kernel could not be emitted.
    #[error(transparent)]
    Emit(#[from] samebits_emit::Error),
    /// The target lacks the mode that was asked for.
    #[error(transparent)]
    Target(#[from] samebits_target::Error),
    /// The arguments do not fit the kernel.
    #[error(transparent)]
    Arguments(#[from] samebits_interp::Error),
}

impl Error {
    /// Whether it only says that this machine lacks something.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::MissingTool { .. } | Self::Missing(_) | Self::MissingInstructions(_))
    }
}

// The message has the cause, so it is no `source` as well.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
