//! Scalar kernels to array loops, scalable vectors to fixed ones, and frames.
//!
//! ```
//! use samebits_vector::graph::{Attributes, Graph};
//! use samebits_vector::types::{ByteOrder, F32, Layout};
//! use samebits_vector::{Registers, fix_vscale, map};
//!
//! let little = Attributes::default().with_layout(Layout::Native(ByteOrder::Little));
//! let graph = Graph::with_attributes("double", little);
//! let scalar = graph.finish(&[graph.param("x", F32) * 2.0])?;
//!
//! let any_length = map(&scalar, Registers::Scalable)?;
//! let names: Vec<&str> = any_length.params().iter().map(|param| param.name()).collect();
//! assert_eq!(names, ["x", "out", "n"]);
//!
//! let fixed = fix_vscale(&any_length, 3)?;
//! assert!(fixed.nodes().any(|(_, node)| node.ty().to_string() == "f32x12"));
//! # Ok::<(), samebits_vector::Error>(())
//! ```
#![forbid(unsafe_code)]

mod error;
mod forward;
mod frame;
mod map;
mod vscale;

pub use error::Error;
pub use forward::forward_stores;
pub use frame::Frame;
pub use map::{Registers, first_lanes, map, map_interleaved};
pub use samebits_graph::{self as graph, fpenv, types};
pub use vscale::{expand_polynomials, fix_vscale};
