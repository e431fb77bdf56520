//! One file for each math function.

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

use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;

/// All that lowering knows of one function.
pub(crate) struct Definition {
    /// The function of f32 or f64 operands, within 1 ulp.
    pub faithful: for<'g> fn(Primitives, &[Expr<'g>]) -> Expr<'g>,
    /// The ways to its correctly rounded value in f32, from an f64 operand.
    pub correct: Option<for<'g> fn(Primitives, Expr<'g>) -> Paths<'g>>,
    pub subnormals: Subnormals,
}

/// Where a function meets subnormal numbers. Those of bf16 are subnormal in f32 too, and so need care.
#[derive(Clone, Copy)]
pub(crate) enum Subnormals {
    /// Its result is the same for zero and for any of them.
    Ignored,
    /// One is its own result.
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
