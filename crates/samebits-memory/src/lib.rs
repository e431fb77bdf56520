//! Endian-portable accesses to plain ones, and back.
//!
//! In a portable kernel each global access states the order of its data. [`lower`] makes it a plain
//! access for one machine, with a swap where the orders differ, and [`raise`] undoes that. Neither
//! adds, drops, splits or reorders an access, and flags, alignment and metadata stay.
//!
//! ```
//! use samebits_memory::graph::{Access, Address, Graph, Op};
//! use samebits_memory::types::{ByteOrder, F32, GLOBAL};
//! use samebits_memory::{lower, raise};
//!
//! let graph = Graph::new("first");
//! let big = Address::new(graph.param("p", GLOBAL), Access::portable(ByteOrder::Big));
//! let kernel = graph.finish(&[graph.load(F32, big)?])?;
//!
//! let little = lower(&kernel, ByteOrder::Little)?;
//! assert!(little.nodes().any(|(_, node)| node.op() == Op::Bswap));
//! assert_eq!(raise(&little)?, kernel);
//! # Ok::<(), samebits_memory::graph::Error>(())
//! ```
#![forbid(unsafe_code)]

mod host;
mod intrinsic;
mod lower;
mod raise;
mod swap;

pub use host::resolve_host_order;
pub use intrinsic::{Intrinsic, IntrinsicForm};
pub use lower::lower;
pub use raise::raise;
pub use samebits_graph::{self as graph, fpenv, types};
