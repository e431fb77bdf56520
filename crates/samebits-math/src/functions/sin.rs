//! sin(q · π/2 + r) is ±sin(r) or ±cos(r), by the quadrant q.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Expr, OpSet};

use super::{Definition, Faithful, Small, Subnormals};
use crate::Error;
use crate::error::MAX_CODY_WAITE;
use crate::kit::angle::Reduced;
use crate::kit::faithful::sine::{SinOptions, half_turns, in_quadrant, of_angle};
use crate::kit::fast::sine::sine;
use crate::kit::primitives::Primitives;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| sine(w, x[0], false).with_sign(x[0].value.to_bits()),
    rows_for_pairs: Some(32),
    slow: |m, x| elementary::sin_pi(m, &elementary::half_turns(m, &x[0])).into(),
    is_long: false,
    small: Small::OddAndEstimated,
    faithful: Faithful::Own(|p, x| sin(p, x[0], SinOptions::default()), Subnormals::Kept),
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
