//! 2^x = 2^k · 2^r, where k is the integer nearest to x.

use samebits_graph::{Expr, OpSet};

use super::{Definition, Faithful, Small, Subnormals};
use crate::Error;
use crate::kit::coefficients::EXP2;
use crate::kit::faithful::exponential::Power;
use crate::kit::fast::exponential::{Base, exponential};
use crate::kit::primitives::Primitives;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| exponential(w, x[0], Base::Two),
    rows_for_pairs: Some(8),
    slow: |m, x| elementary::exp2(m, &x[0].times(&m.constant(1.0))).with_ties(),
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| exp2(p, x[0]), Subnormals::Exponential(1.0)),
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
