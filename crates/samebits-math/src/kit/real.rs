//! Real numbers to 448 binary places, from which constants and tables are computed.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};

use super::primitives::power_of_two;

const PLACES: u32 = 448;

/// Each operation truncates, so a series loses fewer than 10 of the places.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct Real(BigInt);

impl Real {
    /// The sum of the terms from `first` on, each of which `next` makes from the one before and its number.
    fn series(first: Self, next: impl Fn(&Self, u32) -> Self) -> Self {
        let (mut sum, mut term, mut number) = (first.clone(), first, 0);
        while term.0.bits() > 1 {
            number += 1;
            term = next(&term, number);
            sum.0 += &term.0;
        }
        sum
    }

    /// The natural logarithm, as 2 artanh((x - 1) / (x + 1)). It is slow far from 1.
    pub fn log(self) -> Self {
        let s = (self.clone() - 1.0) / (self + 1.0);
        let square = s.clone() * s.clone();
        let next =
            |term: &Self, n| Self((term.clone() * square.clone()).0 * (2 * n - 1) / (2 * n + 1));
        Self::series(s, next) * 2.0
    }

    /// It as a sum of floats, each with the given number of significant bits and nearest to the rest.
    pub fn parts<const N: usize>(mut self, widths: [u32; N]) -> [f64; N] {
        widths.map(|width| {
            if self.0.sign() == Sign::NoSign {
                return 0.0;
            }
            let dropped = (self.0.bits() as u32).saturating_sub(width).max(1);
            let kept: BigInt = ((&self.0 >> (dropped - 1)) + 1) >> 1;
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
        let signed = BigInt::from(if x < 0.0 { -significand } else { significand });
        Self(signed << (exponent + PLACES as i32).max(0))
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
