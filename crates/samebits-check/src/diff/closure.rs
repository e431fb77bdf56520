//! A Rust closure as the second function.

use samebits_graph::Kernel;
use samebits_interp::{Argument, Outcome, Value};
use samebits_types::{ScalarMode, Type};

use super::Obstacle;
use super::inputs::Batch;
use super::obstacle::{signature_text, types};
use super::refinement::Compared;
use super::side::Erased;
use super::word::Word;
use super::wrap::REJECTED;
use crate::scalar::Scalar;

/// A [`Scalar`], or a tuple of up to eight.
pub trait Scalars {
    #[doc(hidden)]
    fn elements() -> Vec<ScalarMode>;
    #[doc(hidden)]
    fn write(self, words: &mut [u64]);
}

impl<T: Scalar> Scalars for T {
    fn elements() -> Vec<ScalarMode> {
        vec![T::element()]
    }

    fn write(self, words: &mut [u64]) {
        words[0] = self.to_word();
    }
}

/// A function of one to eight [`Scalar`]s that gives [`Scalars`]. `Arguments` is the tuple of its parameters.
pub trait Closure<Arguments>: Sync {
    #[doc(hidden)]
    fn elements() -> [Vec<ScalarMode>; 2];
    #[doc(hidden)]
    fn call(&self, arguments: &[u64], results: &mut [u64]);
}

macro_rules! tuples {
    ($([$($name:ident $index:tt)*])*) => {$(
        impl<$($name: Scalar),*> Scalars for ($($name,)*) {
            fn elements() -> Vec<ScalarMode> {
                vec![$($name::element()),*]
            }

            fn write(self, words: &mut [u64]) {
                $(words[$index] = self.$index.to_word();)*
            }
        }

        impl<Function, R: Scalars, $($name: Scalar),*> Closure<($($name,)*)> for Function
        where
            Function: Fn($($name),*) -> R + Sync,
        {
            fn elements() -> [Vec<ScalarMode>; 2] {
                [<($($name,)*)>::elements(), R::elements()]
            }

            fn call(&self, arguments: &[u64], results: &mut [u64]) {
                self($($name::from_word(arguments[$index])),*).write(results);
            }
        }
    )*};
}

tuples! {
    [A 0] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4] [A 0 B 1 C 2 D 3 E 4 F 5]
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6] [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7]
}

/// Fails unless a closure of these parameters and results has the types of `kernel`.
pub(super) fn check_signature(
    kernel: &Kernel,
    closure: [Vec<ScalarMode>; 2],
) -> Result<(), Obstacle> {
    let own = types(kernel);
    let closure = closure.map(|elements| Vec::from_iter(elements.into_iter().map(Type::from)));
    // Rust has no narrow floats, so a closure takes their bits.
    let passed = |ty: &Type| match ty.element().float() {
        Some(format) if format.size() < 4 => ty.with_element(format.bits_type()),
        _ => *ty,
    };
    if own.iter().zip(&closure).all(|(own, other)| own.iter().map(passed).eq(other.iter().copied()))
    {
        return Ok(());
    }
    let [own, closure] = [own, closure].map(signature_text);
    Err(Obstacle::Signatures(own, closure))
}

/// Rust leaves open which NaN arithmetic gives, so any quiet one matches a kernel's NaN with no payload.
fn matches(element: ScalarMode, wanted: u64, got: u64) -> bool {
    wanted == got
        || element.float().is_some_and(|format| {
            let is_plain_nan = format.with_sign(wanted, false) == format.quiet_nan();
            is_plain_nan
                && format.is_nan(wanted)
                && format.is_nan(got)
                && !format.is_signalling(got)
        })
}

impl Erased<'_> {
    /// What it does with `arguments`, with the bits of the kernel's outcome wherever they match.
    pub fn outcome(self, arguments: &[Argument], of_kernel: &Outcome) -> Outcome {
        let bits = |argument: &Argument| {
            if let Argument::Value(it) = argument { it.bits().sum() } else { 0 }
        };
        let mut results = vec![0; of_kernel.results().len()];
        self.0(&Vec::from_iter(arguments.iter().map(bits)), &mut results);
        let value = |(wanted, got): (&Value, u64)| match matches(
            wanted.element(),
            wanted.bits().sum(),
            got,
        ) {
            true => wanted.clone(),
            false => Value::from_bits(wanted.element(), [got]),
        };
        Outcome::new(
            of_kernel.results().iter().zip(results).map(value).collect(),
            [],
            of_kernel.raised(),
        )
    }

    /// Gives each row of `batch` its code, from a column of each of the kernel's results.
    pub fn judge<W: Word>(
        self,
        batch: &Batch<W>,
        types: &[Type],
        wanted: &[Vec<W>],
        codes: &mut [u32],
    ) {
        let (mut arguments, mut results) = (vec![0; batch.columns.len()], vec![0; wanted.len()]);
        for (row, code) in codes.iter_mut().enumerate() {
            arguments
                .iter_mut()
                .zip(&batch.columns)
                .for_each(|(it, column)| *it = column[row].into());
            self.0(&arguments, &mut results);
            let mut all = types.iter().zip(wanted).zip(&results);
            let is_same =
                all.all(|((ty, column), &got)| matches(ty.element(), column[row].into(), got));
            *code = if is_same { Compared::All as u32 } else { REJECTED };
        }
    }
}
