//! log|Γ(x)|, with a bound on its absolute error.
//!
//! For a = |x|, log Γ(a) = A + B · log(a). Up to 11, A is from a table, and B is 0, or -1 if the table was read at
//! a + 1. From there on they are Stirling's. A negative x has Γ(x) = -π / (a · sin(πa) · Γ(a)).

use samebits_graph::Expr;

use super::logarithm::{self, Absolute};
use super::pieces::Pieces;
use super::wide::Wide;
use super::{Argument, LIFT, Working, sine};
use crate::kit::pi::pi;
use crate::kit::primitives::power_of_two;
use crate::kit::special::{lgamma, stirling_constant, stirling_terms};

const TABLE: Pieces =
    Pieces { name: "lgamma", function: lgamma, offset: 0.0, bits: 2, first: 0.75 };
const TABLE_END: f64 = 11.0;

pub(crate) struct LogGamma<'g> {
    pub log: Absolute<'g>,
    /// Of the logarithm, if that may be near overflow.
    pub scale: Option<Expr<'g>>,
    /// A word whose top bit is the sign of Γ(x), if that may be negative.
    pub sign: Option<Expr<'g>>,
    /// Whether x is zero, a negative integer or -∞.
    pub is_pole: Expr<'g>,
}

/// From 2^this on, the logarithm is near overflow.
pub(crate) fn huge_exponent(w: Working) -> i32 {
    w.result.max_exponent() - 12
}

/// Unless it is general, `x` is positive and normal, and not huge.
pub(crate) fn log_gamma<'g>(w: Working, x: Argument<'g>) -> LogGamma<'g> {
    let (p, size) =
        (w.p, Argument { value: if w.is_general { x.value.abs() } else { x.value }, ..x });
    let is_huge = w.needs_scaling().then(|| size.value.gt(power_of_two(huge_exponent(w))));
    let a =
        is_huge.map_or(size.value, |it| it.select(size.value * power_of_two(-LIFT), size.value));
    let scale = is_huge
        .map(|it| it.select(a.to_bits().literal((LIFT as u64) << p.format.fraction_bits()), 0));

    let (is_small, is_large) = (a.lt(TABLE.first), a.gt(TABLE_END));
    let shift = is_small.select(a.literal(1.0), 0.0);
    let table = TABLE.at(w, a, Some(shift));
    let constant = Wide::select(is_large, stirling(w, a), table);
    // The reflection has one more factor of a.
    let is_negative = x.value.lt(0.0);
    let more = if w.is_general { is_negative.select(a.literal(1.0), 0.0) } else { a.literal(0.0) };
    let factor = w
        .exact(is_large.select(a, more))
        .plus_any_smaller(w.exact(is_large.select(more - 0.5, -shift)), 1.0);

    let log = logarithm::absolute(w, size, None, None, true);
    let product = factor * log.value;
    let value = constant.plus(product, 1.0).normalised();
    // The sum and the product are rounded, and Stirling's series is off by less than this share of its part.
    let rounding = if w.is_single() { 8.0 * w.u() } else { 64.0 * w.u() * w.u() };
    let error = p.mul_add(factor.high.abs(), log.error, product.high.abs() * rounding);
    let share = is_large
        .select(a.literal(rounding + power_of_two(w.pick(-40, -76))), table.error + rounding);
    let error = p.mul_add(constant.high.abs(), share, error);
    if !w.is_general {
        return LogGamma {
            log: Absolute { value, error },
            scale,
            sign: None,
            is_pole: x.value.equals(0.0),
        };
    }

    let (angle, dropped) = w.raised(size);
    let (sine, sign) = sine::of_half_turns(w, angle, false);
    let (sine, bound) = sine.as_double();
    let (sine, sign) = (sine.normalised(), sign ^ sine.high.to_bits());
    let [high, low] = [sine.high, sine.low].map(|part| p.flipped(part, sine.high.to_bits()));
    let doublings = dropped.map(|it| it.cast(p.format));
    let wave = logarithm::absolute(
        w,
        Argument { value: high, is_lifted: None },
        Some(low),
        doublings,
        true,
    );
    let reflected =
        wave.value.constant(pi().log()).plus(-wave.value, 1.0).plus(-value, 1.0).normalised();
    let roundings = (wave.value.high.abs() + value.high.abs() + 2.0) * rounding;
    let added =
        p.mul_add(p.quotient(bound.size, high), 1.01 * bound.factor, wave.error + roundings);
    LogGamma {
        log: Absolute {
            value: Wide::select(is_negative, reflected, value),
            error: is_negative.select(error + added, error),
        },
        scale,
        sign: Some(is_negative.select(!sign, 0)),
        is_pole: x.value.equals(0.0) | (is_negative & high.equals(0.0)),
    }
}

/// log(2π)/2 - a + 1/12a - 1/360a³ + …, which is -10 or less. The second term of the series is at most 2^-18.9 and
/// bears 12 roundings, which would be too many but for its own low part.
fn stirling<'g>(w: Working, a: Expr<'g>) -> Wide<'g> {
    let count = if w.is_single() { 7 } else { w.pick(6, 13) };
    let terms = Vec::from_iter(stirling_terms(1).take(count));
    let rest = Vec::from_iter(terms[2..].iter().map(|it| it.rounded(w.precision())));
    let a = w.exact(a);
    let z = a.constant(1.0) / a;
    let square = z * z;
    let tail = w.single(square.high * w.p.polynomial(square.high, &rest), 0.0);
    let second = a.constant(terms[1].clone()).plus_any_smaller(tail, 1.0);
    let series = z * a.constant(terms[0].clone()).plus_any_smaller(square * second, 1.0);
    (-a).plus_any_smaller(a.constant(stirling_constant()).plus_smaller(series), 1.0)
}
