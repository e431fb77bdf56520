//! Where a true value lies among the values of a format.

use samebits_fpenv::{Denormal, Float};
use samebits_types::{F64, ScalarFloatMode};

use crate::Error;
use crate::Function;
use crate::double::{exponent, scaled};

/// How far a result is from the true value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UlpError {
    ulps: f64,
    correct: u64,
    is_correct: bool,
}

impl UlpError {
    /// An error as a report has stored it.
    pub fn new(ulps: f64, correct: u64, is_correct: bool) -> Self {
        Self { ulps, correct, is_correct }
    }

    /// The distance along the format's ordered line of values, on which neighbours are 1 apart. So it
    /// is under 1 exactly if the result is one of the two values that bracket the true one.
    ///
    /// The two zeros are neighbours, and what an overflow gives comes after the greatest finite value.
    /// It is infinite if a zero, an infinity or a NaN that IEEE 754 prescribes is not given exactly,
    /// and for a signalling NaN or a subnormal that should have been flushed.
    pub fn ulps(self) -> f64 {
        self.ulps
    }

    /// The bits of the correctly rounded result.
    pub fn correct(self) -> u64 {
        self.correct
    }

    /// Whether the result is the correctly rounded one.
    pub fn is_correct(self) -> bool {
        self.is_correct
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Truth {
    /// Only these bits will do, or any quiet NaN if they are a NaN.
    Special(u64),
    /// Its magnitude is `offset` of a step above the value whose bits are `nearest`.
    Number { negative: bool, nearest: u64, offset: f64 },
}

/// `a + b`, but never rounded to `a` itself, so that comparing it with `a` is exact.
fn add_keeping_side(a: f64, b: f64) -> f64 {
    match a + b {
        sum if sum != a || b == 0.0 => sum,
        _ if b > 0.0 => a.next_up(),
        _ => a.next_down(),
    }
}

/// How far the true magnitude is above that of `nearest`, in steps of f64.
fn residual(function: Function, x: [f64; 2], nearest: f64) -> Result<f64, Error> {
    let (value, scale) = function.series(x);
    let value = if value.high < 0.0 { -value } else { value };
    let bits = nearest.abs().to_bits();
    let at = |bits: u64| {
        if bits == F64.exponent_mask() {
            scaled(1.0, 1024 - scale)
        } else {
            scaled(f64::from_bits(bits), -scale)
        }
    };
    let excess = (value - at(bits)).high;
    if excess == 0.0 || (nearest.is_infinite() && excess > 0.0) {
        return Ok(0.0);
    }
    let steps = excess / (at(if excess > 0.0 { bits + 1 } else { bits - 1 }) - at(bits)).abs();
    if steps.abs() < 0.500_001 {
        // CORE-MATH is sure of the side, where the series is too near a tie to tell.
        Ok(steps.clamp(-0.5, 0.5))
    } else {
        Err(Error::Disagreement(function, x[..function.arity()].into()))
    }
}

fn is_special(x: [f64; 2]) -> bool {
    x.iter().any(|&x| x == 0.0 || !x.is_finite())
}

impl Truth {
    /// `value` is the f64 nearest to `function` of `x`. A function of one argument is given it twice.
    pub fn of(
        function: Function,
        x: [f64; 2],
        value: f64,
        format: ScalarFloatMode,
    ) -> Result<Self, Error> {
        if (value == 0.0 || value.is_infinite()) && function.is_singular(x[0]) {
            return Ok(Self::Special(Float::from_f64(format, value).bits()));
        }
        // At a zero, an infinity or a NaN, our functions are exact, or are a multiple of π/4 that is far from any tie.
        let residual = || if is_special(x) { Ok(0.0) } else { residual(function, x, value) };
        Self::near(x, value, format, residual)
    }

    /// The true value at `x`, whose magnitude is `residual` steps of f64 above that of `value`.
    #[inline(always)]
    pub fn near(
        x: [f64; 2],
        value: f64,
        format: ScalarFloatMode,
        residual: impl Fn() -> Result<f64, Error>,
    ) -> Result<Self, Error> {
        if value.is_nan() || (is_special(x) && (value == 0.0 || value.is_infinite())) {
            return Ok(Self::Special(Float::from_f64(format, value).bits()));
        }
        let negative = value.is_sign_negative();
        if format == F64 {
            return Ok(Self::Number {
                negative,
                nearest: value.abs().to_bits(),
                offset: residual()?,
            });
        }
        let overflow = Self::Number { negative, nearest: format.max_finite() + 1, offset: 0.0 };
        if value.abs() > scaled(2.0, format.max_exponent()) {
            return Ok(overflow);
        }
        let binade = exponent(value).max(format.min_exponent());
        let steps = scaled(value.abs(), format.fraction_bits() as i32 - binade);
        // This rounds to even without a call of the C library.
        let whole = (steps + scaled(1.0, 52)) - scaled(1.0, 52);
        let mut nearest = (((binade - format.min_exponent()) as u64) << format.fraction_bits())
            + u64::from(whole as u32);
        let mut offset = steps - whole;
        // Elsewhere the f64 is on the same side of every value and midpoint as the true value.
        if offset == 0.0 || offset.abs() == 0.5 {
            offset =
                add_keeping_side(offset, scaled(residual()?, format.fraction_bits() as i32 - 52));
        }
        if offset.abs() > 0.5 {
            (nearest, offset) =
                (nearest.wrapping_add_signed(offset.signum() as i64), offset - offset.signum());
        }
        let overflows = (nearest, offset) > (format.max_finite() + 1, 0.0);
        Ok(if overflows { overflow } else { Self::Number { negative, nearest, offset } })
    }

    #[inline(always)]
    pub fn distance(self, format: ScalarFloatMode, result: u64, output: Denormal) -> UlpError {
        let is_quiet_nan = format.is_nan(result) && !format.is_signalling(result);
        let matches = |correct: u64| result == correct || (format.is_nan(correct) && is_quiet_nan);
        let (negative, nearest, offset) = match self {
            Self::Special(correct) => {
                return UlpError {
                    ulps: if matches(correct) { 0.0 } else { f64::INFINITY },
                    correct,
                    is_correct: matches(correct),
                };
            }
            Self::Number { negative, nearest, offset } => (negative, nearest, offset),
        };
        let written = |magnitude: u64| match magnitude > format.max_finite() {
            true => samebits_fpenv::Overflow::Plain.result(format, negative),
            false => output.flush(format, format.with_sign(magnitude, negative)),
        };
        let correct = written(nearest);
        if matches(correct) {
            return UlpError { ulps: offset.abs(), correct, is_correct: true };
        }
        // A flushed result stands for whichever subnormal is nearest.
        let subnormal = nearest.clamp(1, format.min_normal() - 1);
        let candidates = [subnormal, format.max_finite() + 1];
        let magnitude = format.with_sign(result, false);
        let ulps = match candidates.into_iter().find(|&candidate| matches(written(candidate))) {
            Some(candidate) => {
                add_keeping_side((candidate as i64 - nearest as i64) as f64, -offset)
            }
            None if format.is_nan(result) || output.flush(format, result) != result => {
                f64::INFINITY
            }
            None if format.is_negative(result) == negative
                || (magnitude == 0 && !format.has_negative_zero()) =>
            {
                add_keeping_side((magnitude as i64 - nearest as i64) as f64, -offset)
            }
            None => add_keeping_side(
                (magnitude + nearest + u64::from(format.has_negative_zero())) as f64,
                offset,
            ),
        };
        UlpError { ulps: ulps.abs(), correct, is_correct: false }
    }
}
