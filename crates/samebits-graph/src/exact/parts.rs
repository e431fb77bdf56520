//! A float as integers, and back.

use samebits_fpenv::{Denormal, Overflow};
use samebits_types::{I32, I64, ScalarFloatMode};

use crate::{Expr, Literal};

/// The bits of |`x`|, in an `i32`, or an `i64` for f64.
pub(super) fn magnitude(x: Expr<'_>) -> Expr<'_> {
    let (size, bits) = (x.element().bit_size(), x.to_bits());
    (bits & ((1u64 << (size - 1)) - 1)).cast(if size == 64 { I64 } else { I32 })
}

/// A number that is not zero: `significand` · 2^(`exponent` - the format's fraction bits).
#[derive(Clone, Copy)]
pub(super) struct Parts<'g> {
    /// Its first bit is where that of a normal number is.
    pub significand: Expr<'g>,
    pub exponent: Expr<'g>,
}

impl<'g> Parts<'g> {
    pub fn of(format: ScalarFloatMode, magnitude: Expr<'g>) -> Self {
        let field = magnitude >> format.fraction_bits();
        let field = field.equals(0).select(1, field);
        let significand = magnitude - ((field - 1) << format.fraction_bits());
        Self { significand, exponent: field - format.exponent_bias() }.normalised(format)
    }

    /// The same number, where its significand may be too short.
    pub fn normalised(self, format: ScalarFloatMode) -> Self {
        let steps = (0..=format.fraction_bits().ilog2()).rev().map(|bit| 1u32 << bit);
        steps.fold(self, |Self { significand, exponent }, step| {
            let is_short = significand.lt(1u64 << (format.significand_bits() - step));
            Self {
                significand: is_short.select(significand << step, significand),
                exponent: is_short.select(exponent - step, exponent),
            }
        })
    }

    /// The bits of the nearest magnitude, or greater bits than any if it overflows.
    pub fn rounded(self, format: ScalarFloatMode) -> Expr<'g> {
        let above = self.exponent - format.min_exponent();
        let clamp = |x: Expr<'g>, most: i32| x.lt(0).select(0, x.lt(most).select(x, most));
        // With one more place, half of the last one is a whole number. A tie goes to the even side.
        let dropped = clamp(-above, format.significand_bits() as i32 + 1);
        let nudge = (dropped.literal(1) << dropped) - 1 + (self.significand >> dropped & 1);
        let kept = ((self.significand << 1) + nudge) >> (dropped + 1);
        let binades = format.max_exponent() - format.min_exponent() + 1;
        (clamp(above, binades) << format.fraction_bits()) + kept
    }
}

/// The result with this `magnitude` and the sign of `like`, or the other sign where it `is_flipped`.
pub(super) fn with_sign<'g>(
    like: Expr<'g>,
    magnitude: Expr<'g>,
    is_flipped: Option<Expr<'g>>,
) -> Expr<'g> {
    let format = like.element().float().expect("it is a float");
    let has_sign = like.to_bits().ge(format.sign_mask());
    let has_sign = is_flipped.map_or(has_sign, |it| has_sign ^ it);
    let has_sign =
        if format.has_negative_zero() { has_sign } else { has_sign & magnitude.differs(0) };
    let bits = magnitude.cast(format.bits_type());
    let number = as_result(format, has_sign.select(bits | format.sign_mask(), bits));
    // A format with no infinity overflows to the one NaN.
    let infinity = Overflow::Plain.result(format, false);
    let [up, down] = [false, !format.is_nan(infinity)].map(|is_negative| {
        like.literal(Literal::Bits(Overflow::Plain.result(format, is_negative)))
    });
    magnitude.gt(format.max_finite()).select(has_sign.select(down, up), number)
}

/// The float with these `bits`, flushed as a result is in the graph's mode, whatever that does with inputs.
pub fn as_result(format: ScalarFloatMode, bits: Expr<'_>) -> Expr<'_> {
    let graph = bits.graph();
    if graph.attributes().denormals().of(format).output == Denormal::Ieee {
        return bits.bitcast(format);
    }
    // A product of constants shows what the mode does.
    let least = Literal::Bits(format.sign_mask() | format.min_normal());
    let probe = (graph.constant(bits.ty().with_element(format), least) * 0.5).to_bits();
    let (mask, zero) = (format.sign_mask() - 1, bits & probe);
    ((probe & mask).equals(0) & ((bits & mask) - 1).lt(format.min_normal() - 1))
        .select(zero, bits)
        .bitcast(format)
}
