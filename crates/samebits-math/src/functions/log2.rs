//! log2(x) = e - log2(c) + log2(1 + r), by the reduction in `kit::logarithm`.

use samebits_graph::{Expr, OpSet};

use super::{Definition, Faithful, Small, Subnormals};
use crate::Error;
use crate::kit::coefficients::{LOG2_1P, LOG2_E, LOG2_HIGH, LOG2_LOW};
use crate::kit::faithful::logarithm::{Reduced, logarithm};
use crate::kit::fast::logarithm::{self as fast, Base};
use crate::kit::primitives::Primitives;
use crate::kit::slow::{elementary, float::Scaled};

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| fast::logarithm(w, x[0], Base::TWO),
    rows_for_pairs: Some(32),
    // An 8-bit format has too few bits for every exponent.
    slow: |m, x| Scaled::from(elementary::log2(m, &x[0].size())).with_ties(),
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| log2(p, x[0]), Subnormals::Logarithmic(1.0)),
};

/// The base-2 logarithm of an f32 or f64, subnormals included: +∞ at +∞, -∞ at both zeros, and NaN
/// below zero and at NaN.
pub fn xlog2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(log2(Primitives::new("xlog2", d, ops)?, d))
}

fn log2<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |Reduced { e, row, r }| {
        let whole = e + p.entry(row, p.pick(&LOG2_HIGH));
        let head = p.product_and_sum(r, r.literal(p.pick(&LOG2_E)[0]), whole);
        let tail = p.mul_add(r, p.fitted(r, &LOG2_1P), p.entry(row, p.pick(&LOG2_LOW)));
        head.high + (head.low + tail)
    })
}
