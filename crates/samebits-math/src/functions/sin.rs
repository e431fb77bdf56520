//! sin(q · π/2 + r) is ±sin(r) or ±cos(r), by the quadrant q.

use std::f64::consts::FRAC_1_PI;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Expr, OpSet};

use super::{Definition, Subnormals};
use crate::Error;
use crate::error::MAX_CODY_WAITE;
use crate::kit::angle::Reduced;
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;
use crate::kit::sine::{SinOptions, half_turns, in_quadrant, of_angle, paths};

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| sin(p, x[0], SinOptions::default()),
    correct: Some(correct),
    subnormals: Subnormals::Kept,
};

/// The sine of an f32 or f64: NaN at the infinities and at NaN, and a zero at that zero.
pub fn xsin(d: Expr<'_>, ops: OpSet, options: SinOptions) -> Result<Expr<'_>, Error> {
    if !(0.0..=MAX_CODY_WAITE).contains(&options.switch_over) {
        return Err(Error::SwitchOver(options.switch_over));
    }
    Ok(sin(Primitives::new("xsin", d, ops)?, d, options))
}

fn sin(p: Primitives, x: Expr<'_>, options: SinOptions) -> Expr<'_> {
    let result = of_angle(p, x, options, |Reduced { r, q }| {
        p.flipped(in_quadrant(p, r, q), x.to_bits() ^ half_turns(p, q))
    });
    if x.graph().attributes().denormals().of(p.format) == DenormalMode::IEEE {
        return result;
    }
    // A flushed subnormal need not keep its sign, so the machine is left to decide it.
    p.is_tiny(x).select(x * 1.0, result)
}

fn correct(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let half_turns = p.nearest(x.abs(), FRAC_1_PI);
    let Paths { estimate, is_outside, precise } = paths(p, x.abs(), half_turns, 0);
    let [estimate, precise] = [estimate, precise].map(|value| p.flipped(value, x.to_bits()));
    Paths { estimate, is_outside, precise }
}
