//! Compiles emitted kernels and calls them: on this machine, under qemu or node, or on an OpenCL or CUDA device.
//!
//! A [`Toolchain`] finds the compilers, and a [`Runner`] builds a program that answers calls. A
//! [`Session`] is that program while it runs, so a crash or a hang in a kernel is only an error.
//!
//! ```
//! use samebits_run::emit::{Emitter, Language};
//! use samebits_run::fpenv::DenormalMode;
//! use samebits_run::{Native, Toolchain, graph::Graph, target::Target, types::F32};
//!
//! let graph = Graph::new("f");
//! let kernel = graph.finish(&[graph.param("x", F32).exp2()])?;
//! let emitter = Emitter::new(Language::C, &Target::host());
//! let mut session = Native::build(&emitter, &[kernel], &Toolchain::default())?.start()?;
//! let outcome = session.call(0, &[10.0f32.into()], DenormalMode::IEEE)?;
//! assert_eq!(outcome.results(), [1024.0f32.into()]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cached;
mod caller;
pub mod cleanup;
mod error;
mod flat;
pub mod float_mode;
mod hooks;
mod library;
mod native;
mod request;
pub mod runner;
mod self_test;
mod session;
mod tool;
mod toolchain;
pub mod worker;

pub use cached::LoadedKernel;
pub use caller::hardware;
pub use error::Error;
pub use flat::FlatCall;
pub use library::MappedLibrary;
pub use native::Native;
pub use runner::Runner;
pub use samebits_emit::{self as emit, fpenv, graph, target, types};
pub use samebits_interp as interp;
pub use self_test::{StoredCall, self_test};
pub use session::Session;
pub use toolchain::Toolchain;
