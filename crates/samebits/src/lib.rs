//! Write a numeric kernel once and get the same bits on any machine.
//!
//! This crate re-exports the others, each of which can be used by itself. With its default features
//! off, it builds no C, plotting or threads. It then builds, reads, optimises, lowers, interprets and emits
//! kernels, and checks rules. `core-math` adds the interpreter's math ops, `llvm` the reader of LLVM IR,
//! `full` the rest of the library, and `cli` the command.
//!
//! ```
//! use samebits::interp::{Machine, Reference};
//! use samebits::target::Target;
//!
//! let module = samebits::text::parse("fn f(x: f32) -> f32 { return exp2(x) }")?;
//! let lowered = Target::minimal().lower(&module.kernels()[0])?;
//! let outcome = Reference::new(&lowered, &Machine::default())?.call(&[10.0f32.into()])?;
//! assert_eq!(outcome.results(), [1024.0f32.into()]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;

pub use samebits_array as array;
pub use samebits_check as check;
pub use samebits_emit as emit;
pub use samebits_fpenv as fpenv;
pub use samebits_graph as graph;
pub use samebits_interp as interp;
pub use samebits_legalize as legalize;
pub use samebits_math as math;
pub use samebits_memory as memory;
pub use samebits_opt as opt;
pub use samebits_target as target;
pub use samebits_text as text;
pub use samebits_types as types;
pub use samebits_vector as vector;
