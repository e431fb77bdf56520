//! What the algorithms are written over. Each primitive uses fma if it may, and does without if not.

use samebits_fpenv::Float;
use samebits_graph::{Expr, Literal, Op, OpSet, Operand};
use samebits_types::{F32, F64, I32, ScalarFloatMode};

use crate::Error;

/// The most terms for which one chain of Horner's rule is quicker than two of half the length.
const LONGEST_CHAIN: usize = 7;

/// 2^`exponent`, for a normal exponent of f64.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64.exponent_bias()) as u64) << F64.fraction_bits())
}

/// Constants that were fitted for each format.
pub(crate) struct Fitted {
    pub f32: &'static [f64],
    pub f64: &'static [f64],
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
    pub ops: OpSet,
}

impl Primitives {
    pub fn of(format: ScalarFloatMode, ops: OpSet) -> Self {
        Self { format, ops }
    }

    pub fn new(function: &'static str, argument: Expr<'_>, ops: OpSet) -> Result<Self, Error> {
        let format = argument.element().float().filter(|format| matches!(format, &F32 | &F64));
        Ok(Self::of(format.ok_or(Error::of_type(function, "f32 and f64", argument.ty()))?, ops))
    }

    pub fn has(self, op: Op) -> bool {
        self.ops.has(op)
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
        if self.has(Op::Fma) { a.fma(b, c) } else { a * b + c }
    }

