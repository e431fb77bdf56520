//! Numbers that take their type from a neighbour.

use std::fmt;

use samebits_fpenv::{Exceptions, Float, FpEnv, Overflow};
use samebits_types::{F64, ScalarMode};

use crate::Error;
use crate::error::require;

/// A constant that has no type yet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// A truth value.
    Bool(bool),
    /// An integer. It must fit an integer type, and rounds once to a float type.
    Int(i128),
    /// A float, which rounds once to its type.
    Float(f64),
    /// Exactly these bits.
    Bits(u64),
}

impl Literal {
    /// Its bits as a value of `element`. It is an error if it overflows or is of the wrong kind.
    pub fn bits_in(self, element: ScalarMode) -> Result<u64, Error> {
        let mut env = FpEnv::default();
        let (bits, fits) = match (self, element) {
            (Self::Bool(value), ScalarMode::Bool) => (value.into(), true),
            (Self::Int(value), ScalarMode::Int(int)) => (int.wrap(value), int.holds(value)),
            (Self::Int(value), ScalarMode::Float(format)) => {
                (env.int_to_float(format, value, Overflow::Plain), true)
            }
            (Self::Float(value), ScalarMode::Float(format)) => (
                env.convert(F64, format, value.to_bits(), Overflow::Plain),
                !value.is_infinite() || format.has_infinity(),
            ),
            (Self::Bits(bits), _) if element.pointer().is_none() => (bits, bits <= element.mask()),
            _ => {
                return Err(Error::of_type(format!(
                    "the literal {self} cannot have the type {element}"
                )));
            }
        };
        // An MX format may lack a NaN, a zero or a sign.
        let is_partial = element.float().is_some_and(|format| format.is_microscaling());
        let lost = Exceptions::OVERFLOW
            | if is_partial { Exceptions::INVALID } else { Exceptions::empty() };
        require!(
            fits && !env.raised().intersects(lost),
            Type,
            "the literal {self} does not fit {element}"
        );
        Ok(bits)
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => Float::from(value).fmt(f),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
        }
    }
}

/// What an operator accepts beside an [`Expr`](crate::Expr) or a [`Pat`](crate::Pat): another one,
/// or a literal that takes its type.
#[derive(Clone, Copy, Debug)]
pub enum Operand<T> {
    /// A node or a pattern.
    Term(T),
    /// A literal.
    Literal(Literal),
}

impl<T> From<Literal> for Operand<T> {
    fn from(literal: Literal) -> Self {
        Self::Literal(literal)
    }
}

macro_rules! literals {
    ($($native:ty => $kind:ident),*) => {$(
        impl From<$native> for Literal {
            fn from(value: $native) -> Self {
                Self::$kind(value.into())
            }
        }

        impl<T> From<$native> for Operand<T> {
            fn from(value: $native) -> Self {
                Self::Literal(value.into())
            }
        }
    )*};
}

literals!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, u64 => Int, i128 => Int, f64 => Float);
