//! erfc(x) = e^-x² · erfcx(x), or 2 less that of -x. The errors of the exponential and of the table add.

use std::f64::consts::LN_2;

use super::Definition;
use super::erf::saturated;
use crate::kit::fast::pieces::Pieces;
use crate::kit::fast::{Argument, Estimate, Working, exponential};
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;
use crate::kit::slow::special;
use crate::kit::special::erfcx;

pub(super) const DEFINITION: Definition =
    Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]));

const TABLE: Pieces = Pieces { name: "erfcx", function: erfcx, offset: 2.0, bits: 2, first: 0.0 };

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    // From here on, the result rounds to 0.
    let (p, least, most) = (w.p, -saturated(w), if w.result.size() == 4 { 10.25 } else { 27.25 });
    let a = w.exact(p.clamped(x.value.lt(least).select(least, x.value), most));
    let (power, scale) = exponential::of_wide(w, -(a * a));
    let tail = power * TABLE.at(w, a.high, None);

    let is_negative = x.value.lt(0.0);
    let unit = is_negative.select((a.high.literal(-1.0).to_bits() + scale).bitcast(p.format), 1.0);
    let two = w.exact(is_negative.select(a.high.literal(2.0), 0.0));
    let value = two.plus_any_smaller(tail.map(|part| part * unit), 0.5);
    let last_normal = (f64::from(-w.result.min_exponent() - 8) * LN_2).sqrt();
    Estimate::new(value.approximation(), p.excess(x.value, last_normal))
        .with_scale(Some(is_negative.select(0, scale)))
        .with_special(x.value.equals(0.0), 1.0)
        .with_special(x.value.le(least), 2.0)
        .with_special(x.value.ge(most), 0.0)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let tail = special::erfc(m, x);
    Scaled::select(x.is_negative, &(&m.constant(2.0).into() - &tail), &tail)
}
