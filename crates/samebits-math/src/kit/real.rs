//! Real numbers to 448 binary places, from which constants and tables are computed.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

use ibig::IBig;
use ibig::ops::UnsignedAbs;

use super::primitives::power_of_two;

const PLACES: usize = 448;

/// The bits of the magnitude of `x`.
pub(crate) fn bit_length(x: &IBig) -> usize {
    x.unsigned_abs().bit_len()
}

/// Each operation truncates, so a series loses fewer than 10 of the places.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct Real(IBig);

impl Real {
    /// `number` / 2^`places`, where that has more places than are kept.
    pub fn from_fixed_point(number: &IBig, places: usize) -> Self {
        Self(number >> (places - PLACES))
    }

    pub fn ln_2() -> Self {
        static LN_2: LazyLock<Real> = LazyLock::new(|| Real::from(2.0).log());
        LN_2.clone()
    }

    pub fn ln_10() -> Self {
        Self::from(1.25).log() + Self::ln_2() * 3.0
    }

    pub fn inverse(self) -> Self {
        Self::from(1.0) / self
    }

    /// The sum of the terms from `first` on, each of which `next` makes from the one before and its number.
    pub fn series(first: Self, next: impl Fn(&Self, u32) -> Self) -> Self {
        let (mut sum, mut term, mut number) = (first.clone(), first, 0);
        while bit_length(&term.0) > 1 {
            number += 1;
            term = next(&term, number);
            sum.0 += &term.0;
        }
        sum
    }

    /// The natural logarithm, as 2 artanh((x - 1) / (x + 1)). It must be at least about a half.
    pub fn log(self) -> Self {
        if let doublings @ 2.. = bit_length(&self.0).saturating_sub(PLACES + 1) {
            return Self(self.0 >> doublings).log() + Self::ln_2() * doublings as f64;
        }
        let s = (self.clone() - 1.0) / (self + 1.0);
        let square = s.clone() * s.clone();
        let next =
            |term: &Self, n| Self((term.clone() * square.clone()).0 * (2 * n - 1) / (2 * n + 1));
        Self::series(s, next) * 2.0
    }

    pub fn times_ratio(self, numerator: u32, denominator: u32) -> Self {
        Self(self.0 * numerator / denominator)
    }

    pub fn sqrt(self) -> Self {
        let square = self.0 << PLACES;
        // Newton's steps fall from above to the floor of the root.
        let mut root = IBig::from(1) << bit_length(&square).div_ceil(2);
        while &root * &root > square {
            root = (&square / &root + root) >> 1;
        }
        Self(root)
    }

    /// Its magnitude, nearly.
    pub fn size(&self) -> f64 {
        self.rounded(f64::MANTISSA_DIGITS).abs()
    }

    pub fn exp(self) -> Self {
        Self::series(1.0.into(), |term, n| Self((term.clone() * self.clone()).0 / n))
    }

    pub fn sin(self) -> Self {
        let square = self.clone() * self.clone();
        Self::series(self, |term, n| {
            Self(-(term.clone() * square.clone()).0 / (2 * n * (2 * n + 1)))
        })
    }

    /// Whether its magnitude is below 2^-`places`.
    pub fn is_below(&self, places: u32) -> bool {
        bit_length(&self.0) <= PLACES - places as usize
    }

    /// Its floor, and then `count` digits of `bits` bits each. The last is rounded.
    pub fn digits(&self, bits: u32, count: u32) -> Vec<i64> {
        let whole: IBig = ((&self.0 >> (PLACES - (bits * count) as usize - 1)) + 1) >> 1usize;
        let digit = |index: u32| {
            let upper = &whole >> (bits * (count - index)) as usize;
            let digit = if index == 0 { upper } else { upper & IBig::from((1u64 << bits) - 1) };
            i64::try_from(digit).expect("a constant is small")
        };
        (0..=count).map(digit).collect()
    }

    /// The nearest float with this many significant bits.
    pub fn rounded(&self, width: u32) -> f64 {
        self.clone().parts([width])[0]
    }

    /// It as a sum of floats, each with the given number of significant bits and nearest to the rest.
    pub fn parts<const N: usize>(mut self, widths: [u32; N]) -> [f64; N] {
        widths.map(|width| {
            // What is left of an exact value is only the error of its series.
            if self.is_below(PLACES as u32 - 16) {
                return 0.0;
            }
            let dropped = bit_length(&self.0).saturating_sub(width as usize).max(1);
            let kept: IBig = ((&self.0 >> (dropped - 1)) + 1) >> 1usize;
            self.0 -= &kept << dropped;
            let kept = i64::try_from(kept).expect("a float has under 64 bits");
            kept as f64 * power_of_two(dropped as i32 - PLACES as i32)
        })
    }
}

/// It must be finite, and a multiple of the last place.
impl From<f64> for Real {
    fn from(x: f64) -> Self {
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1075;
        let significand = if x == 0.0 { 0 } else { x.to_bits() << 12 >> 12 | 1 << 52 } as i64;
        let signed = IBig::from(if x < 0.0 { -significand } else { significand });
        Self(signed << (exponent + PLACES as i32).max(0) as usize)
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        impl<T: Into<Self>> $trait<T> for Real {
            type Output = Self;

            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, other: T) -> Self {
                let ($a, $b) = (self.0, other.into().0);
                Self($value)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a + b;
    Sub sub |a, b| a - b;
    Mul mul |a, b| (a * b) >> PLACES;
    Div div |a, b| (a << PLACES) / b;
}
