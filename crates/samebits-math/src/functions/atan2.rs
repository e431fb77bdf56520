//! atan2(y, x) is the angle of (x, y).

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use super::Definition;
use crate::kit::fast::range::Balanced;
use crate::kit::fast::{Argument, Estimate, Working, arctangent};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    rows_for_pairs: Some(32),
    ..Definition::new(|w, x| fast(w, x[0], x[1]), |m, x| slow(m, &x[0], &x[1]))
};

/// A slope under u² is raised to that. It is its own arctangent, or is nothing beside π.
fn fast<'g>(w: Working, y: Argument<'g>, x: Argument<'g>) -> Estimate<'g> {
    let (p, backward, sizes) = (w.p, x.value.to_bits(), [y, x].map(|it| it.value.abs()));
    let ([rise, run], scale) = if w.needs_scaling() {
        let Balanced { sizes, first_dropped, .. } = w.balanced([y, x]);
        (sizes, Some(p.is_marked(backward).select(0, w.scale(first_dropped))))
    } else {
        (sizes, None)
    };
    let angle = arctangent::angle(w, w.exact(rise), w.exact(run), Some(backward));
    let most = -w.least_exponent() / 2;
    let unusual = w.outside_unless_zero(y.value, -most, most)
        | w.outside_unless_zero(x.value, -most, most)
        | p.shortfall(
            (sizes[0].to_bits() | sizes[1].to_bits()).bitcast(p.format),
            power_of_two(-most),
        );

    let ([is_tall, is_long], is_backward) =
        (sizes.map(|it| it.equals(f64::INFINITY)), p.is_marked(backward));
    let is_number = y.value.equals(y.value) & x.value.equals(x.value);
    let (is_upright, is_level) =
        (is_number & (is_tall | x.value.equals(0.0)), is_number & (is_long | y.value.equals(0.0)));
    Estimate::new(angle, unusual)
        .with_scale(scale)
        .with_sign(y.value.to_bits())
        .with_special(is_upright, FRAC_PI_2)
        .with_special(is_level, 0.0)
        .with_special(is_level & is_backward, PI)
        .with_special(is_tall & is_long, FRAC_PI_4)
        .with_special(is_tall & is_long & is_backward, 3.0 * FRAC_PI_4)
}

fn slow<'g>(m: Multiword<'g>, y: &Unpacked<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::angle(m, &y.size(), &x.size(), x.is_negative)
}
