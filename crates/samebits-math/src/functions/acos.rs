//! acos(x) is the angle of (x, √(1 - x²)). The error is that of the arctangent.

use std::f64::consts::{FRAC_PI_2, PI};

use super::Definition;
use super::asin::{other_leg, slow_angle};
use crate::kit::fast::{Argument, Estimate, Working, arctangent};
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (size, leg) = (x.value.abs(), other_leg(w, x.value));
    let angle = arctangent::angle(w, leg, w.exact(size), Some(x.value.to_bits()));
    Estimate::new(angle.approximation(), w.p.excess(size, 1.0))
        .with_special(x.value.equals(-1.0), PI)
        .with_special(x.value.equals(0.0), FRAC_PI_2)
        .with_special(size.gt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    slow_angle(m, x, true)
}
