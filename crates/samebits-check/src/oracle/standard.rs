//! What a sweep measures against: one of our functions, or a user's.

use samebits_fpenv::{DenormalMode, Float};
use samebits_types::{F64, ScalarFloatMode};

use super::position::Truth;
use super::{Comparison, Function, Oracle, scaled};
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
    pub fn at(self, arguments: [Float; 2], mode: DenormalMode) -> Point<'a> {
        let x = arguments.map(|x| as_read(x, mode));
        let nearest = match self {
            Self::Known(function) => function.nearest_at(x),
            Self::Custom(oracle) => oracle.value(&x[..oracle.arity()]),
        };
        Point { standard: self, format: arguments[0].format(), mode, x, nearest }
    }
}

/// A standard at given arguments, with the f64 nearest to its value there.
pub(crate) struct Point<'a> {
    standard: Standard<'a>,
    format: ScalarFloatMode,
    mode: DenormalMode,
    x: [f64; 2],
    nearest: f64,
}

impl Point<'_> {
    /// Whether the nearest f64 alone shows that `result` is correctly rounded, and less than `ulps`
    /// from the true value. That spares the series.
    pub fn settles(&self, result: u64, ulps: f64) -> bool {
        let Self { format, mode, x, nearest, .. } = *self;
        let half_a_step = scaled(0.5, format.fraction_bits() as i32 - F64.fraction_bits() as i32);
        Truth::near(x, nearest, format, || Ok(0.0)).is_ok_and(|truth| {
            let error = truth.distance(format, result, mode.output);
            error.is_correct() && error.ulps() < 0.5 && error.ulps() + half_a_step < ulps
        })
    }

    pub fn compare(&self, result: u64) -> Result<Comparison, Error> {
        let Self { standard, format, mode, x, nearest } = *self;
        let truth = match standard {
            Standard::Known(function) => Truth::of(function, x, nearest, format)?,
            Standard::Custom(oracle) => {
                Truth::near(x, nearest, format, || residual(oracle, &x[..oracle.arity()], nearest))?
            }
        };
        let error = truth.distance(format, result, mode.output);
        Ok(Comparison { result: Float::from_bits(format, result), true_value: nearest, error })
    }
}

/// The number that an argument is to a machine in `mode`.
pub(crate) fn as_read(x: Float, mode: DenormalMode) -> f64 {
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
