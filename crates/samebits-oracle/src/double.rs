//! Double-double numbers, which have about 104 bits.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// `x` × 2^`exponent`, which is exact unless it overflows or underflows.
#[inline]
pub fn scaled(mut x: f64, mut exponent: i32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    while exponent.abs() > 1000 {
        x *= power(1000 * exponent.signum());
        exponent -= 1000 * exponent.signum();
    }
    x * power(exponent)
}

/// The `e` with 2^`e` ≤ |`x`| < 2^(`e` + 1), for a finite `x` that is not zero.
pub(crate) fn exponent(x: f64) -> i32 {
    let bits = x.abs().to_bits();
    if x.is_normal() { (bits >> 52) as i32 - 1023 } else { bits.max(1).ilog2() as i32 - 1074 }
}

/// The unevaluated sum of two f64, of which `high` is the nearest to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Double {
    pub high: f64,
    pub low: f64,
}

impl Double {
    /// `a + b`, exactly.
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let share = high - a;
        Self { high, low: (a - (high - share)) + (b - share) }
    }

    pub fn scaled(self, exponent: i32) -> Self {
        Self { high: scaled(self.high, exponent), low: scaled(self.low, exponent) }
    }

    pub fn abs(self) -> Self {
        if self.high < 0.0 { -self } else { self }
    }

    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        if root == 0.0 {
            self
        } else {
            Self::sum(root, (self - Self::from(root) * root).high / (2.0 * root))
        }
    }

    /// Σ `terms`[i] · `self`^i, where each term outweighs all that follow it. This is Horner's rule in f64, with
    /// a second sum of its rounding errors, so that no step waits for the error of the last.
    pub fn polynomial<'a>(
        self,
        terms: impl DoubleEndedIterator<Item = &'a Self> + ExactSizeIterator,
    ) -> Self {
        // The powers that are left out are below 2^-120.
        let count = 2 + 120 / (-1 - exponent(self.high)).max(1) as usize;
        let step = |(high, low): (f64, f64), term: &Self| {
            let product = self.high * high;
            let sum = term.high + product;
            let lost = self.high.mul_add(high, -product) + (product - (sum - term.high));
            (sum, self.high * low + (lost + (self.low * high + term.low)))
        };
        let (high, low) = terms.take(count).rev().fold((0.0, 0.0), step);
        Self::sum(high, low)
    }

    pub fn of_integer(value: i128) -> Self {
        let high = value as f64;
        Self { high, low: (value - high as i128) as f64 }
    }
}

impl From<f64> for Double {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Neg for Double {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<T: Into<Self>> Add<T> for Double {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (highs, lows) = (Self::sum(self.high, other.high), Self::sum(self.low, other.low));
        let partial = Self::sum(highs.high, highs.low + lows.high);
        Self::sum(partial.high, partial.low + lows.low)
    }
}

impl<T: Into<Self>> Sub<T> for Double {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl<T: Into<Self>> Mul<T> for Double {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let high = self.high * other.high;
        Self::sum(
            high,
            self.high.mul_add(other.high, -high) + (self.high * other.low + self.low * other.high),
        )
    }
}

impl<T: Into<Self>> Div<T> for Double {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let high = self.high / other.high;
        Self::sum(high, (self - other * high).high / other.high)
    }
}

/// `x` as `(m, e)` for `m` × 2^`e`, with |`m`| from 1 to 2.
pub(crate) fn unpacked(x: f64) -> (f64, i32) {
    (scaled(x, -exponent(x)), exponent(x))
}
