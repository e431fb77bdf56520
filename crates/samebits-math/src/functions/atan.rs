//! atan(x) is the angle of (1, x).

use std::f64::consts::FRAC_PI_2;

use super::{Definition, Small};
use crate::kit::fast::{Argument, Estimate, Working, arctangent};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// From 1/u² on, the argument changes the result by less than the error of the estimate.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let size = w.p.clamped(x.value, 1.0 / (w.u() * w.u()));
    let angle = arctangent::angle(w, w.exact(size), w.exact(size.literal(1.0)), None);
    Estimate::new(angle, w.p.excess(x.value, f64::INFINITY))
        .with_sign(x.value.to_bits())
        .with_special(x.value.abs().equals(f64::INFINITY), FRAC_PI_2)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::angle(m, &x.size(), &m.constant(1.0).into(), x.is_negative.literal(false))
}
