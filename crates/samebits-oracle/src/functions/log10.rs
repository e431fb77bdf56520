//! The base-10 logarithm.

use super::{Addition, Definition};
use crate::double::Double;
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::log10(x),
    precise: |[x, _]| {
        (exact(x).unwrap_or_else(|| series::natural_log(x) / series::natural_log(10.0)), 0)
    },
    is_singular: |x| x == 1.0,
    addition: Some(Addition::Logarithm(std::f64::consts::LOG10_E)),
    samples: |draw| [Some(1.0 + draw.small), Some(1.5 + draw.unit)],
    landmarks: |format| landmarks::of_logarithm(format).into_iter().chain(powers()).collect(),
    everyday: |units| units.map(|unit| (30.0 * unit).exp2()),
};

/// The powers of ten that an f64 holds.
fn powers() -> impl Iterator<Item = f64> {
    (0..=22).map(|n| 10u128.pow(n) as f64)
}

/// No series can tell an exact result from a near miss.
fn exact(x: f64) -> Option<Double> {
    powers().position(|power| power == x).map(|n| (n as f64).into())
}
