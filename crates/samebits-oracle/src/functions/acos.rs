//! The inverse cosine.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::acos(x),
    precise: |[x, _]| (series::angle(super::asin::other_leg(x), x.into()), 0),
    is_singular: |x| x == 1.0,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.unit), Some((1.0 - draw.small.abs()).copysign(draw.unit))],
    landmarks: landmarks::of_angle,
    everyday: |units| units,
};
