//! The power of two that a float is always a multiple of. A coarse value cannot be subnormal, however
//! much cancels in it, which its bounds alone do not show.

use samebits_facts::facts;
use samebits_fpenv::Float;
use samebits_graph::{Analysis, Expr, Op};
use samebits_types::{F64, ScalarFloatMode};

/// Every finite value is a multiple of 2 to this power.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Grain(pub i32);

impl Grain {
    /// That of zero. It is above every exponent, and adding two does not overflow.
    const COARSEST: Self = Self(1 << 16);
    const UNKNOWN: Self = Self(-(1 << 16));

    pub fn of(x: Expr<'_>) -> Self {
        x.analysis()
    }

    /// That of the least subnormal.
    pub fn finest(format: ScalarFloatMode) -> Self {
        Self(format.min_exponent() - format.fraction_bits() as i32)
    }

    /// That of the result of the arithmetic `x`, before it is rounded.
    pub fn unrounded(x: Expr<'_>) -> Self {
        Self::exact(x, &x.operands().into_iter().map(Self::of).collect::<Vec<_>>())
    }

    fn exact(x: Expr<'_>, grains: &[Self]) -> Self {
        let Some(format) = x.element().float() else { return Self(0) };
        let (operands, precision) = (x.operands(), format.significand_bits() as i32);
        // Either the other term has at least half the size of this one, which bounds how fine its
        // `bits` bits are, or the sum is large and rounds to a grain that is no finer.
        let beside = |term: usize, bits: i32| Self(least_exponent(operands[term]) - bits);
        match (x.op(), grains) {
            // It saturates to a value that may be finer than its operands.
            _ if !format.has_nan() => Self::finest(format),
            (Op::Const, _) => x.constant().map_or(Self::UNKNOWN, |bits| of_constant(format, bits)),
            (Op::Add | Op::Sub, &[a, b]) => {
                a.min(b).max(beside(0, precision)).max(beside(1, precision))
            }
            (Op::Mul, &[a, b]) => Self(a.0 + b.0),
            (Op::Fma, &[a, b, c]) => Self(a.0 + b.0).min(c).max(beside(2, 2 * precision)),
            (Op::Select, &[_, a, b]) => a.min(b),
            (
                Op::Neg | Op::Abs | Op::CopySign | Op::Canonicalize | Op::Splat | Op::Cast,
                &[a, ..],
            ) => a,
            // The greatest finite value is an integer.
            (Op::CastSat, &[a]) => a.min(Self(0)),
            (Op::Floor | Op::Ceil | Op::Trunc | Op::Rint, _) => Self(0),
            _ => Self::UNKNOWN,
        }
    }
}

impl Analysis for Grain {
    /// Rounding and flushing only make a value coarser.
    fn of(x: Expr<'_>, operands: &[Self]) -> Self {
        let floor = x.element().float().map_or(Self(0), |format| {
            Self::finest(format).max(Self(least_exponent(x) - format.fraction_bits() as i32))
        });
        Self::exact(x, operands).max(floor).min(Self::COARSEST)
    }
}

fn exponent_of(magnitude: f64) -> i32 {
    (magnitude.to_bits() >> F64.fraction_bits()) as i32 - F64.exponent_bias()
}

/// An exponent that `x` is never below. It is very low unless `x` is always normal.
fn least_exponent(x: Expr<'_>) -> i32 {
    let least = facts(x).float_range().map(|range| range.start().max(-range.end()).max(0.0));
    let is_normal =
        |&exponent: &i32| x.element().float().is_some_and(|it| exponent >= it.min_exponent());
    least.map(|least| exponent_of(least.abs())).filter(is_normal).unwrap_or(Grain::UNKNOWN.0)
}

fn of_constant(format: ScalarFloatMode, bits: u64) -> Grain {
    let magnitude = Float::from_bits(format, bits).to_f64().abs();
    if magnitude == 0.0 || !magnitude.is_finite() {
        return Grain::COARSEST;
    }
    let zeros = magnitude.to_bits().trailing_zeros().min(F64.fraction_bits());
    Grain(exponent_of(magnitude) - (F64.fraction_bits() - zeros) as i32)
}
