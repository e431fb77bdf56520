//! x^y.

use super::Definition;
use crate::{
    double::{Double, exponent, scaled},
    landmarks, series,
};

pub(super) const DEFINITION: Definition = Definition {
    arity: 2,
    nearest: |[x, y]| core_math::pow(x, y),
    precise: |[x, y]| exact(x.abs(), y).unwrap_or_else(|| inexact(x.abs(), y)),
    is_singular: |_| false,
    addition: None,
    samples: |draw| [Some(1.0 + draw.small), Some(1.5 + draw.unit)],
    landmarks: landmarks::of_logarithm,
    everyday: |[u, v]| [(7.0 * u).exp2(), 10.0 * v],
};

fn inexact(x: f64, y: f64) -> (Double, i32) {
    let (log, y) = (series::natural_log(x), series::lifted(y).0);
    let rough = log.high * y;
    series::exp(if rough.abs() < 800.0 { log * y } else { 800f64.copysign(rough).into() })
}

/// `x`^`y` as `(m, e)` for `m` × 2^`e`, if it has so few bits that it could be a float or a tie.
/// No series can tell those from a near miss. `x` is positive, and both are finite.
fn exact(x: f64, mut y: f64) -> Option<(Double, i32)> {
    let last_place = exponent(x) - 52;
    let mantissa = scaled(x, -last_place) as u64;
    let (mut odd, mut twos) =
        (mantissa >> mantissa.trailing_zeros(), last_place + mantissa.trailing_zeros() as i32);
    // While the exponent has a half in it, the base must be a square.
    while y.fract() != 0.0 && (odd, twos) != (1, 0) {
        if odd.isqrt().pow(2) != odd || twos % 2 != 0 {
            return None;
        }
        (odd, twos, y) = (odd.isqrt(), twos / 2, 2.0 * y);
    }
    let power = match odd {
        1 => 1,
        _ if y < 0.0 => return None,
        _ => odd.checked_pow(y as u32)?,
    };
    Some((Double::of_integer(power.into()), (f64::from(twos) * y).clamp(-1200.0, 1200.0) as i32))
}
