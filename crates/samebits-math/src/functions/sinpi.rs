//! sin(πx). The reduction is exact, and the error is that of the sine.

use super::Definition;
use crate::kit::fast::{Argument, Estimate, Working, sine};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (size, dropped) = w.raised(x);
    let (approximation, sign) = sine::of_half_turns(w, size, false);
    Estimate::new(
        approximation,
        w.outside_unless_zero(x.value, w.least_exponent(), sine::half_turn_bits(w)),
    )
    .with_scale(dropped.map(|it| w.scale(it)))
    .with_sign(sign ^ x.value.to_bits())
    .with_special(x.value.abs().equals(f64::INFINITY), f64::NAN)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::sin_pi_of(m, x)
}
