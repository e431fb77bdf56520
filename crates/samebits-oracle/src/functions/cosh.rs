//! The hyperbolic cosine.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::cosh(x),
    precise: |[x, _]| cosh(series::lifted(x.abs()).0),
    is_singular: |_| false,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.unit * draw.binades * std::f64::consts::LN_2), Some(draw.small)],
    landmarks: landmarks::of_exponential,
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn cosh(x: f64) -> (Double, i32) {
    if x < 0.5 {
        let grown = series::exp_minus_one(x.into());
        return (grown * grown / (grown + 1.0) + 2.0, -1);
    }
    let (m, e) = series::exp(x.min(800.0).into());
    (m + (Double::from(1.0) / m).scaled(-2 * e), e - 1)
}
