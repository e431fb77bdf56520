//! e^x.

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::exp(x),
    precise: |[x, _]| series::exp(series::lifted(x).0.clamp(-800.0, 800.0).into()),
    is_singular: |_| false,
    addition: Some(Addition::Product),
    samples: |draw| [Some(draw.unit * draw.binades * std::f64::consts::LN_2), None],
    landmarks: landmarks::of_exponential,
    everyday: |units| units.map(|unit| 30.0 * unit),
};
