//! atanh(x) = log((1 + x) / (1 - x)) / 2.

use super::{Definition, Small};
use crate::kit::fast::{Argument, Estimate, Working, logarithm};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// The error of the quotient is absolute in its logarithm, which is at least 2^-12 where a single word is used.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (a, one) = (w.exact(x.value.abs()), w.exact(x.value.literal(1.0)));
    let log = logarithm::of_wide(
        w,
        one.plus_smaller(a) / one.plus_any_smaller(-a, 1.0),
        None,
        power_of_two(-12),
    );
    let half = a.high.to_bits().literal(w.p.format.min_normal());
    Estimate::new(log, !w.p.shortfall(a.high, 1.0))
        .with_scale(Some(-half))
        .with_sign(x.value.to_bits())
        .with_special(a.high.equals(1.0), f64::INFINITY)
        .with_special(a.high.gt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let (a, one) = (x.size(), Scaled::from(m.constant(1.0)));
    Scaled::from(elementary::log(m, &(&(&one + &a) / &(&one - &a)))).doubled(-1)
}
