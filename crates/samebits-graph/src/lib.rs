//! Hash-consed numeric kernels: builder, verifier, patterns, rewriting and scheduling.
//!
//! A [`Graph`] is a kernel under construction, and an [`Expr`] is a handle to one of its nodes,
//! with operators. [`Graph::finish`] verifies it and gives an immutable [`Kernel`]. Pure nodes
//! float free; loads, stores and control flow form an ordered skeleton of [`Statement`]s.
//!
//! ```
//! use samebits_graph::types::F32;
//! use samebits_graph::{Graph, Matcher, Op, rule, rules};
//!
//! let graph = Graph::new("square");
//! let x = graph.param("x", F32);
//! let kernel = graph.finish(&[-(-x) * x])?;
//!
//! let matcher = Matcher::new(rules![rule("neg-neg", |[x]| -(-x), |[x]| x)]);
//! let simpler = kernel.rewrite(&matcher)?;
//! let ops: Vec<Op> = simpler.nodes().map(|(_, node)| node.op()).collect();
//! assert_eq!(ops, [Op::Param, Op::Mul]);
//! # Ok::<(), samebits_graph::Error>(())
//! ```

#![forbid(unsafe_code)]

mod access;
pub mod array;
mod build;
mod effect;
mod error;
mod eval;
pub mod exact;
mod inline;
mod kernel;
mod math;
mod op;
pub mod print;
mod rewrite;
mod schedule;
mod scope;
mod signature;
mod subroutine;
pub mod syntax;
mod translate;
mod typing;
mod verify;

pub use access::{Access, AccessFlags, Direction, MAX_ALIGNMENT, Metadata};
pub use build::{Address, Analysis, Expr, Graph, Literal, OpenIf, OpenLoop, Operand};
pub use effect::{Block, Effect, If, Load, Loop, Statement, Store};
pub use error::{Error, ErrorKind, Location};
pub use inline::Predicated;
pub use kernel::{Attr, Kernel, Module, Node, NodeId, Origin, Subroutine};
pub use op::{ArrayOp, CrossLane, Lanewise, Leaf, MathFunction, Op, OpSet, Reduction, View};
pub use rewrite::{Condition, Matcher, Needs, Pat, Pattern, Rewriter, Rule, RuleBuilder, rule};
pub use samebits_fpenv as fpenv;
pub use samebits_types as types;
pub use schedule::Step;
pub use signature::{Attributes, Bounds, Param, Slot};
pub use translate::{Translation, Translator};

/// The most nodes that a kernel may have.
pub const MAX_NODES: usize = 1 << 24;
/// The deepest that blocks may nest.
pub const MAX_NESTING: usize = 256;
