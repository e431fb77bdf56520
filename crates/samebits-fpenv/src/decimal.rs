//! The decimal formats of IEEE 754, in both of their encodings.

use std::fmt;

use crate::parse::{Digits, split_sign};
use crate::{Exceptions, ParseFloatError, declet};

/// decimal32, decimal64 or decimal128, with a binary (BID) or densely packed (DPD) coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DecimalFormat {
    Bid32,
    Bid64,
    Bid128,
    Dpd32,
    Dpd64,
    Dpd128,
}

impl DecimalFormat {
    /// All six.
    pub const ALL: [Self; 6] =
        [Self::Bid32, Self::Bid64, Self::Bid128, Self::Dpd32, Self::Dpd64, Self::Dpd128];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bid32 => "d32bid",
            Self::Bid64 => "d64bid",
            Self::Bid128 => "d128bid",
            Self::Dpd32 => "d32dpd",
            Self::Dpd64 => "d64dpd",
            Self::Dpd128 => "d128dpd",
        }
    }

    /// The width in bits.
    pub const fn bit_size(self) -> u32 {
        match self {
            Self::Bid32 | Self::Dpd32 => 32,
            Self::Bid64 | Self::Dpd64 => 64,
            Self::Bid128 | Self::Dpd128 => 128,
        }
    }

    /// The digits of a coefficient.
    pub const fn precision(self) -> u32 {
        9 * self.bit_size() / 32 - 2
    }

    /// The width of the trailing significand field, which is ten bits for three digits.
    pub const fn trailing_bits(self) -> u32 {
        self.declets() * 10
    }

    const fn declets(self) -> u32 {
        self.precision() / 3
    }

    const fn is_packed(self) -> bool {
        matches!(self, Self::Dpd32 | Self::Dpd64 | Self::Dpd128)
    }

    /// The bits of the stored exponent below its top two, which are never both set.
    const fn continuation_bits(self) -> u32 {
        self.bit_size() - 6 - self.trailing_bits()
    }

    const fn bias(self) -> i32 {
        (3 << (self.continuation_bits() - 1)) + self.precision() as i32 - 2
    }
}

/// What a [`Decimal`] stands for, apart from its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DecimalValue {
    /// `coefficient` × 10^`exponent`. Members of a cohort, such as 1.0 and 1.00, stay distinct.
    Finite { coefficient: u128, exponent: i32 },
    /// An infinity.
    Infinity,
    /// A NaN.
    Nan { signalling: bool, payload: u128 },
}

/// A decimal float. `==` compares bits.
///
/// ```
/// use samebits_fpenv::{Decimal, DecimalFormat};
///
/// let odd = Decimal::from_bits(DecimalFormat::Dpd64, 0x22380000000003ff);
/// assert_eq!(odd.to_string(), "999");
/// assert_eq!(odd.canonicalize().0.bits(), 0x22380000000000ff);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    format: DecimalFormat,
    bits: u128,
}

fn low_bits(bits: u128, count: u32) -> u128 {
    bits & u128::MAX >> (128 - count)
}

impl Decimal {
    /// The value with these bits. Bits beyond the format's width are dropped.
    pub fn from_bits(format: DecimalFormat, bits: u128) -> Self {
        Self { format, bits: low_bits(bits, format.bit_size()) }
    }

    /// A decimal number that `format` holds exactly, or `inf` or `nan`. It keeps its written
    /// exponent as far as it can.
    pub fn parse(format: DecimalFormat, text: &str) -> Result<Self, ParseFloatError> {
        let text = text.to_ascii_lowercase();
        let (negative, body) = split_sign(&text);
        let value = match body {
            "nan" => DecimalValue::Nan { signalling: false, payload: 0 },
            "inf" | "infinity" => DecimalValue::Infinity,
            _ => {
                let written = Digits::parse(body, 10, 'e').ok_or(ParseFloatError::Malformed)?;
                exactly(format, &written).ok_or(ParseFloatError::DoesNotFit(format.name()))?
            }
        };
        Ok(Self::encode(format, negative, value))
    }

    /// Its bits.
    pub fn bits(self) -> u128 {
        self.bits
    }

    /// Whether its sign is set.
    pub fn is_negative(self) -> bool {
        self.bits >> (self.format.bit_size() - 1) == 1
    }

