//! An exact product and sum in two words, rounded once.

use samebits_fpenv::Overflow;
use samebits_graph::Expr;

use super::number::{Number, with_sticky};
use super::overflowed;
use crate::fields::Fields;

/// An exponent below that of any product, for a term that is zero.
const LOWEST: i32 = -1 << 14;

/// An integer of two words.
#[derive(Clone, Copy)]
struct Wide<'g> {
    high: Expr<'g>,
    low: Expr<'g>,
}

impl<'g> Wide<'g> {
    /// The top two bits of each factor are clear, so the middle terms cannot overflow.
    fn product(a: Expr<'g>, b: Expr<'g>) -> Self {
        let half = a.element().bit_size() / 2;
        let halves = |word: Expr<'g>| [word >> half, word & ((1u64 << half) - 1)];
        let ([a1, a0], [b1, b0]) = (halves(a), halves(b));
        let middle = a1 * b0 + a0 * b1 + ((a0 * b0) >> half);
        Self { high: a1 * b1 + (middle >> half), low: a * b }
    }

    fn width(self) -> u32 {
        self.low.element().bit_size()
    }

    fn or_else(self, condition: Expr<'g>, other: Self) -> Self {
        Self {
            high: condition.select(other.high, self.high),
            low: condition.select(other.low, self.low),
        }
    }

    fn plus(self, other: Self) -> Self {
        let (high, low) = (self.high + other.high, self.low + other.low);
        Self { high: low.lt(self.low).select(high + 1, high), low }
    }

    fn negated_if(self, condition: Expr<'g>) -> Self {
        self.or_else(
            condition,
            Self { high: self.low.equals(0).select(-self.high, !self.high), low: -self.low },
        )
    }

    /// `count` is from 1 to the width of a word.
    fn shifted_left(self, count: u32) -> Self {
        if count == self.width() {
            return Self { high: self.low, low: self.low.literal(0) };
        }
        Self {
            high: self.high << count | self.low >> (self.width() - count),
            low: self.low << count,
        }
    }

    /// What falls off sets the lowest bit. `count` is below the width of two words.
    fn shifted_right(self, count: Expr<'g>) -> Self {
        let by_word = Self { high: self.high.literal(0), low: with_sticky(self.high, self.low) };
        let Self { high, low } = self.or_else(count.ge(self.width()), by_word);
        // Shift counts wrap, so `!count` is one less than the rest of a word.
        let spilled = |word: Expr<'g>| word << 1 << !count;
        Self { high: high >> count, low: with_sticky(low >> count | spilled(high), spilled(low)) }
    }
}

pub(super) fn fma<'g>(a: Fields<'g>, b: Fields<'g>, c: Fields<'g>) -> Expr<'g> {
    let [x, y, z] = [a, b, c].map(|operand| Number::of(operand).normalised());
    let (is_zero, is_infinite) = (a.is_zero() | b.is_zero(), a.is_infinite() | b.is_infinite());
    let is_negative = x.is_negative ^ y.is_negative;
    let product = Term {
        is_negative,
        exponent: is_zero.select(LOWEST, x.exponent + y.exponent),
        magnitude: Wide::product(x.significand, y.significand),
    };
    let addend = Term {
        is_negative: z.is_negative,
        exponent: c.is_zero().select(LOWEST, z.exponent),
        magnitude: Wide { high: z.significand >> 3, low: z.significand << z.top() },
    };
    let finite = sum(product, addend).rounded(a.format, Overflow::Plain);
    let cancels = c.is_infinite() & (is_negative ^ z.is_negative);
    let is_nan = a.is_nan() | b.is_nan() | c.is_nan() | (is_infinite & (is_zero | cancels));
    let number = is_infinite.select(
        overflowed(a, is_negative, Overflow::Plain),
        c.is_infinite().select(c.value, finite),
    );
    is_nan.select(a.constant(a.format.quiet_nan()), number)
}

/// ±`magnitude` × 2^(`exponent` - 2 · top).
#[derive(Clone, Copy)]
struct Term<'g> {
    is_negative: Expr<'g>,
    exponent: Expr<'g>,
    magnitude: Wide<'g>,
}

/// Both terms end in zeros, so bits fall off only where too few can cancel for them to matter.
fn sum<'g>(a: Term<'g>, b: Term<'g>) -> Number<'g> {
    let (width, mut exponent) = (a.magnitude.width(), a.exponent.max(b.exponent));
    let aligned = |term: Term<'g>| {
        let count = (exponent - term.exponent).min(2 * width - 1).to_bits();
        term.magnitude.shifted_right(count).negated_if(term.is_negative)
    };
    let total = aligned(a).plus(aligned(b));
    let is_negative = (total.high >> (width - 1)).differs(0);
    let mut total = total.negated_if(is_negative);
    for shift in (0..=width.ilog2()).rev().map(|power| 1u32 << power) {
        let has_room = match shift == width {
            true => total.high.equals(0) & total.low.lt(1u64 << (width - 2)),
            false => total.high.lt(1u64 << (width - 2 - shift)),
        };
        (total, exponent) = (
            total.or_else(has_room, total.shifted_left(shift)),
            has_room.select(exponent - shift, exponent),
        );
    }
    // Only two negative terms can make -0, and then the total has no sign to show for it.
    Number {
        is_negative: is_negative | (a.is_negative & b.is_negative),
        exponent: exponent + 3,
        significand: with_sticky(total.high, total.low),
    }
}
