//! 2^x = 2^k · 2^r, where k is the integer nearest to x.

use samebits_graph::{Expr, OpSet};

use super::{Definition, Subnormals};
use crate::Error;
use crate::kit::coefficients::{EXP2, LN_2};
use crate::kit::double_word::DoubleWord;
use crate::kit::exponential::{Power, estimate, is_outside, precise};
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| exp2(p, x[0]),
    correct: Some(correct),
    subnormals: Subnormals::Exponential(1.0),
};

/// 2^`d` for an f32 or f64: +∞ where that overflows, 0 where it is below half the least subnormal,
/// and NaN at NaN.
pub fn xexp2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(exp2(Primitives::new("xexp2", d, ops)?, d))
}

fn exp2(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let k = p.nearest(x, 1.0);
    let r = x - k.value;
    // Most of the linear term is the exact r/2, which keeps the rounding errors of the rest small.
    Power::new(p, x, 1.0, k, 1.0 + p.mul_add(r, p.fitted(r, &EXP2), r * 0.5)).value()
}

fn correct(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let precise = precise(p, x, |x| {
        let (k, ln_2) = (p.nearest(x, 1.0), DoubleWord::literal(x, p.pick(&LN_2)));
        let r = p.two_product(x - k.value, ln_2.high);
        (k, DoubleWord { low: p.mul_add(x - k.value, ln_2.low, r.low), ..r })
    });
    Paths { estimate: estimate(p, x), is_outside: is_outside(x, 1.0), precise }
}