    /// `x * x`, or up to u²/16 more, where u is the unit roundoff. Powers of a small `x` then underflow less often,
    /// which takes many CPUs a long time.
    pub fn floored_square(self, x: Expr<'_>) -> Expr<'_> {
        let floor = power_of_two(-2 * self.format.significand_bits() as i32 - 4);
        if self.has(Op::Fma) { x.fma(x, floor) } else { x * x }
    }

    /// The polynomial in `x` that was fitted for this format.
    pub fn fitted<'g>(self, x: Expr<'g>, coefficients: &Fitted) -> Expr<'g> {
        self.polynomial(x, self.pick(coefficients))
    }

    /// The polynomial in `x` with these coefficients, the constant term first.
    pub fn polynomial<'g>(self, x: Expr<'g>, coefficients: &[f64]) -> Expr<'g> {
        let terms: Vec<Expr<'g>> = coefficients.iter().map(|&term| x.literal(term)).collect();
        if terms.len() <= LONGEST_CHAIN {
            return self.horner(x, terms.into_iter());
        }
        // The constant term comes in last, so that only one rounding is at its scale.
        let [odd, even] =
            [1, 2].map(|first| self.horner(x * x, terms[first..].iter().copied().step_by(2)));
        self.mul_add(x, self.mul_add(x, even, odd), terms[0])
    }

    /// The polynomial in `x` with these terms, the constant one first.
    pub fn horner<'g>(
        self,
        x: Expr<'g>,
        terms: impl DoubleEndedIterator<Item = Expr<'g>>,
    ) -> Expr<'g> {
        let value = terms.rev().reduce(|higher, term| self.mul_add(x, higher, term));
        value.expect("a polynomial has terms")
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

    /// The multiple of 1/`steps` nearest to `x`, where that is a power of two. The low bits count steps.
    pub fn nearest_step(self, x: Expr<'_>, steps: u32) -> Nearest<'_> {
        let bias = self.rounding_bias() / f64::from(steps);
        Nearest { value: (x + bias) - bias, low_bits: (x + bias).to_bits() }
    }

    /// |`x`|, or `most` if that is less or `x` is NaN. On the bits this is one instruction, where barriers would keep
    /// a float minimum as two.
    pub fn clamped(self, x: Expr<'_>, most: f64) -> Expr<'_> {
        let [bits, most] =
            [x.abs(), x.literal(most)].map(|it| it.bitcast(self.format.bits_type().signed()));
        bits.lt(most).select(bits, most).bitcast(self.format)
    }

    /// The unsigned `word` as a float, if it has at most as many bits as a fraction.
    pub fn float_of(self, word: Expr<'_>) -> Expr<'_> {
        if self.format == F32 { word.bitcast(I32).cast(F32) } else { wide_float_of(word, 0.0) }
    }

    /// The top `count` bits of `word`, read as a signed integer, as a float.
    pub fn float_of_top(self, word: Expr<'_>, count: u32) -> Expr<'_> {
        let dropped = self.format.bit_size() - count;
        if self.format == F32 {
            return (word.bitcast(I32) >> dropped).cast(F32);
        }
        wide_float_of((word ^ F64.sign_mask()) >> dropped, power_of_two(count as i32 - 1))
    }

    /// The word of `table` at `index`, which is clamped.
    pub fn lookup<'g>(self, index: Expr<'g>, table: &[u64]) -> Expr<'g> {
        let word = self.format.bits_type();
        if self.has(Op::Lookup) {
            index.lookup(word, table)
        } else {
            index.lookup_by_selects(word, table)
        }
    }

    /// The number of `table` at `index`.
    pub fn entry<'g>(self, index: Expr<'g>, table: &[f64]) -> Expr<'g> {
        let bits = |&number: &f64| Float::from_f64(self.format, number).bits();
        self.lookup(index, &table.iter().map(bits).collect::<Vec<_>>()).bitcast(self.format)
    }

    /// Whether `x` is anything but a positive, finite, normal number.
    pub fn is_unusual(self, x: Expr<'_>) -> Expr<'_> {
        let unit = self.format.min_normal();
        (x.to_bits() + unit).bitcast(self.format.bits_type().signed()).lt(2 * unit)
    }

    /// A word whose top bit is set if `x` is NaN or greater than `limit` in magnitude.
    pub fn excess(self, x: Expr<'_>, limit: f64) -> Expr<'_> {
        x.literal(limit).to_bits() - x.abs().to_bits()
    }

    /// A word whose top bit is set if `x` is less than `limit` in magnitude.
    pub fn shortfall(self, x: Expr<'_>, limit: f64) -> Expr<'_> {
        x.abs().to_bits() - x.literal(limit).to_bits()
    }

    /// Whether the top bit of `word` is set.
    pub fn is_marked(self, word: Expr<'_>) -> Expr<'_> {
        word.bitcast(self.format.bits_type().signed()).lt(0)
    }

    /// `x` as the mode reads it, and scaled so that it is not subnormal. It may overflow.
    pub fn lifted(self, x: Expr<'_>) -> Expr<'_> {
        x * power_of_two(self.format.fraction_bits() as i32)
    }

    /// The bits that a small `x` would have if the exponent field could go below zero.
    pub fn normalised_bits(self, x: Expr<'_>) -> Expr<'_> {
        let shift = self.format.fraction_bits();
        self.lifted(x).to_bits() - (u64::from(shift) << shift)
    }

    /// `x`, with its sign turned over if the top bit of `word` is set.
    pub fn flipped<'g>(self, x: Expr<'g>, word: Expr<'g>) -> Expr<'g> {
        (x.to_bits() ^ (word & self.format.sign_mask())).bitcast(self.format)
    }

    /// Whether `x` is a zero or a subnormal, in any mode.
    pub fn is_tiny(self, x: Expr<'_>) -> Expr<'_> {
        x.abs().lt(Literal::Bits(self.format.min_normal()))
    }
}

/// `x`, or if that is a NaN, the one that a kernel means rather than the one that the machine made.
pub(crate) fn one_nan(x: Expr<'_>) -> Expr<'_> {
    x.equals(x).select(x, f64::NAN)
}

/// `word - less`. Few vector units convert 64-bit integers, so the word is made a fraction.
pub(crate) fn wide_float_of(word: Expr<'_>, less: f64) -> Expr<'_> {
    let unit = power_of_two(F64.fraction_bits() as i32);
    (word | unit.to_bits()).bitcast(F64) - (unit + less)
}
