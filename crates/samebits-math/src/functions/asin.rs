//! asin(x) is the angle of (√(1 - x²), x). The error is that of the arctangent.

use std::f64::consts::FRAC_PI_2;

use samebits_graph::Expr;

use super::{Definition, Small};
use crate::kit::fast::wide::Wide;
use crate::kit::fast::{Argument, Estimate, Working, arctangent};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// √(1 - x²), for |`x`| up to 1.
pub(super) fn other_leg<'g>(w: Working, x: Expr<'g>) -> Wide<'g> {
    let (one, size) = (w.exact(x.literal(1.0)), w.exact(x.abs()));
    (one.plus_any_smaller(-size, 1.0) * one.plus_smaller(size)).sqrt()
}

/// The angle with this sine, or with this cosine.
pub(super) fn slow_angle<'g>(m: Multiword<'g>, x: &Unpacked<'g>, is_cosine: bool) -> Scaled<'g> {
    let size = x.size();
    let leg = (&m.constant(1.0).into() - &(&size * &size)).sqrt();
    let is_backward = x.is_negative & is_cosine;
    let [rise, run] = if is_cosine { [leg, size] } else { [size, leg] };
    elementary::angle(m, &rise, &run, is_backward)
}

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (size, leg) = (x.value.abs(), other_leg(w, x.value));
    let angle = arctangent::angle(w, w.exact(size), leg, None);
    Estimate::new(angle.approximation(), w.p.excess(size, 1.0))
        .with_sign(x.value.to_bits())
        .with_special(size.equals(1.0), FRAC_PI_2)
        .with_special(size.gt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    slow_angle(m, x, false)
}
