//! What the math ops give.

use samebits_fpenv::{Float, FpEnv, Overflow};
use samebits_graph::{Node, Op};
use samebits_types::{F32, ScalarFloatMode};

/// A model of the math ops. The engines flush the operands before it and the result after it, and
/// replace any NaN that it gives with the machine's. If it lacks `xpow`, they make that of its `exp2`
/// and `log2`.
pub trait Math: Send + Sync {
    /// Whether it has `op` on `format`. A kernel with an op that it lacks is refused.
    fn has(&self, op: Op, format: ScalarFloatMode) -> bool;

    /// The bits of `op` on operands of `format`. Any NaN among them is quiet.
    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64;

    /// The same for many lanes, with a column for each operand.
    fn evaluate_all(&self, op: Op, format: ScalarFloatMode, columns: &[&[u64]]) -> Vec<u64> {
        let lanes = columns[0].iter().zip(columns[columns.len() - 1]);
        lanes.map(|(&a, &b)| self.evaluate(op, format, &[a, b][..columns.len()])).collect()
    }

    /// Whether the bulk engine should ask for `op` through [`evaluate_all`](Self::evaluate_all).
    fn prefers_batches(&self, op: Op, format: ScalarFloatMode) -> bool {
        let _ = (op, format);
        false
    }

    /// Why it could not give some result, if that has happened. The engines then fail with this.
    fn failure(&self) -> Option<String> {
        None
    }

    /// Text that tells it from other models, so that reports of different ones are not merged.
    fn identity(&self) -> Option<String> {
        None
    }
}

/// The format in which the formula of `xpow` is computed.
fn working(format: ScalarFloatMode) -> ScalarFloatMode {
    if format.size() < 4 { F32 } else { format }
}

pub(crate) fn has(math: &dyn Math, op: Op, format: ScalarFloatMode) -> bool {
    let has_parts = || [Op::Exp2, Op::Log2].iter().all(|&part| math.has(part, working(format)));
    math.has(op, format) || (op == Op::XPow && has_parts())
}

fn xpow(math: &dyn Math, format: ScalarFloatMode, operands: [u64; 2], mut env: FpEnv) -> u64 {
    let wide = working(format);
    if wide != format {
        let operands = operands.map(|bits| env.convert(format, wide, bits, Overflow::Plain));
        let power = xpow(math, wide, operands, env.clone());
        return env.convert(wide, format, power, Overflow::Plain);
    }
    let log = evaluate(math, Op::Log2, format, [format.with_sign(operands[0], false), 0], &mut env);
    let product = env.mul(format, operands[1], log);
    let magnitude = evaluate(math, Op::Exp2, format, [product, 0], &mut env);
    let [x, y] = operands.map(|bits| Float::from_bits(format, env.read(format, bits)).to_f64());
    if y == 0.0 {
        format.one()
    } else if x < 0.0 && x.is_finite() && y != y.trunc() {
        env.nan(format, &operands)
    } else if x < 0.0 && y.abs() % 2.0 == 1.0 {
        format.negate(magnitude)
    } else {
        magnitude
    }
}

/// One lane of any lanewise `node` of a kernel that a machine with this `math` has admitted.
#[inline]
pub(crate) fn lane(math: Option<&dyn Math>, node: &Node, lanes: [u64; 3], env: &mut FpEnv) -> u64 {
    node.evaluate(lanes, env).unwrap_or_else(|| {
        let (math, format) = math.zip(node.ty().element().float()).expect("it was admitted");
        evaluate(math, node.op(), format, [lanes[0], lanes[1]], env)
    })
}

fn evaluate(
    math: &dyn Math,
    op: Op,
    format: ScalarFloatMode,
    operands: [u64; 2],
    env: &mut FpEnv,
) -> u64 {
    if op == Op::XPow && !math.has(op, format) {
        return xpow(math, format, operands, env.clone());
    }
    let read = operands.map(|bits| as_read(format, bits, env));
    let result = math.evaluate(op, format, &read[..op.arity()]);
    as_written(format, result, &operands[..op.arity()], env)
}

/// The same for many lanes of an op that `math` has.
pub(crate) fn lanes(
    math: &dyn Math,
    op: Op,
    format: ScalarFloatMode,
    [a, b]: [&[u64]; 2],
    env: &FpEnv,
) -> Vec<u64> {
    let read = |column: &&[u64]| Vec::from_iter(column.iter().map(|&it| as_read(format, it, env)));
    let read = Vec::from_iter([a, b][..op.arity()].iter().map(read));
    let mut results =
        math.evaluate_all(op, format, &Vec::from_iter(read.iter().map(Vec::as_slice)));
    for (result, (&a, &b)) in results.iter_mut().zip(a.iter().zip(b)) {
        *result = as_written(format, *result, &[a, b][..op.arity()], env);
    }
    results
}

#[inline]
fn as_read(format: ScalarFloatMode, bits: u64, env: &FpEnv) -> u64 {
    if format.is_nan(bits) { bits | format.quiet_nan() } else { env.read(format, bits) }
}

/// The exceptions of a math op are not defined, so none is recorded.
#[inline]
fn as_written(format: ScalarFloatMode, result: u64, operands: &[u64], env: &FpEnv) -> u64 {
    match format.is_nan(result) {
        true => env.clone().nan(format, operands),
        false => env.mode(format).output.flush(format, result),
    }
}

/// The correctly rounded functions of CORE-MATH.
#[cfg(feature = "core-math")]
#[derive(Clone, Copy, Debug, Default)]
pub struct CorrectlyRounded;

#[cfg(feature = "core-math")]
impl Math for CorrectlyRounded {
    fn has(&self, op: Op, _: ScalarFloatMode) -> bool {
        op.math_function().is_some() || op.is_estimate()
    }

    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        use samebits_graph::MathFunction;
        if op == Op::RcpEstimate {
            return FpEnv::default().div(format, format.one(), operands[0]);
        }
        let op = if op == Op::RsqrtEstimate { Op::Rsqrt } else { op };
        let function = op.math_function().expect("only an op that it has is evaluated");
        let mut operands = operands.iter().map(|&bits| Float::from_bits(format, bits));
        let mut next = || operands.next().expect("the op has all its operands");
        // Rounding twice only goes wrong if an inexact f64 is halfway between two narrow values. The sweeps show that
        // only `atan2` of a tiny slope gives one, and the true angle is then less.
        let narrowed = |wide: f64| {
            let is_lowered = function == MathFunction::Atan2 && format.size() < 4;
            Float::from_f64(format, if is_lowered { wide * (1.0 - f64::EPSILON) } else { wide })
        };
        macro_rules! call {
            ($($(#[$doc:meta])* $op:ident $double:ident $single:ident($($x:ident),*);)*) => {
                match function {$(MathFunction::$op => {
                    $(let $x = next();)*
                    match format {
                        F32 => core_math::$single($(f32::from_bits($x.bits() as u32)),*).into(),
                        _ => narrowed(core_math::$double($($x.to_f64()),*)),
                    }
                })*}
            };
        }
        let result: Float = samebits_graph::for_each_math_function!(call);
        result.bits()
    }
}
