//! Machine descriptions as data, and the passes that lower a kernel for one.
//!
//! Lowering gives only nodes that the target has, or an error that names the op and the type.
//!
//! ```
//! use samebits_target::Target;
//! use samebits_target::graph::{Graph, Op};
//! use samebits_target::types::F32;
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F32).sin()])?;
//!
//! let lowered = Target::minimal().lower(&kernel)?;
//! assert!(lowered.nodes().all(|(_, node)| !matches!(node.op(), Op::Sin | Op::Fma)));
//! # Ok::<(), samebits_target::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod growth;
mod lower;
mod modes;
mod named;
mod target;

pub use error::Error;
pub use lower::Lowering;
pub use named::Architecture;
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_math::{Accuracy, MathOptions};
pub use samebits_vector::Registers;
pub use target::Target;
