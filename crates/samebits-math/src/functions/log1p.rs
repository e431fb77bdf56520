//! log(1 + x), with the error of the logarithm.

use super::{Definition, Small};
use crate::kit::fast::{Argument, Estimate, Working, logarithm};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Linear,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// A double word holds the sum exactly. So does a single word, unless the result is over 1.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let sum = w.exact(x.value).plus(w.exact(x.value.literal(1.0)), 1.0);
    let unusual = logarithm::unusual(w, Argument { value: sum.high, is_lifted: None });
    Estimate::new(logarithm::of_wide(w, sum, None, 1.0), unusual)
        .with_special(x.value.equals(f64::INFINITY), f64::INFINITY)
        .with_special(x.value.equals(-1.0), f64::NEG_INFINITY)
        .with_special(x.value.lt(-1.0), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::log(m, &(&x.signed() + &m.constant(1.0).into())).into()
}
