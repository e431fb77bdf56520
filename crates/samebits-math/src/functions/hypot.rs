//! √(x² + y²), with the error of its few operations. A result can be a tie.

use super::Definition;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(0),
    ..Definition::new(|w, x| fast(w, x[0], x[1]), |m, x| slow(m, &x[0], &x[1]))
};

fn fast<'g>(w: Working, x: Argument<'g>, y: Argument<'g>) -> Estimate<'g> {
    let sizes = [x, y].map(|it| it.value.abs());
    let balanced = w.needs_scaling().then(|| w.balanced([x, y]));
    let [a, b] = balanced.as_ref().map_or(sizes, |it| it.sizes).map(|it| w.exact(it));
    let sum = a * a + b * b;
    // The sum shows if either square overflowed, or if both underflowed.
    let least = if w.is_single() { 2 * w.least_exponent() } else { w.least_exponent() };
    let unusual = w.outside(sum.high, least, w.p.format.max_exponent() - 4);
    let [first, second] = sizes.map(|it| it.equals(f64::INFINITY));
    Estimate::new(sum.sqrt().approximation(), unusual)
        .with_scale(balanced.map(|it| w.scale(it.exponent)))
        .with_special(sizes[0].equals(0.0) & sizes[1].equals(0.0), 0.0)
        .with_special(first | second, f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>, y: &Unpacked<'g>) -> Scaled<'g> {
    let square = |it: &Unpacked<'g>| {
        Scaled::select(
            it.is_zero,
            &Scaled::new(m.constant(0.0), it.exponent * 2),
            &(&it.size() * &it.size()),
        )
    };
    (&square(x) + &square(y)).sqrt().with_ties()
}
