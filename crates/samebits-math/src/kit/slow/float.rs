//! From the bits of a float to fixed point, and back.

use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::multiword::{Fixed, Multiword};
use crate::kit::primitives::power_of_two;

/// A value that is within 2^this last places of a tie is that tie, if the function has ties at all.
const TIE_TOLERANCE: i32 = 32;

/// A finite argument.
pub(crate) struct Unpacked<'g> {
    pub format: ScalarFloatMode,
    pub is_negative: Expr<'g>,
    /// A zero reads as the least subnormal.
    pub is_zero: Expr<'g>,
    /// From 1 up to 2. Only its first three limbs are used.
    pub mantissa: Fixed<'g>,
    pub exponent: Expr<'g>,
}

/// A number: `value` · 2^`exponent`. The sign of a result is ignored, since the fast path is sure of that.
pub(crate) struct Scaled<'g> {
    pub value: Fixed<'g>,
    pub exponent: Expr<'g>,
    /// Whether the true result can be exactly halfway between two floats.
    pub may_tie: bool,
}

/// The number of bits of a positive `word` that has at most `most`.
pub(super) fn bit_length(mut word: Expr<'_>, most: u32) -> Expr<'_> {
    let mut length = word.literal(1);
    for step in (0..=(most - 1).max(1).ilog2()).rev().map(|bit| 1u32 << bit) {
        let is_longer = (word >> step).differs(0);
        (word, length) =
            (is_longer.select(word >> step, word), is_longer.select(length + step, length));
    }
    length
}

impl<'g> Unpacked<'g> {
    /// `bits` is a word that holds a float of `format`.
    pub fn new(m: Multiword<'g>, format: ScalarFloatMode, bits: Expr<'g>) -> Self {
        let (size, limb_bits) = (bits & (format.sign_mask() - 1), m.limb_bits());
        let field = size >> format.fraction_bits();
        let field = field.equals(0).select(1, field);
        let significand = size - ((field - 1) << format.fraction_bits());
        let length = bit_length(significand, format.significand_bits());
        let aligned = significand << (2 * limb_bits as i32 + 1 - length);
        Self {
            format,
            is_negative: size.differs(bits),
            is_zero: size.equals(0),
            mantissa: m.of_limbs([
                m.integer(1),
                aligned >> limb_bits & m.limb_mask(),
                aligned & m.limb_mask(),
            ]),
            exponent: field + length - (format.exponent_bias() + format.significand_bits() as i32),
        }
    }

    /// It times `factor`, which must come to less than 2^12 in magnitude.
    pub fn times(&self, factor: &Fixed<'g>) -> Fixed<'g> {
        (&self.mantissa * factor).scaled(self.exponent).negated_if(self.is_negative)
    }
}

impl<'g> From<Fixed<'g>> for Scaled<'g> {
    fn from(value: Fixed<'g>) -> Self {
        Self { exponent: value.floor().literal(0), value, may_tie: false }
    }
}

impl<'g> Scaled<'g> {
    pub fn with_ties(self) -> Self {
        Self { may_tie: true, ..self }
    }

    /// The bits of the nearest magnitude of `format`, or greater bits than any if it overflows.
    pub fn rounded(&self, m: Multiword<'g>, format: ScalarFloatMode) -> Expr<'g> {
        let size = self.value.abs();
        if !self.may_tie {
            return nearest(m, format, &size, self.exponent);
        }
        let tolerance = m.constant(power_of_two(TIE_TOLERANCE - m.places() as i32));
        let [below, above] = [&size - &tolerance, &size + &tolerance]
            .map(|it| nearest(m, format, &it, self.exponent));
        (below & 1).equals(0).select(below, above)
    }
}

/// Rounds `size` · 2^`exponent`, with halves going up.
fn nearest<'g>(
    m: Multiword<'g>,
    format: ScalarFloatMode,
    size: &Fixed<'g>,
    exponent: Expr<'g>,
) -> Expr<'g> {
    let (bits, zero) = (m.limb_bits(), m.integer(0));
    let (mut window, mut places) = ([zero; 3], m.integer(1 << 20));
    for (index, &limb) in size.limbs.iter().enumerate().rev() {
        let (leads, from) =
            (limb.differs(0), |offset: usize| size.limbs.get(index + offset).copied());
        window = [0, 1, 2].map(|offset| leads.select(from(offset).unwrap_or(zero), window[offset]));
        places = leads.select(index as u32 * bits, places);
    }
    // `top` has the first 2 · bits + 1 bits, which is more than a significand and its rounding bit.
    let length = bit_length(window[0], bits);
    let top =
        (window[0] << bits | window[1]) << (bits as i32 + 1 - length) | window[2] >> (length - 1);
    let above_least = exponent + length - places - (1 + format.min_exponent());
    let clamp = |x: Expr<'g>, most: i32| x.lt(0).select(0, x.lt(most).select(x, most));
    let lacking = clamp(-above_least, format.significand_bits() as i32 + 1);
    let significand = ((top >> (lacking + (2 * bits - format.significand_bits()))) + 1) >> 1;
    let binades = format.max_exponent() - format.min_exponent() + 1;
    (clamp(above_least, binades) << format.fraction_bits()) + significand
}
