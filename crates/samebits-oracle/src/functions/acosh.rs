//! The inverse hyperbolic cosine.

use super::{Addition, Definition};
use crate::constants::LN_2;
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::acosh(x),
    precise: |[x, _]| (acosh(x), 0),
    is_singular: |x| x == 1.0,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(1.0 + draw.small.abs()), Some(1.0 + 30.0 * draw.unit.abs())],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| 11.0 + 10.0 * unit),
};

fn acosh(x: f64) -> Double {
    if x > 1e20 {
        return series::natural_log(x) + *LN_2;
    }
    let excess = Double::sum(x, -1.0);
    series::log1p(excess + (excess * Double::sum(x, 1.0)).sqrt())
}
