//! Casts that round in a stated direction, or by a random number.

use samebits_fpenv::{Overflow, Rounding};
use samebits_graph::Expr;
use samebits_types::{ScalarFloatMode, ScalarIntMode, U8, U32};

use super::number::Number;
use super::{with_specials, word_for};
use crate::fields::Fields;

/// How a cast rounds.
#[derive(Clone, Copy)]
pub(crate) struct Direction<'g> {
    pub rounding: Rounding,
    /// The `u32` of a stochastic one.
    pub random: Option<Expr<'g>>,
}

impl<'g> Direction<'g> {
    /// `x` as a float of the format `to`. It is a number or a `bool`.
    pub fn to_float(self, x: Expr<'g>, to: ScalarFloatMode, overflow: Overflow) -> Expr<'g> {
        let word = word_for(x.element().size().max(to.size()));
        let rounded = |x: Number<'g>| {
            let below_least = (-(x.exponent - to.min_exponent())).max(0);
            let (kept, is_away) = self.split(x, below_least + (x.width() - to.significand_bits()));
            x.packed(is_away.select(kept + 1, kept), to, overflow, self.rounding)
        };
        match Fields::of(x) {
            Some(x) => {
                let number = without_headroom(Number::for_format(x, word, to));
                with_specials(x, Fields { value: rounded(number), format: to }, overflow)
            }
            None => rounded(of_integer(x, word)),
        }
    }

    /// `x` as an integer, given what it is once `truncated`.
    pub fn to_integer(self, x: Fields<'g>, truncated: Expr<'g>, to: ScalarIntMode) -> Expr<'g> {
        let x = without_headroom(Number::of(x));
        let is_away = self.split(x, (-(x.exponent - (x.width() - 1))).max(0)).1;
        let limit = x.is_negative.select(truncated.literal(to.min_value()), to.max_value());
        let next = x.is_negative.select(truncated - 1, truncated + 1);
        (is_away & truncated.differs(limit)).select(next, truncated)
    }

    /// The significand of `x` without its `lost` lowest bits, and whether one is to be added for those.
    fn split(self, x: Number<'g>, lost: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        // Shift counts wrap, so one shift serves for what is kept and for a fraction that lies wholly below it.
        let (bits, width) = (x.significand, x.width());
        let (keeps_any, right) = (lost.lt(width), bits >> lost.to_bits());
        let left = lost.equals(0).select(0, bits << (-lost).to_bits());
        let fraction = keeps_any.select(left, lost.lt(2 * width).select(right, 0));
        let is_inexact = keeps_any.select(left, bits).differs(0);
        let is_away = match (self.rounding, self.random) {
            (_, Some(random)) => (!random).lt((fraction >> (width - 32)).cast(U32)),
            (Rounding::Up, _) => is_inexact & !x.is_negative,
            (Rounding::Down, _) => is_inexact & x.is_negative,
            (Rounding::TiesAway, _) => fraction.ge(1u64 << (width - 1)),
            _ => is_inexact.literal(false),
        };
        (keeps_any.select(right, 0), is_away)
    }
}

/// `x` with its exponent as that of the top bit of its word. Every bit of an integer then has a place.
fn without_headroom(x: Number<'_>) -> Number<'_> {
    Number { significand: x.significand << (x.width() - 1 - x.top()), ..x }
}

fn of_integer(x: Expr<'_>, word: ScalarIntMode) -> Number<'_> {
    let (is_negative, bits) = (x.cast(x.element().int().unwrap_or(U8)).lt(0), x.cast(word));
    let (width, significand) = (word.bit_size(), is_negative.select(-bits, bits));
    let exponent = bits.bitcast(word.signed()).literal(width - 1);
    let shifts = (0..width.ilog2()).rev().map(|power| 1u32 << power);
    shifts.fold(Number { is_negative, exponent, significand }, |x, shift| {
        let has_room = x.significand.lt(1u64 << (width - shift));
        Number {
            exponent: has_room.select(x.exponent - shift, x.exponent),
            significand: has_room.select(x.significand << shift, x.significand),
            ..x
        }
    })
}
