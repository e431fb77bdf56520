//! 10^x, by the reduction and with the error of e^x. 10^23 is a tie in f64.

use super::Definition;
use crate::kit::fast::{Argument, Estimate, Working, exponential};
use crate::kit::real::Real;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(8),
    is_long: false,
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    exponential::exponential(w, x, exponential::Base::Ten)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::exp2(m, &x.times(&m.constant(Real::ln_10() / Real::ln_2()))).with_ties()
}