    /// What it stands for. A binary coefficient or payload with too many digits stands for zero.
    pub fn value(self) -> DecimalValue {
        let Self { format, bits } = self;
        let (trailing_bits, limit) = (format.trailing_bits(), 10u128.pow(format.precision() - 1));
        // The five bits after the sign choose the form.
        let head = low_bits(bits >> (format.bit_size() - 6), 5);
        let trailing = if format.is_packed() {
            declet::decode_all(bits, format.declets())
        } else {
            low_bits(bits, trailing_bits)
        };
        let (field, coefficient) = match head {
            0b11110 => return DecimalValue::Infinity,
            0b11111 => {
                let signalling = bits >> (format.bit_size() - 7) & 1 == 1;
                return DecimalValue::Nan {
                    signalling,
                    payload: if trailing < limit { trailing } else { 0 },
                };
            }
            _ if format.is_packed() => {
                let (top, digit) = if head >> 3 == 3 {
                    (head >> 1 & 3, 8 + (head & 1))
                } else {
                    (head >> 3, head & 7)
                };
                let continuation = low_bits(bits >> trailing_bits, format.continuation_bits());
                (top << format.continuation_bits() | continuation, digit * limit + trailing)
            }
            0b11000.. => (
                bits >> (trailing_bits + 1),
                8 << trailing_bits | low_bits(bits, trailing_bits + 1),
            ),
            _ => (bits >> (trailing_bits + 3), low_bits(bits, trailing_bits + 3)),
        };
        let exponent = low_bits(field, format.continuation_bits() + 2) as i32 - format.bias();
        DecimalValue::Finite {
            coefficient: if coefficient < 10 * limit { coefficient } else { 0 },
            exponent,
        }
    }

    /// Its canonical encoding, which is that of it times 1, and what that raises. The sign, the
    /// exponent and a NaN's payload stay.
    pub fn canonicalize(self) -> (Self, Exceptions) {
        let (value, raised) = match self.value() {
            DecimalValue::Nan { signalling: true, payload } => {
                (DecimalValue::Nan { signalling: false, payload }, Exceptions::INVALID)
            }
            value => (value, Exceptions::empty()),
        };
        (Self::encode(self.format, self.is_negative(), value), raised)
    }

    fn encode(format: DecimalFormat, negative: bool, value: DecimalValue) -> Self {
        let (trailing_bits, head_at) = (format.trailing_bits(), format.bit_size() - 6);
        let trailing = |number| {
            if format.is_packed() { declet::encode_all(number, format.declets()) } else { number }
        };
        let magnitude = match value {
            DecimalValue::Infinity => 0b11110 << head_at,
            DecimalValue::Nan { signalling, payload } => {
                (0b111110 | u128::from(signalling)) << (head_at - 1) | trailing(payload)
            }
            DecimalValue::Finite { coefficient, exponent } => {
                let field = (exponent + format.bias()) as u128;
                if format.is_packed() {
                    let (top, digit) = (
                        field >> format.continuation_bits(),
                        coefficient / 10u128.pow(format.precision() - 1),
                    );
                    let head =
                        if digit < 8 { top << 3 | digit } else { 0b11000 | top << 1 | digit & 1 };
                    head << head_at
                        | low_bits(field, format.continuation_bits()) << trailing_bits
                        | trailing(coefficient)
                } else if coefficient >> trailing_bits < 8 {
                    field << (trailing_bits + 3) | coefficient
                } else {
                    0b11000 << head_at
                        | field << (trailing_bits + 1)
                        | low_bits(coefficient, trailing_bits + 1)
                }
            }
        };
        Self { format, bits: u128::from(negative) << (format.bit_size() - 1) | magnitude }
    }
}

/// The member of a number's cohort whose exponent is nearest to the written one.
fn exactly(format: DecimalFormat, written: &Digits) -> Option<DecimalValue> {
    let (bias, digits) = (i64::from(format.bias()), written.digits.len() as i64);
    let (mut least, mut greatest) = (-bias, (3 << format.continuation_bits()) - 1 - bias);
    let last_digit = written.power + written.point - digits;
    if digits > 0 {
        least = least.max(last_digit + digits - i64::from(format.precision()));
        greatest = greatest.min(last_digit);
    }
    let exponent =
        (least <= greatest).then(|| (written.power - written.places).clamp(least, greatest))?;
    let zeros = if digits > 0 { (last_digit - exponent) as u32 } else { 0 };
    let coefficient =
        written.digits.iter().fold(0, |number, &digit| number * 10 + u128::from(digit))
            * 10u128.pow(zeros);
    Some(DecimalValue::Finite { coefficient, exponent: exponent as i32 })
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative() { "-" } else { "" };
        f.pad(&match self.value() {
            DecimalValue::Finite { coefficient, exponent: 0 } => format!("{sign}{coefficient}"),
            DecimalValue::Finite { coefficient, exponent } => {
                format!("{sign}{coefficient}e{exponent}")
            }
            DecimalValue::Infinity => format!("{sign}inf"),
            DecimalValue::Nan { .. } => "nan".into(),
        })
    }
}
