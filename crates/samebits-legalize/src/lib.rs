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
mod error;
mod fields;
mod flush;
mod grain;
mod legal;
mod nan;
mod scalarize;
mod soft;
mod tininess;

use samebits_fpenv::{DenormalMode, DenormalModes, Tininess};
use samebits_graph::{Kernel, OpSet, Rewriter};
use samebits_types::ScalarMode;

pub use error::Error;
pub use legal::lacking_type;
pub use nan::{fix_nans, fix_nans_of};
pub use samebits_graph::{self as graph, fpenv, types};
pub use scalarize::scalarize;
pub use tininess::depends_on_tininess;

/// `kernel` for a machine that has `ops` on each type and runs in the modes `hardware`.
///
/// What cannot be replaced stays, so ask [`lacking_type`] afterwards. Replacements use `bool` and
/// the integers of 32 bits and of the float's own width, and the narrow floats use f32.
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
    legalize_with_half_casts(kernel, ops, hardware, tininess, false)
}

/// Like [`legalize_with`], for a machine that may cast between f16 and f32 although `ops` give it no cast on f16. Those casts
/// are used if it does not flush.
pub fn legalize_with_half_casts(
    kernel: &Kernel,
    ops: impl Fn(ScalarMode) -> OpSet,
    hardware: impl Into<DenormalModes>,
    tininess: Tininess,
    has_half_casts: bool,
) -> Result<Kernel, Error> {
    if kernel.needs_loops() {
        return Err(Error::NeedsLoops(kernel.name().into()));
    }
    expand_bitwise(
        &arithmetic::legalize(kernel, &ops, hardware.into(), tininess, has_half_casts)?,
        &ops,
    )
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
