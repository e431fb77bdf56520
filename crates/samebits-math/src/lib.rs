//! Exponentials, logarithms, powers, sine, cosine and tanh as plain arithmetic, within 1 ulp.
//!
//! Each function builds nodes: additions, multiplications, comparisons, selects, casts and integer
//! operations, no wider than its argument. It uses [`Op::Fma`] and [`Op::Lookup`] only if they are in
//! the set of ops that it is given.
//!
//! Results are *faithful*: one of the two values that bracket the true one, and exactly that if it
//! is representable. Special values and signs of zero are IEEE's. That holds in every denormal mode,
//! measured against the function of the flushed argument, with the result flushed. With
//! [`Accuracy::Correct`] they are correctly rounded, by way of f64.
//!
//! ```
//! use samebits_math::graph::{Graph, Op, OpSet};
//! use samebits_math::types::F16;
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F16).sin()])?;
//!
//! let lowered = kernel.rewrite(&samebits_math::patterns(false, OpSet::of(&[Op::Fma])))?;
//! assert!(lowered.nodes().all(|(_, node)| !node.op().is_math()));
//! # Ok::<(), samebits_math::graph::Error>(())
//! ```
//!
//! [`Op::Fma`]: graph::Op::Fma
//! [`Op::Lookup`]: graph::Op::Lookup

#![forbid(unsafe_code)]

mod bits;
mod error;
mod functions;
mod integer_power;
mod kit;
mod narrow;
mod options;
mod patterns;
mod sqrt;
mod xpow;

pub use bits::{exponent_bias, frexp, frexp_canonical, pow2if, rintk, shl, shr};
pub use error::Error;
pub use functions::{exp2::xexp2, log2::xlog2, sin::xsin};
pub use integer_power::{Exponent, xpow_int};
pub use kit::angle::{cody_waite_reduction, payne_hanek_reduction};
pub use kit::faithful::sine::SinOptions;
pub use options::{Accuracy, MathOptions, can_be_correct};
pub use patterns::{patterns, patterns_with};
pub use samebits_graph::{self as graph, fpenv, types};
pub use xpow::xpow;
