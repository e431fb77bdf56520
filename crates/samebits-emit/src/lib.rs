//! C, Rust, CUDA, OpenCL C and LLVM IR that give the interpreter's bits.
//!
//! An [`Emitter`] lowers kernels for a target and writes them as source that needs no math library.
//! The code gives the interpreter's bits whatever flags it is built with and whatever float mode its
//! caller is in, or else it does not build.
//!
//! ```
//! use samebits_emit::graph::Graph;
//! use samebits_emit::target::Lowering;
//! use samebits_emit::types::F32;
//! use samebits_emit::{Emitter, Language};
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
mod c_family;
mod conventions;
mod cuda;
mod emitter;
mod error;
mod language;
mod lines;
mod llvm;
mod names;
mod opencl;
mod parallel;
mod prepare;
mod rust;
mod writer;

pub use c::MODE_SWITCH;
pub use conventions::{Conventions, Platform};
pub use emitter::{Emitter, Output};
pub use error::Error;
pub use language::Language;
pub use prepare::barrier::{is_barrier, with_barriers};
pub use prepare::definition::Passing;
pub use prepare::function::Function;
pub use prepare::plan::{Item, Rare, plan};
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_target as target;
pub use writer::Writer;
