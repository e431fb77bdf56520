//! Keeping arguments away from the ends of the range, where a low part would underflow or a square overflow.

use samebits_graph::Expr;

use super::{Argument, LIFT, Working};
use crate::kit::primitives::power_of_two;

/// Two magnitudes that are divided by one power of two, and that are not too far apart.
pub(crate) struct Balanced<'g> {
    /// The greater is from 1 to 2. The lesser is zero or at least u².
    pub sizes: [Expr<'g>; 2],
    /// The exponent of the power of two.
    pub exponent: Expr<'g>,
    /// The binades by which the first was raised, as a negative number.
    pub first_dropped: Expr<'g>,
}

impl Working {
    /// Whether arguments must be scaled. A single word has range enough for any.
    pub fn needs_scaling(self) -> bool {
        self.is_general && !self.is_single()
    }

    /// The least exponent at which both parts of a result are normal.
    pub fn least_exponent(self) -> i32 {
        self.result.min_exponent() + if self.is_single() { 2 } else { 2 * self.precision() as i32 }
    }

    /// A word whose top bit is set unless |`x`| is from 2^`least` to 2^`most`.
    pub fn outside(self, x: Expr<'_>, least: i32, most: i32) -> Expr<'_> {
        self.p.excess(x, power_of_two(most)) | self.p.shortfall(x, power_of_two(least))
    }

    /// As [`outside`](Self::outside), but not at a zero.
    pub fn outside_unless_zero(self, x: Expr<'_>, least: i32, most: i32) -> Expr<'_> {
        self.outside(x, least, most) & self.p.excess(x, 0.0)
    }

    /// The scale that stands for 2^`exponent`, where that is a signed word.
    pub fn scale(self, exponent: Expr<'_>) -> Expr<'_> {
        (exponent << self.p.format.fraction_bits()).to_bits()
    }

    /// |`x`| as a mantissa from 1 to 2, and a signed word that is its exponent.
    pub fn unpacked(self, x: Argument<'_>) -> (Expr<'_>, Expr<'_>) {
        let (format, bits) = (self.p.format, x.value.abs().to_bits());
        let field = (bits >> format.fraction_bits()).bitcast(format.bits_type().signed());
        let field = x.is_lifted.map_or(field, |is_lifted| is_lifted.select(field - LIFT, field));
        let mantissa = (bits & format.fraction_mask() | format.one()).bitcast(format);
        (mantissa, field - format.exponent_bias())
    }

    /// |`x`| over 2^`unit`, raised to at least u² unless it is zero, and the binades by which it was raised.
    fn floored<'g>(self, x: Argument<'g>, unit: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        let ((mantissa, exponent), least) = (self.unpacked(x), -2 * self.precision() as i32);
        let kept = (exponent - unit).lt(least).select(least, exponent - unit);
        let size = (mantissa.to_bits() + self.scale(kept)).bitcast(self.p.format);
        (x.value.equals(0.0).select(0.0, size), exponent - unit - kept)
    }

    /// For a function that is proportional to a tiny argument: |`x`|, raised if it is tiny, and the exponent that
    /// undoes that.
    pub fn raised(self, x: Argument<'_>) -> (Expr<'_>, Option<Expr<'_>>) {
        if !self.needs_scaling() {
            return (x.value.abs(), None);
        }
        let (size, dropped) = self.floored(x, self.unpacked(x).1.literal(0));
        (size, Some(dropped))
    }

    /// |`x`| over the power of 2^`degree` that brings it near 1, and the scale that undoes that for its root.
    pub fn moderated(self, x: Argument<'_>, degree: i32) -> (Expr<'_>, Option<Expr<'_>>) {
        let size = x.value.abs();
        let Some(is_lifted) = x.is_lifted.filter(|_| self.needs_scaling()) else {
            return (size, None);
        };
        let (exponent, word) =
            (self.pick(72, 540), size.bitcast(self.p.format.bits_type().signed()));
        let up =
            is_lifted.select(size.literal(power_of_two(exponent - LIFT)), power_of_two(exponent));
        let is_small = size.lt(1.0);
        let root = is_small.select(word.literal(-exponent / degree), exponent / degree);
        (size * is_small.select(up, power_of_two(-exponent)), Some(self.scale(root)))
    }

    pub fn balanced(self, pair: [Argument<'_>; 2]) -> Balanced<'_> {
        let [a, b] = pair.map(|x| self.unpacked(x).1);
        let exponent = a.lt(b).select(b, a);
        let [first, second] = pair.map(|x| self.floored(x, exponent));
        Balanced { sizes: [first.0, second.0], exponent, first_dropped: first.1 }
    }
}
