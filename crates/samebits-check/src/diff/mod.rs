//! Looks for an input on which two functions differ.
//!
//! Two kernels must give the same bits, those of NaNs included. If either function is LLVM IR, the
//! question is whether B refines A: whether A may do everything that B may.
//!
//! ```
//! use samebits_check::diff::{Diff, Verdict};
//!
//! let module = samebits_text::parse(
//!     "fn zero(x: f16) -> f16 { return x + 0.0 }
//!      fn minus_zero(x: f16) -> f16 { return x + -0.0 }
//!      fn one(x: f16) -> f16 { return x * 1.0 }",
//! )?;
//! let [zero, minus_zero, one] = module.kernels() else { unreachable!() };
//! assert_eq!(Diff::new().compare(minus_zero, one).to_string(), "same (exhaustive): 65536 calls");
//!
//! let Verdict::Differs(difference) = Diff::new().compare(zero, one) else { panic!() };
//! assert_eq!(difference.arguments()[0].to_string(), "0x8000");
//! # Ok::<(), samebits_text::ParseError>(())
//! ```

mod arbiter;
mod arrays;
mod closure;
mod difference;
mod domain;
mod edges;
mod filter;
mod inputs;
mod memory;
mod obstacle;
mod plan;
mod refinement;
mod search;
mod side;
mod tally;
mod trials;
mod verdict;
mod word;
mod wrap;

use std::collections::HashMap;

use samebits_fpenv::DenormalMode;
use samebits_graph::Kernel;

pub use crate::scalar::Scalar;
pub use closure::{Closure, Scalars};
pub use difference::{Behaviour, Difference};
pub use obstacle::{Obstacle, Side};
pub use side::Candidate;
pub use verdict::{Coverage, Verdict};

