//! The integer types.

use core::fmt;

/// An integer type. Values travel as their two's complement bits, zero-extended to a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ScalarIntMode {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

impl ScalarIntMode {
    /// Every integer type.
    pub const ALL: &[Self] =
        &[Self::I8, Self::I16, Self::I32, Self::I64, Self::U8, Self::U16, Self::U32, Self::U64];

    /// The name in the text format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
        }
    }

    /// The width in bits.
    #[inline]
    pub const fn bit_size(self) -> u32 {
        8 << (self as u32 % 4)
    }

    /// The width in bytes.
    pub const fn size(self) -> u32 {
        self.bit_size() / 8
    }

    /// Whether the top bit counts as negative.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The signed type of the same width.
    pub const fn signed(self) -> Self {
        match self {
            Self::I8 | Self::U8 => Self::I8,
            Self::I16 | Self::U16 => Self::I16,
            Self::I32 | Self::U32 => Self::I32,
            Self::I64 | Self::U64 => Self::I64,
        }
    }

    /// The unsigned type of the same width.
    pub const fn unsigned(self) -> Self {
        Self::unsigned_of_width(self.bit_size()).expect("each width has one")
    }

    /// The unsigned type that is `bits` wide.
    pub const fn unsigned_of_width(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::U8),
            16 => Some(Self::U16),
            32 => Some(Self::U32),
            64 => Some(Self::U64),
            _ => None,
        }
    }

    /// All of the type's bits set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bit_size())
    }

    /// The least value.
    pub const fn min_value(self) -> i128 {
        if self.is_signed() { -(1 << (self.bit_size() - 1)) } else { 0 }
    }

    /// The greatest value.
    pub const fn max_value(self) -> i128 {
        self.min_value() + self.mask() as i128
    }

    /// Whether `value` is in the type's range.
    pub const fn holds(self, value: i128) -> bool {
        self.min_value() <= value && value <= self.max_value()
    }

    /// The number that `bits` stand for.
    #[inline]
    pub const fn value_of(self, bits: u64) -> i128 {
        let spare = 64 - self.bit_size();
        if self.is_signed() {
            ((bits << spare) as i64 >> spare) as i128
        } else {
            (bits & self.mask()) as i128
        }
    }

    /// The bits of `value`, wrapped to the type's width.
    #[inline]
    pub const fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    /// The bits of the type's value that is nearest to `value`.
    pub fn saturate(self, value: i128) -> u64 {
        self.wrap(value.clamp(self.min_value(), self.max_value()))
    }
}

impl fmt::Display for ScalarIntMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
