//! A finite number as a sign, an exponent and a significand.

use samebits_fpenv::{Overflow, Rounding};
use samebits_graph::Expr;
use samebits_types::{ScalarFloatMode, ScalarIntMode, U32, U64};

use crate::fields::Fields;

/// ±`significand` × 2^(`exponent` - [`top`](Self::top)). An inexact one has its lowest bit set.
#[derive(Clone, Copy)]
pub(super) struct Number<'g> {
    pub is_negative: Expr<'g>,
    /// A signed word.
    pub exponent: Expr<'g>,
    /// An unsigned word.
    pub significand: Expr<'g>,
}

/// `bits`, with the lowest set unless `lost` is zero.
pub(super) fn with_sticky<'g>(bits: Expr<'g>, lost: Expr<'g>) -> Expr<'g> {
    lost.equals(0).select(bits, bits | 1)
}

impl<'g> Number<'g> {
    pub fn of(x: Fields<'g>) -> Self {
        Self::in_words(x, if x.format.size() == 8 { U64 } else { U32 })
    }

    /// `x`, ready to be rounded to the format `to`. A subnormal that stays subnormal needs no leading bit.
    pub fn for_format(x: Fields<'g>, word: ScalarIntMode, to: ScalarFloatMode) -> Self {
        let exact = Self::in_words(x, word);
        if to.min_exponent() < x.format.min_exponent() { exact.normalised() } else { exact }
    }

    fn in_words(x: Fields<'g>, word: ScalarIntMode) -> Self {
        let (format, magnitude) = (x.format, x.magnitude().cast(word));
        let field = (magnitude >> format.fraction_bits()).bitcast(word.signed());
        let is_small = if format.is_scale() { x.is_zero() } else { field.equals(0) };
        let (fraction, implicit) = (magnitude & format.fraction_mask(), format.fraction_mask() + 1);
        Self {
            is_negative: x.is_negative(),
            exponent: is_small.select(1, field) - format.exponent_bias(),
            significand: is_small.select(fraction, fraction | implicit)
                << (word.bit_size() - 3 - format.fraction_bits()),
        }
    }

    pub fn width(self) -> u32 {
        self.significand.element().bit_size()
    }

    /// The place of the leading bit of a normal significand. The two above it are headroom.
    pub fn top(self) -> u32 {
        self.width() - 3
    }

    /// The same number with its leading bit at the top.
    pub fn normalised(mut self) -> Self {
        for shift in (0..self.width().ilog2()).rev().map(|power| 1u32 << power) {
            let has_room = self.significand.lt(2u64 << (self.top() - shift));
            self.significand = has_room.select(self.significand << shift, self.significand);
            self.exponent = has_room.select(self.exponent - shift, self.exponent);
        }
        self
    }

    /// The nearest float. The number must be normalised, or have an exponent that is not above the
    /// least of `format`.
    pub fn rounded(self, format: ScalarFloatMode, overflow: Overflow) -> Expr<'g> {
        let (significand, above_least) = (self.significand, self.exponent - format.min_exponent());
        let lost = (-above_least).max(0) + (self.top() - format.fraction_bits());
        let shift = lost.min(self.width() - 1).to_bits();
        let almost_half = (significand.literal(1) << (shift - 1)) - 1;
        let kept = (significand + almost_half + (significand >> shift & 1)) >> shift;
        self.packed(kept, format, overflow, Rounding::TiesToEven)
    }

    /// The float that has `kept` of its last places, where `rounding` has settled that count.
    pub fn packed(
        self,
        kept: Expr<'g>,
        format: ScalarFloatMode,
        overflow: Overflow,
        rounding: Rounding,
    ) -> Expr<'g> {
        let Self { is_negative, exponent, significand } = self;
        let binades = format.max_exponent() + 1 - format.min_exponent();
        let field = (exponent - format.min_exponent()).max(0).min(binades).to_bits();
        let [positive, negative] =
            [false, true].map(|it| rounding.overflow(overflow, it).result(format, false));
        if format.is_scale() {
            let bits = field + (kept >> 1);
            let bits = bits.gt(format.max_finite()).select(positive, bits);
            let is_lost = is_negative | significand.equals(0);
            return is_lost
                .select(overflow.result(format, true), bits)
                .cast(format.bits_type())
                .bitcast(format);
        }
        // The leading bit, and any carry out of it, add to the exponent field.
        let magnitude = significand.equals(0).select(0, (field << format.fraction_bits()) + kept);
        let (overflows, too_large) = (magnitude.gt(format.max_finite()), kept.literal(positive));
        let too_large =
            if positive == negative { too_large } else { is_negative.select(negative, too_large) };
        let magnitude = overflows.select(too_large, magnitude);
        let has_sign = match format.has_negative_zero() {
            true if format.is_nan(negative) => is_negative & !overflows,
            true => is_negative,
            false => is_negative & magnitude.differs(0),
        };
        has_sign
            .select(magnitude | format.sign_mask(), magnitude)
            .cast(format.bits_type())
            .bitcast(format)
    }
}
