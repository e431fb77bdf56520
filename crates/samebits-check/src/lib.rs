//! Ulp sweeps and differential tests.
//!
//! A [`Sweep`] measures how far a kernel is from a true function, on every input if it has at most
//! 32 bits. Its [`Oracle`](Function::error) shares no code with the lowerings that it checks.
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

mod error;
mod oracle;
mod sweep;
mod verify;

pub use error::Error;
pub use oracle::{Function, UlpError};
pub use sweep::{Report, Subject, Sweep, Worst};
pub use verify::{Accuracy, Effort};
