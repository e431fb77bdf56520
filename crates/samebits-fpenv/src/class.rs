//! The ten classes of IEEE 754.

use samebits_types::ScalarFloatMode;

bitflags::bitflags! {
    /// A set of float classes, with the bits of `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatClass: u16 {
        /// A signalling NaN.
        const SIGNALLING_NAN = 1;
        /// A quiet NaN.
        const QUIET_NAN = 1 << 1;
        /// -∞.
        const NEGATIVE_INFINITY = 1 << 2;
        /// A negative normal number.
        const NEGATIVE_NORMAL = 1 << 3;
        /// A negative subnormal number.
        const NEGATIVE_SUBNORMAL = 1 << 4;
        /// -0.
        const NEGATIVE_ZERO = 1 << 5;
        /// +0.
        const POSITIVE_ZERO = 1 << 6;
        /// A positive subnormal number.
        const POSITIVE_SUBNORMAL = 1 << 7;
        /// A positive normal number.
        const POSITIVE_NORMAL = 1 << 8;
        /// +∞.
        const POSITIVE_INFINITY = 1 << 9;

        /// Either kind of NaN.
        const NAN = Self::SIGNALLING_NAN.bits() | Self::QUIET_NAN.bits();
        /// Either infinity.
        const INFINITY = Self::NEGATIVE_INFINITY.bits() | Self::POSITIVE_INFINITY.bits();
        /// A normal number of either sign.
        const NORMAL = Self::NEGATIVE_NORMAL.bits() | Self::POSITIVE_NORMAL.bits();
        /// A subnormal number of either sign.
        const SUBNORMAL = Self::NEGATIVE_SUBNORMAL.bits() | Self::POSITIVE_SUBNORMAL.bits();
        /// Either zero.
        const ZERO = Self::NEGATIVE_ZERO.bits() | Self::POSITIVE_ZERO.bits();
        /// From -∞ to -0.
        const NEGATIVE = 0b1111 << 2;
        /// From +0 to +∞.
        const POSITIVE = 0b1111 << 6;
    }
}

impl FloatClass {
    /// The one class of `bits`.
    pub fn of(format: ScalarFloatMode, bits: u64) -> Self {
        let magnitude = match () {
            () if format.is_signalling(bits) => return Self::SIGNALLING_NAN,
            () if format.is_nan(bits) => return Self::QUIET_NAN,
            () if format.is_infinite(bits) => Self::INFINITY,
            () if format.is_zero(bits) => Self::ZERO,
            () if format.is_subnormal(bits) => Self::SUBNORMAL,
            () => Self::NORMAL,
        };
        magnitude & if format.is_negative(bits) { Self::NEGATIVE } else { Self::POSITIVE }
    }

    /// The classes that `format` has.
    pub fn all_in(format: ScalarFloatMode) -> Self {
        if format.is_scale() {
            return Self::POSITIVE_NORMAL | Self::QUIET_NAN;
        }
        let mut classes = Self::all();
        classes.set(Self::QUIET_NAN, format.has_nan());
        classes.set(Self::INFINITY | Self::SIGNALLING_NAN, format.has_infinity());
        classes.set(Self::NEGATIVE_ZERO, format.has_negative_zero());
        classes
    }

    /// The classes of the same values with the opposite sign.
    #[must_use]
    pub fn mirrored(self) -> Self {
        let signed = (self - Self::NAN).bits().reverse_bits() >> 4;
        Self::from_bits_truncate(signed) | (self & Self::NAN)
    }
}
