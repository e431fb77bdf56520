//! Conversions between formats and integers, and rounding to integral values.

use samebits_types::{ScalarFloatMode, ScalarIntMode};

use crate::round::Exact;
use crate::{Exceptions, FpEnv, Overflow, Rounding};

/// A way to round to an integral value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToIntegral {
    /// Towards -∞.
    Floor,
    /// Towards +∞.
    Ceil,
    /// Towards zero.
    Trunc,
    /// To nearest, ties to even. As in C, only this one raises inexact.
    Rint,
}

impl FpEnv {
    /// `a` in another format, rounded once. It reads through the mode of `from` and writes through
    /// that of `to`. Where the rules keep payloads, a NaN keeps its sign and the top of its own.
    pub fn convert(
        &mut self,
        from: ScalarFloatMode,
        to: ScalarFloatMode,
        a: u64,
        overflow: Overflow,
    ) -> u64 {
        self.convert_rounded(from, to, a, overflow, Rounding::TiesToEven)
    }

    /// Like [`convert`](Self::convert), in any direction.
    #[inline]
    pub fn convert_rounded(
        &mut self,
        from: ScalarFloatMode,
        to: ScalarFloatMode,
        a: u64,
        overflow: Overflow,
        rounding: Rounding,
    ) -> u64 {
        if from.is_nan(a) && to.is_microscaling() {
            self.raise_if(from.is_signalling(a) || !to.has_nan(), Exceptions::INVALID);
            to.quiet_nan()
        } else if from.is_nan(a) {
            let nan = self.nan(from, &[a]);
            let has_payload = from.has_infinity() && to.has_infinity();
            let payload = if has_payload { nan << (64 - from.fraction_bits()) } else { 0 };
            let magnitude = to.quiet_nan() | payload >> (64 - to.fraction_bits());
            to.with_sign(magnitude, from.is_negative(nan))
        } else if from.is_infinite(a) {
            let result = self.rules().nan().overflowed(to, overflow, from.is_negative(a));
            self.raise_if(!to.is_infinite(result), Exceptions::INVALID);
            result
        } else {
            self.round_as(to, Exact::of(from, self.read(from, a)), overflow, rounding)
        }
    }

    /// The float nearest to an integer.
    pub fn int_to_float(&mut self, to: ScalarFloatMode, value: i128, overflow: Overflow) -> u64 {
        self.int_to_float_rounded(to, value, overflow, Rounding::TiesToEven)
    }

    /// Like [`int_to_float`](Self::int_to_float), in any direction.
    pub fn int_to_float_rounded(
        &mut self,
        to: ScalarFloatMode,
        value: i128,
        overflow: Overflow,
        rounding: Rounding,
    ) -> u64 {
        let exact = Exact { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 };
        self.round_as(to, exact, overflow, rounding)
    }

    /// `a` rounded towards zero, as the bits of an integer. It saturates, and NaN gives 0; both
    /// raise invalid.
    pub fn float_to_int(&mut self, from: ScalarFloatMode, to: ScalarIntMode, a: u64) -> u64 {
        self.float_to_int_rounded(from, to, a, Rounding::TowardZero)
    }

    /// Like [`float_to_int`](Self::float_to_int), in any direction.
    #[inline]
    pub fn float_to_int_rounded(
        &mut self,
        from: ScalarFloatMode,
        to: ScalarIntMode,
        a: u64,
        rounding: Rounding,
    ) -> u64 {
        let (magnitude, inexact) = match () {
            () if from.is_nan(a) => (0, false),
            () if from.is_infinite(a) => (1 << 65, false),
            () => rounding.integral(Exact::of(from, self.read(from, a))),
        };
        let value = if from.is_negative(a) { -(magnitude as i128) } else { magnitude as i128 };
        self.raise_if(from.is_nan(a) || !to.holds(value), Exceptions::INVALID);
        self.raise_if(inexact && to.holds(value), Exceptions::INEXACT);
        to.saturate(value)
    }

    /// `a` rounded to an integral value of its own format.
    pub fn to_integral(&mut self, format: ScalarFloatMode, a: u64, direction: ToIntegral) -> u64 {
        if format.is_nan(a) {
            return self.nan(format, &[a]);
        }
        let value = Exact::of(format, self.read(format, a));
        if value.exponent >= 0 {
            return a & !format.padding_mask();
        }
        let rounding = match direction {
            ToIntegral::Floor => Rounding::Down,
            ToIntegral::Ceil => Rounding::Up,
            ToIntegral::Trunc => Rounding::TowardZero,
            ToIntegral::Rint => Rounding::TiesToEven,
        };
        let (significand, inexact) = rounding.integral(value);
        self.raise_if(inexact && direction == ToIntegral::Rint, Exceptions::INEXACT);
        self.round(format, Exact { significand, exponent: 0, ..value }, Overflow::Plain)
    }
}
