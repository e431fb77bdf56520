//! cos(πx).

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::cospi(x),
    precise: |[x, _]| (series::sin_pi(series::lifted(x.abs()).0, 1), 0),
    is_singular: |x| x.fract().abs() == 0.5,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.small * 1e6), None],
    landmarks: |_| landmarks::steps(4),
    everyday: |units| units.map(|unit| 10.0 * unit),
};
