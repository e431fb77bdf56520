//! Math functions to about 250 bits, from `dashu-float` and plain series.

use std::sync::LazyLock;

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use samebits::check::oracle::Function;

pub type Big = FBig<HalfEven, 2>;

pub fn big(x: f64, precision: usize) -> Big {
    Big::try_from(x).unwrap().with_precision(precision).value()
}

fn wide(x: f64) -> Big {
    big(x, 400)
}

fn pi(precision: usize) -> Big {
    big(1.0, precision).atan() * big(4.0, precision)
}

fn size(x: Big) -> Big {
    if x < wide(0.0) { -x } else { x }
}

/// sin(π(x + phase)).
fn sin_pi(x: f64, phase: f64) -> Big {
    (pi(400) * (wide(x % 2.0) + wide(phase))).sin()
}

/// Taylor's series, with bits enough for all that cancels in it and in 1 - erf.
fn erf(x: f64) -> Big {
    let precision = 400 + (3.0 * x * x) as usize;
    let at = |x: f64| big(x, precision);
    let (mut sum, mut term) = (at(0.0), at(x));
    for n in (0..120 + (6.0 * x * x) as u32).map(f64::from) {
        sum += &term / at(2.0 * n + 1.0);
        term = -term * at(x) * at(x) / at(n + 1.0);
    }
    sum * at(2.0) / pi(precision).sqrt()
}

/// log|Γ(x)|, by Stirling's series from 512 on.
fn log_gamma(x: f64) -> Big {
    static BERNOULLI: LazyLock<Vec<Big>> = LazyLock::new(|| {
        // Akiyama and Tanigawa's triangle.
        let mut row: Vec<Big> = Vec::new();
        let mut next = |m: usize| {
            row.push(big(1.0, 900) / big(m as f64 + 1.0, 900));
            (1..=m).rev().for_each(|j| row[j - 1] = (&row[j - 1] - &row[j]) * big(j as f64, 900));
            row[0].clone()
        };
        (0..=48).map(&mut next).collect()
    });
    if x < -512.0 {
        return size(pi(400) / (wide(x) * sin_pi(x, 0.0))).ln() - log_gamma(-x);
    }
    let shift = (512.0 - x).max(0.0) as u32;
    let divisor = (0..shift).fold(wide(1.0), |it, n| it * (wide(x) + wide(n.into())));
    let y = wide(x) + wide(shift.into());
    let term =
        |higher: Big, n: usize| higher / (&y * &y) + &BERNOULLI[n] / wide((n * (n - 1)) as f64);
    let series = (1..=24).rev().map(|k| 2 * k).fold(wide(0.0), term) / &y;
    (&y - wide(0.5)) * y.ln() - &y + (pi(400) * wide(2.0)).ln() / wide(2.0) + series
        - size(divisor).ln()
}

/// The value, but for its sign.
pub fn true_value(function: Function, [x, y]: [f64; 2]) -> Big {
    use Function::*;
    let (a, b, one) = (wide(x), wide(y), wide(1.0));
    match function {
        Exp => a.exp(),
        Exp2 => (a * wide(2.0).ln()).exp(),
        Exp10 => (a * wide(10.0).ln()).exp(),
        Expm1 => a.exp_m1(),
        Log => a.ln(),
        Log2 => a.ln() / wide(2.0).ln(),
        Log10 => a.ln() / wide(10.0).ln(),
        Log1p => a.ln_1p(),
        Sin => a.sin(),
        Cos => a.cos(),
        Tan => a.tan(),
        Sinpi => sin_pi(x, 0.0),
        Cospi => sin_pi(x, 0.5),
        Asin => a.asin(),
        Acos => a.acos(),
        Atan => a.atan(),
        Atan2 => a.atan2(&b),
        Sinh => a.sinh(),
        Cosh => a.cosh(),
        Tanh => a.tanh(),
        Asinh => a.asinh(),
        Acosh => a.acosh(),
        Atanh => a.atanh(),
        Pow => (b * size(a).ln()).exp(),
        Sqrt => a.sqrt(),
        Rsqrt => one / a.sqrt(),
        Cbrt => (size(a).ln() / wide(3.0)).exp(),
        Hypot => (&a * &a + &b * &b).sqrt(),
        Erf => erf(x),
        Erfc => one - erf(x),
        Tgamma => log_gamma(x).exp(),
        Lgamma => log_gamma(x),
        _ => panic!("{function} needs a value here"),
    }
}
