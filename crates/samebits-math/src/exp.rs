//! 2^x = 2^k · 2^r and e^x = 2^k · e^r, where k is the integer that makes r least.

use std::f64::consts::LOG2_E;

use samebits_graph::{Expr, OpSet};

use crate::Error;
use crate::coefficients::{EXP, EXP2, LN_2};
use crate::primitives::{Nearest, Primitives, power_of_two};

/// How far a result near the ends of the range is kept from them until its last operation.
const HEADROOM: i32 = 64;

/// 2^`d` for an f32 or f64: +∞ where that overflows, 0 where it is below half the least subnormal,
/// and NaN at NaN.
pub fn xexp2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(exp2(Primitives::new("xexp2", d, ops)?, d))
}

pub(crate) fn exp2(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let k = p.nearest(x, 1.0);
    let r = x - k.value;
    // Most of the linear term is the exact r/2, which keeps the rounding errors of the rest small.
    reconstruct(p, x, 1.0, k, 1.0 + p.mul_add(r, p.horner(r, &EXP2), r * 0.5))
}

pub(crate) fn exp(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let (k, ln_2) = (p.nearest(x, LOG2_E), p.pick(&LN_2));
    let (high, low) = (p.mul_add(k.value, -ln_2[0], x), k.value * -ln_2[1]);
    let r = high + low;
    reconstruct(p, x, ln_2[0], k, 1.0 + (high + p.mul_add(r * r, p.horner(r, &EXP), low)))
}

/// 2^`k` · `power`. The result doubles each time that `x` grows by about `doubling`.
fn reconstruct<'g>(
    p: Primitives,
    x: Expr<'g>,
    doubling: f64,
    k: Nearest<'g>,
    power: Expr<'g>,
) -> Expr<'g> {
    // Adding k to the exponent field is right for as long as the result stays normal.
    let bits = power.to_bits() + (k.low_bits << p.format.fraction_bits());
    let is_ordinary = x.abs().lt(f64::from(-p.format.min_exponent() - 1) * doubling);
    (!is_ordinary).select_rare(near_the_ends(p, x, doubling, bits), bits.bitcast(p.format))
}

/// `bits` are the result's, but for an exponent field that may have wrapped.
fn near_the_ends<'g>(p: Primitives, x: Expr<'g>, doubling: f64, bits: Expr<'g>) -> Expr<'g> {
    let (format, is_small) = (p.format, x.lt(0.0));
    let headroom = (HEADROOM as u64) << format.fraction_bits();
    let inside = is_small.select(bits + headroom, bits - headroom).bitcast(format);
    // A real multiplication rounds a subnormal result, and flushes it if the mode says so.
    let result =
        inside * is_small.select(x.literal(power_of_two(-HEADROOM)), power_of_two(HEADROOM));
    let is_below = |exponent: i32| x.lt(f64::from(exponent) * doubling);
    let underflows = is_below(format.min_exponent() - format.significand_bits() as i32 - 1);
    is_below(format.max_exponent() + 2).select(underflows.select(0.0, result), x + f64::INFINITY)
}
