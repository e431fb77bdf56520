//! What a sweep measures against: one of our functions, or a user's.

use samebits_fpenv::{DenormalMode, Float};
use samebits_types::{F64, ScalarFloatMode};

use crate::Error;
use crate::position::Truth;
use crate::{Comparison, Function, Oracle, UlpError, scaled};

impl Function {
    /// How far the bits `result` are from this function of `arguments`, on a machine with a concrete
    /// `mode`: the arguments are flushed first, and a result may be the flushed form of a right one.
    /// It fails if the number of arguments is wrong.
    pub fn error(
        self,
        arguments: &[Float],
        result: u64,
        mode: DenormalMode,
    ) -> Result<UlpError, Error> {
        if arguments.len() != self.arity() {
            return Err(Error::Arity(self));
        }
        let both = [arguments[0], arguments[self.arity() - 1]];
        Ok(Standard::Known(self).at(both, mode).compare(result)?.error())
    }
}

/// What results are measured against.
#[derive(Clone, Copy)]
pub enum Standard<'a> {
    /// One of our functions.
    Known(Function),
    /// A user's.
    Custom(&'a dyn Oracle),
}

impl<'a> Standard<'a> {
    /// What reports call it.
    pub fn name(self) -> &'a str {
        match self {
            Self::Known(function) => function.name(),
            Self::Custom(oracle) => oracle.name(),
        }
    }

    /// The number of its arguments.
    pub fn arity(self) -> usize {
        match self {
            Self::Known(function) => function.arity(),
            Self::Custom(oracle) => oracle.arity(),
        }
    }

    /// The function, if it is one of ours.
    pub fn function(self) -> Option<Function> {
        match self {
            Self::Known(function) => Some(function),
            Self::Custom(_) => None,
        }
    }

    /// Its value at `arguments`, once `mode` has flushed them. A function of one is given it twice.
    #[inline]
    pub fn at(self, arguments: [Float; 2], mode: DenormalMode) -> Point<'a> {
        let first = as_read(arguments[0], mode);
        let x = [first, if self.arity() == 1 { first } else { as_read(arguments[1], mode) }];
        let nearest = match self {
            Self::Known(function) => function.nearest(x),
            Self::Custom(oracle) => oracle.value(&x[..oracle.arity()]),
        };
        Point { standard: self, format: arguments[0].format(), mode, x, nearest }
    }
}

impl Comparison {
    /// `result` beside a `value` that counts as exact, for arguments that `mode` reads as `x`.
    #[inline(always)]
    pub fn with_exact(
        result: Float,
        value: f64,
        x: [f64; 2],
        mode: DenormalMode,
    ) -> Result<Self, Error> {
        let truth = Truth::near(x, value, result.format(), || Ok(0.0))?;
        Ok(Self {
            result,
            true_value: value,
            error: truth.distance(result.format(), result.bits(), mode.output),
        })
    }
}

/// A standard at given arguments, with the f64 nearest to its value there.
pub struct Point<'a> {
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

    /// `result` beside the true value. It fails if the oracle contradicts itself.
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
#[inline(always)]
pub fn as_read(x: Float, mode: DenormalMode) -> f64 {
    let (format, bits) = (x.format(), mode.input.flush(x.format(), x.bits()));
    if format.is_nan(bits) { f64::NAN } else { Float::from_bits(format, bits).to_f64() }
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
    Err(Error::Rest(oracle.name().into(), arguments.into()))
}
