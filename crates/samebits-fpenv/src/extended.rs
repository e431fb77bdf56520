//! The x87 80-bit format, whose explicit integer bit allows encodings that are not canonical.

use std::fmt;

use ibig::UBig;

use crate::parse::{Digits, split_sign};
use crate::{Exceptions, ParseFloatError};

const INTEGER_BIT: u64 = 1 << 63;
const QUIET_BIT: u64 = 1 << 62;
const MAX_FIELD: u16 = 0x7fff;
const BIAS: i64 = 16383;

/// An x87 80-bit float. `==` compares bits, and `{}` prints a hex float.
///
/// ```
/// use samebits_fpenv::{Exceptions, Extended, ExtendedClass};
///
/// let odd = Extended::from_bits(0x0000_8000000000000001);
/// assert_eq!(odd.class(), ExtendedClass::PseudoDenormal);
/// assert_eq!(odd.canonicalize(), (Extended::from_bits(0x0001_8000000000000001), Exceptions::empty()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extended {
    negative: bool,
    field: u16,
    significand: u64,
}

/// What an [`Extended`] encodes. The 387 and later read a pseudo-denormal as the number that it
/// spells, and refuse unnormals and the other pseudo forms as invalid operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExtendedClass {
    /// Either zero.
    Zero,
    /// A subnormal number.
    Subnormal,
    /// A normal number.
    Normal,
    /// Either infinity.
    Infinity,
    /// A quiet NaN.
    QuietNan,
    /// A signalling NaN.
    SignallingNan,
    /// The exponent of a subnormal, with the integer bit set.
    PseudoDenormal,
    /// The exponent of a normal number, with the integer bit clear.
    Unnormal,
    /// An unnormal whose whole significand is zero.
    PseudoZero,
    /// An infinity with the integer bit clear.
    PseudoInfinity,
    /// A NaN with the integer bit clear.
    PseudoNan,
}

impl fmt::Display for ExtendedClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Zero => "zero",
            Self::Subnormal => "subnormal",
            Self::Normal => "normal",
            Self::Infinity => "infinity",
            Self::QuietNan => "quiet NaN",
            Self::SignallingNan => "signalling NaN",
            Self::PseudoDenormal => "pseudo-denormal",
            Self::Unnormal => "unnormal",
            Self::PseudoZero => "pseudo-zero",
            Self::PseudoInfinity => "pseudo-infinity",
            Self::PseudoNan => "pseudo-NaN",
        })
    }
}

impl Extended {
    /// The NaN that the FPU gives for an invalid operand.
    const INDEFINITE: Self =
        Self { negative: true, field: MAX_FIELD, significand: INTEGER_BIT | QUIET_BIT };

    /// The value with the low 80 of these bits.
    pub const fn from_bits(bits: u128) -> Self {
        Self {
            negative: bits >> 79 & 1 == 1,
            field: (bits >> 64) as u16 & MAX_FIELD,
            significand: bits as u64,
        }
    }

    /// Its 80 bits.
    pub const fn bits(self) -> u128 {
        (self.negative as u128) << 79 | (self.field as u128) << 64 | self.significand as u128
    }

    /// The value nearest to a number, written as for [`Float::parse`](crate::Float::parse).
    pub fn parse(text: &str) -> Result<Self, ParseFloatError> {
        let text = text.to_ascii_lowercase();
        let (negative, body) = split_sign(&text);
        let (field, significand) = match body {
            "nan" => (MAX_FIELD, INTEGER_BIT | QUIET_BIT),
            "inf" | "infinity" => (MAX_FIELD, INTEGER_BIT),
            _ => nearest(ratio(body).ok_or(ParseFloatError::Malformed)?)
                .ok_or(ParseFloatError::DoesNotFit("f80"))?,
        };
        Ok(Self { negative, field, significand })
    }

