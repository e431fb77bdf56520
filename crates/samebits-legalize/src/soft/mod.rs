//! IEEE float operations made of integer ones. They work in words of 32 bits, or of 64 for f64.

mod directed;
mod fma;
mod number;

use samebits_fpenv::{NanRule, Overflow};
use samebits_graph::{Expr, Op};
use samebits_types::{ScalarFloatMode, ScalarIntMode, U8, U32, U64};

use crate::fields::Fields;
pub(crate) use directed::Direction;
use number::Number;

/// A sum, difference, product, fma, quotient or square root.
pub(crate) fn arithmetic<'g>(op: Op, operands: &[Fields<'g>]) -> Expr<'g> {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let like = |value| Fields { value, ..a };
    let one = like(a.constant(a.format.one()));
    match op {
        Op::Add => fma::fma(a, one, b),
        Op::Sub => fma::fma(a, one, like(-b.value)),
        Op::Mul => fma::fma(a, b, like(a.constant(a.format.negate(0)))),
        Op::Div => quotient(a, b),
        Op::Sqrt => root(a),
        _ => fma::fma(a, b, operands[2]),
    }
}

/// What an overflow of this sign gives.
fn overflowed<'g>(like: Fields<'g>, is_negative: Expr<'g>, overflow: Overflow) -> Expr<'g> {
    let [negative, positive] = [true, false]
        .map(|negative| like.constant(NanRule::Fixed.overflowed(like.format, overflow, negative)));
    is_negative.select(negative, positive)
}

/// One bit of the quotient at a time, and two to round by.
fn quotient<'g>(a: Fields<'g>, b: Fields<'g>) -> Expr<'g> {
    let (x, y) = (Number::of(a).normalised(), Number::of(b).normalised());
    let is_below = x.significand.lt(y.significand);
    let (mut rest, mut bits) =
        (is_below.select(x.significand << 1, x.significand), x.significand.literal(0));
    for place in (0..=x.top()).rev().take(a.format.significand_bits() as usize + 1) {
        let fits = rest.ge(y.significand);
        (rest, bits) = (
            fits.select(rest - y.significand, rest) << 1,
            fits.select(bits | (1u64 << place), bits),
        );
    }
    let (is_negative, exponent) = (x.is_negative ^ y.is_negative, x.exponent - y.exponent);
    let exact = Number {
        is_negative,
        exponent: is_below.select(exponent - 1, exponent),
        significand: (a.is_zero() | b.is_infinite()).select(0, number::with_sticky(bits, rest)),
    };
    let is_nan =
        a.is_nan() | b.is_nan() | (a.is_zero() & b.is_zero()) | (a.is_infinite() & b.is_infinite());
    let number = (a.is_infinite() | b.is_zero()).select(
        overflowed(a, is_negative, Overflow::Plain),
        exact.rounded(a.format, Overflow::Plain),
    );
    is_nan.select(a.constant(a.format.quiet_nan()), number)
}

