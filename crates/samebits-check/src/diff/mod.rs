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
mod files;
mod filter;
mod inputs;
mod llvm;
mod memory;
mod obstacle;
mod plan;
mod proof;
mod reals;
mod refinement;
mod search;
mod side;
mod tally;
mod trials;
mod verdict;
mod word;
mod wrap;

use std::time::{Duration, Instant};

use samebits_fpenv::DenormalMode;
use samebits_graph::Kernel;
use samebits_smt::Solver;

pub use crate::scalar::Scalar;
pub use closure::{Closure, Scalars};
pub use difference::{Behaviour, Difference};
pub use obstacle::{Obstacle, Side};
pub use side::Candidate;
pub use verdict::{Coverage, Verdict};

/// How to compare. Without a time budget or a solver, the verdict does not depend on the machine.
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
    solver: Option<&'a Solver>,
    budget: Option<Duration>,
    /// When the budget of the comparison in hand runs out.
    deadline: Option<Instant>,
    /// Whether it is one of many for a pair, so that `samples` limits the edge cases too.
    is_brief: bool,
    has_trials: bool,
    /// Whether what a flag lets LLVM rewrite is left out.
    is_rewritten: bool,
    /// Whether other bits only lead on to a comparison as real functions, so that little is lost by a brief search for a match.
    searches_briefly: bool,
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
            solver: None,
            budget: None,
            deadline: None,
            is_brief: false,
            has_trials: true,
            is_rewritten: false,
            searches_briefly: false,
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

    /// Has `solver` prove that two functions are the same, if no sample tells them apart. A difference that it finds is
    /// reported only if the interpreter shows it.
    #[must_use]
    pub fn with_solver(self, solver: &'a Solver) -> Self {
        Self { solver: Some(solver), ..self }
    }

    /// Tries fewer inputs, so as to take about this long. Each stage tries some, and the solver has its own limit.
    #[must_use]
    pub fn with_time_budget(self, budget: Duration) -> Self {
        Self { budget: Some(budget), ..self }
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    /// With one of this many equal parts of the time that is left.
    fn with_share(self, parts: usize) -> Self {
        let now = Instant::now();
        Self {
            deadline: self
                .deadline
                .map(|end| now + end.saturating_duration_since(now) / parts.max(1) as u32),
            ..self
        }
    }

    /// Compares two functions, whatever their names, on all cores.
    pub fn compare<'c>(&self, a: impl Into<Candidate<'c>>, b: impl Into<Candidate<'c>>) -> Verdict {
        let (a, b) = (a.into(), b.into());
        let diff =
            Self { deadline: self.budget.and_then(|it| Instant::now().checked_add(it)), ..*self };
        match a.llvm().zip(b.llvm()) {
            Some((a, b)) => llvm::compare(&diff, [a, b]),
            None => plan::compare(&diff, [a, b], None),
        }
        .unwrap_or_else(Verdict::NotChecked)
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
        let diff = Self {
            solver: None,
            ..self.with_denormal(self.denormal.unwrap_or(DenormalMode::IEEE))
        };
        let call = |arguments: &[u64], results: &mut [u64]| closure.call(arguments, results);
        closure::check_signature(kernel, F::elements())
            .and_then(|()| plan::compare(&diff, [kernel.into(); 2], Some(side::Erased(&call))))
            .unwrap_or_else(Verdict::NotChecked)
    }
}

impl std::fmt::Debug for Diff<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Diff");
        fields.field("samples", &self.samples).field("seed", &self.seed);
        fields.field("optional_flush", &self.optional_flush).finish_non_exhaustive()
    }
}
