//! The sine.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::sin(x),
    precise: |[x, _]| {
        let (angle, lift) = series::lifted(x.abs());
        (series::with_sign_of(x, series::sin(angle, 0)), -lift)
    },
    is_singular: |_| false,
    addition: Some(Addition::Rotation(core_math::cos)),
    samples: |draw| [Some(draw.small * 1e6), None],
    landmarks: landmarks::of_sine,
    everyday: |units| units.map(|unit| 10.0 * unit),
};
