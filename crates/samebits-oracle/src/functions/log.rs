//! The natural logarithm.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::log(x),
    precise: |[x, _]| (series::natural_log(x), 0),
    is_singular: |x| x == 1.0,
    addition: Some(Addition::Logarithm(1.0)),
    samples: |draw| [Some(1.0 + draw.small), Some(1.5 + draw.unit)],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};
