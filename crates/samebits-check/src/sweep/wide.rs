//! A user's own function in a wider format, as what a sweep measures against.

use samebits_fpenv::Float;
use samebits_graph::Kernel;
use samebits_interp::{Bulk, Machine};
use samebits_types::ScalarFloatMode;

use super::{LibraryFunction, subject};
use crate::Error;
use crate::callable::Callable;
use crate::oracle::Oracle;
use crate::shard::digest;

/// A kernel or a library's function whose results count as the true values. It is asked about many inputs at once.
#[derive(Debug)]
pub struct WideFunction {
    name: String,
    /// Tells it from another of the same name.
    pub(super) label: String,
    pub(super) format: ScalarFloatMode,
    arity: usize,
    callable: Callable,
}

impl WideFunction {
    /// `kernel` on the bulk engine, with correctly rounded math. It fails unless that can run it, and its one or two
    /// parameters and its result have one float type.
    pub fn kernel(kernel: &Kernel) -> Result<Self, Error> {
        Ok(Self {
            name: kernel.name().into(),
            label: digest(samebits_text::print_kernel(kernel)),
            format: subject::format_of(kernel)?,
            arity: kernel.params().len(),
            callable: Callable::kernel(Bulk::new(kernel, &Machine::default())?),
        })
    }

    /// A function of a shared library.
    pub fn library(function: &LibraryFunction) -> Self {
        let callee = &function.callee;
        let (name, label, callable) =
            (callee.name.clone(), function.label.clone(), Callable::library(function));
        Self { name, label, format: callee.format, arity: callee.arity, callable }
    }

    /// Its value for each row of arguments. A function of one takes the first of each.
    pub(super) fn values(&self, rows: &[[f64; 2]]) -> Result<Vec<f64>, Error> {
        let column = |at: usize| {
            Vec::from_iter(rows.iter().map(|row| Float::from_f64(self.format, row[at]).bits()))
        };
        let columns = Vec::from_iter((0..self.arity).map(column));
        let results = self.callable.call(&Vec::from_iter(columns.iter().map(Vec::as_slice)))?;
        Ok(results.into_iter().map(|bits| Float::from_bits(self.format, bits).to_f64()).collect())
    }
}

/// A call that fails gives NaN here. In [`Sweep::against_wide`](super::Sweep::against_wide) it is an error.
impl Oracle for WideFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn value(&self, arguments: &[f64]) -> f64 {
        self.values(&[[arguments[0], arguments[self.arity - 1]]])
            .map_or(f64::NAN, |values| values[0])
    }

    fn arity(&self) -> usize {
        self.arity
    }
}
