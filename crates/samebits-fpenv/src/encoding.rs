//! One view of every float encoding: its fields, its class and its canonical form.

use std::fmt;
use std::str::FromStr;

use samebits_types::ScalarFloatMode;

use crate::{
    Decimal, DecimalFormat, DecimalValue, Exceptions, Extended, Float, FloatClass, FpEnv,
    ParseFloatError,
};

/// A way to store a float: one that kernels compute in, or one that can only be looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// A binary format.
    Binary(ScalarFloatMode),
    /// The x87 80-bit format.
    Extended,
    /// A decimal format.
    Decimal(DecimalFormat),
}

/// Text that is not the name of an [`Encoding`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a float type; they are {names}", names = Encoding::all().map(Encoding::name).collect::<Vec<_>>().join(", "))]
pub struct UnknownEncoding(String);

/// What some bits are in an [`Encoding`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// The name and the bits of each field, from the top.
    pub fields: Vec<(&'static str, u128)>,
    /// The class, in words.
    pub class: String,
    /// The value, as a number.
    pub value: String,
    /// The bits that `canonicalize` gives.
    pub canonical: u128,
    /// What `canonicalize` raises.
    pub raised: Exceptions,
}

impl Encoding {
    /// Every encoding.
    pub fn all() -> impl Iterator<Item = Self> {
        let binary = ScalarFloatMode::ALL.iter().copied().map(Self::Binary);
        binary.chain([Self::Extended]).chain(DecimalFormat::ALL.map(Self::Decimal))
    }

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Binary(format) => format.name(),
            Self::Extended => "f80",
            Self::Decimal(format) => format.name(),
        }
    }

    /// The width in bits.
    pub const fn bit_size(self) -> u32 {
        match self {
            Self::Binary(format) => format.encoded_bits(),
            Self::Extended => 80,
            Self::Decimal(format) => format.bit_size(),
        }
    }

    /// The bits of a number.
    pub fn parse(self, text: &str) -> Result<u128, ParseFloatError> {
        match self {
            Self::Binary(format) => Float::parse(format, text).map(|value| value.bits().into()),
            Self::Extended => Extended::parse(text).map(Extended::bits),
            Self::Decimal(format) => Decimal::parse(format, text).map(Decimal::bits),
        }
    }

    /// Takes `bits` apart. `env` has the denormal mode and the NaN rule of the binary formats.
    pub fn inspect(self, bits: u128, mut env: FpEnv) -> Inspection {
        let (class, value, (canonical, raised)) = match self {
            Self::Binary(format) => {
                let value = Float::from_bits(format, bits as u64);
                env.take_raised();
                (
                    binary_class(value.class()).into(),
                    value.to_string(),
                    (env.canonicalize(format, value.bits()).into(), env.raised()),
                )
            }
            Self::Extended => {
                let value = Extended::from_bits(bits);
                let (canonical, raised) = value.canonicalize();
                (value.class().to_string(), value.to_string(), (canonical.bits(), raised))
            }
            Self::Decimal(format) => {
                let value = Decimal::from_bits(format, bits);
                let (canonical, raised) = value.canonicalize();
                (decimal_class(value.value()).into(), value.to_string(), (canonical.bits(), raised))
            }
        };
        Inspection { fields: self.fields(bits), class, value, canonical, raised }
    }

    fn fields(self, bits: u128) -> Vec<(&'static str, u128)> {
        let widths = match self {
            Self::Binary(format) if format.is_scale() => return vec![("exponent", bits)],
            Self::Binary(format) => {
                vec![("exponent", format.exponent_bits()), ("fraction", format.fraction_bits())]
            }
            Self::Extended => vec![("exponent", 15), ("integer", 1), ("fraction", 63)],
            Self::Decimal(format) => vec![
                ("combination", format.bit_size() - 1 - format.trailing_bits()),
                ("trailing", format.trailing_bits()),
            ],
        };
        let field = |below: &mut u32, (name, width): (&'static str, u32)| {
            *below -= width;
            Some((name, bits >> *below & ((1 << width) - 1)))
        };
        [("sign", 1)].into_iter().chain(widths).scan(self.bit_size(), field).collect()
    }
}

fn binary_class(class: FloatClass) -> &'static str {
    let names = [
        (FloatClass::SIGNALLING_NAN, "signalling NaN"),
        (FloatClass::QUIET_NAN, "quiet NaN"),
        (FloatClass::INFINITY, "infinity"),
        (FloatClass::ZERO, "zero"),
        (FloatClass::SUBNORMAL, "subnormal"),
    ];
    names.into_iter().find(|row| row.0.contains(class)).map_or("normal", |row| row.1)
}

fn decimal_class(value: DecimalValue) -> &'static str {
    match value {
        DecimalValue::Finite { coefficient: 0, .. } => "zero",
        DecimalValue::Finite { .. } => "finite",
        DecimalValue::Infinity => "infinity",
        DecimalValue::Nan { signalling: true, .. } => "signalling NaN",
        DecimalValue::Nan { .. } => "quiet NaN",
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, UnknownEncoding> {
        Self::all()
            .find(|encoding| encoding.name() == name)
            .ok_or_else(|| UnknownEncoding(name.into()))
    }
}
