//! The cube root.

use super::{Addition, Definition};
use crate::double::{Double, exponent, scaled};
use crate::landmarks;

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::cbrt(x),
    precise: |[x, _]| {
        let third = exponent(x) / 3;
        let x = scaled(x, -3 * third);
        let root = core_math::cbrt(x);
        let rest = -(Double::from(root) * root * root) + x;
        (Double::sum(root, rest.high / (3.0 * root * root)), third)
    },
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(8.0 * draw.unit), Some((draw.unit * 250.0).round().powi(3))],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};
