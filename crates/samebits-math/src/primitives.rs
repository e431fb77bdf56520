//! What the algorithms are written over. Each primitive uses fma if it may, and does without if not.

use samebits_fpenv::Float;
use samebits_graph::{Expr, Op, OpSet, Operand};
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::Error;

/// 2^`exponent`, for a normal exponent of f64.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64.exponent_bias()) as u64) << F64.fraction_bits())
}

/// Constants that were fitted for each format.
pub(crate) struct Fitted {
    pub f32: &'static [f64],
    pub f64: &'static [f64],
}

/// The unevaluated sum of a value and a much smaller correction.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'g> {
    pub high: Expr<'g>,
    pub low: Expr<'g>,
}

impl<'g> Pair<'g> {
    /// `a + b` exactly, if `a` is a multiple of the last place of `b`, as it is if it is larger.
    pub fn sum(a: Expr<'g>, b: Expr<'g>) -> Self {
        let high = a + b;
        Self { high, low: (a - high) + b }
    }

    pub fn rounded(self) -> Expr<'g> {
        self.high + self.low
    }
}

/// An integer that was found by adding a large constant.
#[derive(Clone, Copy)]
pub(crate) struct Nearest<'g> {
    /// As a float.
    pub value: Expr<'g>,
    /// An unsigned word whose low bits are the integer's, in two's complement. There are nearly as
    /// many of those as the format has fraction bits.
    pub low_bits: Expr<'g>,
}

/// A native format, and the ops that may be used on it.
#[derive(Clone, Copy)]
pub(crate) struct Primitives {
    pub format: ScalarFloatMode,
    ops: OpSet,
}

impl Primitives {
    pub fn new(function: &'static str, argument: Expr<'_>, ops: OpSet) -> Result<Self, Error> {
        let format = argument.element().float().filter(|format| matches!(format, &F32 | &F64));
        Ok(Self {
            format: format.ok_or(Error::of_type(function, "f32 and f64", argument.ty()))?,
            ops,
        })
    }

    pub fn pick(self, fitted: &Fitted) -> &'static [f64] {
        if self.format == F32 { fitted.f32 } else { fitted.f64 }
    }

    /// `a * b + c`, rounded once or twice.
    pub fn mul_add<'g>(
        self,
        a: Expr<'g>,
        b: impl Into<Operand<Expr<'g>>>,
        c: impl Into<Operand<Expr<'g>>>,
    ) -> Expr<'g> {
        if self.ops.has(Op::Fma) { a.fma(b, c) } else { a * b + c }
    }

    /// The polynomial in `x` with these coefficients, the constant term first.
    pub fn horner<'g>(self, x: Expr<'g>, coefficients: &Fitted) -> Expr<'g> {
        let terms = self.pick(coefficients).iter().rev().map(|&coefficient| x.literal(coefficient));
        terms
            .reduce(|higher, coefficient| self.mul_add(x, higher, coefficient))
            .expect("a polynomial has terms")
    }

    /// `a * b` to about twice the format's precision.
    pub fn product<'g>(self, a: Expr<'g>, b: Expr<'g>) -> Pair<'g> {
        let high = a * b;
        if self.ops.has(Op::Fma) {
            return Pair { high, low: a.fma(b, -high) };
        }
        let (a, b) = (self.halves(a), self.halves(b));
        Pair {
            high,
            low: (a.high * b.high - high) + a.high * b.low + a.low * b.high + a.low * b.low,
        }
    }

    /// `x` as two parts of about half its bits each, whose products are exact.
    fn halves(self, x: Expr<'_>) -> Pair<'_> {
        let mask =
            self.format.bits_type().mask() & !0 << self.format.significand_bits().div_ceil(2);
        if let Some(bits) = x.constant() {
            let [whole, high] =
                [bits, bits & mask].map(|bits| Float::from_bits(self.format, bits).to_f64());
            return Pair { high: x.literal(high), low: x.literal(whole - high) };
        }
        let high = (x.to_bits() & mask).bitcast(self.format);
        Pair { high, low: x - high }
    }

    /// `x` times a constant that is given as a high and a low part.
    pub fn scale<'g>(self, x: Pair<'g>, [high, low]: [f64; 2]) -> Pair<'g> {
        let product = self.product(x.high, x.high.literal(high));
        Pair {
            high: product.high,
            low: self.mul_add(x.low, high, self.mul_add(x.high, low, product.low)),
        }
    }

    /// What [`nearest`](Self::nearest) adds, so that the last place of the sum is 1.
    pub fn rounding_bias(self) -> f64 {
        1.5 * power_of_two(self.format.fraction_bits() as i32)
    }

    /// The integer nearest to `x * factor`, if that is far smaller than the rounding bias.
    pub fn nearest(self, x: Expr<'_>, factor: f64) -> Nearest<'_> {
        let bias = self.rounding_bias();
        let biased = if factor == 1.0 { x + bias } else { self.mul_add(x, factor, bias) };
        Nearest { value: biased - bias, low_bits: biased.to_bits() }
    }

    /// The word of `table` at `index`, which is clamped.
    pub fn lookup<'g>(self, index: Expr<'g>, table: &[u64]) -> Expr<'g> {
        let word = self.format.bits_type();
        if self.ops.has(Op::Lookup) {
            index.lookup(word, table)
        } else {
            index.lookup_by_selects(word, table)
        }
    }
}
