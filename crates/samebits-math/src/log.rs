//! log(x) = e · log(2) + log(1 + f), where x = 2^e · (1 + f) and 1 + f is within √2 of 1.

use std::f64::consts::FRAC_1_SQRT_2;

use samebits_fpenv::Float;
use samebits_graph::{Expr, OpSet};

use crate::Error;
use crate::coefficients::{LN_2, LOG1P, LOG2_E};
use crate::primitives::{Pair, Primitives, power_of_two};

/// The base-2 logarithm of an f32 or f64, subnormals included: +∞ at +∞, -∞ at both zeros, and NaN
/// below zero and at NaN.
pub fn xlog2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(log2(Primitives::new("xlog2", d, ops)?, d))
}

pub(crate) fn log2<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |e, natural| {
        let log2_e = p.pick(&LOG2_E);
        let fraction = p.scale(natural, [log2_e[0], log2_e[1]]);
        let sum = Pair::sum(e, fraction.high);
        sum.high + (sum.low + fraction.low)
    })
}

pub(crate) fn log<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |e, natural| {
        let ln_2 = p.pick(&LN_2);
        let sum = Pair::sum(e * ln_2[0], natural.high);
        sum.high + (sum.low + p.mul_add(e, ln_2[1], natural.low))
    })
}

/// `join` makes the result of e and log(1 + f).
fn logarithm<'g>(
    p: Primitives,
    x: Expr<'g>,
    join: impl FnOnce(Expr<'g>, Pair<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let format = p.format;
    // Anything but a positive, finite, normal number.
    let is_unusual =
        (x.to_bits() - format.min_normal()).gt(format.max_finite() - format.min_normal());
    let (e, f) = reduce(p, is_unusual.select_rare(normalised_bits(p, x), x.to_bits()));
    let result = join(e, log1p(p, f));
    is_unusual.select_rare(special_values(x, result), result)
}

/// The bits that a subnormal would have if the exponent field could go below zero.
fn normalised_bits(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let shift = p.format.fraction_bits();
    (x * power_of_two(shift as i32)).to_bits() - (u64::from(shift) << shift)
}

/// `(e, f)`, both exact.
fn reduce(p: Primitives, bits: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let (format, least) = (p.format, Float::from_f64(p.format, FRAC_1_SQRT_2).bits());
    let above = bits - least;
    let e = above.bitcast(format.bits_type().signed()) >> format.fraction_bits();
    (e.cast(format), ((above & format.fraction_mask()) + least).bitcast(format) - 1.0)
}

/// log(1 + `f`). The first two terms are summed exactly, so only the last 7% of it is rounded.
fn log1p(p: Primitives, f: Expr<'_>) -> Pair<'_> {
    let square = p.product(f, f);
    let head = Pair::sum(f, square.high * -0.5);
    let low =
        p.mul_add(square.high * f, p.horner(f, &LOG1P), p.mul_add(square.low, -0.5, head.low));
    Pair { high: head.high, low }
}

/// The comparisons read through the input mode, so a flushed subnormal counts as a zero.
fn special_values<'g>(x: Expr<'g>, finite: Expr<'g>) -> Expr<'g> {
    let not_positive = x.equals(0.0).select(x.literal(f64::NEG_INFINITY), f64::NAN);
    x.le(0.0).select(not_positive, x.lt(f64::INFINITY).select(finite, x + x))
}