/// One bit of the root at a time, as in long division.
fn root(a: Fields<'_>) -> Expr<'_> {
    let x = Number::of(a).normalised();
    let (mut rest, mut bits) = (
        (x.exponent & 1).equals(0).select(x.significand, x.significand << 1),
        x.significand.literal(0),
    );
    for place in (0..=x.top()).rev().take(a.format.significand_bits() as usize + 1) {
        let trial = bits << 1 | (1u64 << place);
        let fits = rest.ge(trial);
        (rest, bits) =
            (fits.select(rest - trial, rest) << 1, fits.select(bits | (1u64 << place), bits));
    }
    let exact =
        Number { exponent: x.exponent >> 1, significand: number::with_sticky(bits, rest), ..x };
    let number =
        (a.is_zero() | a.is_infinite()).select(a.value, exact.rounded(a.format, Overflow::Plain));
    (a.is_nan() | (a.is_negative() & !a.is_zero())).select(a.constant(a.format.quiet_nan()), number)
}

/// `x` rounded once to another format.
pub(crate) fn convert(x: Fields<'_>, to: ScalarFloatMode, overflow: Overflow) -> Expr<'_> {
    let exact = Number::for_format(x, word_for(x.format.size().max(to.size())), to);
    with_specials(x, Fields { value: exact.rounded(to, overflow), format: to }, overflow)
}

/// The word for numbers of `size` bytes.
fn word_for(size: u32) -> ScalarIntMode {
    if size == 8 { U64 } else { U32 }
}

/// `result`, or what a cast makes of `x` if that is not finite.
fn with_specials<'g>(x: Fields<'g>, result: Fields<'g>, overflow: Overflow) -> Expr<'g> {
    x.is_nan().select(
        result.constant(result.format.quiet_nan()),
        x.is_infinite().select(overflowed(result, x.is_negative(), overflow), result.value),
    )
}

/// The float nearest to an integer or a `bool`.
pub(crate) fn from_integer(x: Expr<'_>, to: ScalarFloatMode, overflow: Overflow) -> Expr<'_> {
    let (int, word) =
        (x.element().int().unwrap_or(U8), word_for(x.element().size().max(to.size())));
    let (is_negative, bits) = (x.cast(int).lt(0), x.cast(word));
    let magnitude = is_negative.select(-bits, bits);
    // Three bits make way for the headroom, where that loses none that rounding needs.
    let is_large = (magnitude >> (word.bit_size() - 3)).differs(0);
    let top = bits.bitcast(word.signed()).literal(word.bit_size() - 3);
    let exact = Number {
        is_negative,
        exponent: is_large.select(top + 3, top),
        significand: is_large.select(number::with_sticky(magnitude >> 3, magnitude & 7), magnitude),
    };
    exact.normalised().rounded(to, overflow)
}

pub(crate) fn compare<'g>(op: Op, a: Fields<'g>, b: Fields<'g>) -> Expr<'g> {
    let (is_unordered, x, y) = (a.is_nan() | b.is_nan(), a.rank(), b.rank());
    match op {
        Op::Eq => !is_unordered & x.equals(y),
        Op::Ne => is_unordered | x.differs(y),
        Op::Lt => !is_unordered & x.lt(y),
        _ => !is_unordered & x.le(y),
    }
}

/// `min`, `max`, `minimum` or `maximum`.
pub(crate) fn pick<'g>(op: Op, a: Fields<'g>, b: Fields<'g>) -> Expr<'g> {
    let a_wins = if matches!(op, Op::Min | Op::Minimum) {
        a.order().lt(b.order())
    } else {
        a.order().gt(b.order())
    };
    let nan = a.constant(a.format.quiet_nan());
    if matches!(op, Op::Min | Op::Max) {
        (a.is_nan() & b.is_nan())
            .select(nan, (b.is_nan() | (a_wins & !a.is_nan())).select(a.value, b.value))
    } else {
        (a.is_nan() | b.is_nan()).select(nan, a_wins.select(a.value, b.value))
    }
}

/// `floor`, `ceil`, `trunc` or `rint`, by adding to the bits below the point and clearing them.
pub(crate) fn to_integral(op: Op, x: Fields<'_>) -> Expr<'_> {
    let (format, magnitude) = (x.format, x.magnitude());
    let field = magnitude >> format.fraction_bits();
    let unit = magnitude.literal(1)
        << (magnitude.literal(format.exponent_bias() + format.fraction_bits() as i32) - field);
    let (below, half) = (unit - 1, format.one() - format.min_normal());
    let (increment, small_goes_up) = match op {
        Op::Floor => (x.is_negative().select(below, 0), x.is_negative() & !x.is_zero()),
        Op::Ceil => (x.is_negative().select(0, below), !x.is_negative() & !x.is_zero()),
        Op::Trunc => (below.literal(0), x.is_zero().literal(false)),
        _ => {
            let is_odd = ((magnitude | format.min_normal()) & unit).differs(0);
            (is_odd.select(unit >> 1, below >> 1), magnitude.gt(half))
        }
    };
    let small = small_goes_up.select(magnitude.literal(format.one()), 0);
    let rounded =
        magnitude.lt(format.one()).select(small, (magnitude + increment) & !below).bitcast(format);
    let is_whole =
        magnitude.ge(format.one() + u64::from(format.fraction_bits()) * format.min_normal());
    (is_whole | x.is_nan()).select(x.with_one_nan(), rounded.copysign(x.value))
}
