//! A Rust closure as the subject of a sweep.

use std::marker::PhantomData;

use samebits_types::{F32, F64, ScalarFloatMode};

use super::Subject;
use super::mode_change::{ModeChange, ModeLog};
use crate::Error;
use crate::scalar::Scalar;
use samebits_run::float_mode::{FloatMode, Glance};

/// `f32` or `f64`. For a function on another format, implement [`Subject`].
pub trait PrimitiveFloat: Sealed {}

pub trait Sealed: Scalar + Send + Sync {
    const FORMAT: ScalarFloatMode;
}

impl PrimitiveFloat for f32 {}
impl PrimitiveFloat for f64 {}

impl Sealed for f32 {
    const FORMAT: ScalarFloatMode = F32;
}

impl Sealed for f64 {
    const FORMAT: ScalarFloatMode = F64;
}

/// A function of one argument is given it twice. The mode is checked after each call, since a later
/// call of the same batch might change it back.
#[derive(Clone)]
pub(super) struct Closure<'a, T, F> {
    pub function: F,
    pub changes: &'a ModeLog,
    pub float: PhantomData<T>,
}

impl<T: Sealed, F: Fn(T, T) -> T> Closure<'_, T, F> {
    #[inline(always)]
    fn call(&self, call: [u64; 2], arity: usize) -> u64 {
        let result = (self.function)(T::from_word(call[0]), T::from_word(call[1])).to_word();
        let mut mode = Glance::NONE;
        mode.take();
        if !mode.is_default() {
            FloatMode::reset()
                .into_iter()
                .for_each(|mode| self.changes.record(&call[..arity], mode));
        }
        result
    }
}

impl<T: Sealed, F: Fn(T, T) -> T + Clone + Send + Sync> Subject for Closure<'_, T, F> {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let calls = arguments[0].iter().zip(arguments[arguments.len() - 1]);
        for (result, (&x, &y)) in results.iter_mut().zip(calls) {
            *result = self.call([x, y], arguments.len());
        }
        Ok(())
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        for (result, &bits) in results.iter_mut().zip(inputs) {
            *result = self.call([bits.into(); 2], 1) as u32;
        }
        Ok(())
    }

    fn take_mode_change(&self) -> Option<ModeChange> {
        self.changes.take(T::FORMAT)
    }
}
