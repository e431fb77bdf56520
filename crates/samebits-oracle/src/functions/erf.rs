//! The error function.

use super::{Addition, Definition};
use crate::{series, special};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::erf(x),
    precise: |[x, _]| {
        let (size, lift) = series::lifted(x.abs());
        (series::with_sign_of(x, special::erf(size)), -lift)
    },
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(6.0 * draw.unit), Some(draw.small)],
    landmarks: |_| (1..=64).map(|step| f64::from(step) / 8.0).collect(),
    everyday: |units| units.map(|unit| 4.0 * unit),
};
