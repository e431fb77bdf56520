//! The inverse sine.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::asin(x),
    precise: |[x, _]| series::odd(x, 1.0 / 6.0, |x| (series::angle(x.into(), other_leg(x)), 0)),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.unit), Some((1.0 - draw.small.abs()).copysign(draw.unit))],
    landmarks: landmarks::of_angle,
    everyday: |units| units,
};

pub(super) fn other_leg(x: f64) -> Double {
    (Double::sum(1.0, -x) * Double::sum(1.0, x)).sqrt()
}
