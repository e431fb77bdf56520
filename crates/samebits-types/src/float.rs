//! The binary float formats. Every constant is derived from a format's widths.

use core::fmt;

use crate::ScalarIntMode;

/// A binary float format. Values travel as their bits, zero-extended to a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarFloatMode {
    /// IEEE 754 binary16.
    F16,
    /// The top half of a binary32.
    BF16,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// 4 exponent and 3 fraction bits, with no infinities.
    F8E4M3FN,
    /// The top half of a binary16.
    F8E5M2,
    /// 4 exponent and 3 fraction bits, with no infinities and no -0.
    F8E4M3FNUZ,
    /// 5 exponent and 2 fraction bits, with no infinities and no -0.
    F8E5M2FNUZ,
    /// MX's FP4: 2 exponent bits and 1 fraction bit, in the low bits of a byte. It has only finite numbers.
    F4E2M1FN,
    /// MX's FP6 with 2 exponent and 3 fraction bits, likewise.
    F6E2M3FN,
    /// MX's FP6 with 3 exponent and 2 fraction bits, likewise.
    F6E3M2FN,
    /// MX's scale: a power of two from 2^-127 to 2^127, or NaN. It has no sign and no zero.
    F8E8M0FNU,
}

/// How a format encodes what is not a finite number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Specials {
    /// The top exponent holds the infinities, and quiet and signalling NaNs.
    Ieee,
    /// No infinities. The greatest magnitude, with either sign, is a quiet NaN.
    NanAtTop,
    /// No infinities. The pattern of -0 is the only NaN, and is quiet.
    NanAtNegativeZero,
    /// No infinities and no NaN.
    None,
}

impl ScalarFloatMode {
    /// Every format. `ALL[format.index()]` is `format`.
    pub const ALL: &[Self] = &[
        Self::F16,
        Self::BF16,
        Self::F32,
        Self::F64,
        Self::F8E4M3FN,
        Self::F8E5M2,
        Self::F8E4M3FNUZ,
        Self::F8E5M2FNUZ,
        Self::F4E2M1FN,
        Self::F6E2M3FN,
        Self::F6E3M2FN,
        Self::F8E8M0FNU,
    ];

