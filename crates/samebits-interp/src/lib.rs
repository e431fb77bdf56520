//! The reference interpreter for samebits kernels, and the bulk SIMD engine.
//!
//! [`Reference`] runs one call at a time with software floats, and is the definition of what a
//! kernel does. [`Bulk`] runs many calls at once on the CPU's vector unit, and gives the same bits.
//!
//! ```
//! use samebits_interp::graph::Graph;
//! use samebits_interp::types::F32;
//! use samebits_interp::{Bulk, Machine, Reference, Value};
//!
//! let graph = Graph::new("f");
//! let x = graph.param("x", F32);
//! let kernel = graph.finish(&[x * x + 1.0])?;
//! let machine = Machine::default();
//!
//! let outcome = Reference::new(&kernel, &machine)?.call(&[3.0f32.into()])?;
//! assert_eq!(outcome.results(), [Value::from(10.0f32)]);
//!
//! let mut squares = [0.0f32; 3];
//! Bulk::new(&kernel, &machine)?.run(&[[1.0f32, 2.0, 3.0][..].into()], &mut [(&mut squares[..]).into()])?;
//! assert_eq!(squares, [2.0, 5.0, 10.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod bulk;
pub mod bytes;
mod engine;
mod error;
mod lane;
mod limit;
mod machine;
mod map;
mod math;
mod outcome;
mod packed;
mod reference;
mod regions;
mod value;
mod view;

pub use argument::Argument;
pub use bulk::{Bulk, Column, ColumnMut, Simd};
pub use engine::{Engine, Interpreter};
pub use error::{Error, ErrorKind, Limit};
pub use limit::check_room;
pub use machine::{MAX_VSCALE, Machine};
#[cfg(feature = "core-math")]
pub use math::CorrectlyRounded;
pub use math::Math;
pub use outcome::{Buffer, Outcome, TracedAccess};
pub use reference::Reference;
pub use samebits_graph::{self as graph, fpenv, types};
pub use value::Value;
