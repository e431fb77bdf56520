//! The tangent.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::tan(x),
    precise: |[x, _]| series::odd(x, 1.0 / 3.0, |x| (series::sin(x, 0) / series::sin(x, 1), 0)),
    is_singular: |_| false,
    addition: Some(Addition::Tangent),
    samples: |draw| [Some(draw.small * 1e6), None],
    landmarks: landmarks::of_sine,
    everyday: |units| units.map(|unit| 10.0 * unit),
};
