//! e^x - 1, with the error that [`Growth::plus`] derives.

use std::f64::consts::LN_2;

use super::{Definition, Small};
use crate::kit::fast::growth::{self, Growth};
use crate::kit::fast::{Argument, Estimate, Working, exponential};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Linear,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    // From here down, the result rounds to -1.
    let least = -f64::from(w.result.significand_bits() + 3) * LN_2;
    let power = Growth::new(w, x.value.lt(least).select(least, x.value), 1.0);
    let unusual = growth::unusual(w, x.value);
    Estimate::new(power.plus(-1.0, true).approximation(), unusual)
        .with_scale(power.scale)
        .with_special(x.value.le(least), -1.0)
        .with_special(x.value.ge(exponential::farthest(w, LN_2)), f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    &elementary::exp(m, &x.signed().fixed()) - &m.constant(1.0).into()
}
