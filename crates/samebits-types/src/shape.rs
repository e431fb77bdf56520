//! The shape of an array.

use core::fmt;

/// The length of one dimension of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// It is known.
    Fixed(u64),
    /// It is given at run time, and is the same wherever it has this name.
    Named(&'static str),
}

impl From<u64> for Extent {
    fn from(length: u64) -> Self {
        Self::Fixed(length)
    }
}

impl From<&'static str> for Extent {
    fn from(name: &'static str) -> Self {
        Self::Named(name)
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(length) => length.fmt(f),
            Self::Named(name) => name.fmt(f),
        }
    }
}

/// The dimensions of an array. A matrix is stored by rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One dimension.
    List([Extent; 1]),
    /// Rows, and then columns.
    Matrix([Extent; 2]),
}

impl Shape {
    /// The length of each dimension.
    pub const fn extents(&self) -> &[Extent] {
        match self {
            Self::List(extents) => extents,
            Self::Matrix(extents) => extents,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List([length]) => write!(f, "[{length}]"),
            Self::Matrix([rows, columns]) => write!(f, "[{rows}, {columns}]"),
        }
    }
}
