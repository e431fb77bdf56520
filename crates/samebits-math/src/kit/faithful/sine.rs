//! sin(q · π/2 + r) is ±sin(r) or ±cos(r), by the quadrant q.

use samebits_fpenv::Float;
use samebits_graph::Expr;

use crate::kit::angle::{Reduced, cody_waite, payne_hanek};
use crate::kit::coefficients::{COS, SIN};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::Primitives;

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
    let (is_sine, z) = ((q & 1).equals(0), p.floored_square(r));
    let head = p.mul_add(r, r * -0.5, 1.0);
    let head_error = p.mul_add(r, r * -0.5, 1.0 - head);
    let correction = is_sine.select(low * head, p.mul_add(-r, low, head_error));
    let either = |(&sine, &cosine): (&f64, &f64)| is_sine.select(r.literal(sine), cosine);
    let polynomial = p.horner(z, p.pick(&SIN).iter().zip(p.pick(&COS)).map(either));
    is_sine.select(r, head) + p.mul_add(is_sine.select(r, z) * z, polynomial, correction)
}
