//! 1/√x.

use super::{Addition, Definition};
use crate::double::{Double, exponent, scaled};
use crate::landmarks;

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::rsqrt(x),
    precise: |[x, _]| {
        let half = exponent(x) / 2;
        (Double::from(1.0) / Double::from(scaled(x, -2 * half)).sqrt(), -half)
    },
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(1.0 + draw.small), Some(2.5 + 1.5 * draw.unit)],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};
