//! asinh(x) = log(x + √(x² + 1)).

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

/// The error of the sum is absolute in the result, which is at least 2^-13 where a single word is used.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let a = w.exact(x.value.abs());
    let sum = (a * a + a.constant(1.0)).sqrt().plus_smaller(a);
    logarithm::of_hyperbola(w, a.high, sum, power_of_two(-13)).with_sign(x.value.to_bits())
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let a = x.size();
    elementary::log(m, &(&a + &(&(&a * &a) + &m.constant(1.0).into()).sqrt())).into()
}
