//! Values of the functions that have no short series, for tables.

use std::sync::LazyLock;

use super::pi::pi;
use super::real::Real;

/// The arctangent of `x` from 0 to 1, by Euler's series.
pub(crate) fn atan(x: Real) -> Real {
    let first = x.clone() / (x.clone() * x.clone() + 1.0);
    let ratio = first.clone() * x;
    Real::series(first, |term, n| (term.clone() * ratio.clone()).times_ratio(2 * n, 2 * n + 1))
}

/// 2/√π.
pub(crate) fn erf_slope() -> Real {
    static SLOPE: LazyLock<Real> = LazyLock::new(|| Real::from(2.0) / pi().sqrt());
    SLOPE.clone()
}

/// e^x² · erf(`x`), whose series does not alternate.
fn grown_erf(x: Real) -> Real {
    let square = x.clone() * x.clone();
    erf_slope()
        * Real::series(x, |term, n| (term.clone() * square.clone()).times_ratio(2, 2 * n + 1))
}

pub(crate) fn erf(x: Real) -> Real {
    grown_erf(x.clone()) / (x.clone() * x).exp()
}

/// e^x² · erfc(`x`), to 340 places.
pub(crate) fn erfcx(x: Real) -> Real {
    if x < 8.0.into() {
        return (x.clone() * x.clone()).exp() - grown_erf(x);
    }
    // Laplace's continued fraction.
    let step = |below: Real, n: u32| x.clone() + Real::from(f64::from(n) / 2.0) / below;
    erf_slope() / (1..200).rev().fold(x.clone(), step) / 2.0
}

/// log(2π)/2.
pub(crate) fn stirling_constant() -> Real {
    static CONSTANT: LazyLock<Real> = LazyLock::new(|| (pi() * 2.0).log() / 2.0);
    CONSTANT.clone()
}

/// What log Γ(x) has beyond (x - ½) log x - x + log(2π)/2, as the coefficients of the odd powers of `unit`/x.
pub(crate) fn stirling_terms(unit: u32) -> impl Iterator<Item = Real> {
    // B_n / n!, from the series of x / (e^x - 1).
    static BERNOULLI: LazyLock<Vec<Real>> = LazyLock::new(|| {
        let mut all = vec![Real::from(1.0)];
        for n in 1..=128 {
            let step =
                |sum: Real, (k, b): (u32, &Real)| (sum + b.clone()).times_ratio(1, n + 1 - k);
            all.push(-(0..).zip(&all).fold(0.0.into(), step));
        }
        all
    });
    (1..=64).map(move |k| {
        let grown =
            (1..=2 * k - 2).fold(BERNOULLI[2 * k as usize].clone(), |it, n| it.times_ratio(n, 1));
        (1..2 * k).fold(grown, |it, _| it.times_ratio(1, unit))
    })
}

/// log Γ(`x`) for a positive `x`, to 120 places.
pub(crate) fn lgamma(x: Real) -> Real {
    const SHIFT: u32 = 16;
    static TERMS: LazyLock<Vec<Real>> = LazyLock::new(|| stirling_terms(SHIFT).take(28).collect());
    let (y, factors) = (x.clone() + f64::from(SHIFT), (1..SHIFT).map(f64::from));
    let (z, product) = (
        Real::from(f64::from(SHIFT)) / y.clone(),
        factors.fold(x.clone(), |it, n| it * (x.clone() + n)),
    );
    let square = z.clone() * z.clone();
    let series =
        TERMS.iter().rev().fold(Real::from(0.0), |sum, it| sum * square.clone() + it.clone());
    (y.clone() - 0.5) * y.clone().log() - y + stirling_constant() + series * z - product.log()
}
