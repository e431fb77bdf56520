//! e^x - 1.

use super::{Addition, Definition};
use crate::double::{Double, scaled};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::expm1(x),
    precise: |[x, _]| expm1(x),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.unit * draw.binades * std::f64::consts::LN_2), Some(draw.small)],
    landmarks: landmarks::of_exponential,
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn expm1(x: f64) -> (Double, i32) {
    if x.abs() < 0.5 {
        let (x, lift) = series::lifted(x);
        return (series::exp_minus_one(x.into()), -lift);
    }
    let (m, e) = series::exp(x.clamp(-200.0, 800.0).into());
    (m - scaled(1.0, -e), e)
}
