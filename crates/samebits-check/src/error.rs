//! Why a check could not be made.

/// Why a check could not be made. A check that finds a fault is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No true function has this name.
    #[error("there is no function `{0}` to measure against; the functions are {names}", names = crate::oracle::Function::ALL.iter().map(|f| f.name()).collect::<Vec<_>>().join(", "))]
    UnknownFunction(String),
    /// The kernel does not have the form that the check needs.
    #[error("{0}")]
    Signature(String),
    /// Two independent computations of a true value differ, so neither can be trusted.
    #[error("the oracle disagrees with CORE-MATH on {function} of {input:?}")]
    #[non_exhaustive]
    Oracle {
        /// The function.
        function: crate::oracle::Function,
        /// Its arguments.
        input: Vec<f64>,
    },
    /// An argument, an option or an expected result is not well written.
    #[error("{0}")]
    Input(String),
    /// A program that native code needs is not installed.
    #[error("{tool} was not found; on Debian, install {package}")]
    #[non_exhaustive]
    MissingTool {
        /// The program.
        tool: String,
        /// The packages that have it.
        package: String,
    },
    /// This CPU cannot run the target with this name, and no emulator will do.
    #[error("this CPU does not have the instructions of `{0}`")]
    MissingInstructions(String),
    /// A compiler or the compiled code failed or crashed.
    #[error("{0}")]
    Tool(String),
    /// A compilation or a native call outlasted its time limit.
    #[error("{0}")]
    TimeLimit(String),
    /// A saved report cannot be read, or cannot be merged with the others.
    #[error("{0}")]
    Report(String),
    /// A temporary file could not be written or read.
    #[error("a temporary file cannot be used: {0}")]
    Io(std::io::Error),
    /// A file test could not be read.
    #[error(transparent)]
    Parse(#[from] samebits_text::ParseError),
    /// A kernel could not be emitted.
    #[error(transparent)]
    Emit(#[from] samebits_emit::Error),
    /// A kernel could not be built.
    #[error(transparent)]
    Graph(#[from] samebits_graph::Error),
    /// A kernel could not be lowered.
    #[error(transparent)]
    Target(#[from] samebits_target::Error),
    /// A kernel could not be run.
    #[error(transparent)]
    Interpreter(#[from] samebits_interp::Error),
}

// The message has the cause, so it is no `source` as well.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
