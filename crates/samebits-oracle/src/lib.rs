//! True values of math functions, and the distance of a result from one.
//!
//! CORE-MATH gives the nearest f64. Double-double series give what is left over, which says on which
//! side of it the true value lies, and must agree with it to half a last place.
//!
//! ```
//! use samebits_oracle::Function;
//! use samebits_oracle::fpenv::DenormalMode;
//!
//! let one_too_many = u64::from(std::f32::consts::E.to_bits() + 1);
//! let error = Function::Exp.error(&[1.0f32.into()], one_too_many, DenormalMode::IEEE)?;
//! assert!(!error.is_correct() && error.ulps() < 1.0);
//! # Ok::<(), samebits_oracle::Error>(())
//! ```

#![forbid(unsafe_code)]

mod ball;
mod constants;
mod custom;
mod double;
mod functions;
mod landmarks;
mod position;
mod series;
mod special;
mod standard;

pub use ball::Ball;
pub use custom::{Comparison, Metric, Oracle};
pub use double::scaled;
pub use functions::{Addition, Draw, Function};
pub use position::UlpError;
pub use samebits_fpenv::{self as fpenv, types};
pub use standard::{Point, Standard, as_read};

/// Why there is no true value to give.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No function has this name.
    #[error("there is no function `{0}` to measure against; the functions are {names}", names = Function::names())]
    UnknownFunction(String),
    /// The function was given the wrong number of arguments.
    #[error("`{0}` takes {count} arguments", count = .0.arity())]
    Arity(Function),
    /// Two independent computations of the function at these arguments differ, so neither can be trusted.
    #[error("the oracle disagrees with CORE-MATH on {0} of {1:?}")]
    Disagreement(Function, Vec<f64>),
    /// The [`Oracle`] of this name gave too large a [`rest`](Oracle::rest) at these arguments.
    #[error("the oracle `{0}` has a rest of more than half a last place at {1:?}")]
    Rest(String, Vec<f64>),
}
