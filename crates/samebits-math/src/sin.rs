//! sin(q · π/2 + r) is ±sin(r) or ±cos(r), by the quadrant q. A cosine is one quadrant on.

use samebits_fpenv::{DenormalMode, Float};
use samebits_graph::{Expr, Literal, OpSet};

use crate::Error;
use crate::coefficients::{COS, SIN};
use crate::primitives::{Pair, Primitives};
use crate::reduction::{MAX_CODY_WAITE, Reduced, cody_waite, payne_hanek};

/// How [`xsin`] reduces its argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SinOptions {
    fast: bool,
    switch_over: f64,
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
    pub fn fast(self, fast: bool) -> Self {
        Self { fast, ..self }
    }

    /// The magnitude from which angles get the Payne-Hanek reduction rather than Cody-Waite's: 30
    /// by default, and at most 39800. Angles below 1 always get Cody-Waite's.
    #[must_use]
    pub fn switch_over(self, switch_over: f64) -> Self {
        Self { switch_over, ..self }
    }
}

/// The sine of an f32 or f64: NaN at the infinities and at NaN, and a zero at that zero.
pub fn xsin(d: Expr<'_>, ops: OpSet, options: SinOptions) -> Result<Expr<'_>, Error> {
    if !(0.0..=MAX_CODY_WAITE).contains(&options.switch_over) {
        return Err(Error::SwitchOver(options.switch_over));
    }
    Ok(sin(Primitives::new("xsin", d, ops)?, d, options))
}

pub(crate) fn sin(p: Primitives, x: Expr<'_>, options: SinOptions) -> Expr<'_> {
    let result = reduced(p, x, options, |Reduced { r, q }| reconstruct(p, r, q, Some(x)));
    if x.graph().attributes().denormals().of(p.format) == DenormalMode::IEEE {
        return result;
    }
    // A flushed subnormal need not keep its sign, so the machine is left to decide it.
    x.abs().lt(Literal::Bits(p.format.min_normal())).select(x * 1.0, result)
}

pub(crate) fn cos(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    reduced(p, x, SinOptions::default(), |Reduced { r, q }| reconstruct(p, r, q + 1, None))
}

/// What `finish` makes of the magnitude of `x` reduced, or NaN if that is not finite.
fn reduced<'g>(
    p: Primitives,
    x: Expr<'g>,
    options: SinOptions,
    finish: impl FnOnce(Reduced<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let (format, angle) = (p.format, x.abs());
    let limit = Float::from_f64(format, options.switch_over.max(1.0)).to_f64();
    let is_bounded =
        samebits_opt::facts(angle).float_range().is_some_and(|range| *range.end() < limit);

    let small = cody_waite(p, angle, limit);
    if options.fast || is_bounded {
        finish(small)
    } else {
        let (is_large, large) = (!angle.lt(limit), payne_hanek(p, angle));
        let choose = |large, small| is_large.select_rare(large, small);
        let r = Pair {
            high: choose(large.r.high, small.r.high),
            low: choose(large.r.low, small.r.low),
        };
        let finite = finish(Reduced { r, q: choose(large.q, small.q) });
        choose(angle.lt(f64::INFINITY).select(finite, x * 0.0), finite)
    }
}

/// sin(`q` · π/2 + `r`), negated if `odd_in` is negative.
fn reconstruct<'g>(p: Primitives, r: Pair<'g>, q: Expr<'g>, odd_in: Option<Expr<'g>>) -> Expr<'g> {
    let magnitude = (q & 1).equals(0).select(sine(p, r), cosine(p, r));
    let half_turns = q << (p.format.bit_size() - 2);
    let sign = odd_in.map_or(half_turns, |x| x.to_bits() ^ half_turns) & p.format.sign_mask();
    (magnitude.to_bits() ^ sign).bitcast(p.format)
}

/// The low part of `r` counts to first order, where the slope is about 1 - r²/2.
fn sine<'g>(p: Primitives, Pair { high: r, low }: Pair<'g>) -> Expr<'g> {
    let z = r * r;
    r + p.mul_add(r * z, p.horner(z, &SIN), low * (1.0 + z * -0.5))
}

fn cosine<'g>(p: Primitives, Pair { high: r, low }: Pair<'g>) -> Expr<'g> {
    let z = r * r;
    let head = Pair::sum(r.literal(1.0), z * -0.5);
    head.high + p.mul_add(z * z, p.horner(z, &COS), head.low - r * low)
}
