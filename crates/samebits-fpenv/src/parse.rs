//! Reading decimal and hex numbers into any format, rounding once.

use std::cmp::Ordering;

use samebits_types::{F64, ScalarFloatMode};

use crate::round::Exact;
use crate::{Exceptions, Float, FpEnv, Overflow};

/// Why text does not give a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseFloatError {
    /// The text is not a number.
    #[error("not a number; numbers look like `3`, `1.5e-3`, `0x1.8p-130`, `inf` and `nan`")]
    Malformed,
    /// The number rounds past the greatest finite value.
    #[error("too large for {0}")]
    TooLarge(ScalarFloatMode),
    /// The format has no infinities.
    #[error("{0} has no infinity")]
    NoInfinity(ScalarFloatMode),
    /// The format has no NaN.
    #[error("{0} has no NaN")]
    NoNan(ScalarFloatMode),
    /// The format has no zero and no sign.
    #[error("{0} has only positive numbers")]
    NotPositive(ScalarFloatMode),
    /// The x87 format cannot reach the number, or a decimal format cannot hold it exactly.
    #[error("does not fit {0}")]
    DoesNotFit(&'static str),
}

/// A number in scientific form: 0.`digits` × radix^`point`, times a power written after it.
pub(crate) struct Digits {
    /// With no zero at either end.
    pub digits: Vec<u8>,
    pub point: i64,
    pub power: i64,
    /// How many digits were written after the point.
    pub places: i64,
}

impl Digits {
    pub fn parse(text: &str, radix: u32, marker: char) -> Option<Self> {
        let (body, power) = text.split_once(marker).unwrap_or((text, "0"));
        let (whole, fraction) = body.split_once('.').unwrap_or((body, ""));
        let digit = |c: char| c.to_digit(radix).map(|digit| digit as u8);
        let all: Vec<u8> =
            whole.chars().chain(fraction.chars()).map(digit).collect::<Option<_>>()?;
        all.first()?;
        let first = all.iter().position(|&digit| digit != 0).unwrap_or(0);
        let end = all.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        let point = whole.len() as i64 - first as i64;
        Some(Self {
            digits: all[first..end].to_vec(),
            point,
            power: parse_power(power)?,
            places: fraction.len() as i64,
        })
    }

    /// Orders nonzero decimals by value.
    fn decimal_key(&self) -> (i64, &[u8]) {
        (self.point + self.power, &self.digits)
    }
}

/// An exponent of any length. It stops growing where no number of digits could make up for it.
fn parse_power(text: &str) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    digits.chars().next()?;
    let push = |power: i64, c: char| Some((power * 10 + i64::from(c.to_digit(10)?)).min(1 << 50));
    digits.chars().try_fold(0, push).map(|power| if negative { -power } else { power })
}

pub(crate) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn parse_hex(text: &str) -> Option<Exact> {
    let Digits { digits, point, power, .. } = Digits::parse(text, 16, 'p')?;
    let (kept, dropped) = digits.split_at(digits.len().min(30));
    let significand = kept.iter().fold(0, |value, &digit| value << 4 | u128::from(digit));
    let exponent = (power + 4 * (point - kept.len() as i64)).clamp(-5000, 5000) as i32;
    Some(Exact {
        negative: false,
        significand: significand | u128::from(!dropped.is_empty()),
        exponent,
    })
}

/// The nearest f64, nudged towards the true value so that a narrower format sees no false tie.
fn parse_decimal(text: &str) -> Option<Exact> {
    let written = Digits::parse(text, 10, 'e')?;
    // The standard parser rounds correctly, but only for exponents of a moderate size.
    let digits: String = written.digits.iter().map(|digit| char::from(b'0' + digit)).collect();
    let power = written.decimal_key().0.clamp(-5000, 5000);
    let nearest: f64 = format!("0.{digits}e{power}").parse().ok()?;

    let mut exact = Exact::of(F64, nearest.to_bits());
    let may_be_tie = nearest.is_normal() && exact.significand.trailing_zeros() >= 24;
    if may_be_tie {
        let expansion = Digits::parse(&format!("{nearest:.770e}"), 10, 'e')?;
        exact = exact.with_top_bit(100);
        match written.decimal_key().cmp(&expansion.decimal_key()) {
            Ordering::Less => exact.significand -= 1,
            Ordering::Equal => {}
            Ordering::Greater => exact.significand += 1,
        }
    }
    Some(exact)
}

impl Float {
    /// The value of `format` nearest to a decimal or hex number, or `inf` or `nan`, with an
    /// optional sign and in either case. Hex needs no `p`, and is then still a number, not bits.
    pub fn parse(format: ScalarFloatMode, text: &str) -> Result<Self, ParseFloatError> {
        let text = text.to_ascii_lowercase();
        let (negative, body) = split_sign(&text);
        let magnitude = match body {
            "nan" if !format.has_nan() => return Err(ParseFloatError::NoNan(format)),
            "nan" => format.quiet_nan(),
            "inf" | "infinity" => format.infinity().ok_or(ParseFloatError::NoInfinity(format))?,
            _ => {
                let exact = body.strip_prefix("0x").map_or_else(|| parse_decimal(body), parse_hex);
                let mut env = FpEnv::default();
                let bits =
                    env.round(format, exact.ok_or(ParseFloatError::Malformed)?, Overflow::Plain);
                if env.raised().contains(Exceptions::OVERFLOW) {
                    return Err(ParseFloatError::TooLarge(format));
                }
                if format.is_scale() && (negative || format.is_nan(bits)) {
                    return Err(ParseFloatError::NotPositive(format));
                }
                bits
            }
        };
        Ok(Self::from_bits(format, format.with_sign(magnitude, negative)))
    }
}