/// How to compare. The verdict does not depend on the number of threads.
#[derive(Clone, Copy)]
pub struct Diff<'a> {
    samples: Option<u64>,
    seed: u64,
    denormal: Option<DenormalMode>,
    vscale: Option<u32>,
    optional_flush: bool,
    step_limit: Option<u64>,
    elements: u64,
    progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Default for Diff<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Diff<'a> {
    /// The steps that a call with a loop may take unless [`Self::with_step_limit`] says. A call with
    /// long buffers may take 1,024 for each element.
    pub const DEFAULT_STEP_LIMIT: u64 = 1 << 20;
    /// How long counts and buffers get unless [`Self::with_elements`] says.
    pub const DEFAULT_ELEMENTS: u64 = 4096;
    /// The most that [`Self::with_elements`] takes.
    pub const MAX_ELEMENTS: u64 = 1 << 22;

    /// Tries every input if there are at most 2^32, and else edge cases and samples.
    pub fn new() -> Self {
        Self {
            samples: None,
            seed: 0,
            denormal: None,
            vscale: None,
            optional_flush: false,
            step_limit: None,
            elements: Self::DEFAULT_ELEMENTS,
            progress: &|_, _| {},
        }
    }

    /// Tries edge cases and `count` samples in each mode, unless there are no more inputs than that.
    #[must_use]
    pub fn with_samples(self, count: u64) -> Self {
        Self { samples: Some(count), ..self }
    }

    /// Picks other samples.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tries only this mode for `dynamic`, rather than all nine.
    #[must_use]
    pub fn with_denormal(self, mode: DenormalMode) -> Self {
        Self { denormal: Some(mode), ..self }
    }

    /// Tries only this vector length.
    #[must_use]
    pub fn with_vscale(self, vscale: u32) -> Self {
        Self { vscale: Some(vscale), ..self }
    }

    /// Lets LLVM IR leave a subnormal result unflushed, as LLVM does. Inputs must still be flushed,
    /// and so must the result of `llvm.canonicalize`.
    #[must_use]
    pub fn with_optional_flush(self, optional_flush: bool) -> Self {
        Self { optional_flush, ..self }
    }

    /// Leaves out an input on which a loop takes more steps than this.
    #[must_use]
    pub fn with_step_limit(self, steps: u64) -> Self {
        Self { step_limit: Some(steps), ..self }
    }

    /// Tries kernels that take pointers or arrays with counts and lengths of up to this many elements, and with
    /// longer ones if their constants suggest it. It is clamped to 1 and [`Self::MAX_ELEMENTS`].
    #[must_use]
    pub fn with_elements(self, elements: u64) -> Self {
        Self { elements: elements.clamp(1, Self::MAX_ELEMENTS), ..self }
    }

    /// Reports the inputs done and planned for the function in hand.
    #[must_use]
    pub fn with_progress(self, progress: &'a (dyn Fn(u64, u64) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Compares two functions, whatever their names, on all cores.
    pub fn compare<'c>(&self, a: impl Into<Candidate<'c>>, b: impl Into<Candidate<'c>>) -> Verdict {
        plan::compare(self, [a.into(), b.into()], None).unwrap_or_else(Verdict::NotChecked)
    }

    /// Compares a kernel of scalars, as A, with a Rust closure of the same types, as B. A narrow float is
    /// passed as its bits, and `dynamic` is `ieee` unless [`Self::with_denormal`] says. Where the kernel
    /// gives a NaN with no payload, the closure may give any quiet one, as Rust's arithmetic may.
    ///
    /// ```
    /// use samebits_check::diff::{Diff, Verdict};
    ///
    /// let module = samebits_text::parse("fn mean(a: f32, b: f32) -> f32 { return (a + b) / 2 }")?;
    /// let (diff, mean) = (Diff::new().with_samples(10_000), &module.kernels()[0]);
    /// assert!(matches!(diff.compare_closure(mean, |a: f32, b: f32| (a + b) * 0.5), Verdict::Same(_)));
    /// assert!(matches!(diff.compare_closure(mean, f32::midpoint), Verdict::Differs(_)));
    /// # Ok::<(), samebits_text::ParseError>(())
    /// ```
    pub fn compare_closure<Arguments, F: Closure<Arguments>>(
        &self,
        kernel: &Kernel,
        closure: F,
    ) -> Verdict {
        let diff = self.with_denormal(self.denormal.unwrap_or(DenormalMode::IEEE));
        let call = |arguments: &[u64], results: &mut [u64]| closure.call(arguments, results);
        closure::check_signature(kernel, F::elements())
            .and_then(|()| plan::compare(&diff, [kernel.into(); 2], Some(side::Erased(&call))))
            .unwrap_or_else(Verdict::NotChecked)
    }

    /// Pairs functions by name, and compares each pair when the iterator comes to it. Those that
    /// only `b` has come last.
    pub fn compare_all<'c>(
        self,
        a: impl IntoIterator<Item: Into<Candidate<'c>>>,
        b: impl IntoIterator<Item: Into<Candidate<'c>>>,
    ) -> impl Iterator<Item = (&'c str, Verdict)> {
        let mut unpaired: Vec<Option<Candidate<'c>>> =
            b.into_iter().map(|b| Some(b.into())).collect();
        let a: Vec<Candidate<'c>> = a.into_iter().map(Into::into).collect();
        // A `.sb` file cannot spell every name that LLVM can.
        let is_mixed =
            a.iter().chain(unpaired.iter().flatten()).any(|function| !function.is_llvm());
        let key = |function: Candidate<'c>| match function.kernel() {
            Ok(kernel) if is_mixed => kernel.name(),
            _ => function.name(),
        };
        let places: HashMap<&str, usize> =
            unpaired.iter().flatten().map(|&b| key(b)).zip(0..).collect();
        let mut partner = |a| places.get(key(a)).and_then(|&place| unpaired[place].take());
        let mut pairs: Vec<_> = a.into_iter().map(|a| (a, partner(a).ok_or(Side::A))).collect();
        pairs.extend(unpaired.into_iter().flatten().map(|b| (b, Err(Side::B))));
        pairs.into_iter().map(move |(function, partner)| {
            let verdict = match partner {
                Ok(partner) => self.compare(function, partner),
                Err(side) => Verdict::NotChecked(Obstacle::Unpaired(side)),
            };
            (function.name(), verdict)
        })
    }
}

impl std::fmt::Debug for Diff<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Diff");
        fields.field("samples", &self.samples).field("seed", &self.seed);
        fields.field("optional_flush", &self.optional_flush).finish_non_exhaustive()
    }
}
