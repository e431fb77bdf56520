//! 2^x.

use super::{Addition, Definition};
use crate::{constants::LN_2, landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::exp2(x),
    precise: |[x, _]| {
        let x = series::lifted(x).0.clamp(-1200.0, 1200.0);
        (series::exp_minus_one(*LN_2 * (x - x.round())) + 1.0, x.round() as i32)
    },
    is_singular: |_| false,
    addition: Some(Addition::Product),
    samples: |draw| [Some(draw.unit * draw.binades), None],
    landmarks: landmarks::halves,
    everyday: |units| units.map(|unit| 30.0 * unit),
};
