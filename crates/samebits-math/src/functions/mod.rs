//! One file for each math function.

// A definition is unused if its function has no row in the table of `samebits-graph`.
#![deny(dead_code)]

pub(crate) mod cos;
pub(crate) mod exp;
pub(crate) mod exp2;
pub(crate) mod log;
mod log10;
pub(crate) mod log2;
pub(crate) mod pow;
pub(crate) mod sin;
pub(crate) mod tanh;

use samebits_graph::{Expr, MathFunction};

use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::primitives::Primitives;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

/// All that lowering knows of one function.
pub(crate) struct Definition {
    /// The function of f32 or f64 operands, within 1 ulp.
    pub faithful: for<'g> fn(Primitives, &[Expr<'g>]) -> Expr<'g>,
    /// The fast path to its correctly rounded value.
    pub fast: for<'g> fn(Working, &[Argument<'g>]) -> Estimate<'g>,
    /// The fast path of f32 is quicker in pairs of f32 than in f64 where so many rows fit in registers.
    pub rows_for_pairs: Option<u32>,
    /// The slow path, for arguments that give none of the fast path's special values.
    pub slow: for<'g> fn(Multiword<'g>, &[Unpacked<'g>]) -> Scaled<'g>,
    pub subnormals: Subnormals,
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
