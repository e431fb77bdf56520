//! The inverse tangent.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::atan(x),
    precise: |[x, _]| {
        series::odd(x, -1.0 / 3.0, |x| (series::angle(x.min(1e60).into(), 1.0.into()), 0))
    },
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.small), None],
    landmarks: landmarks::of_angle,
    everyday: |units| units.map(|unit| 10.0 * unit),
};
