//! asin(x) is the angle of (√(1 - x²), x).

use std::f64::consts::FRAC_PI_2;

use super::{Definition, Small};
use crate::kit::fast::arcsine::arcsine;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// The angle with this sine, or with this cosine.
pub(super) fn slow_angle<'g>(m: Multiword<'g>, x: &Unpacked<'g>, is_cosine: bool) -> Scaled<'g> {
    let size = x.size();
    let leg = (&m.constant(1.0).into() - &(&size * &size)).sqrt();
    let is_backward = x.is_negative & is_cosine;
    let [rise, run] = if is_cosine { [leg, size] } else { [size, leg] };
    elementary::angle(m, &rise, &run, is_backward)
}

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let size = x.value.abs();
    Estimate::new(arcsine(w, x.value, false), w.p.excess(size, 1.0))
        .with_sign(x.value.to_bits())
        .with_special(size.equals(1.0), FRAC_PI_2)
        .with_special(size.gt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    slow_angle(m, x, false)
}
