//! 10^x.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::exp10(x),
    precise: |[x, _]| exp10(series::lifted(x).0.clamp(-350.0, 350.0)),
    is_singular: |_| false,
    addition: Some(Addition::Product),
    samples: |draw| [Some(draw.unit * draw.binades * std::f64::consts::LOG10_2), None],
    landmarks: |format| {
        let halves = landmarks::halves(format).into_iter();
        halves.flat_map(|half| [half, half * std::f64::consts::LOG10_2]).collect()
    },
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn exp10(x: f64) -> (Double, i32) {
    // No series can tell an exact result or a tie from a near miss.
    if x.fract() == 0.0 && (0.0..38.0).contains(&x) {
        return (Double::of_integer(10i128.pow(x as u32)), 0);
    }
    series::exp(series::natural_log(10.0) * x)
}
