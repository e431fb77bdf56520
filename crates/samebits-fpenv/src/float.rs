//! A float of any format, as a value that converts and prints.

use std::fmt;

#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "half")]
use samebits_types::{BF16, F16};
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::round::Exact;
use crate::{FloatClass, FpEnv, Overflow};

/// A format and the bits of one of its values. `==` compares bits.
///
/// `{}` prints the shortest decimal that reads back as the same value, and `{:x}` a hex float.
///
/// ```
/// use samebits_fpenv::Float;
/// use samebits_types::F16;
///
/// let tenth = Float::parse(F16, "0.1")?;
/// assert_eq!(format!("{tenth} {tenth:x} {:#x}", tenth.bits()), "0.1 0x1.998p-4 0x2e66");
/// # Ok::<(), samebits_fpenv::ParseFloatError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    format: ScalarFloatMode,
    bits: u64,
}

fn converted(from: ScalarFloatMode, to: ScalarFloatMode, bits: u64) -> u64 {
    FpEnv::default().convert(from, to, bits, Overflow::Plain)
}

impl Float {
    /// The value with these bits. Bits beyond the format's width are dropped.
    #[inline]
    pub const fn from_bits(format: ScalarFloatMode, bits: u64) -> Self {
        Self { format, bits: bits & format.bits_type().mask() }
    }

    /// The value of `format` that is nearest to `value`.
    #[inline]
    pub fn from_f64(format: ScalarFloatMode, value: f64) -> Self {
        let bits = match format {
            F64 if !value.is_nan() => value.to_bits(),
            _ => converted(F64, format, value.to_bits()),
        };
        Self { format, bits }
    }

    /// The format.
    pub const fn format(self) -> ScalarFloatMode {
        self.format
    }

    /// The bits.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The class.
    pub fn class(self) -> FloatClass {
        FloatClass::of(self.format, self.bits)
    }

    /// The same number as an `f64`, which holds every one exactly. A NaN is quieted.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        if self.format == F64 && !F64.is_nan(self.bits) {
            return f64::from_bits(self.bits);
        }
        let (format, magnitude) = (self.format, self.bits & (self.format.sign_mask() - 1));
        if format.is_nan(self.bits) {
            return f64::from_bits(converted(format, F64, self.bits));
        }
        // Sweeps ask this of every input, and a number only needs its fields moved.
        let rebias = ((F64.exponent_bias() - format.exponent_bias()) as u64) << F64.fraction_bits();
        let moved = |bits: u64| (bits << (F64.fraction_bits() - format.fraction_bits())) + rebias;
        let size = if magnitude > format.max_finite() {
            F64.exponent_mask()
        } else if magnitude >= format.min_normal() {
            moved(magnitude)
        } else if magnitude == 0 {
            0
        } else {
            let shift = format.fraction_bits() - magnitude.ilog2();
            moved(magnitude << shift) - (u64::from(shift) << F64.fraction_bits())
        };
        f64::from_bits(F64.with_sign(size, format.is_negative(self.bits)))
    }

    /// How a value that is not finite prints.
    fn special_name(self) -> Option<&'static str> {
        match self.class() {
            FloatClass::POSITIVE_INFINITY => Some("inf"),
            FloatClass::NEGATIVE_INFINITY => Some("-inf"),
            class => class.intersects(FloatClass::NAN).then_some("nan"),
        }
    }
}

macro_rules! conversions {
    ($($native:ty: $format:ident),*) => {$(
        impl From<$native> for Float {
            fn from(value: $native) -> Self {
                Self { format: $format, bits: value.to_bits().into() }
            }
        }

        /// Fails, and gives the value back, if it has another format.
        impl TryFrom<Float> for $native {
            type Error = Float;

            fn try_from(value: Float) -> Result<Self, Float> {
                if value.format == $format { Ok(Self::from_bits(value.bits as _)) } else { Err(value) }
            }
        }
    )*};
}

conversions!(f32: F32, f64: F64);
#[cfg(feature = "half")]
conversions!(f16: F16, bf16: BF16);

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.special_name() {
            return f.pad(name);
        }
        let value = self.to_f64();
        // An MX format has so few digits that the shortest decimal would mislead.
        if self.format == F64 || self.format.is_microscaling() {
            return f.pad(&format!("{value:?}"));
        }
        // A whole number reads better in full than as the shortest text that rounds to it.
        let fewest = if value.abs() < 1e7 { format!("{:.0}", value.abs()).len() } else { 1 };
        let mut candidates = (fewest - 1..17).map(|digits| format!("{value:.digits$e}"));
        let shortest = candidates.find(|text| Self::parse(self.format, text) == Ok(*self));
        f.pad(&format!("{:?}", shortest.and_then(|text| text.parse().ok()).unwrap_or(value)))
    }
}

impl fmt::LowerHex for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.special_name() {
            return f.pad(name);
        }
        let value = Exact::of(self.format, self.bits);
        let sign = if value.negative { "-" } else { "" };
        if value.significand == 0 {
            return f.pad(&format!("{sign}0x0p0"));
        }
        let value = value.with_top_bit(52);
        let digits = format!("1.{:013x}", value.significand - (1 << 52));
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        f.pad(&format!("{sign}0x{digits}p{}", value.exponent + 52))
    }
}
