//! What can be wrong with a kernel.

use std::fmt;

use crate::{MAX_NESTING, MAX_NODES};

/// A place in source text. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An operand, literal or result has the wrong type.
    Type,
    /// A node of another graph was used.
    ForeignNode,
    /// Blocks do not nest, a value is used outside its block, or a path does not return.
    Structure,
    /// A name, a parameter's bounds or a slot is not valid.
    Signature,
    /// A memory access or a bitcast breaks a rule of its layout, or cannot be done.
    Access,
    /// A `strict` kernel holds an op whose exceptions are not defined.
    Strict,
    /// The kernel is too large or too deeply nested.
    Limit,
    /// Rewriting did not come to an end.
    OutOfFuel,
}

/// Why a node or kernel cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", place.as_ref().map_or(String::new(), |place| format!("{place}: ")))]
pub struct Error {
    kind: ErrorKind,
    message: String,
    place: Option<Box<str>>,
    location: Option<Location>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), place: None, location: None }
    }

    pub(crate) fn of_type(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Type, message)
    }

    /// The error of a kernel that has, or would have, more than [`MAX_NODES`].
    pub fn too_many_nodes() -> Self {
        Self::new(ErrorKind::Limit, format!("a kernel may have at most {MAX_NODES} nodes"))
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorKind::Limit, format!("blocks may nest at most {MAX_NESTING} deep"))
    }

    /// This error, with `cause` after its message.
    #[must_use]
    pub fn because(self, cause: impl fmt::Display) -> Self {
        Self { message: format!("{}, and {cause}", self.message), ..self }
    }

    /// This error, at the statement that is being built.
    pub(crate) fn near(self, location: Option<Location>) -> Self {
        Self { place: location.map(|location| location.to_string().into()), location, ..self }
    }

    /// This error, at the place that is called `name`, unless it already has a place.
    pub(crate) fn or_at(self, name: impl fmt::Display, location: Option<Location>) -> Self {
        match self.place {
            None => Self { place: Some(name.to_string().into()), location, ..self },
            Some(_) => self,
        }
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, without where.
    pub fn message(&self) -> &str {
        &self.message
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

/// The panic of an operator whose checked twin failed.
#[track_caller]
#[inline]
pub(crate) fn or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
