//! Exact numbers, and the one place where they are rounded.

use samebits_types::ScalarFloatMode;

use crate::{Denormal, Exceptions, FpEnv, Overflow, Tininess};

/// ±`significand` × 2^`exponent`.
///
/// A value that does not fit is rounded to odd: its lowest bit is set. With a few bits to spare,
/// that rounds to any format as the true value would.
#[derive(Clone, Copy)]
pub(crate) struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    /// The value of a finite float.
    #[inline(always)]
    pub fn of(format: ScalarFloatMode, bits: u64) -> Self {
        let field = ((bits & format.exponent_mask()) >> format.fraction_bits()) as i32;
        if format.is_scale() {
            return Self {
                negative: false,
                significand: 1,
                exponent: field - format.exponent_bias(),
            };
        }
        let implicit = if field == 0 { 0 } else { format.min_normal() };
        Self {
            negative: format.is_negative(bits),
            significand: (bits & format.fraction_mask() | implicit).into(),
            exponent: field.max(1) - format.exponent_bias() - format.fraction_bits() as i32,
        }
    }

    /// The same nonzero value with its leading bit at position `top`, which must not be lower.
    #[inline]
    pub fn with_top_bit(self, top: u32) -> Self {
        let shift = top - self.significand.ilog2();
        Self {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }
}

/// `value >> count`, rounded to odd.
#[inline]
pub(crate) fn shift_right_to_odd(value: u128, count: u32) -> u128 {
    if let (Ok(short), ..64) = (u64::try_from(value), count) {
        return (short >> count | u64::from(short & ((1 << count) - 1) != 0)).into();
    }
    let count = count.min(127);
    value >> count | u128::from(value & ((1 << count) - 1) != 0)
}

/// `value >> count`, rounded to nearest even, and whether that is inexact. `value` is below 2^63.
#[inline]
fn shift_right_to_nearest(value: u64, count: u32) -> (u64, bool) {
    if count > 63 {
        return (0, true);
    }
    let half = 1 << (count - 1);
    ((value + (half - 1) + (value >> count & 1)) >> count, value << (64 - count) != 0)
}

impl FpEnv {
    /// `value` rounded once to `format`, through the output mode.
    #[inline(always)]
    pub(crate) fn round(
        &mut self,
        format: ScalarFloatMode,
        value: Exact,
        overflow: Overflow,
    ) -> u64 {
        if format.is_scale() {
            return self.round_to_scale(format, value, overflow);
        } else if value.significand == 0 {
            return format.with_sign(0, value.negative);
        }
        let top = value.significand.ilog2();
        let significand = match top.checked_sub(62) {
            Some(excess) => shift_right_to_odd(value.significand, excess) as u64,
            None => (value.significand as u64) << (62 - top),
        };
        let (exponent, spare) = (value.exponent + top as i32, 63 - format.significand_bits());
        let lost = (format.min_exponent() - exponent).max(0) as u32;
        let (rounded, inexact) = shift_right_to_nearest(significand, spare + lost);
        // The implicit bit, and any carry out of the significand, add to the exponent field.
        let field = exponent.clamp(format.min_exponent(), format.max_exponent() + 1);
        let magnitude =
            (((field - format.min_exponent()) as u64) << format.fraction_bits()) + rounded;

        if magnitude > format.max_finite() {
            self.raise_if(true, Exceptions::OVERFLOW | Exceptions::INEXACT);
            return self.rules().nan().overflowed(format, overflow, value.negative);
        }
        if lost > 0 {
            let carries = shift_right_to_nearest(significand, spare).0 >> format.significand_bits();
            let is_tiny = |rule| match rule {
                Tininess::BeforeRounding => true,
                Tininess::AfterRounding => lost > carries as u32,
                Tininess::Subnormal => magnitude < format.min_normal(),
            };
            let output = self.mode(format).output;
            if output != Denormal::Ieee && is_tiny(self.rules().flush()) {
                self.raise_if(true, self.rules().flush_raises());
                // What rounds to -0 is a true zero, and keeps its sign in every mode.
                let keeps_sign = output == Denormal::PreserveSign || magnitude == 0;
                return format.with_sign(0, value.negative && keeps_sign);
            }
            self.raise_if(inexact && is_tiny(self.rules().underflow()), Exceptions::UNDERFLOW);
        }
        self.raise_if(inexact, Exceptions::INEXACT);
        format.with_sign(magnitude, value.negative)
    }

    /// The nearest power of two. A tie goes up, to the even significand, and what is too small gives the least.
    #[cold]
    fn round_to_scale(&mut self, format: ScalarFloatMode, value: Exact, overflow: Overflow) -> u64 {
        if value.negative || value.significand == 0 {
            self.raise_if(true, Exceptions::INVALID);
            return overflow.result(format, true);
        }
        let top = value.significand.ilog2();
        let is_nearer_above = top > 0 && value.significand >> (top - 1) == 3;
        let field = value.exponent + top as i32 + format.exponent_bias();
        self.raise_if(field < 0, Exceptions::UNDERFLOW | Exceptions::INEXACT);
        self.raise_if(!value.significand.is_power_of_two(), Exceptions::INEXACT);
        let bits = (field + i32::from(is_nearer_above)).max(0) as u64;
        if bits <= format.max_finite() {
            return bits;
        }
        self.raise_if(true, Exceptions::OVERFLOW | Exceptions::INEXACT);
        overflow.result(format, false)
    }
}
