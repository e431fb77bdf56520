//! Array kernels to fused vector loops, with sums that are exact and rounded once.
//!
//! ```
//! use samebits_array::graph::{Attributes, Graph, array};
//! use samebits_array::types::{ByteOrder, F32, Layout};
//! use samebits_array::{Hardware, Registers, lower};
//!
//! let little = Attributes::default().with_layout(Layout::Native(ByteOrder::Little));
//! let graph = Graph::with_attributes("normalise", little);
//! let x = graph.param("x", array::of(F32, ["n"])?);
//! let loops = lower(&graph.finish(&[x / x.sum()])?, Hardware::new(Registers::Fixed(256)))?;
//!
//! let names: Vec<&str> = loops.params().iter().map(|param| param.name()).collect();
//! assert_eq!(names, ["x", "out", "n"]);
//! # Ok::<(), samebits_array::graph::Error>(())
//! ```
#![forbid(unsafe_code)]

mod elements;
mod hardware;
mod loops;
mod map;
mod matmul;
mod nests;
mod plan;
mod reduce;
mod signature;
mod statements;

pub use hardware::Hardware;
pub use map::map;
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_vector::Registers;
pub use signature::{Role, Signature};
pub use statements::lower;
