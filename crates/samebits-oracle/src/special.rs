//! The error function and the gamma function, to about 90 bits.

use std::sync::LazyLock;

use num_bigint::BigInt;

use crate::constants::{HALF_PI, ln_2_with};
use crate::double::{Double, scaled};
use crate::series::{exp, log_of, log1p, natural_log, sin_pi};

static ROOT_PI: LazyLock<Double> = LazyLock::new(|| (*HALF_PI * 2.0).sqrt());

/// Below this the error function has a series, and above it the complement has a continued fraction.
const SWITCH: f64 = 1.75;

/// erf(`x`) for a positive `x`.
pub(crate) fn erf(x: f64) -> Double {
    if x >= SWITCH {
        let (value, scale) = erfc(x.min(12.0));
        return Double::from(1.0) - value.scaled(scale);
    }
    let (square, count) = (Double::from(x) * x, 14 + (20.0 * x) as u32);
    let step = |higher: Double, n: u32| higher * square / (f64::from(n) + 0.5) + 1.0;
    let (power, scale) = exp(-square);
    (1..=count).rev().fold(1.0.into(), step) * x * power.scaled(scale + 1) / *ROOT_PI
}

/// erfc(`x`), as `(m, e)` for `m` × 2^`e`.
pub(crate) fn erfc(x: f64) -> (Double, i32) {
    if x < SWITCH {
        return (if x < 0.0 { erf(-x) + 1.0 } else { -erf(x) + 1.0 }, 0);
    }
    let (x, count) = (x.min(28.5), 24 + (760.0 / (x * x)) as u32);
    let step = |below: Double, n: u32| Double::from(f64::from(n) / 2.0) / below + x;
    let (power, scale) = exp(-(Double::from(x) * x));
    (power / ((1..=count).rev().fold(x.into(), step) * *ROOT_PI), scale)
}

/// B_2k / (2k (2k - 1)) from k = 1 on, by way of the tangent numbers, which are integers.
static STIRLING: LazyLock<Vec<Double>> = LazyLock::new(|| {
    const COUNT: usize = 15;
    let mut tangents: Vec<i128> = (0..COUNT).map(|k| (1..=k as i128).product()).collect();
    for k in 1..COUNT {
        for j in k..COUNT {
            tangents[j] = (j - k) as i128 * tangents[j - 1] + (j - k + 2) as i128 * tangents[j];
        }
    }
    let term = |(k, tangent): (i32, i128)| {
        let power = scaled(1.0, 2 * k);
        Double::of_integer(tangent)
            / f64::from((2 * k - 1) * (k % 2 * 2 - 1))
            / power
            / (power - 1.0)
    };
    (1..).zip(tangents).map(term).collect()
});

/// log|Γ(`x`)| to 96 places, or to as many bits if it is large. |`x`| is below 2^900.
pub(crate) fn log_gamma(x: f64) -> Double {
    if x < -0.5 {
        return log_of(*HALF_PI * 2.0 / (sin_pi(-x, 0) * x).abs()) - log_gamma(-x);
    }
    let shift = (24.0 - x).max(0.0) as u32;
    let divisor = match shift {
        0 => 0.0.into(),
        _ => {
            natural_log(x.abs())
                + log_of((1..shift).fold(1.0.into(), |it: Double, n| it * Double::sum(x, n.into())))
        }
    };
    let y = Double::sum(x, shift.into());
    let z = Double::from(1.0) / y;
    let series = (z * z).polynomial(STIRLING.iter());
    (y - 0.5) * log_of(y) - y + log_of(*HALF_PI * 4.0) / 2.0 + series * z - divisor
}

/// log|Γ(`x`)| where that is near zero, in fixed point.
///
/// Γ(x) · e^N / N^x is the sum of N^k / (x (x + 1) … (x + k)), but for a tail that N = 128 makes 2^-177 of it.
pub(crate) fn small_log_gamma(x: f64) -> Double {
    const PLACES: u32 = 320;
    const UNIT: u32 = 56;
    let (whole, one) = (scaled(x, UNIT as i32) as i128, BigInt::from(1) << PLACES);
    let sum = |first: BigInt, next: &dyn Fn(BigInt, i128) -> BigInt| -> BigInt {
        let terms =
            (1..).scan(first, |term, k| Some(std::mem::replace(term, next(term.clone(), k))));
        terms.take_while(|term| term.bits() > 1).sum()
    };
    let series =
        sum((&one << UNIT) / whole, &|term, k| (term << (UNIT + 7)) / (whole + (k << UNIT)));
    let argument = (&one << 7) - ((BigInt::from(ln_2_with(PLACES)) * 7 * whole) >> UNIT);
    let power = sum(one.clone(), &|term, k| ((term * &argument) >> PLACES) / k);
    let excess = (BigInt::from(series.magnitude().clone()) << PLACES) / power - one;
    let dropped = excess.bits() as u32 - 120;
    let excess = Double::of_integer(i128::try_from(excess >> dropped).expect("it has 120 bits"));
    log1p(excess.scaled(dropped as i32 - PLACES as i32))
}
