//! Ops, types and denormal modes that a machine lacks, as ones that it has.
//!
//! Every replacement is exact. Software gives the one NaN that a kernel means, and flushes the results
//! that are subnormal once rounded. [`fix_nans`] and [`legalize_with`] make hardware do the same.
//!
//! ```
//! use samebits_legalize::fpenv::DenormalMode;
//! use samebits_legalize::graph::{Attributes, Graph};
//! use samebits_legalize::types::F32;
//!
//! let flushing = Attributes::default().with_denormals(DenormalMode::PRESERVE_SIGN);
//! let graph = Graph::with_attributes("half", flushing);
//! let kernel = graph.finish(&[graph.param("x", F32) * 0.5])?;
//!
//! let anywhere = samebits_legalize::flush_in_software(&kernel)?;
//! assert_eq!(anywhere.attributes().denormals().of(F32), DenormalMode::IEEE);
//! # Ok::<(), samebits_legalize::Error>(())
//! ```
#![forbid(unsafe_code)]

mod arithmetic;
mod bitwise;
mod counters;
mod error;
mod fields;
mod flush;
mod grain;
mod legal;
mod nan;
mod promote;
mod quotient;
mod scalarize;
mod soft;
mod tininess;

use samebits_fpenv::{DenormalMode, DenormalModes, Tininess};
use samebits_graph::{Kernel, OpSet, Rewriter};
use samebits_types::{ScalarFloatMode, ScalarMode};

pub use counters::narrow_counters;
pub use error::Error;
pub use legal::lacking_type;
pub use nan::{fix_nans, fix_nans_of};
pub use promote::{promote, without_word, word_of};
pub use quotient::COARSEST_ESTIMATE;
pub use samebits_graph::{self as graph, fpenv, types};
pub use scalarize::scalarize;
pub use tininess::depends_on_tininess;

/// `kernel` for a machine that has `ops` on each type and runs in the modes `hardware`.
///
/// What cannot be replaced stays, so ask [`lacking_type`] afterwards. Replacements use `bool` and
/// the integers of 32 bits, or of 64 for f64. The narrow floats use f32.
pub fn legalize(
    kernel: &Kernel,
    ops: impl Fn(ScalarMode) -> OpSet,
    hardware: impl Into<DenormalModes>,
) -> Result<Kernel, Error> {
    legalize_with(kernel, ops, hardware, Tininess::Subnormal)
}

/// Like [`legalize`], for a machine that flushes the results that are tiny by `tininess`. Where that is
/// not what a kernel means, the result is corrected, unless the kernel is strict.
pub fn legalize_with(
    kernel: &Kernel,
    ops: impl Fn(ScalarMode) -> OpSet,
    hardware: impl Into<DenormalModes>,
    tininess: Tininess,
) -> Result<Kernel, Error> {
    Machine { tininess, ..Machine::new(&ops, hardware) }.legalize(kernel)
}

/// All that legalization can know of a machine. Start from [`new`](Self::new), and change the fields that differ.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Machine<'a> {
    /// The ops that it has on each type.
    pub ops: &'a dyn Fn(ScalarMode) -> OpSet,
    /// The modes that it runs in.
    pub modes: DenormalModes,
    /// Which results it flushes.
    pub tininess: Tininess,
    /// Whether it can cast between f16 and f32 although `ops` give it no cast on f16. That is used if it does not flush.
    pub has_half_casts: bool,
    /// The greatest relative error of its `rcp_estimate` in a format, if it has that. Division starts from it, and is
    /// right for any estimate within that bound where the argument and its reciprocal are normal.
    pub reciprocal_error: &'a dyn Fn(ScalarFloatMode) -> Option<f64>,
}

impl<'a> Machine<'a> {
    /// One that flushes as a kernel means, and has nothing but `ops`.
    pub fn new(ops: &'a dyn Fn(ScalarMode) -> OpSet, modes: impl Into<DenormalModes>) -> Self {
        Self {
            ops,
            modes: modes.into(),
            tininess: Tininess::Subnormal,
            has_half_casts: false,
            reciprocal_error: &|_| None,
        }
    }

    /// `kernel` for this machine, as [`legalize`] describes.
    pub fn legalize(self, kernel: &Kernel) -> Result<Kernel, Error> {
        if kernel.needs_loops() {
            return Err(Error::NeedsLoops(kernel.name().into()));
        }
        let expanded = expand_bitwise(&arithmetic::legalize(kernel, self)?, self.ops)?;
        Ok(promote(expanded, self.ops)?)
    }
}

fn expand_bitwise(kernel: &Kernel, ops: &dyn Fn(ScalarMode) -> OpSet) -> Result<Kernel, Error> {
    let expanded = Rewriter::default()
        .run(kernel, |expr| lacking_type(&expr.node(), ops).and_then(|_| bitwise::expand(expr)));
    expanded?
        .map_some_subroutines(|it| legal::lacks_any(it, ops), |callee| expand_bitwise(callee, ops))
}

/// `kernel` for a machine that never flushes. Its modes must be static, and it must not be strict.
pub fn flush_in_software(kernel: &Kernel) -> Result<Kernel, Error> {
    legalize(kernel, |_| OpSet::all(), DenormalMode::IEEE)
}
