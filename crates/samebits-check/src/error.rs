//! Why a check could not be made.

/// Why a check could not be made. A check that finds a fault is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel does not have the form that the check needs.
    #[error("{0}")]
    Signature(String),
    /// An argument, an option or an expected result is not well written.
    #[error("{0}")]
    Input(String),
    /// A saved report cannot be read, or cannot be merged with the others.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// There is no true value to measure against.
    #[cfg(feature = "sweep")]
    #[error(transparent)]
    Oracle(#[from] samebits_oracle::Error),
    /// Native code could not be built or run.
    #[cfg(feature = "native")]
    #[error(transparent)]
    Run(samebits_run::Error),
    /// A file test could not be read.
    #[error(transparent)]
    Parse(#[from] samebits_text::ParseError),
    /// A kernel could not be emitted.
    #[cfg(feature = "native")]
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

// A fault of the kernel is the same variant whichever crate found it.
#[cfg(feature = "native")]
impl From<samebits_run::Error> for Error {
    fn from(error: samebits_run::Error) -> Self {
        match error {
            samebits_run::Error::Emit(error) => Self::Emit(error),
            samebits_run::Error::Target(error) => Self::Target(error),
            samebits_run::Error::Arguments(error) => Self::Interpreter(error),
            error => Self::Run(error),
        }
    }
}

/// What is wrong with saved reports. A variant with one string holds the whole message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// The text is not a whole report.
    #[error("{0}")]
    Unreadable(String),
    /// The report has the first of these format versions, and this release reads the second.
    #[error("this report has format version {0}, and this release reads version {1}")]
    Version(u32, u32),
    /// There are none.
    #[error("there are no reports to merge")]
    Empty,
    /// Two belong to different jobs.
    #[error("{0}")]
    Mismatched(String),
    /// Two are of the same shard.
    #[error("{0}")]
    Repeated(String),
    /// Some shards have no report.
    #[error("{0}")]
    Missing(String),
    /// Every shard is there, but their results do not cover the job.
    #[error("the shards do not add up to their job, so one is damaged or mislabelled")]
    Incomplete,
}
