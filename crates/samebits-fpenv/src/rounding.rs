//! The directions in which a conversion can round.

use std::fmt;

use samebits_types::ScalarFloatMode;

use crate::round::{Exact, shift_right_to_odd};
use crate::{Exceptions, FpEnv, Overflow};

/// Which neighbour a conversion gives for a value that its result cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// The nearer, or of two as near, the even one.
    TiesToEven,
    /// The nearer, or of two as near, the one farther from zero.
    TiesAway,
    /// The one nearer to zero.
    TowardZero,
    /// The greater.
    Up,
    /// The lesser.
    Down,
    /// The one farther from zero if the dropped fraction of a last place, plus this over 2^32, is at least 1.
    Stochastic(u32),
}

impl Rounding {
    /// Those that a `cast` can name.
    pub const DIRECTIONS: [Self; 4] = [Self::TowardZero, Self::Up, Self::Down, Self::TiesAway];

    /// The name in the text format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::TiesToEven => "ties_to_even",
            Self::TiesAway => "ties_away",
            Self::TowardZero => "toward_zero",
            Self::Up => "up",
            Self::Down => "down",
            Self::Stochastic(_) => "stochastic",
        }
    }

    /// What a finite value of this sign gives if it is too large. One that is rounded towards zero stays finite.
    pub const fn overflow(self, overflow: Overflow, negative: bool) -> Overflow {
        match (self, negative) {
            (Self::TowardZero, _) | (Self::Up, true) | (Self::Down, false) => Overflow::Saturate,
            _ => overflow,
        }
    }

    /// The magnitude of `value` rounded to an integer, and whether that is inexact. Huge values stop somewhere past
    /// 2^64.
    pub(crate) fn integral(self, value: Exact) -> (u128, bool) {
        /// The places of a random number, and two more that show whether anything lies below them.
        const PLACES: u32 = 34;
        if value.exponent >= 0 {
            return (value.significand << value.exponent.min(64), false);
        }
        let fixed = match value.exponent.unsigned_abs() {
            dropped @ PLACES.. => shift_right_to_odd(value.significand, dropped - PLACES),
            dropped => value.significand << (PLACES - dropped),
        };
        let (whole, fraction, half) = (fixed >> PLACES, fixed % (1 << PLACES), 1 << (PLACES - 1));
        let away = match self {
            Self::TiesToEven => fraction + (whole & 1) > half,
            Self::TiesAway => fraction >= half,
            Self::TowardZero => false,
            Self::Up => fraction != 0 && !value.negative,
            Self::Down => fraction != 0 && value.negative,
            Self::Stochastic(random) => (fraction >> 2) + u128::from(random) >= 1 << 32,
        };
        (whole + u128::from(away), fraction != 0)
    }
}

impl fmt::Display for Rounding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FpEnv {
    /// `value` rounded once to `format` in any direction, through the output mode.
    #[inline]
    pub(crate) fn round_as(
        &mut self,
        format: ScalarFloatMode,
        value: Exact,
        overflow: Overflow,
        rounding: Rounding,
    ) -> u64 {
        let has_no_neighbour = value.significand == 0 || (value.negative && format.is_scale());
        if rounding == Rounding::TiesToEven || has_no_neighbour {
            return self.round(format, value, overflow);
        }
        let binade = value.exponent + value.significand.ilog2() as i32;
        let exponent = binade.max(format.min_exponent()) - format.fraction_bits() as i32;
        let (places, inexact) =
            rounding.integral(Exact { exponent: value.exponent - exponent, ..value });
        self.raise_if(inexact, Exceptions::INEXACT);
        self.raise_if(inexact && binade < format.min_exponent(), Exceptions::UNDERFLOW);
        let significand = places.max(format.is_scale().into());
        let overflow = rounding.overflow(overflow, value.negative);
        self.round(format, Exact { significand, exponent, ..value }, overflow)
    }
}
