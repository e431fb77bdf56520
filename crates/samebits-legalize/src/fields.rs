//! Questions about a float, asked of its bits, so that no denormal mode can change the answer.

use samebits_graph::{Expr, Literal};
use samebits_types::{BF16, F32, I32, ScalarFloatMode, Specials, U32};

/// A float, and its format.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'g> {
    pub value: Expr<'g>,
    pub format: ScalarFloatMode,
}

impl<'g> Fields<'g> {
    /// `None` if `value` is not a float.
    pub fn of(value: Expr<'g>) -> Option<Self> {
        Some(Self { value, format: value.element().float()? })
    }

    pub fn bits(self) -> Expr<'g> {
        self.value.to_bits()
    }

    pub fn magnitude(self) -> Expr<'g> {
        self.bits() & (self.format.sign_mask() - 1)
    }

    /// The sign bit, in its place. The NaN of a format with no -0 has it set.
    pub fn sign(self) -> Expr<'g> {
        self.bits() & (self.format.sign_mask() & self.value.element().mask())
    }

    pub fn is_negative(self) -> Expr<'g> {
        self.sign().differs(0)
    }

    /// It also holds of the NaN of a format with no -0.
    pub fn is_zero(self) -> Expr<'g> {
        let is_zero = self.magnitude().equals(0);
        if self.format.is_scale() { is_zero.literal(false) } else { is_zero }
    }

    /// Whether it is a subnormal, or a zero that has a sign to keep.
    pub fn is_tiny(self) -> Expr<'g> {
        match self.format.has_negative_zero() {
            true => (self.bits() & self.format.exponent_mask()).equals(0),
            false => self.is_subnormal(),
        }
    }

    pub fn is_subnormal(self) -> Expr<'g> {
        (self.bits() & self.format.exponent_mask()).equals(0) & !self.is_zero()
    }

    pub fn is_infinite(self) -> Expr<'g> {
        match self.format.infinity() {
            Some(infinity) => self.magnitude().equals(infinity),
            None => self.is_zero().literal(false),
        }
    }

    pub fn is_nan(self) -> Expr<'g> {
        match self.format.specials() {
            Specials::NanAtNegativeZero => self.bits().equals(self.format.quiet_nan()),
            _ => self.magnitude().gt(self.format.infinity().unwrap_or(self.format.max_finite())),
        }
    }

    pub fn constant(self, bits: u64) -> Expr<'g> {
        self.value.literal(Literal::Bits(bits))
    }

    /// Itself, with zeros in any padding.
    pub fn without_padding(self) -> Expr<'g> {
        match self.format.padding_mask() {
            0 => self.value,
            padding => (self.bits() & (padding ^ 0xff)).bitcast(self.format),
        }
    }

    /// Itself, or the one NaN if it is any.
    pub fn with_one_nan(self) -> Expr<'g> {
        self.is_nan().select(self.constant(self.format.quiet_nan()), self.value)
    }

    /// A signed integer in the order of the numbers. Both zeros are 0.
    pub fn rank(self) -> Expr<'g> {
        let magnitude = self.signed_magnitude();
        self.is_negative().select(-magnitude, magnitude)
    }

    /// A signed integer in the order of the numbers, where -0 is below +0.
    pub fn order(self) -> Expr<'g> {
        let magnitude = self.signed_magnitude();
        self.is_negative().select(!magnitude, magnitude)
    }

    /// A scale has no sign bit to spare.
    fn signed_magnitude(self) -> Expr<'g> {
        match self.format.is_scale() {
            true => self.bits().cast(I32),
            false => self.magnitude().bitcast(self.format.bits_type().signed()),
        }
    }

    /// A narrow float as the same f32. A signalling NaN stays one.
    pub fn widened(self) -> Expr<'g> {
        let (format, magnitude) = (self.format, self.magnitude().cast(U32));
        if format == BF16 {
            return (self.bits().cast(U32) << 16).bitcast(F32);
        }
        let moved = magnitude << (F32.fraction_bits() - format.fraction_bits());
        if format.is_scale() {
            let number = magnitude.equals(0).select(F32.min_normal() / 2, moved);
            return self.is_nan().select(F32.quiet_nan(), number).bitcast(F32);
        }
        let normal =
            moved + ((F32.exponent_bias() - format.exponent_bias()) << F32.fraction_bits());
        let least = 2f64.powi(format.min_exponent() - format.fraction_bits() as i32);
        let subnormal = (magnitude.bitcast(I32).cast(F32) * least).to_bits();
        let finite = magnitude.lt(format.min_normal()).select(subnormal, normal);
        let wide = match format.has_infinity() {
            true => magnitude.gt(format.max_finite()).select(moved | F32.exponent_mask(), finite),
            false => self.is_nan().select(F32.quiet_nan(), finite),
        };
        (wide | self.sign().cast(U32) << (32 - format.encoded_bits())).bitcast(F32)
    }
}
