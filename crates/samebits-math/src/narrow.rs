//! The floats of 16 bits or fewer: computed in f32, and rounded once.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Expr, Op};
use samebits_types::{BF16, F32};

use crate::functions::pow::Parity;
use crate::functions::{Faithful, Subnormals, definition};
use crate::kit::primitives::power_of_two;

/// How far bf16 subnormals are scaled up, to be normal numbers in f32.
const SCALE: i32 = 64;

/// `op` of narrow `operands`, as the same op in f32.
pub(crate) fn through_f32<'g>(op: Op, operands: &[Expr<'g>]) -> Expr<'g> {
    let (x, graph) = (operands[0], operands[0].graph());
    let apply = |wide: &[Expr<'g>]| graph.try_apply(op, wide).expect("it has a narrow twin");
    let widened: Vec<Expr<'g>> = operands.iter().map(|operand| operand.cast(F32)).collect();
    let wide = apply(&widened);
    let plain = wide.cast(x.element());
    if graph.attributes().denormals().of(F32) == DenormalMode::IEEE {
        return plain;
    }
    if x.element() != BF16.into() {
        // Of these formats, only a power can be negative and subnormal in f32.
        let (Op::Pow, &[base, exponent]) = (op, &widened[..]) else { return plain };
        return with_signed_zero(wide, base, exponent).cast(x.element());
    }
    // The subnormals of bf16 are subnormal in f32 too, but must obey only their own mode. So they
    // are scaled on the way in or out by a bf16 multiplication.
    let subnormals = op.math_function().and_then(|function| match definition(function).faithful {
        Faithful::Own(_, subnormals) => Some(subnormals),
        _ => None,
    });
    match subnormals {
        Some(Subnormals::Exponential(step)) => exponential(widened[0], step, |wide| apply(&[wide])),
        Some(Subnormals::Logarithmic(step)) => logarithm(x, step, |wide| apply(&[wide])).cast(BF16),
        Some(Subnormals::Kept) => is_tiny(x).select(x * 1.0, plain),
        Some(Subnormals::Power) => pow(x, operands[1]),
        Some(Subnormals::Ignored) => plain,
        // The square root.
        None => {
            let root = lifted(x).sqrt();
            is_tiny(x).select(root * power_of_two(-SCALE / 2), root).cast(BF16)
        }
    }
}

/// The f32 `power`, with the sign that `positive-zero` takes from a subnormal, which rounds to -0.
fn with_signed_zero<'g>(power: Expr<'g>, base: Expr<'g>, exponent: Expr<'g>) -> Expr<'g> {
    let zero = Parity::of(F32, exponent).is_odd.select(base.literal(0.0).copysign(base), 0.0);
    power.equals(0.0).select(zero, power)
}

fn is_tiny(x: Expr<'_>) -> Expr<'_> {
    x.abs().lt(power_of_two(BF16.min_exponent()))
}

/// `x` in f32, scaled up if it is tiny.
fn lifted(x: Expr<'_>) -> Expr<'_> {
    is_tiny(x).select(x * power_of_two(SCALE), x).cast(F32)
}

/// A bf16 from the f32 `x`. The result of `apply` doubles each time that `x` grows by `doubling`.
fn exponential<'g>(x: Expr<'g>, doubling: f64, apply: impl Fn(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
    let is_tiny = x.lt(f64::from(BF16.min_exponent()) * doubling);
    let power = apply(is_tiny.select(x + f64::from(SCALE) * doubling, x));
    // Adding this rounds to the last place of a scaled subnormal.
    let last_place = BF16.min_exponent() - BF16.fraction_bits() as i32 + SCALE;
    let bias = power_of_two(last_place + F32.fraction_bits() as i32);
    let rounded = (power.abs() + bias - bias).copysign(power);
    is_tiny.select(rounded.cast(BF16) * power_of_two(-SCALE), power.cast(BF16))
}

/// An f32 from the bf16 `x`. The result of `apply` grows by `doubling` each time that `x` doubles.
fn logarithm<'g>(x: Expr<'g>, doubling: f64, apply: impl Fn(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
    let log = apply(lifted(x));
    is_tiny(x).select(log - f64::from(SCALE) * doubling, log)
}

/// Where a subnormal comes in or goes out, a plain logarithm in f32 has bits enough for a bf16. A
/// lifted exponent is still too small to move the result from 1.
fn pow<'g>(x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    let (base, y) = (lifted(x), lifted(y));
    let (log, parity) = (y * logarithm(x.abs(), 1.0, Expr::log2), Parity::of(F32, y));
    let signed = |log: Expr<'g>| parity.is_odd.select(log.exp2().copysign(base), log.exp2());
    let meets_subnormal = is_tiny(x) | log.lt(f64::from(BF16.min_exponent() + 1));
    let is_ordinary = log.abs().lt(f64::INFINITY) & !parity.has_no_root(base);
    (meets_subnormal & is_ordinary)
        .select_rare(exponential(log, 1.0, signed), base.pow(y).cast(BF16))
}
