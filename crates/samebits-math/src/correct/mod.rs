//! Correctly rounded functions, by Ziv's method, in three stages.
//!
//! 1. The *inline* stage estimates the value for usual arguments, and tests whether all that is within the error bound
//!    rounds the same way.
//! 2. The *general* stage is a subroutine that does the same for any argument and any format, with special values,
//!    subnormal results and large angles. It has no loop, so it can take whole vectors.
//! 3. The *slow* stage is a subroutine on integers, for what is still in doubt.

mod general;
mod inline;
mod rounding;
pub mod stages;

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use samebits_fpenv::{DenormalModes, Float, FloatRules, FpEnv, Overflow};
use samebits_graph::{Expr, MathFunction, Op, OpSet, Subroutine};
use samebits_types::{F32, ScalarFloatMode};

use crate::functions::{Definition, Faithful, Small, definition};
use crate::kit::primitives::{one_nan, power_of_two};
use crate::{Accuracy, Hardware};

/// One function in one format, for one machine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub function: MathFunction,
    pub format: ScalarFloatMode,
    pub hardware: Hardware,
    pub accuracy: Accuracy,
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.has_slow_path() { "" } else { "_faithful" };
        write!(f, "{}_{}{suffix}", self.function.op(), self.format)
    }
}

impl Instance {
    pub fn correct(function: MathFunction, format: ScalarFloatMode, hardware: Hardware) -> Self {
        Self { function, format, hardware, accuracy: Accuracy::Correct }
    }

    fn has_slow_path(self) -> bool {
        self.accuracy == Accuracy::Correct
            || matches!(self.definition().faithful, Faithful::Correct)
    }

    fn has_inline_test(self) -> bool {
        self.has_slow_path() || matches!(self.definition().faithful, Faithful::Tested)
    }

    fn definition(self) -> &'static Definition {
        definition(self.function)
    }

    /// The function of `operands`. It has calls only if `may_call`.
    pub fn lower<'g>(self, operands: &[Expr<'g>], may_call: bool) -> Option<Expr<'g>> {
        let x = operands[0];
        if self.function == MathFunction::Pow && operands[1] == x.literal(2.0) {
            return Some(one_nan(x * x));
        }
        let (usual, is_in_doubt) = inline::stage(self, operands);
        // A call may take whole vectors, and a NaN is the least work for a lane that does not matter.
        let mut operands = operands.to_vec();
        operands[0] = is_in_doubt.select(x, f64::NAN);
        let general = self.general(x.graph().attributes().denormals());
        let call = general.call(&operands, Some(is_in_doubt)).ok()?;
        Some(
            is_in_doubt
                .select_rare(if may_call { call } else { Subroutine::inline(call).ok()? }, usual),
        )
    }

    fn general(self, modes: DenormalModes) -> Subroutine {
        type Cache = Mutex<HashMap<(Instance, DenormalModes), Subroutine>>;
        static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        // It is built outside the lock, so that threads can build different ones.
        let known = cache().get(&(self, modes)).cloned();
        known.unwrap_or_else(|| {
            let built = general::subroutine(self, modes, false);
            cache().entry((self, modes)).or_insert(built).clone()
        })
    }

    /// `result`, or `x` where the function keeps an argument that small. The mode may flush it.
    fn with_small_kept<'g>(self, x: Expr<'g>, result: Expr<'g>) -> Expr<'g> {
        self.is_kept(x).map_or(result, |is_kept| is_kept.select(x * 1.0, result))
    }

    fn is_kept(self, x: Expr<'_>) -> Option<Expr<'_>> {
        self.least_changed().map(|least| x.abs().lt(least))
    }

    /// Below this magnitude, an argument is its own result.
    fn least_changed(self) -> Option<f64> {
        let precision = self.format.significand_bits() as i32;
        match self.definition().small {
            Small::Other => None,
            Small::Linear => Some(power_of_two(-precision - 1)),
            Small::Odd | Small::OddAndEstimated => Some(power_of_two(-precision / 2 - 1)),
        }
    }
}

/// The correctly rounded `function` of the floats with these bits, in the denormal modes of `env`. A NaN result is
/// the positive quiet one. Operands past those that the function takes are ignored.
///
/// ```
/// use samebits_math::fpenv::{DenormalMode, FloatRules, FpEnv};
/// use samebits_math::{evaluate, graph::MathFunction, types::F64};
///
/// let env = FpEnv::new(DenormalMode::IEEE, FloatRules::PORTABLE);
/// assert_eq!(evaluate(MathFunction::Exp, F64, &[1f64.to_bits()], &env), std::f64::consts::E.to_bits());
/// ```
///
/// # Panics
///
/// If there are too few operands.
pub fn evaluate(
    function: MathFunction,
    format: ScalarFloatMode,
    operands: &[u64],
    env: &FpEnv,
) -> u64 {
    // These have so few values that tests show no f32 result to be a false tie.
    if format.is_microscaling() {
        let (mut env, plain) =
            (FpEnv::new(env.mode(format), FloatRules::PORTABLE), FpEnv::default());
        let wide = Vec::from_iter(
            operands.iter().map(|&it| Float::from_bits(format, env.read(format, it))),
        );
        let wide = Vec::from_iter(wide.iter().map(|it| Float::from_f64(F32, it.to_f64()).bits()));
        let result = plain.clone().convert(
            F32,
            format,
            evaluate(function, F32, &wide, &plain),
            Overflow::Plain,
        );
        return env.write(format, result);
    }
    let ops = OpSet::of(&[Op::Fma, Op::Div, Op::Sqrt, Op::Lookup]);
    let instance = Instance::correct(function, format, Hardware::new(ops).with_f64(Some(ops)));
    // Nothing in the working format is subnormal and matters, so it can have the result's mode.
    let modes = DenormalModes::from(env.mode(format));
    let arguments = [operands[0], operands[function.op().arity() - 1]];
    instance.general(modes).evaluate(arguments, &mut FpEnv::new(modes, FloatRules::PORTABLE))
}
