//! Exponentials, logarithms, sine and cosine as plain arithmetic, within 1 ulp.
//!
//! Each function builds nodes: additions, multiplications, comparisons, selects, casts and integer
//! operations, no wider than its argument. It uses [`Op::Fma`] and [`Op::Lookup`] only if they are in
//! the set of ops that it is given.
//!
//! Results are *faithful*: one of the two values that bracket the true one, and exactly that if it
//! is representable. Special values and signs of zero are IEEE's. That holds in every denormal mode,
//! measured against the function of the flushed argument, with the result flushed.
//!
//! ```
//! use samebits_graph::{Graph, Op, OpSet};
//! use samebits_types::F16;
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F16).sin()])?;
//!
//! let lowered = kernel.rewrite(&samebits_math::patterns(false, OpSet::of(&[Op::Fma])))?;
//! assert!(lowered.nodes().all(|(_, node)| !node.op().is_math()));
//! # Ok::<(), samebits_graph::Error>(())
//! ```
//!
//! [`Op::Fma`]: samebits_graph::Op::Fma
//! [`Op::Lookup`]: samebits_graph::Op::Lookup

#![forbid(unsafe_code)]

mod bits;
mod coefficients;
mod error;
mod exp;
mod log;
mod narrow;
mod patterns;
mod pi;
mod primitives;
mod reduction;
mod sin;

pub use bits::{exponent_bias, frexp, frexp_canonical, pow2if, rintk, shl, shr};
pub use error::Error;
pub use exp::xexp2;
pub use log::xlog2;
pub use patterns::patterns;
pub use reduction::{cody_waite_reduction, payne_hanek_reduction};
pub use sin::{SinOptions, xsin};
