//! sin(q · π/2 + r) is ±sin(r) or ±cos(r), by the quadrant q.

use samebits_fpenv::Float;
use samebits_graph::Expr;
use samebits_types::F64;

use super::pi::half_pi_parts;
use super::rounding_test::{Paths, to_odd};
use super::series;
use crate::kit::angle::{Reduced, cody_waite, payne_hanek};
use crate::kit::coefficients::{COS, SIN, SIN_ESTIMATE};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::{Nearest, Primitives};

/// How [`xsin`](crate::xsin) reduces its argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SinOptions {
    fast: bool,
    pub(crate) switch_over: f64,
}

impl Default for SinOptions {
    fn default() -> Self {
        Self { fast: false, switch_over: 30.0 }
    }
}

impl SinOptions {
    /// Assumes that every angle is below `switch_over` in magnitude, and builds only the reduction
    /// for those. It is on anyway where the argument's bounds prove that. The bits are the same.
    #[must_use]
    pub fn with_fast(self, fast: bool) -> Self {
        Self { fast, ..self }
    }

    /// The magnitude from which angles get the Payne-Hanek reduction rather than Cody-Waite's: 30
    /// by default, and at most 39800. Angles below 1 always get Cody-Waite's.
    #[must_use]
    pub fn with_switch_over(self, switch_over: f64) -> Self {
        Self { switch_over, ..self }
    }
}

/// What `approximate` makes of the magnitude of `x` once it is reduced, or NaN if that is not finite.
pub(crate) fn of_angle<'g>(
    p: Primitives,
    x: Expr<'g>,
    options: SinOptions,
    approximate: impl FnOnce(Reduced<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let (format, angle) = (p.format, x.abs());
    let limit = Float::from_f64(format, options.switch_over.max(1.0)).to_f64();
    let is_bounded =
        samebits_facts::facts(angle).float_range().is_some_and(|range| *range.end() < limit);

    let small = cody_waite(p, angle, limit);
    if options.fast || is_bounded {
        return x.equals(x).select(approximate(small), f64::NAN);
    }
    let (is_large, large) = (!angle.lt(limit), payne_hanek(p, angle));
    let choose = |large, small| is_large.select_rare(large, small);
    let r = DoubleWord {
        high: choose(large.r.high, small.r.high),
        low: choose(large.r.low, small.r.low),
    };
    let result = approximate(Reduced { r, q: choose(large.q, small.q) });
    choose(angle.lt(f64::INFINITY).select(result, f64::NAN), result)
}

/// A word whose top bit says whether the sine is negative in the quadrant `q`.
pub(crate) fn half_turns(p: Primitives, q: Expr<'_>) -> Expr<'_> {
    q << (p.format.bit_size() - 2)
}

/// sin(`r`) if `q` is even, else cos(`r`). One polynomial takes the coefficients of either. The low
/// part of `r` counts to first order, with a slope of about 1 - r²/2 or -r.
pub(crate) fn in_quadrant<'g>(
    p: Primitives,
    DoubleWord { high: r, low }: DoubleWord<'g>,
    q: Expr<'g>,
) -> Expr<'g> {
    let (is_sine, z) = ((q & 1).equals(0), r * r);
    let head = p.mul_add(r, r * -0.5, 1.0);
    let head_error = p.mul_add(r, r * -0.5, 1.0 - head);
    let correction = is_sine.select(low * head, p.mul_add(-r, low, head_error));
    let either = |(&sine, &cosine): (&f64, &f64)| is_sine.select(r.literal(sine), cosine);
    let polynomial = p.horner(z, p.pick(&SIN).iter().zip(p.pick(&COS)).map(either));
    is_sine.select(r, head) + p.mul_add(is_sine.select(r, z) * z, polynomial, correction)
}

/// The estimate is for angles below 2^this.
const ANGLE_BITS: u32 = 17;

/// The sine of `angle` plus `phase` quarter turns.
pub(crate) fn paths<'g>(
    p: Primitives,
    angle: Expr<'g>,
    half_turns: Nearest<'g>,
    phase: u32,
) -> Paths<'g> {
    let parts = half_pi_parts([F64.significand_bits() - ANGLE_BITS, F64.significand_bits()]);
    let r = parts.fold(angle, |rest, part| p.mul_add(half_turns.value, -2.0 * part, rest));
    let sine = p.mul_add(r * r * r, p.polynomial(r * r, SIN_ESTIMATE), r);
    Paths {
        estimate: p.flipped(sine, half_turns.low_bits << (F64.bit_size() - 1)),
        is_outside: !angle.lt(1u32 << ANGLE_BITS),
        precise: angle.lt(f64::INFINITY).select(precise(p, angle, phase), angle * 0.0),
    }
}

fn precise(p: Primitives, angle: Expr<'_>, phase: u32) -> Expr<'_> {
    let (is_small, large) = (angle.lt(1.0), payne_hanek(p, angle));
    let r = DoubleWord::select(
        is_small,
        DoubleWord { high: angle, low: angle.literal(0.0) },
        large.r.normalised(),
    );
    let q = is_small.select(0, large.q) + phase;
    let is_sine = (q & 1).equals(0);
    let either = |n: u32| {
        let [sine, cosine] = [2 * n + 1, 2 * n].map(|n| series::inverse_factorial(angle, n));
        DoubleWord::select(is_sine, sine, cosine)
    };
    let minus_square = p.multiply(r, DoubleWord { high: -r.high, low: -r.low });
    let even = series::sum(p, minus_square, &(0..11).map(either).collect::<Vec<_>>());
    p.flipped(
        to_odd(DoubleWord::select(is_sine, p.multiply(r, even), even)),
        q << (F64.bit_size() - 2),
    )
}
