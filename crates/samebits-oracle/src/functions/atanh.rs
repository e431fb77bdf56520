//! The inverse hyperbolic tangent.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::atanh(x),
    precise: |[x, _]| {
        series::odd(x, 1.0 / 3.0, |x| {
            (series::log1p(Double::from(2.0 * x) / Double::sum(1.0, -x)), -1)
        })
    },
    is_singular: |x| x.abs() == 1.0,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.unit), Some((1.0 - draw.small.abs()).copysign(draw.unit))],
    landmarks: landmarks::of_angle,
    everyday: |units| units,
};
