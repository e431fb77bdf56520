//! e^x = 2^k · e^r, where k is the integer that makes r least.

use std::f64::consts::{LN_2 as DOUBLING, LOG2_E};

use samebits_graph::Expr;

use super::{Definition, Subnormals};
use crate::kit::coefficients::LN_2;
use crate::kit::exponential::{Power, beyond_linear, estimate, is_outside, precise, reduce};
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| exp(p, x[0]),
    correct: Some(correct),
    subnormals: Subnormals::Exponential(DOUBLING),
};

fn exp(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let (k, r) = reduce(p, x, None);
    Power::new(p, x, p.pick(&LN_2)[0], k, 1.0 + (r.high + beyond_linear(p, r))).value()
}

fn correct<'g>(p: Primitives, x: Expr<'g>) -> Paths<'g> {
    let precise = precise(p, x, |x| reduce(p, x, None));
    Paths { estimate: estimate(p, x * LOG2_E), is_outside: is_outside(x, DOUBLING), precise }
}