    /// The position in [`ALL`](Self::ALL), for tables with an entry per format.
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The name in the text format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::F8E4M3FN => "f8e4m3fn",
            Self::F8E5M2 => "f8e5m2",
            Self::F8E4M3FNUZ => "f8e4m3fnuz",
            Self::F8E5M2FNUZ => "f8e5m2fnuz",
            Self::F4E2M1FN => "f4e2m1fn",
            Self::F6E2M3FN => "f6e2m3fn",
            Self::F6E3M2FN => "f6e3m2fn",
            Self::F8E8M0FNU => "f8e8m0fnu",
        }
    }

    /// The widths of the exponent and the fraction, and the special values. A table rather than a
    /// `match`, because software floats ask at every step and a `match` becomes a jump.
    #[inline]
    const fn fields(self) -> &'static (u8, u8, Specials) {
        const FIELDS: &[(u8, u8, Specials); ScalarFloatMode::ALL.len()] = &[
            (5, 10, Specials::Ieee),             // f16
            (8, 7, Specials::Ieee),              // bf16
            (8, 23, Specials::Ieee),             // f32
            (11, 52, Specials::Ieee),            // f64
            (4, 3, Specials::NanAtTop),          // f8e4m3fn
            (5, 2, Specials::Ieee),              // f8e5m2
            (4, 3, Specials::NanAtNegativeZero), // f8e4m3fnuz
            (5, 2, Specials::NanAtNegativeZero), // f8e5m2fnuz
            (2, 1, Specials::None),              // f4e2m1fn
            (2, 3, Specials::None),              // f6e2m3fn
            (3, 2, Specials::None),              // f6e3m2fn
            (8, 0, Specials::NanAtTop),          // f8e8m0fnu
        ];
        &FIELDS[self.index()]
    }

    /// The width of the exponent field.
    #[inline]
    pub const fn exponent_bits(self) -> u32 {
        self.fields().0 as u32
    }

    /// The width of the fraction field.
    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        self.fields().1 as u32
    }

    /// How infinities and NaNs are encoded.
    #[inline]
    pub const fn specials(self) -> Specials {
        self.fields().2
    }

    /// The bits of a normal number's significand, the implicit one included.
    #[inline]
    pub const fn significand_bits(self) -> u32 {
        self.fraction_bits() + 1
    }

    /// The bits that encode a value. A byte has more, which are [padding](Self::padding_mask).
    #[inline]
    pub const fn encoded_bits(self) -> u32 {
        !self.is_scale() as u32 + self.exponent_bits() + self.fraction_bits()
    }

    /// The bits that it occupies.
    #[inline]
    pub const fn bit_size(self) -> u32 {
        self.encoded_bits().next_multiple_of(8)
    }

    /// The high bits of a byte that a 4-bit or 6-bit format does not use. Arithmetic ignores them and gives zeros
    /// there. Moves and sign operations keep them.
    #[inline]
    pub const fn padding_mask(self) -> u64 {
        if self.has_nan() { 0 } else { 0x100 - 2 * self.sign_mask() }
    }

    /// Whether it is one of the MX formats that are not also an fp8 of their own.
    #[inline]
    pub const fn is_microscaling(self) -> bool {
        !self.has_nan() || self.is_scale()
    }

    /// Whether it has only positive powers of two and NaN, and so no sign, no zero and no subnormals.
    #[inline]
    pub const fn is_scale(self) -> bool {
        matches!(self, Self::F8E8M0FNU)
    }

    /// Whether the format has a NaN.
    #[inline]
    pub const fn has_nan(self) -> bool {
        !matches!(self.specials(), Specials::None)
    }

    /// The width in bytes.
    pub const fn size(self) -> u32 {
        self.bit_size() / 8
    }

    /// The unsigned integer type of the same width.
    #[inline]
    pub const fn bits_type(self) -> ScalarIntMode {
        ScalarIntMode::unsigned_of_width(self.bit_size()).expect("formats fill an integer type")
    }

    /// Whether the format has infinities, and with them signalling NaNs.
    #[inline]
    pub const fn has_infinity(self) -> bool {
        matches!(self.specials(), Specials::Ieee)
    }

    /// Whether the format has -0.
    #[inline]
    pub const fn has_negative_zero(self) -> bool {
        !self.has_unsigned_zero() && !self.is_scale()
    }

    /// Whether its one zero has no sign, because the pattern of -0 is its NaN.
    #[inline]
    pub const fn has_unsigned_zero(self) -> bool {
        matches!(self.specials(), Specials::NanAtNegativeZero)
    }

    /// What is added to an exponent to store it.
    #[inline]
    pub const fn exponent_bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - !self.has_unsigned_zero() as i32
    }

    /// The exponent of the least normal number, which is 2 to this power.
    #[inline]
    pub const fn min_exponent(self) -> i32 {
        !self.is_scale() as i32 - self.exponent_bias()
    }

    /// The exponent of the greatest power of two.
    #[inline]
    pub const fn max_exponent(self) -> i32 {
        (self.max_finite() >> self.fraction_bits()) as i32 - self.exponent_bias()
    }

    /// The sign bit. That of a [scale](Self::is_scale) lies past its last bit.
    #[inline]
    pub const fn sign_mask(self) -> u64 {
        1 << (self.exponent_bits() + self.fraction_bits())
    }

    /// The exponent field.
    #[inline]
    pub const fn exponent_mask(self) -> u64 {
        self.sign_mask() - 1 - self.fraction_mask()
    }

    /// The fraction field.
    #[inline]
    pub const fn fraction_mask(self) -> u64 {
        (1 << self.fraction_bits()) - 1
    }

    /// The top fraction bit, which marks a NaN as quiet in the formats that have two kinds.
    #[inline]
    pub const fn quiet_mask(self) -> u64 {
        self.min_normal() >> 1
    }

    /// The bits of the least positive normal number.
    #[inline]
    pub const fn min_normal(self) -> u64 {
        (!self.is_scale() as u64) << self.fraction_bits()
    }

    /// The bits of 1.
    #[inline]
    pub const fn one(self) -> u64 {
        (self.exponent_bias() as u64) << self.fraction_bits()
    }

    /// The bits of the greatest finite number.
    #[inline]
    pub const fn max_finite(self) -> u64 {
        match self.specials() {
            Specials::Ieee => self.exponent_mask() - 1,
            Specials::NanAtTop => self.sign_mask() - 2,
            Specials::NanAtNegativeZero | Specials::None => self.sign_mask() - 1,
        }
    }

    /// The bits of +∞, if the format has it.
    #[inline]
    pub const fn infinity(self) -> Option<u64> {
        if self.has_infinity() { Some(self.exponent_mask()) } else { None }
    }

    /// The bits of the quiet NaN with no payload, positive if the format has a choice. A format with no NaN gives
    /// +0 in its place.
    #[inline]
    pub const fn quiet_nan(self) -> u64 {
        match self.specials() {
            Specials::Ieee => self.exponent_mask() | self.quiet_mask(),
            Specials::NanAtTop => self.sign_mask() - 1,
            Specials::NanAtNegativeZero => self.sign_mask(),
            Specials::None => 0,
        }
    }

    /// Whether `bits` are a NaN.
    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        let magnitude = bits & (self.sign_mask() - 1);
        match self.specials() {
            Specials::Ieee => magnitude > self.exponent_mask(),
            Specials::NanAtTop => magnitude == self.quiet_nan(),
            Specials::NanAtNegativeZero => bits == self.quiet_nan(),
            Specials::None => false,
        }
    }

    /// Whether `bits` are a signalling NaN.
    #[inline]
    pub const fn is_signalling(self, bits: u64) -> bool {
        self.has_infinity() && self.is_nan(bits) && bits & self.quiet_mask() == 0
    }

    /// Whether `bits` are an infinity.
    #[inline]
    pub const fn is_infinite(self, bits: u64) -> bool {
        self.has_infinity() && bits & (self.sign_mask() - 1) == self.exponent_mask()
    }

    /// Whether `bits` are +0 or -0.
    #[inline]
    pub const fn is_zero(self, bits: u64) -> bool {
        bits & (self.sign_mask() - 1) == 0
            && (self.has_negative_zero() || bits == 0 && !self.is_scale())
    }

    /// Whether `bits` are a subnormal number.
    #[inline]
    pub const fn is_subnormal(self, bits: u64) -> bool {
        bits & self.exponent_mask() == 0 && bits & self.fraction_mask() != 0
    }

    /// Whether the sign is negative. The NaN of a format with no -0 has no sign.
    #[inline]
    pub const fn is_negative(self, bits: u64) -> bool {
        bits & self.sign_mask() != 0 && (self.has_negative_zero() || bits != self.sign_mask())
    }

    /// `bits` with the given sign. A format with no -0 keeps its zero and its NaN as they are, and a scale keeps all.
    #[inline]
    pub const fn with_sign(self, bits: u64, negative: bool) -> u64 {
        let magnitude = bits & !self.sign_mask();
        if self.is_scale() || magnitude == 0 && self.has_unsigned_zero() {
            bits
        } else if negative {
            magnitude | self.sign_mask()
        } else {
            magnitude
        }
    }

    /// `bits` with the opposite sign.
    #[inline]
    pub const fn negate(self, bits: u64) -> u64 {
        self.with_sign(bits, !self.is_negative(bits))
    }

    /// The place of a number on the ordered line of the format's values: neighbours differ by 1,
    /// and both zeros are 0.
    #[inline]
    pub const fn rank(self, bits: u64) -> i64 {
        let magnitude = (bits & (self.sign_mask() - 1)) as i64;
        if self.is_negative(bits) { -magnitude } else { magnitude }
    }
}

impl fmt::Display for ScalarFloatMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
