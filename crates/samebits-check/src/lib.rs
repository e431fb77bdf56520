//! Ulp sweeps, native runs and differential tests.
//!
//! | To | Use |
//! |---|---|
//! | Test a pass or a back end on random kernels | [`fuzz`] |
//! | Compare two kernels or LLVM functions | [`diff`] |
//! | Measure the error of a math function | [`sweep`] |
//! | Check a rewrite rule | [`rules`] |
//! | Compile and call a kernel | [`native`] |
//! | Split a job among machines | [`campaign`] |
//!
//! A sweep takes every input of up to 32 bits. Its [`oracle`] shares no code with the lowerings that
//! it checks.
//!
//! ```
//! use samebits_check::oracle::Function;
//! use samebits_check::sweep::Sweep;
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

pub mod arguments;
pub mod campaign;
pub mod cross;
pub mod diff;
mod error;
pub mod file_test;
pub mod fuzz;
pub mod generate;
mod leftovers;
pub mod native;
pub mod oracle;
pub mod rules;
pub mod sweep;
pub mod verify;

pub use error::Error;
pub use leftovers::clean_up_on_interrupt;

/// The simulated machine of `target`: its byte order, and its rules for tininess and NaNs.
pub fn machine_of(target: &samebits_target::Target) -> samebits_interp::Machine {
    let machine = samebits_interp::Machine::default().with_rules(target.rules());
    target.byte_order().into_iter().fold(machine, samebits_interp::Machine::with_byte_order)
}
