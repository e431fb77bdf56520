//! What a sweep measures against: one of our functions, or a user's.

use samebits_fpenv::{DenormalMode, Float};

use super::position::Truth;
use super::{Comparison, Function, Oracle};
use crate::Error;

#[derive(Clone, Copy)]
pub(crate) enum Standard<'a> {
    Known(Function),
    Custom(&'a dyn Oracle),
}

impl<'a> Standard<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Known(function) => function.name(),
            Self::Custom(oracle) => oracle.name(),
        }
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Known(function) => function.arity(),
            Self::Custom(oracle) => oracle.arity(),
        }
    }

    pub fn function(self) -> Option<Function> {
        match self {
            Self::Known(function) => Some(function),
            Self::Custom(_) => None,
        }
    }

    /// A function of one argument is given it twice.
    pub fn compare(
        self,
        arguments: [Float; 2],
        result: u64,
        mode: DenormalMode,
    ) -> Result<Comparison, Error> {
        let format = arguments[0].format();
        let x = arguments.map(|x| as_read(x, mode));
        let (true_value, truth) = match self {
            Self::Known(function) => {
                let value = function.nearest_at(x);
                (value, Truth::of(function, x, value, format)?)
            }
            Self::Custom(oracle) => {
                let arguments = &x[..oracle.arity()];
                let value = oracle.value(arguments);
                (value, Truth::near(x, value, format, || residual(oracle, arguments, value))?)
            }
        };
        let error = truth.distance(format, result, mode.output);
        Ok(Comparison { result: Float::from_bits(format, result), true_value, error })
    }
}

/// The number that an argument is to a machine in `mode`.
pub(super) fn as_read(x: Float, mode: DenormalMode) -> f64 {
    let value = Float::from_bits(x.format(), mode.input.flush(x.format(), x.bits())).to_f64();
    if value.is_nan() { f64::NAN } else { value }
}

/// How far the true magnitude is above that of `value`, in steps of f64.
fn residual(oracle: &dyn Oracle, arguments: &[f64], value: f64) -> Result<f64, Error> {
    if value.is_infinite() {
        return Ok(0.0);
    }
    let (magnitude, excess) = (value.abs(), oracle.rest(arguments, value) * value.signum());
    let neighbour = if excess > 0.0 { magnitude.next_up() } else { magnitude.next_down() };
    let steps = excess / (neighbour - magnitude).abs();
    if steps.abs() <= 0.5 {
        return Ok(steps);
    }
    Err(Error::Signature(format!(
        "the oracle `{}` has a rest of more than half a last place at {arguments:?}",
        oracle.name()
    )))
}
