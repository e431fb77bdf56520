//! tan(x) = sin(x) / cos(x), from one reduction.

use super::{Definition, Faithful, Small};
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working, sine};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    small: Small::Odd,
    faithful: Faithful::Tested,
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// The errors are absolute. That of the sine joins that of the cosine times the quotient, and both are over the cosine.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let [above, below] = [false, true].map(|is_cosine| sine::sine(w, x, is_cosine));
    let approximation = match [above.approximation, below.approximation] {
        [
            Approximation::Single { value: a, error: first },
            Approximation::Single { value: b, error: second },
        ] => (w.single(a, power_of_two(first)) / w.single(b, power_of_two(second))).approximation(),
        both => {
            let [(a, first), (b, second)] = both.map(Approximation::as_double);
            let [a, b] = [a, b].map(|it| w.double(it.normalised(), w.u(), 0.0));
            let value = (a / b).parts();
            let size =
                w.p.mul_add(value.high.abs(), second.size, first.size) * w.p.inverse(b.high).abs();
            Approximation::Double { value, error: Bound { size, factor: 1.5 * first.factor } }
        }
    };
    let signs = above.sign.zip(below.sign).filter(|(a, b)| a != b).map(|(a, b)| a ^ b);
    Estimate { approximation, sign: signs, unusual: below.unusual, ..above }
        .with_sign(x.value.to_bits())
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let turns = elementary::half_turns(m, x);
    let [above, below] = [turns.clone(), &turns + &m.constant(0.5)]
        .map(|it| Scaled::from(elementary::sin_pi(m, &it)));
    &above / &below
}
