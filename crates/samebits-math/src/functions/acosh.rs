//! acosh(x) = log(x + √((x - 1)(x + 1))).

use super::Definition;
use crate::kit::fast::{Argument, Estimate, Working, logarithm};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// The error of the sum is absolute in the result, which is at least 2^-11 where a single word is used.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (a, one) = (w.exact(x.value), w.exact(x.value.literal(1.0)));
    let sum = a.plus_smaller((a.plus_any_smaller(-one, 1.0) * a.plus_smaller(one)).sqrt());
    let estimate = logarithm::of_hyperbola(w, x.value, sum, power_of_two(-11));
    let unusual = estimate.unusual | x.value.to_bits() | w.p.shortfall(x.value, 1.0);
    Estimate { unusual, ..estimate }
        .with_special(x.value.equals(1.0), 0.0)
        .with_special(x.value.lt(1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let a = x.size();
    elementary::log(m, &(&a + &(&(&a * &a) - &m.constant(1.0).into()).sqrt())).into()
}
