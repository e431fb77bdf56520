//! sinh(x) = (M + M/E) / 2, where E = e^|x| and M = E - 1. The error is twice that of M.

use std::f64::consts::LN_2;

use super::{Definition, Small};
use crate::kit::fast::growth::{self, Growth};
use crate::kit::fast::{Argument, Estimate, Working, exponential};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (size, far) = (x.value.abs(), exponential::farthest(w, LN_2));
    let power = Growth::new(w, size, 1.0);
    let less_one = power.plus(-1.0, false).normalised();
    let sum = less_one.plus_smaller(less_one / (less_one + less_one.constant(1.0)));
    Estimate::new(sum.map(|part| part * 0.5).approximation(), growth::unusual(w, size))
        .with_scale(power.scale)
        .with_sign(x.value.to_bits())
        .with_special(size.ge(far), f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let power = elementary::exp(m, &x.size().fixed());
    (&power - &(&m.constant(1.0).into() / &power)).doubled(-1)
}
