//! What is tested against the interpreter.

use std::fmt;

use samebits_graph::Kernel;
use samebits_interp::{Machine, Outcome};

use super::Batch;

/// The outcome of each call of a batch, or why there are none.
pub type Answer = Result<Vec<Outcome>, Refusal>;

/// Why a back end has no outcomes. `?` makes any error a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It does not claim to run this kernel, or to run it in this state. The batch is skipped.
    Unsupported,
    /// It should have run it, and this went wrong. That is a finding, and is shrunk like a wrong result.
    Failed(String),
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Something that runs kernels, and must give the interpreter's bits, though its arithmetic may give any
/// quiet NaN. A panic in it is a failure.
///
/// ```
/// use samebits_check::fuzz::{Answer, Backend, Batch, Fuzz, Refusal};
/// use samebits_interp::{Bulk, Machine};
///
/// struct Simd;
///
/// impl Backend for Simd {
///     fn run(&self, batch: &Batch) -> Answer {
///         if !Bulk::supports(batch.kernel()) {
///             return Err(Refusal::Unsupported);
///         }
///         let machine = batch.machine(Machine::default());
///         Ok(Bulk::new(batch.kernel(), &machine)?.call_all(batch.calls())?)
///     }
/// }
///
/// let report = Fuzz::default().with_count(200).backend(&Simd);
/// assert!(report.holds(), "{report}");
/// ```
pub trait Backend: Sync {
    /// Makes the calls of `batch`, and gives an [`Outcome::new`] for each. The interpreter has made
    /// them first, so none reaches outside a buffer or runs for long.
    fn run(&self, batch: &Batch) -> Answer;

    /// Runs each of `batches`. Override it to put many kernels into one compilation.
    fn run_all(&self, batches: &[Batch]) -> Vec<Answer> {
        batches.iter().map(|batch| self.run(batch)).collect()
    }

    /// The interpreter's model of it: its byte order, its rules for tininess, and its math instructions.
    fn machine(&self) -> Machine {
        Machine::default()
    }

    /// The model for one batch, if that depends on the kernel.
    fn machine_for(&self, _batch: &Batch) -> Machine {
        self.machine()
    }

    /// Whether it promises the interpreter's very NaNs, so that every bit is compared.
    fn has_exact_nans(&self) -> bool {
        false
    }

    /// The kernel that the interpreter runs for the right answer. A back end that lowers math gives
    /// the lowered kernel, because a faithful result need not be the nearest.
    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        Ok(batch.kernel().clone())
    }
}

/// The interpreter, on what a pass makes of each kernel.
pub(super) struct Pass<F>(pub F);

impl<F: Fn(&Kernel) -> Result<Kernel, E> + Sync, E: fmt::Display> Backend for Pass<F> {
    fn run(&self, batch: &Batch) -> Answer {
        let kernel = self.0(batch.kernel()).map_err(|error| Refusal::Failed(error.to_string()))?;
        Ok(batch.interpret(&kernel, self.machine())?)
    }

    fn has_exact_nans(&self) -> bool {
        true
    }
}
