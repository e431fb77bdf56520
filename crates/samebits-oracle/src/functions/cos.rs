//! The cosine.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::cos(x),
    precise: |[x, _]| (series::sin(series::lifted(x.abs()).0, 1), 0),
    is_singular: |_| false,
    addition: Some(Addition::Rotation(|x| -core_math::sin(x))),
    samples: |draw| [Some(draw.small * 1e6), None],
    landmarks: landmarks::of_sine,
    everyday: |units| units.map(|unit| 10.0 * unit),
};
