//! sin(πx).

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::sinpi(x),
    precise: |[x, _]| {
        let (size, lift) = series::lifted(x.abs());
        (series::with_sign_of(x, series::sin_pi(size, 0)), -lift)
    },
    is_singular: |x| x.fract() == 0.0,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.small * 1e6), None],
    landmarks: |_| landmarks::steps(4),
    everyday: |units| units.map(|unit| 10.0 * unit),
};
