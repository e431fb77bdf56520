//! tan(x), which is odd. The slow path divides the sine by the cosine.

use super::{Definition, Faithful, Small};
use crate::kit::fast::tangent::tangent;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    faithful: Faithful::Tested,
    rows_for_pairs: Some(32),
    ..Definition::new(
        |w, x| tangent(w, x[0]).with_sign(x[0].value.to_bits()),
        |m, x| slow(m, &x[0]),
    )
};

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let turns = elementary::half_turns(m, x);
    let [above, below] = [turns.clone(), &turns + &m.constant(0.5)]
        .map(|it| Scaled::from(elementary::sin_pi(m, &it)));
    &above / &below
}
