//! The spellings of integer and float constants.

use samebits_fpenv::Float;
use samebits_types::{BF16, F16, F64, ScalarFloatMode};

use super::lexer::Token;
use crate::Read;

pub fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+')
        || ["u0x", "s0x", "f0x"].iter().any(|prefix| word.starts_with(prefix))
        || matches!(word, "true" | "false")
}

fn hex(word: &str, prefix: &str) -> Option<u64> {
    let digits = word.strip_prefix(prefix).filter(|digits| !digits.starts_with('+'))?;
    u64::from_str_radix(digits, 16).ok()
}

/// The low `width` bits of an integer, which may be written as signed or as unsigned.
pub fn integer(token: Token<'_>, width: u32) -> Read<u64> {
    // The highest bit that is set is the sign of an `s0x` number.
    let signed = |bits: u64| i128::from(bits) - bits.checked_ilog2().map_or(0, |top| 2 << top);
    let value = match token.text {
        "true" if width == 1 => Some(1),
        "false" if width == 1 => Some(0),
        word => (word.parse().ok())
            .or(hex(word, "u0x").map(i128::from))
            .or(hex(word, "s0x").map(signed)),
    };
    let fitting = value.filter(|value| (-(1 << (width - 1))..1 << width).contains(value));
    let value = fitting.ok_or_else(|| token.is_not(&format!("a value of type i{width}")))?;
    Ok(value as u64 & u64::MAX >> (64 - width))
}

/// The same value in `format`, if it has it. A signalling NaN stays one.
fn narrowed(double: u64, format: ScalarFloatMode) -> Option<u64> {
    if F64.is_nan(double) {
        let (payload, dropped) =
            (double & F64.fraction_mask(), F64.fraction_bits() - format.fraction_bits());
        let magnitude = format.exponent_mask() | payload >> dropped;
        return (payload.trailing_zeros() >= dropped)
            .then(|| format.with_sign(magnitude, F64.is_negative(double)));
    }
    let narrow = Float::from_f64(format, f64::from_bits(double));
    (narrow.to_f64().to_bits() == double).then_some(narrow.bits())
}

/// The bits of a float. Decimal and plain hex spell a `double`, which must be exact in `format`.
pub fn float(token: Token<'_>, format: ScalarFloatMode) -> Read<u64> {
    let word = token.text;
    let signed = |magnitude| Some(format.with_sign(magnitude, word.starts_with('-')));
    let own_bits = match word {
        "+inf" | "-inf" => signed(format.exponent_mask()),
        "+qnan" | "-qnan" => signed(format.quiet_nan()),
        _ if format == F16 => hex(word, "0xH"),
        _ if format == BF16 => hex(word, "0xR"),
        _ => None,
    };
    let fits = |&bits: &u64| bits <= format.bits_type().mask();
    if let Some(bits) = own_bits.or(hex(word, "f0x")).filter(fits) {
        return Ok(bits);
    }
    let decimal = || word.parse().ok().filter(|_| word.contains('.')).map(f64::to_bits);
    let double = hex(word, "0x").or_else(decimal).ok_or_else(|| token.is_not("a float"))?;
    narrowed(double, format)
        .ok_or_else(|| token.fault(&format!("is not exactly a value of {format}")))
}
