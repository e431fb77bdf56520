//! 1 - erf(x).

use super::{Addition, Definition};
use crate::{series, special};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::erfc(x),
    precise: |[x, _]| special::erfc(series::lifted(x).0),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(6.0 * draw.unit), Some(draw.unit.abs() * (draw.binades * 0.7).sqrt())],
    landmarks: |_| (1..=240).map(|step| f64::from(step) / 8.0).collect(),
    everyday: |units| units.map(|unit| 4.0 * unit),
};
