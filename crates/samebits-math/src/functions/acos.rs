//! acos(x) is the angle of (x, √(1 - x²)).

use std::f64::consts::{FRAC_PI_2, PI};

use super::Definition;
use super::asin::slow_angle;
use crate::kit::fast::arcsine::arcsine;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition =
    Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]));

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let size = x.value.abs();
    Estimate::new(arcsine(w, x.value, true), w.p.excess(size, 1.0))
        .with_special(x.value.equals(-1.0), PI)
        .with_special(x.value.equals(0.0), FRAC_PI_2)
        .with_special(size.gt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    slow_angle(m, x, true)
}
