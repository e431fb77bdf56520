//! The series that the functions share, to about 100 bits.

use std::f64::consts::{LOG2_E, SQRT_2};
use std::sync::LazyLock;

use crate::constants::{HALF_PI, LN_2, two_over_pi};
use crate::double::{Double, exponent, scaled};

/// Arguments nearer to zero than 2^this are moved up to it. That keeps the first neglected term from
/// underflowing, and leaves it on the same side and still far below any last place.
const LEAST_EXPONENT: i32 = -200;

/// `x`, moved up to the least exponent, and by how many binades.
pub(crate) fn lifted(x: f64) -> (f64, i32) {
    let lift = (LEAST_EXPONENT - exponent(x)).max(0);
    (scaled(x, lift), lift)
}

pub(crate) fn natural_log(x: f64) -> Double {
    let (whole, fraction) = log(x);
    *LN_2 * whole + fraction
}

pub(crate) fn with_sign_of(x: f64, magnitude: Double) -> Double {
    if x < 0.0 { -magnitude } else { magnitude }
}

/// Σ `x`^i / (`first` + i · `step`)!, for |`x`| < 1.
fn factorial_series(x: Double, first: usize, step: usize) -> Double {
    static INVERSE_FACTORIALS: LazyLock<Vec<Double>> = LazyLock::new(|| {
        (1..30)
            .scan(Double::from(1.0), |term, n| Some(std::mem::replace(term, *term / f64::from(n))))
            .collect()
    });
    x.polynomial(INVERSE_FACTORIALS[first..].iter().step_by(step))
}

pub(crate) fn exp_minus_one(x: Double) -> Double {
    x + x * x * factorial_series(x, 2, 1)
}

pub(crate) fn exp(x: Double) -> (Double, i32) {
    let k = (x.high * LOG2_E).round();
    // Each product is exact, so only the error of ln 2 itself is multiplied by k.
    let r = x - Double::from(k) * LN_2.high - Double::from(k) * LN_2.low;
    (exp_minus_one(r) + 1.0, k as i32)
}

/// Σ `z`^n / (2n + 1), for |`z`| up to 0.03.
fn odd_series(z: Double) -> Double {
    static INVERSE_ODDS: LazyLock<Vec<Double>> =
        LazyLock::new(|| (0..21).map(|n| Double::from(1.0) / f64::from(2 * n + 1)).collect());
    z.polynomial(INVERSE_ODDS.iter())
}

/// `(e, log(m))` for `x` = 2^e · m, with m within √2 of 1. That is 2 · artanh((m - 1) / (m + 1)).
pub(crate) fn log(x: f64) -> (f64, Double) {
    let e = exponent(x) + i32::from(scaled(x, -exponent(x)) > SQRT_2);
    let m = scaled(x, -e);
    let s = Double::from(m - 1.0) / Double::sum(m, 1.0);
    (e.into(), s * odd_series(s * s) * 2.0)
}

/// log(`x`), to 104 places.
pub(crate) fn log_of(x: Double) -> Double {
    natural_log(x.high) + x.low / x.high
}

/// log(1 + `t`).
pub(crate) fn log1p(t: Double) -> Double {
    if t.high.abs() > 0.29 {
        return log_of(t + 1.0);
    }
    let s = t / (t + 2.0);
    s * odd_series(s * s) * 2.0
}

/// The angle of (`run`, `rise`), where `rise` is not negative. It is halved until the series is short.
pub(crate) fn angle(rise: Double, run: Double) -> Double {
    if run.high < 0.0 {
        return *HALF_PI * 2.0 - angle(rise, -run);
    }
    if rise.high > 0.17 * run.high {
        return angle(rise, run + (rise * rise + run * run).sqrt()) * 2.0;
    }
    let t = rise / run;
    t * odd_series(-(t * t))
}

/// An odd function that is x + `cubic` · x³ + … near zero, and `of` a positive argument elsewhere.
pub(crate) fn odd(x: f64, cubic: f64, of: impl Fn(f64) -> (Double, i32)) -> (Double, i32) {
    let (size, lift) = lifted(x.abs());
    let (value, scale) = if size < scaled(1.0, -30) {
        (Double::sum(size, cubic * size * size * size), -lift)
    } else {
        of(size)
    };
    (with_sign_of(x, value), scale)
}

/// The sine of `x` plus some quarter turns, for a positive `x`.
pub(crate) fn sin(x: f64, quarter_turns: u64) -> Double {
    let (r, quadrant) = if x < 0.75 { (x.into(), 0) } else { reduce(x) };
    in_quadrant(r, quadrant + quarter_turns)
}

/// The same for π · `x`.
pub(crate) fn sin_pi(x: f64, quarter_turns: u64) -> Double {
    let quarters = 2.0 * (x % 2.0);
    in_quadrant(*HALF_PI * (quarters - quarters.round()), quarters.round() as u64 + quarter_turns)
}

fn in_quadrant(r: Double, quadrant: u64) -> Double {
    let z = -(r * r);
    let magnitude = if quadrant & 1 == 0 {
        r + r * z * factorial_series(z, 3, 2)
    } else {
        z * factorial_series(z, 2, 2) + 1.0
    };
    if quadrant & 2 == 0 { magnitude } else { -magnitude }
}

/// `(r, q)` with `x` = `q` · π/2 + `r` modulo 2π.
fn reduce(x: f64) -> (Double, u64) {
    let last_place = exponent(x) - 52;
    let (mantissa, mut carry) = (scaled(x, -last_place) as u128, 0);
    let turns = two_over_pi(last_place).map(|word| {
        carry = (carry >> 64) + mantissa * u128::from(word);
        carry as u64
    });
    let top = i128::from((turns[3] << 2) as i64 >> 2) << 64 | i128::from(turns[2]);
    let fraction = Double::of_integer(top).scaled(-126) + scaled(turns[1] as f64, -190);
    (fraction * *HALF_PI, turns[3].wrapping_add(1 << 61) >> 62)
}
