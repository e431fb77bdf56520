//! Ops, types and denormal modes that a machine lacks, as ones that it has.
//!
//! Every replacement is exact: it gives the same bits, apart from the choice of quiet NaN. Flushing
//! in software replaces the results that are subnormal once rounded.
//!
//! ```
//! use samebits_fpenv::DenormalMode;
//! use samebits_graph::{Attributes, Graph};
//! use samebits_types::F32;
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
mod legal;
mod nan;
mod scalarize;
mod soft;

use samebits_fpenv::{DenormalMode, DenormalModes};
use samebits_graph::{Kernel, OpSet, Rewriter};
use samebits_types::ScalarMode;

pub use error::Error;
pub use legal::lacking_type;
pub use nan::fix_nans;
pub use scalarize::scalarize;

/// `kernel` for a machine that has `ops` on each type and runs in the modes `hardware`.
///
/// What cannot be replaced stays, so ask [`lacking_type`] afterwards. Replacements use `bool` and
/// the integers of 32 bits and of the float's own width, and the narrow floats use f32.
pub fn legalize(
    kernel: &Kernel,
    ops: impl Fn(ScalarMode) -> OpSet,
    hardware: impl Into<DenormalModes>,
) -> Result<Kernel, Error> {
    let kernel = arithmetic::legalize(kernel, &ops, hardware.into())?;
    Ok(Rewriter::default().run(&kernel, |expr| {
        lacking_type(&expr.node(), &ops).and_then(|_| bitwise::expand(expr))
    })?)
}

/// `kernel` for a machine that never flushes. Its modes must be static, and it must not be strict.
pub fn flush_in_software(kernel: &Kernel) -> Result<Kernel, Error> {
    legalize(kernel, |_| OpSet::all(), DenormalMode::IEEE)
}
