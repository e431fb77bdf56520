//! The hyperbolic tangent.

use super::{Addition, Definition};
use crate::{
    double::{Double, scaled},
    landmarks,
    series::{self, exp, exp_minus_one},
};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::tanh(x),
    precise: |[x, _]| {
        let (size, lift) = series::lifted(x.abs());
        (series::with_sign_of(x, tanh(size)), -lift)
    },
    is_singular: |_| false,
    addition: Some(Addition::Hyperbolic),
    samples: |_| [None; 2],
    landmarks: landmarks::of_exponential,
    everyday: |units| units.map(|unit| 5.0 * unit),
};

fn tanh(x: f64) -> Double {
    if x < scaled(1.0, -30) {
        return Double::from(x) - Double::from(x) * x * x / 3.0;
    }
    if x < 0.5 {
        let grown = exp_minus_one((2.0 * x).into());
        return grown / (grown + 2.0);
    }
    let (m, e) = exp((-2.0 * x.min(200.0)).into());
    Double::from(1.0) - m.scaled(e + 1) / (m.scaled(e) + 1.0)
}
