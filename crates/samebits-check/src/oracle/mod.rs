//! True values, and the distance of a result from one.
//!
//! CORE-MATH gives the nearest f64. Double-double series give what is left over, which says on which
//! side of it the true value lies, and must agree with it to half a last place.

mod constants;
mod custom;
mod double;
mod position;
mod power;
mod series;
mod standard;

use std::fmt;
use std::str::FromStr;

use samebits_fpenv::{DenormalMode, Float};
use samebits_graph::Op;

pub(crate) use constants::two_over_pi;
pub use custom::{Comparison, Metric, Oracle};
pub(crate) use double::scaled;
pub use position::UlpError;
pub(crate) use standard::{Standard, as_read};

use crate::Error;

/// A real function that results can be measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Function {
    /// 2^x.
    Exp2,
    /// The base-2 logarithm.
    Log2,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// e^x.
    Exp,
    /// The natural logarithm.
    Log,
    /// The hyperbolic tangent.
    Tanh,
    /// The square root.
    Sqrt,
    /// x^y.
    Pow,
}

impl Function {
    /// Every function.
    pub const ALL: &[Self] = &[
        Self::Exp2,
        Self::Log2,
        Self::Sin,
        Self::Cos,
        Self::Exp,
        Self::Log,
        Self::Tanh,
        Self::Sqrt,
        Self::Pow,
    ];

    /// The op that means its correctly rounded value.
    pub const fn op(self) -> Op {
        match self {
            Self::Exp2 => Op::Exp2,
            Self::Log2 => Op::Log2,
            Self::Sin => Op::Sin,
            Self::Cos => Op::Cos,
            Self::Exp => Op::Exp,
            Self::Log => Op::Log,
            Self::Tanh => Op::Tanh,
            Self::Sqrt => Op::Sqrt,
            Self::Pow => Op::Pow,
        }
    }

    /// Its name, which is that of its op.
    pub const fn name(self) -> &'static str {
        self.op().name()
    }

    /// The number of its arguments.
    pub const fn arity(self) -> usize {
        self.op().arity()
    }

    /// How far the bits `result` are from this function of `arguments`, on a machine with a concrete
    /// `mode`: the arguments are flushed first, and a result may be the flushed form of a right one.
    pub fn error(
        self,
        arguments: &[Float],
        result: u64,
        mode: DenormalMode,
    ) -> Result<UlpError, Error> {
        let (Some(&x), Some(&y), true) =
            (arguments.first(), arguments.last(), arguments.len() == self.arity())
        else {
            return Err(Error::Signature(format!("`{self}` takes {} arguments", self.arity())));
        };
        Ok(Standard::Known(self).at([x, y], mode).compare(result)?.error())
    }

    /// The f64 nearest to the true value of a function of one argument.
    pub(crate) fn nearest(self, x: f64) -> f64 {
        self.nearest_at([x; 2])
    }

    fn nearest_at(self, [x, y]: [f64; 2]) -> f64 {
        match self {
            Self::Exp2 => core_math::exp2(x),
            Self::Log2 => core_math::log2(x),
            Self::Sin => core_math::sin(x),
            Self::Cos => core_math::cos(x),
            Self::Exp => core_math::exp(x),
            Self::Log => core_math::log(x),
            Self::Tanh => core_math::tanh(x),
            Self::Sqrt => x.sqrt(),
            Self::Pow => core_math::pow(x, y),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Function {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .iter()
            .copied()
            .find(|function| function.name() == name)
            .ok_or_else(|| Error::UnknownFunction(name.into()))
    }
}
