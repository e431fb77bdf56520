//! C, OpenCL C and LLVM IR that give the interpreter's bits.
//!
//! An [`Emitter`] lowers kernels for a target and writes them as source that needs no math library.
//! The code stays right at any optimisation level, although compilers fold floats as if nothing were
//! flushed and no NaN were signalling.
//!
//! ```
//! use samebits_emit::{Emitter, Language};
//! use samebits_graph::Graph;
//! use samebits_target::Lowering;
//! use samebits_types::F32;
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F32).sin()])?;
//!
//! let emitter = Emitter::new(Language::C, &"aarch64".parse()?).with_lowering(Lowering::default().with_map(true));
//! let output = emitter.emit(&[kernel])?;
//! assert!(output.header().contains("void wave(const float *p_x, float *p_out, size_t p_n);"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod c;
mod emitter;
mod error;
mod function;
mod guard;
mod hide;
mod lines;
mod llvm;
mod names;
mod permute;
mod plan;

pub use c::MODE_SWITCH;
pub use emitter::{Emitter, Language, Output};
pub use error::Error;
pub use function::{Function, Passing};
