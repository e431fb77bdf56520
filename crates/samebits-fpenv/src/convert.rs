//! Conversions between formats and integers, and rounding to integral values.

use samebits_types::{ScalarFloatMode, ScalarIntMode};

use crate::round::{Exact, shift_right_to_odd};
use crate::{Exceptions, FpEnv, Overflow};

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

/// The magnitude of `value` rounded to an integer, and whether that is inexact. Huge values stop
/// somewhere past 2^64.
fn integral(value: Exact, direction: ToIntegral) -> (u128, bool) {
    if value.exponent >= 0 {
        return (value.significand << value.exponent.min(64), false);
    }
    let quarters = shift_right_to_odd(value.significand << 2, value.exponent.unsigned_abs());
    let (whole, fraction) = (quarters >> 2, quarters & 3);
    let away = match direction {
        ToIntegral::Floor => fraction != 0 && value.negative,
        ToIntegral::Ceil => fraction != 0 && !value.negative,
        ToIntegral::Trunc => false,
        ToIntegral::Rint => fraction + (whole & 1) > 2,
    };
    (whole + u128::from(away), fraction != 0)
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
        if from.is_nan(a) {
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
            self.round(to, Exact::of(from, self.read(from, a)), overflow)
        }
    }

    /// The float nearest to an integer.
    pub fn int_to_float(&mut self, to: ScalarFloatMode, value: i128, overflow: Overflow) -> u64 {
        let exact = Exact { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 };
        self.round(to, exact, overflow)
    }

    /// `a` rounded towards zero, as the bits of an integer. It saturates, and NaN gives 0; both
    /// raise invalid.
    pub fn float_to_int(&mut self, from: ScalarFloatMode, to: ScalarIntMode, a: u64) -> u64 {
        let (magnitude, inexact) = match () {
            () if from.is_nan(a) => (0, false),
            () if from.is_infinite(a) => (1 << 65, false),
            () => integral(Exact::of(from, self.read(from, a)), ToIntegral::Trunc),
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
            return a;
        }
        let (significand, inexact) = integral(value, direction);
        self.raise_if(inexact && direction == ToIntegral::Rint, Exceptions::INEXACT);
        self.round(format, Exact { significand, exponent: 0, ..value }, Overflow::Plain)
    }
}
