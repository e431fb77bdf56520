//! The gamma function.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series, special};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::tgamma(x),
    precise: |[x, _]| tgamma(x),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(12.0 * draw.unit), Some(draw.unit * (draw.binades / 6.5 + 22.0))],
    landmarks: landmarks::of_gamma,
    everyday: |units| units.map(|unit| 15.0 + 15.0 * unit),
};

fn tgamma(x: f64) -> (Double, i32) {
    // No series can tell an exact result or a tie from a near miss.
    if x.fract() == 0.0 && x < 34.0 {
        return (Double::of_integer((1..x as i128).product()), 0);
    }
    if x.abs() < 1e-17 {
        // The second term is Euler's constant.
        let (x, lift) = series::lifted(x);
        return (Double::from(1.0) / x - 0.577_215_664_901_532_9, lift);
    }
    let log = special::log_gamma(x.min(200.0));
    series::exp(if log.high < -800.0 { (-800.0).into() } else { log })
}
