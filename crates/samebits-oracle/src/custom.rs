//! A user's own true function, and own measure of error.

use samebits_fpenv::Float;

use crate::UlpError;

/// A real function to measure against, other than a [`Function`](super::Function).
pub trait Oracle: Sync {
    /// What reports call it.
    fn name(&self) -> &str;

    /// The f64 nearest to the true value. The arguments have been flushed, if the mode says so.
    fn value(&self, arguments: &[f64]) -> f64;

    /// The true value minus the finite `value`. The default is 0, which measures an f64 result only to
    /// whole ulps. For a narrower format it is asked for only when it decides the rounding.
    fn rest(&self, arguments: &[f64], value: f64) -> f64 {
        let _ = (arguments, value);
        0.0
    }

    /// The number of its arguments, which is 1 or 2.
    fn arity(&self) -> usize {
        1
    }
}

/// A measure of error other than ulps. A sweep then looks for the input at which this is largest.
pub trait Metric: Sync {
    /// What reports write after an error.
    fn unit(&self) -> &str;

    /// The error of one result. Its sign is dropped. A NaN, which subtracting infinities gives, counts
    /// as 0 if the result is correctly rounded, and else as infinite.
    fn error(&self, comparison: &Comparison) -> f64;
}

/// One result beside the true value.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub(crate) result: Float,
    pub(crate) true_value: f64,
    pub(crate) error: UlpError,
}

impl Comparison {
    /// What the function gave.
    pub fn result(&self) -> Float {
        self.result
    }

    /// The f64 nearest to the true value.
    pub fn true_value(&self) -> f64 {
        self.true_value
    }

    /// Their distance in ulps.
    pub fn error(&self) -> UlpError {
        self.error
    }

    /// The error by `metric`, which is never a NaN.
    pub fn measured_by(&self, metric: &dyn Metric) -> f64 {
        match metric.error(self).abs() {
            error if !error.is_nan() => error,
            _ if self.error.is_correct() => 0.0,
            _ => f64::INFINITY,
        }
    }
}
