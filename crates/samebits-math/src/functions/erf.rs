//! The error function, from a table of polynomials whose error is derived as it is made.

use super::Definition;
use crate::kit::fast::pieces::Pieces;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;
use crate::kit::slow::special;
use crate::kit::special::{erf, erf_slope};

pub(super) const DEFINITION: Definition =
    Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]));

const TABLE: Pieces = Pieces { name: "erf", function: erf, offset: 2.5, bits: 3, first: 0.0 };

/// From here on, the result rounds to 1.
pub(super) fn saturated(w: Working) -> f64 {
    if w.result.size() == 4 { 4.0 } else { 6.0 }
}

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let ((size, dropped), most) = (w.raised(x), saturated(w));
    let value = TABLE.at(w, w.p.clamped(size, most), None);
    Estimate::new(
        value.approximation(),
        w.outside_unless_zero(x.value, w.least_exponent(), w.result.max_exponent()),
    )
    .with_scale(dropped.map(|it| w.scale(it)))
    .with_sign(x.value.to_bits())
    .with_special(x.value.abs().ge(most), 1.0)
}

/// 1 - erfc(x), or a short series where that would lose over an eighth of the places.
fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let (size, least) = (x.size(), -(m.places() as i32) / 8);
    let terms = [1.0, -3.0, 10.0, -42.0].map(|divisor| erf_slope() / divisor);
    let series = &size * &m.polynomial(&(&size * &size).fixed(), &terms).into();
    Scaled::select(x.exponent.lt(least), &series, &(&m.constant(1.0).into() - &special::erfc(m, x)))
}
