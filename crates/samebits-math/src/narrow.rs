//! f16, bf16 and fp8: computed in f32, and rounded once.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Expr, Op};
use samebits_types::{BF16, F32};

use crate::primitives::power_of_two;

/// How far bf16 subnormals are scaled up, to be normal numbers in f32.
const SCALE: i32 = 64;

/// The math `op` of a narrow `x`, as the same op in f32.
pub(crate) fn through_f32(op: Op, x: Expr<'_>) -> Expr<'_> {
    let apply = |wide| match op {
        Op::Exp2 => Expr::exp2(wide),
        Op::Exp => Expr::exp(wide),
        Op::Log2 => Expr::log2(wide),
        Op::Log => Expr::log(wide),
        Op::Cos => Expr::cos(wide),
        _ => Expr::sin(wide),
    };
    let plain = apply(x.cast(F32)).cast(x.element());
    if x.element() != BF16.into()
        || x.graph().attributes().denormals().of(F32) == DenormalMode::IEEE
    {
        return plain;
    }
    // The subnormals of bf16 are subnormal in f32 too, but must obey only their own mode. So they
    // are scaled on the way in or out by a bf16 multiplication.
    let is_tiny = x.abs().lt(power_of_two(BF16.min_exponent()));
    let doubling = if matches!(op, Op::Exp | Op::Log) { std::f64::consts::LN_2 } else { 1.0 };
    let shift = f64::from(SCALE) * doubling;
    match op {
        Op::Exp2 | Op::Exp => {
            let is_tiny = x.cast(F32).lt(f64::from(BF16.min_exponent()) * doubling);
            let power = apply(is_tiny.select(x.cast(F32) + shift, x.cast(F32)));
            // Adding this rounds to the last place of a scaled subnormal.
            let bias = power_of_two(
                BF16.min_exponent() - BF16.fraction_bits() as i32
                    + SCALE
                    + F32.fraction_bits() as i32,
            );
            is_tiny
                .select((power + bias - bias).cast(BF16) * power_of_two(-SCALE), power.cast(BF16))
        }
        Op::Log2 | Op::Log => {
            let log = apply(is_tiny.select(x * power_of_two(SCALE), x).cast(F32));
            is_tiny.select(log - shift, log).cast(BF16)
        }
        Op::Sin => is_tiny.select(x * 1.0, plain),
        _ => plain,
    }
}