    /// What it encodes.
    pub const fn class(self) -> ExtendedClass {
        use ExtendedClass::*;
        match (self.field, self.significand & INTEGER_BIT != 0, self.significand & !INTEGER_BIT) {
            (0, false, 0) => Zero,
            (0, false, _) => Subnormal,
            (0, true, _) => PseudoDenormal,
            (MAX_FIELD, true, 0) => Infinity,
            (MAX_FIELD, true, QUIET_BIT..) => QuietNan,
            (MAX_FIELD, true, _) => SignallingNan,
            (MAX_FIELD, false, 0) => PseudoInfinity,
            (MAX_FIELD, false, _) => PseudoNan,
            (_, true, _) => Normal,
            (_, false, 0) => PseudoZero,
            (_, false, _) => Unnormal,
        }
    }

    /// What the FPU gives for it times 1, and what that raises. The x87 never flushes.
    pub const fn canonicalize(self) -> (Self, Exceptions) {
        use ExtendedClass::*;
        match self.class() {
            Zero | Subnormal | Normal | Infinity | QuietNan => (self, Exceptions::empty()),
            PseudoDenormal => (Self { field: 1, ..self }, Exceptions::empty()),
            SignallingNan => {
                (Self { significand: self.significand | QUIET_BIT, ..self }, Exceptions::INVALID)
            }
            Unnormal | PseudoZero | PseudoInfinity | PseudoNan => {
                (Self::INDEFINITE, Exceptions::INVALID)
            }
        }
    }
}

/// A number's numerator and denominator. Far outside the range, its power stops growing.
fn ratio(text: &str) -> Option<[UBig; 2]> {
    let (written, radix, base, digit_power) = match text.strip_prefix("0x") {
        Some(hex) => (Digits::parse(hex, 16, 'p')?, 16, 2u8, 4),
        None => (Digits::parse(text, 10, 'e')?, 10, 10, 1),
    };
    let digits = written.digits.iter().map(|&digit| char::from_digit(digit.into(), radix));
    // Zero has no digits.
    let whole =
        UBig::from_str_radix(&digits.collect::<Option<String>>()?, radix).unwrap_or_default();
    let magnitude = (written.power + digit_power * written.point).clamp(-20_000, 20_000);
    let power = magnitude - digit_power * written.digits.len() as i64;
    let scale = UBig::from(base).pow(power.unsigned_abs().try_into().ok()?);
    Some(if power < 0 { [whole, scale] } else { [whole * scale, 1u8.into()] })
}

/// The exponent field and the significand nearest to a ratio, unless it overflows.
fn nearest([above, below]: [UBig; 2]) -> Option<(u16, u64)> {
    let scaled =
        |exponent: i64| (&above << (-exponent).max(0) as usize, &below << exponent.max(0) as usize);
    let guess = above.bit_len() as i64 - below.bit_len() as i64;
    let exponent = (guess - i64::from(scaled(guess).0 < scaled(guess).1)).max(1 - BIAS);
    let (above, below) = scaled(exponent - 63);
    let (quotient, twice_rest) = (u128::try_from(&above / &below).ok()?, &above % &below * 2u8);
    let rounded =
        quotient + u128::from(twice_rest > below || (twice_rest == below && quotient & 1 == 1));
    let carry = (rounded >> 64) as i64;
    let significand = (rounded >> carry) as u64;
    let field = if significand < INTEGER_BIT { 0 } else { exponent + carry + BIAS };
    (field < MAX_FIELD.into()).then_some((field as u16, significand))
}

impl fmt::Display for Extended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        f.pad(&match self.canonicalize().0.class() {
            ExtendedClass::QuietNan => "nan".into(),
            ExtendedClass::Infinity => format!("{sign}inf"),
            ExtendedClass::Zero => format!("{sign}0x0p0"),
            _ => {
                let shift = self.significand.leading_zeros();
                let digits = format!("1.{:016x}", self.significand << shift << 1);
                let exponent = i64::from(self.field.max(1)) - BIAS - i64::from(shift);
                format!("{sign}0x{}p{exponent}", digits.trim_end_matches('0').trim_end_matches('.'))
            }
        })
    }
}
