//! Facts about values, constant folding, and rules that never change a result.
//!
//! An optimised kernel gives the same bits as the original, NaNs included, in every denormal mode that
//! it allows. A `strict` one raises the same exceptions too.
//!
//! ```
//! use samebits_opt::fpenv::DenormalMode;
//! use samebits_opt::graph::{Attributes, Graph, Op, Param};
//! use samebits_opt::types::F32;
//!
//! let times_one = |mode| {
//!     let graph = Graph::with_attributes("f", Attributes::default().with_denormals(mode));
//!     let x = graph.add_param(Param::new("x", F32).with_bounds(-1.0, 1.0)?);
//!     let optimised = samebits_opt::optimize(&graph.finish(&[x * 1.0])?)?;
//!     Ok::<Vec<Op>, samebits_opt::graph::Error>(optimised.nodes().map(|(_, node)| node.op()).collect())
//! };
//! assert_eq!(times_one(DenormalMode::IEEE)?, [Op::Param]);
//! assert_eq!(times_one(DenormalMode::PRESERVE_SIGN)?, [Op::Param, Op::Canonicalize]);
//! # Ok::<(), samebits_opt::graph::Error>(())
//! ```
#![forbid(unsafe_code)]

mod explain;
mod fold;
mod optimize;
mod rules;

pub use explain::{Explanation, Obstacle};
pub use optimize::{Optimizer, optimize};
pub use rules::rules;
pub use samebits_facts::{Facts, Guard, facts, facts_given};
pub use samebits_graph::{self as graph, fpenv, types};
