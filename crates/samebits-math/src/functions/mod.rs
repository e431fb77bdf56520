//! One file for each math function.

// A definition is unused if its function has no row in the table of `samebits-graph`.
#![deny(dead_code)]

mod acos;
mod acosh;
mod asin;
mod asinh;
mod atan;
mod atan2;
mod atanh;
mod cbrt;
pub(crate) mod cos;
mod cosh;
mod cospi;
mod erf;
mod erfc;
pub(crate) mod exp;
mod exp10;
pub(crate) mod exp2;
mod expm1;
mod hypot;
mod lgamma;
pub(crate) mod log;
mod log10;
mod log1p;
pub(crate) mod log2;
pub(crate) mod pow;
mod rsqrt;
pub(crate) mod sin;
mod sinh;
mod sinpi;
mod tan;
pub(crate) mod tanh;
mod tgamma;

use samebits_graph::{Expr, MathFunction};

use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::primitives::Primitives;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

/// The fast path to a correctly rounded value.
type Fast = for<'g> fn(Working, &[Argument<'g>]) -> Estimate<'g>;
/// The slow path, for arguments that give none of the fast path's special values.
type Slow = for<'g> fn(Multiword<'g>, &[Unpacked<'g>]) -> Scaled<'g>;

/// All that lowering knows of one function.
pub(crate) struct Definition {
    pub fast: Fast,
    pub slow: Slow,
    /// Whether the slow path of one argument loses so many bits that it needs the places of two.
    pub is_long: bool,
    /// The fast path of f32 is quicker in pairs of f32 than in f64 where so many rows fit in registers.
    pub rows_for_pairs: Option<u32>,
    pub small: Small,
    pub faithful: Faithful,
}

impl Definition {
    const fn new(fast: Fast, slow: Slow) -> Self {
        Self {
            fast,
            slow,
            is_long: true,
            rows_for_pairs: None,
            small: Small::Other,
            faithful: Faithful::Untested,
        }
    }
}

/// Whether a small argument is its own result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Small {
    Other,
    /// The function is x + O(x²).
    Linear,
    /// It is x + O(x³).
    Odd,
    /// The same, and the inline estimate gives x itself, with no help.
    OddAndEstimated,
}

/// How a function comes within 1 ulp.
#[derive(Clone, Copy)]
pub(crate) enum Faithful {
    /// By an algorithm of its own, for f32 or f64 operands.
    Own(for<'g> fn(Primitives, &[Expr<'g>]) -> Expr<'g>, Subnormals),
    /// By the fast path, without the rounding test.
    Untested,
    /// By the fast path. The inline estimate is vague next to a zero, where the test passes it on to the general one.
    Tested,
    /// Only by way of the slow path, since any estimate is vague next to a zero.
    Correct,
}

/// Where a function meets subnormal numbers. Those of bf16 are subnormal in f32 too, and so need care.
#[derive(Clone, Copy)]
pub(crate) enum Subnormals {
    /// Its result is the same for zero and for any of them.
    Ignored,
    /// One is its own result, as is any argument whose square is lost beside 1.
    Kept,
    /// It gives them. Its result doubles each time that its argument grows by this much.
    Exponential(f64),
    /// It takes them. Its result grows by this much each time that its argument doubles.
    Logarithmic(f64),
    /// It takes and gives them, as `pow` does.
    Power,
}

pub(crate) fn definition(function: MathFunction) -> &'static Definition {
    macro_rules! by_name {
        ($($(#[$doc:meta])* $op:ident $name:ident $single:ident $operands:tt;)*) => {
            match function { $(MathFunction::$op => &$name::DEFINITION,)* }
        };
    }
    samebits_graph::for_each_math_function!(by_name)
}
