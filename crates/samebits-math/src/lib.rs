//! C's math functions as plain arithmetic, correctly rounded.
//!
//! Each function builds nodes: additions, multiplications, comparisons, selects, casts and integer
//! operations. It uses [`Op::Fma`], [`Op::Lookup`] and calls only if they are in the set of ops that it is given.
//!
//! [`patterns_with`] gives the true value rounded once, so the bits do not depend on the machine. [`patterns`],
//! [`xexp2`], [`xlog2`] and [`xsin`] are *faithful*: they give one of the two values that bracket the true one, and
//! for exp2, log2 and sin that is short, straight-line code that uses no type wider than the argument.
//!
//! Special values and signs of zero are IEEE's. All of this holds in every denormal mode, measured against the
//! function of the flushed argument, with the result flushed.
//!
//! ```
//! use samebits_math::graph::{Graph, Op, OpSet};
//! use samebits_math::{MathOptions, types::F16};
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F16).sin()])?;
//!
//! let ops = OpSet::of(&[Op::Fma, Op::Lookup, Op::Call]);
//! let lowered = kernel.rewrite(&samebits_math::patterns_with(false, ops, MathOptions::default()))?;
//! assert!(lowered.nodes().all(|(_, node)| !node.op().is_math()));
//! # Ok::<(), samebits_math::graph::Error>(())
//! ```
//!
//! [`Op::Fma`]: graph::Op::Fma
//! [`Op::Lookup`]: graph::Op::Lookup

#![forbid(unsafe_code)]

mod bits;
mod correct;
mod derived;
mod error;
mod functions;
mod hardware;
mod integer_power;
mod kit;
mod narrow;
mod options;
mod patterns;
mod sqrt;
mod xpow;

pub use bits::{exponent_bias, frexp, frexp_canonical, pow2if, rintk, shl, shr};
pub use correct::{evaluate, stages};
pub use derived::derived;
pub use error::Error;
pub use functions::{exp2::xexp2, log2::xlog2, sin::xsin};
pub use hardware::Hardware;
pub use integer_power::{Exponent, xpow_int};
pub use kit::angle::{cody_waite_reduction, payne_hanek_reduction};
pub use kit::faithful::sine::SinOptions;
pub use options::{Accuracy, MathOptions};
pub use patterns::{patterns, patterns_on, patterns_with};
pub use samebits_graph::{self as graph, fpenv, types};
pub use xpow::xpow;
