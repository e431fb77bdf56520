//! Why a call gives no result.

use samebits_graph::{Location, Statement};

/// A limit that a [`Machine`](crate::Machine) sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    /// The one of [`with_step_limit`](crate::Machine::with_step_limit).
    Steps,
    /// The one of [`with_memory_limit`](crate::Machine::with_memory_limit).
    Memory,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments do not fit the parameters.
    Arguments,
    /// An argument is outside its parameter's bounds.
    Bounds,
    /// The machine or the engine cannot run this kernel.
    Unsupported,
    /// An access reaches outside its buffer or slot.
    OutOfBounds,
    /// An access is less aligned than it says.
    Misaligned,
    /// A load reads private memory that was never written.
    Uninitialised,
    /// A portable kernel reads private memory at another width than it wrote it.
    WidthMismatch,
    /// The call needs more steps or memory than the machine allows.
    Limit,
}

/// Why a call gives no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    limit: Option<Limit>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), location: None, limit: None }
    }

    pub(crate) fn over(limit: Limit, message: String) -> Self {
        Self { limit: Some(limit), ..Self::new(ErrorKind::Limit, message) }
    }

    /// Names the loop that was running, unless a statement inside it has been named.
    pub(crate) fn in_loop(self, statement: &Statement) -> Self {
        if self.location.is_some() || self.limit != Some(Limit::Steps) {
            return self;
        }
        Self { location: statement.location(), ..self }
    }

    /// Names the statement at fault, of which the message so far is the predicate.
    pub(crate) fn of(self, statement: &Statement) -> Self {
        Self {
            message: format!("{statement} {}", self.message),
            location: statement.location(),
            ..self
        }
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The machine's limit that the call reached, if raising one would help.
    pub fn limit(&self) -> Option<Limit> {
        self.limit
    }

    /// Where the statement at fault was written, if that is known.
    pub fn location(&self) -> Option<Location> {
        self.location
    }
}

/// Returns an [`Error`] of the given kind unless the condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)*)));
        }
    };
}

pub(crate) use require;
