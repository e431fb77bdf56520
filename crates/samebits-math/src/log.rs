//! log(x) = e · log(2) - log(c) + log(1 + r), where x = 2^e · m and r = m · c - 1. A table of eight
//! rows gives a c that is near 1/m.

use samebits_fpenv::Float;
use samebits_graph::{Expr, OpSet};

use crate::Error;
use crate::coefficients::{
    INVERSE, LN_2, LOG_HIGH, LOG_LOW, LOG1P, LOG1P_PRECISE, LOG2_1P, LOG2_E, LOG2_HIGH, LOG2_LOW,
    THIRD,
};
use crate::pair::Pair;
use crate::primitives::Primitives;

/// Where m starts, which puts 1 in the middle of a row.
const LEAST_MANTISSA: f64 = 23.0 / 32.0;

/// The base-2 logarithm of an f32 or f64, subnormals included: +∞ at +∞, -∞ at both zeros, and NaN
/// below zero and at NaN.
pub fn xlog2(d: Expr<'_>, ops: OpSet) -> Result<Expr<'_>, Error> {
    Ok(log2(Primitives::new("xlog2", d, ops)?, d))
}

pub(crate) fn log2<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |Reduced { e, row, r }| {
        let whole = e + p.entry(row, p.pick(&LOG2_HIGH));
        let head = p.product_and_sum(r, r.literal(p.pick(&LOG2_E)[0]), whole);
        let tail = p.mul_add(r, p.fitted(r, &LOG2_1P), p.entry(row, p.pick(&LOG2_LOW)));
        head.high + (head.low + tail)
    })
}

pub(crate) fn log<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |reduced @ Reduced { r, .. }| {
        let linear = up_to_linear(p, reduced);
        linear.high + p.mul_add(r * r, p.fitted(r, &LOG1P), linear.low)
    })
}

/// The natural logarithm to 11 bits more than f32 has, or 13 more than f64.
pub(crate) fn precise_log<'g>(p: Primitives, reduced: Reduced<'g>) -> Pair<'g> {
    let (r, third) = (reduced.r, Pair::literal(reduced.r, p.pick(&THIRD)));
    let cubic = p.product_and_sum(r, p.fitted(r, &LOG1P_PRECISE), third.high);
    let quadratic = p.product_and_sum(r, cubic.high, r.literal(-0.5));
    let quadratic = Pair { low: p.mul_add(r, cubic.low + third.low, quadratic.low), ..quadratic };
    p.multiply_and_add(p.product(r, r), quadratic, up_to_linear(p, reduced)).normalised()
}

#[derive(Clone, Copy)]
pub(crate) struct Reduced<'g> {
    pub e: Expr<'g>,
    pub row: Expr<'g>,
    pub r: Expr<'g>,
}

/// Reduces the positive number with these bits, exactly.
pub(crate) fn reduce(p: Primitives, bits: Expr<'_>) -> Reduced<'_> {
    let (format, least) = (p.format, Float::from_f64(p.format, LEAST_MANTISSA).bits());
    let (above, rows) = (bits - least, INVERSE.len() as u32);
    let row = above >> (format.fraction_bits() - rows.ilog2()) & (rows - 1);
    let m = ((above & format.fraction_mask()) + least).bitcast(format);
    let r = p.residual(m, p.entry(row, INVERSE), m.literal(-1.0));
    Reduced { e: p.float_of_top(above, format.exponent_bits() + 1), row, r }
}

/// e · log(2) - log(c) + r.
fn up_to_linear<'g>(p: Primitives, Reduced { e, row, r }: Reduced<'g>) -> Pair<'g> {
    let ln_2 = p.pick(&LN_2);
    let head = Pair::sum(p.mul_add(e, ln_2[0], p.entry(row, p.pick(&LOG_HIGH))), r);
    Pair { low: head.low + p.mul_add(e, ln_2[1], p.entry(row, p.pick(&LOG_LOW))), ..head }
}

fn logarithm<'g>(
    p: Primitives,
    x: Expr<'g>,
    approximate: impl FnOnce(Reduced<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let is_unusual = p.is_unusual(x);
    let result = approximate(reduce(p, is_unusual.select_rare(p.normalised_bits(x), x.to_bits())));
    is_unusual.select_rare(special_values(x, result), result)
}

/// The comparisons read through the input mode, so a flushed subnormal counts as a zero.
pub(crate) fn special_values<'g>(x: Expr<'g>, finite: Expr<'g>) -> Expr<'g> {
    let not_positive = x.equals(0.0).select(x.literal(f64::NEG_INFINITY), f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(finite, x), not_positive)
}
