//! A Rust closure as the subject of a sweep.

use std::marker::PhantomData;

use samebits_types::{F32, F64, ScalarFloatMode};

use super::Subject;
use crate::Error;

/// `f32` or `f64`. For a function on another format, implement [`Subject`].
pub trait PrimitiveFloat: Sealed {}

pub trait Sealed: Copy + Send + Sync {
    const FORMAT: ScalarFloatMode;
    fn from_word(bits: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! primitives {
    ($($float:ty: $format:expr),*) => {$(
        impl PrimitiveFloat for $float {}

        impl Sealed for $float {
            const FORMAT: ScalarFloatMode = $format;

            fn from_word(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn to_word(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}

primitives!(f32: F32, f64: F64);

/// A function of one argument is given it twice.
#[derive(Clone)]
pub(super) struct Closure<T, F>(pub F, pub PhantomData<T>);

impl<T: Sealed, F: Fn(T, T) -> T + Clone + Send + Sync> Subject for Closure<T, F> {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let calls = arguments[0].iter().zip(arguments[arguments.len() - 1]);
        for (result, (&x, &y)) in results.iter_mut().zip(calls) {
            *result = self.0(T::from_word(x), T::from_word(y)).to_word();
        }
        Ok(())
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        for (result, &bits) in results.iter_mut().zip(inputs) {
            let x = T::from_word(bits.into());
            *result = self.0(x, x).to_word() as u32;
        }
        Ok(())
    }
}
