//! Ulp sweeps, native runs and differential tests.
//!
//! A [`Sweep`] measures how far a kernel is from a true function, on every input if it has at most
//! 32 bits. Its [oracle](Function::error) shares no code with the lowerings that it checks.
//!
//! ```
//! use samebits_check::{Function, Sweep};
//! use samebits_graph::Graph;
//! use samebits_interp::Machine;
//! use samebits_target::Target;
//! use samebits_types::F16;
//!
//! let graph = Graph::new("f");
//! let kernel = Target::minimal().lower(&graph.finish(&[graph.param("x", F16).sin()])?)?;
//!
//! let report = Sweep::new(Function::Sin).kernel(&kernel, &Machine::default())?;
//! assert!(report.is_exhaustive() && report.max_ulp() < 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod campaign;
mod cross;
pub mod diff;
mod error;
mod file_test;
mod fuzz;
mod generate;
mod native;
mod oracle;
mod rules;
mod sweep;
mod verify;
mod words;

pub use cross::{CrossReport, Platform, Specimen};
pub use error::Error;
pub use file_test::{Case, FileTest};
pub use fuzz::{Answer, Backend, Batch, Failure, Fuzz, FuzzReport, Refusal, Stage, Stages, Tally};
pub use generate::{Features, Generator, Inputs};
pub use native::{Native, NativeFunction, Session, Toolchain};
pub use oracle::{Comparison, Function, Metric, Oracle, UlpError};
pub use rules::{Counterexample, RuleReport, check_rule};
pub use sweep::{LibraryFunction, PrimitiveFloat, Report, Subject, Sweep, Worst};
pub use verify::{Claim, Depth, Effort, Verification, VerifyReport};
pub use words::{buffer_params, parse_arguments, parse_bit_pattern};

/// The simulated machine of `target`: its byte order, and its rules for tininess and NaNs.
pub fn machine_of(target: &samebits_target::Target) -> samebits_interp::Machine {
    let machine = samebits_interp::Machine::default().with_rules(target.rules());
    target.byte_order().into_iter().fold(machine, samebits_interp::Machine::with_byte_order)
}
