//! What the math ops give.

use samebits_fpenv::FpEnv;
use samebits_graph::Op;
use samebits_types::ScalarFloatMode;

/// A model of the math ops. The engines flush the operands before it and the result after it, and
/// replace any NaN that it gives with the machine's.
pub trait Math: Send + Sync {
    /// Whether it has `op` on `format`. A kernel with an op that it lacks is refused.
    fn has(&self, op: Op, format: ScalarFloatMode) -> bool;

    /// The bits of `op` on operands of `format`. Any NaN among them is quiet.
    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64;
}

pub(crate) fn evaluate(
    math: &dyn Math,
    op: Op,
    format: ScalarFloatMode,
    operands: [u64; 2],
    env: &mut FpEnv,
) -> u64 {
    let quiet = |bits: u64| if format.is_nan(bits) { bits | format.quiet_nan() } else { bits };
    let result = math.evaluate(
        op,
        format,
        &operands.map(|bits| quiet(env.read(format, bits)))[..op.arity()],
    );
    // The exceptions of a math op are not defined, so none is recorded.
    let mut scratch = env.clone();
    if format.is_nan(result) {
        scratch.nan(format, &operands[..op.arity()])
    } else {
        scratch.write(format, result)
    }
}

/// The correctly rounded functions of CORE-MATH.
#[cfg(feature = "core-math")]
#[derive(Clone, Copy, Debug, Default)]
pub struct CorrectlyRounded;

#[cfg(feature = "core-math")]
impl Math for CorrectlyRounded {
    fn has(&self, op: Op, _: ScalarFloatMode) -> bool {
        matches!(
            op,
            Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos | Op::Exp | Op::Log | Op::Tanh | Op::Pow
        )
    }

    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        use samebits_fpenv::Float;

        macro_rules! call {
            ($number:expr, $($op:ident $name:ident)* ; $pow:ident) => {
                match op {
                    $(Op::$op => core_math::$name($number(operands[0])),)*
                    _ => core_math::$pow($number(operands[0]), $number(operands[1])),
                }
            };
        }
        if format == samebits_types::F32 {
            let single = |bits: u64| f32::from_bits(bits as u32);
            return call!(single, Exp2 exp2f Log2 log2f Sin sinf Cos cosf Exp expf Log logf Tanh tanhf; powf).to_bits().into();
        }
        // Rounding twice could only go wrong if an inexact f64 result fell exactly halfway between
        // two narrow values. The sweeps show that none does, for the functions that they cover.
        let double = |bits: u64| Float::from_bits(format, bits).to_f64();
        Float::from_f64(
            format,
            call!(double, Exp2 exp2 Log2 log2 Sin sin Cos cos Exp exp Log log Tanh tanh; pow),
        )
        .bits()
    }
}
