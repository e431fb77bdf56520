//! The base-2 logarithm.

use super::{Addition, Definition};
use crate::{constants::LN_2, landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::log2(x),
    precise: |[x, _]| {
        let (whole, fraction) = series::log(x);
        (fraction / *LN_2 + whole, 0)
    },
    is_singular: |x| x == 1.0,
    addition: Some(Addition::Logarithm(std::f64::consts::LOG2_E)),
    samples: |draw| [Some(1.0 + draw.small), Some(1.5 + draw.unit)],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};
