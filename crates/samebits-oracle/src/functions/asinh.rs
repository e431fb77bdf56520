//! The inverse hyperbolic sine.

use super::{Addition, Definition};
use crate::constants::LN_2;
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::asinh(x),
    precise: |[x, _]| series::odd(x, -1.0 / 6.0, |x| (asinh(x), 0)),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.small), None],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn asinh(x: f64) -> Double {
    if x > 1e20 {
        return series::natural_log(x) + *LN_2;
    }
    let square = Double::from(x) * x;
    series::log1p(square / ((square + 1.0).sqrt() + 1.0) + x)
}
