//! 2^x = 2^k · 2^r, where k is the integer nearest to x.

use samebits_graph::{Expr, OpSet};

use crate::Error;
use crate::coefficients::EXP2;
use crate::primitives::{Primitives, power_of_two};

/// How far a result near the ends of the range is kept from them until its last operation.
const HEADROOM: i32 = 64;

/// 2^`d` for an f32 or f64: +∞ where that overflows, 0 where it is below half the least subnormal,
/// and NaN at NaN.
pub fn xexp2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(exp2(Primitives::new("xexp2", d, ops)?, d))
}

pub(crate) fn exp2(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let k = p.nearest(x, 1.0);
    let power = approximate(p, x - k.value);
    // Adding k to the exponent field is right for as long as the result stays normal.
    let bits = power.to_bits() + (k.low_bits << p.format.fraction_bits());
    let is_ordinary = x.abs().lt(-p.format.min_exponent() - 1);
    (!is_ordinary).select_rare(near_the_ends(p, x, bits), bits.bitcast(p.format))
}

/// 2^`r` for |`r`| ≤ 1/2. Most of the linear term is the exact `r`/2, which keeps the rounding errors
/// of the rest small.
fn approximate(p: Primitives, r: Expr<'_>) -> Expr<'_> {
    1.0 + p.mul_add(r, p.horner(r, &EXP2), r * 0.5)
}

/// `bits` are the result's, but for an exponent field that may have wrapped.
fn near_the_ends<'g>(p: Primitives, x: Expr<'g>, bits: Expr<'g>) -> Expr<'g> {
    let (format, is_small) = (p.format, x.lt(0.0));
    let headroom = (HEADROOM as u64) << format.fraction_bits();
    let inside = is_small.select(bits + headroom, bits - headroom).bitcast(format);
    // A real multiplication rounds a subnormal result, and flushes it if the mode says so.
    let result =
        inside * is_small.select(x.literal(power_of_two(-HEADROOM)), power_of_two(HEADROOM));
    let underflows = x.lt(format.min_exponent() - format.significand_bits() as i32);
    x.lt(format.max_exponent() + 1).select(underflows.select(0.0, result), x + f64::INFINITY)
}
