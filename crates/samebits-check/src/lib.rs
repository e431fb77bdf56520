//! Ulp sweeps, native runs and differential tests.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | Check a rewrite rule | [`rules`] | |
//! | Compare two kernels or LLVM functions | [`diff`] | `diff` |
//! | Measure the error of a math function | [`sweep`] | `sweep` |
//! | Test a pass or a back end on random kernels | [`fuzz`] | `fuzz` |
//! | Run kernels on every target and compiler | [`cross`] | `fuzz` |
//! | Compile and call a kernel | [`native`] | `native` |
//! | Check our own claims, or split a job among machines | [`verify`], [`campaign`] | `verify` |
//!
//! All are on by default. With none, the crate builds no C and starts no thread, and the interpreter
//! refuses math ops until `core-math` is on.
//!
//! A sweep takes every input of up to 32 bits. Its [`oracle`] shares no code with the lowerings that
//! it checks.
//!
//! ```
//! use samebits_check::graph::Graph;
//! use samebits_check::interp::Machine;
//! use samebits_check::oracle::Function;
//! use samebits_check::sweep::Sweep;
//! use samebits_check::target::Target;
//! use samebits_check::types::F16;
//!
//! let graph = Graph::new("f");
//! let kernel = Target::minimal().lower(&graph.finish(&[graph.param("x", F16).sin()])?)?;
//!
//! let report = Sweep::new(Function::Sin).kernel(&kernel, &Machine::default())?;
//! assert!(report.is_exhaustive() && report.max_ulp() < 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// With some features off, what the checks share is partly unused.
#![cfg_attr(not(feature = "verify"), allow(dead_code))]

pub mod arguments;
mod arrays;
mod batch;
mod callable;
#[cfg(feature = "verify")]
pub mod campaign;
#[cfg(feature = "fuzz")]
pub mod cross;
#[cfg(feature = "diff")]
pub mod diff;
mod effort;
mod error;
#[cfg(feature = "fuzz")]
mod expand;
pub mod file_test;
#[cfg(feature = "fuzz")]
pub mod fuzz;
pub mod generate;
mod machine;
pub mod rules;
mod scalar;
#[cfg(feature = "native")]
pub mod shard;
#[cfg(feature = "sweep")]
pub mod sweep;
#[cfg(feature = "verify")]
pub mod verify;

/// How hard a check tries. The rest of this module needs the feature `verify`.
#[cfg(not(feature = "verify"))]
pub mod verify {
    pub use crate::effort::Effort;
}

/// Compiling and calling kernels, from the crate `samebits-run`.
#[cfg(feature = "native")]
pub mod native {
    pub use samebits_run::{Error, FlatCall, Native, Session, Toolchain};

    #[cfg(feature = "sweep")]
    pub use crate::sweep::compiled::NativeFunction;
}

pub use error::{Error, ReportError};
#[cfg(feature = "fuzz")]
use expand::expand_math;
pub use machine::machine_of;
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_interp as interp;
#[cfg(feature = "sweep")]
pub use samebits_oracle as oracle;
#[cfg(feature = "native")]
pub use samebits_run::{cleanup::clean_up_on_interrupt, emit};
#[cfg(feature = "prove")]
pub use samebits_smt as smt;
pub use samebits_target as target;
pub use samebits_text as text;
