//! A finite number as a sign, an exponent and a significand.

use samebits_fpenv::Overflow;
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

    pub fn in_words(x: Fields<'g>, word: ScalarIntMode) -> Self {
        let (format, magnitude) = (x.format, x.magnitude().cast(word));
        let field = (magnitude >> format.fraction_bits()).bitcast(word.signed());
        let (is_small, fraction) = (field.equals(0), magnitude & format.fraction_mask());
        Self {
            is_negative: x.is_negative(),
            exponent: is_small.select(1, field) - format.exponent_bias(),
            significand: is_small.select(fraction, fraction | format.min_normal())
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
        let Self { is_negative, exponent, significand } = self;
        let above_least = exponent - format.min_exponent();
        let lost = (-above_least).max(0) + (self.top() - format.fraction_bits());
        let shift = lost.min(self.width() - 1).to_bits();
        let almost_half = (significand.literal(1) << (shift - 1)) - 1;
        let kept = (significand + almost_half + (significand >> shift & 1)) >> shift;
        // The leading bit, and any carry out of it, add to the exponent field.
        let field =
            above_least.max(0).min(format.max_exponent() + 1 - format.min_exponent()).to_bits();
        let magnitude = significand.equals(0).select(0, (field << format.fraction_bits()) + kept);
        let (overflows, too_large) =
            (magnitude.gt(format.max_finite()), overflow.result(format, false));
        let magnitude = overflows.select(too_large, magnitude);
        let has_sign = match format.has_negative_zero() {
            true if format.is_nan(too_large) => is_negative & !overflows,
            true => is_negative,
            false => is_negative & magnitude.differs(0),
        };
        has_sign
            .select(magnitude | format.sign_mask(), magnitude)
            .cast(format.bits_type())
            .bitcast(format)
    }
}
