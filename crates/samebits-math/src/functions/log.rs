//! log(x) = e · log(2) - log(c) + log(1 + r), by the reduction in `kit::logarithm`.

use samebits_graph::Expr;

use super::{Definition, Subnormals};
use crate::kit::coefficients::LOG1P;
use crate::kit::logarithm::{
    Reduced, logarithm, of_mantissa, paths, precise_log, reduce, up_to_linear,
};
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| log(p, x[0]),
    correct: Some(correct),
    subnormals: Subnormals::Logarithmic(std::f64::consts::LN_2),
};

fn log<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |reduced @ Reduced { r, .. }| {
        let linear = up_to_linear(p, reduced);
        linear.high + p.mul_add(r * r, p.fitted(r, &LOG1P), linear.low)
    })
}

fn correct(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let reduced = reduce(p, x.to_bits());
    let estimate = p.mul_add(reduced.e, std::f64::consts::LN_2, of_mantissa(p, reduced));
    paths(p, x, estimate, precise_log(p, reduced))
}
