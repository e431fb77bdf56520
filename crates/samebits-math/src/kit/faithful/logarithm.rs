//! log(x) = e · log(2) - log(c) + log(1 + r), where x = 2^e · m and r = m · c - 1. A table of eight
//! rows gives a c that is near 1/m.

use samebits_fpenv::Float;
use samebits_graph::Expr;

use crate::kit::coefficients::{INVERSE, LN_2, LOG_HIGH, LOG_LOW, LOG1P_PRECISE, THIRD};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::Primitives;

/// Where m starts, which puts 1 in the middle of a row.
const LEAST_MANTISSA: f64 = 23.0 / 32.0;

/// The natural logarithm to 11 bits more than f32 has, or 13 more than f64.
pub(crate) fn precise_log<'g>(p: Primitives, reduced: Reduced<'g>) -> DoubleWord<'g> {
    let (r, third) = (reduced.r, DoubleWord::literal(reduced.r, p.pick(&THIRD)));
    let cubic = p.product_and_sum(r, p.fitted(r, &LOG1P_PRECISE), third.high);
    let quadratic = p.product_and_sum(r, cubic.high, r.literal(-0.5));
    let quadratic =
        DoubleWord { low: p.mul_add(r, cubic.low + third.low, quadratic.low), ..quadratic };
    p.multiply_and_add(p.two_product(r, r), quadratic, up_to_linear(p, reduced)).normalised()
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
pub(crate) fn up_to_linear<'g>(
    p: Primitives,
    Reduced { e, row, r }: Reduced<'g>,
) -> DoubleWord<'g> {
    let ln_2 = p.pick(&LN_2);
    let head = DoubleWord::fast_two_sum(p.mul_add(e, ln_2[0], p.entry(row, p.pick(&LOG_HIGH))), r);
    DoubleWord { low: head.low + p.mul_add(e, ln_2[1], p.entry(row, p.pick(&LOG_LOW))), ..head }
}

/// What `approximate` makes of the reduced `x`, or the special value of every logarithm.
pub(crate) fn logarithm<'g>(
    p: Primitives,
    x: Expr<'g>,
    approximate: impl FnOnce(Reduced<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let is_unusual = p.is_unusual(x);
    let result = approximate(reduce(p, is_unusual.select_rare(p.normalised_bits(x), x.to_bits())));
    is_unusual.select_rare(special_values(x, result), result)
}

/// The comparisons read through the input mode, so a flushed subnormal counts as a zero.
fn special_values<'g>(x: Expr<'g>, finite: Expr<'g>) -> Expr<'g> {
    let not_positive = x.equals(0.0).select(x.literal(f64::NEG_INFINITY), f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(finite, x), not_positive)
}
