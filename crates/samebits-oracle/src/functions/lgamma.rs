//! The logarithm of the magnitude of the gamma function.

use super::{Addition, Definition};
use crate::double::{Double, unpacked};
use crate::{landmarks, series, special};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::lgamma(x),
    precise: |[x, _]| lgamma(x),
    is_singular: |x| x == 1.0 || x == 2.0 || (x < 0.0 && x.fract() == 0.0),
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(12.0 * draw.unit), Some(draw.unit * (draw.binades / 6.5 + 22.0))],
    landmarks: landmarks::of_gamma,
    everyday: |units| units.map(|unit| 15.0 + 15.0 * unit),
};

fn lgamma(x: f64) -> (Double, i32) {
    if x > 1e100 {
        let (m, e) = unpacked(x);
        return ((series::natural_log(x) - 1.0) * m, e);
    }
    let log = special::log_gamma(x);
    (if log.high.abs() < 1.0 / 256.0 { special::small_log_gamma(x) } else { log }, 0)
}
