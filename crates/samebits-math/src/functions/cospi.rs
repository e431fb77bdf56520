//! cos(πx). The reduction is exact, and the error is that of the sine.

use super::Definition;
use crate::kit::fast::{Argument, Estimate, Working, sine};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    is_long: false,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (approximation, sign) = sine::of_half_turns(w, x.value.abs(), true);
    Estimate::new(approximation, w.p.excess(x.value, power_of_two(sine::half_turn_bits(w))))
        .with_sign(sign)
        .with_special(x.value.abs().equals(f64::INFINITY), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::sin_pi(m, &(&elementary::fraction(m, x, x.exponent) + &m.constant(0.5))).into()
}
