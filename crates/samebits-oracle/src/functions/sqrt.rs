//! The square root.

use super::{Addition, Definition};
use crate::{
    double::{Double, exponent, scaled},
    landmarks,
};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| x.sqrt(),
    precise: |[x, _]| {
        let half = exponent(x) / 2;
        let (x, root) = (scaled(x, -2 * half), scaled(x, -2 * half).sqrt());
        (Double::sum(root, root.mul_add(-root, x) / (2.0 * root)), half)
    },
    is_singular: |_| false,
    addition: Some(Addition::Root),
    samples: |draw| [Some(1.5 + draw.unit); 2],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};
