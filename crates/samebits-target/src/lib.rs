//! Machine descriptions as data, and the passes that lower a kernel for one.
//!
//! Lowering gives only nodes that the target has, or an error that names the op and the type.
//!
//! ```
//! use samebits_target::Target;
//! use samebits_target::graph::{Graph, Op};
//! use samebits_target::types::F32;
//!
//! let graph = Graph::new("wave");
//! let kernel = graph.finish(&[graph.param("x", F32).sin()])?;
//!
//! let lowered = Target::minimal().lower(&kernel)?;
//! assert!(lowered.nodes().all(|(_, node)| !matches!(node.op(), Op::Sin | Op::Fma)));
//! # Ok::<(), samebits_target::Error>(())
//! ```

#![forbid(unsafe_code)]

mod architecture;
mod blame;
mod error;
mod field;
mod file;
mod growth;
mod instruction;
mod integral;
mod lower;
mod modes;
mod named;
mod print;
mod stats;
mod target;

pub use architecture::{Architecture, Bug};
pub use error::Error;
pub use instruction::{Instruction, Model};
pub use lower::Lowering;
pub use samebits_array::{Role, Signature};
pub use samebits_graph::{self as graph, fpenv, types};
pub use samebits_math::{Accuracy, MathOptions};
pub use samebits_source::ParseError;
pub use samebits_vector::Registers;
pub use stats::Stats;
pub use target::Target;

macro_rules! built_in {
    ($($name:literal $(and $unlisted:literal)?),*) => {
        const NAMES: &[&str] = &["host", $($name),*];
        /// Each comes after the one that it extends.
        const FILES: &[&str] = &[$(
            include_str!(concat!("../targets/", $name, ".toml")),
            $(include_str!(concat!("../targets/", $unlisted, ".toml")),)?
        )*];
    };
}

// A file after `and` is only there to be extended, or to be the host.
built_in!("minimal" and "compiler", "x86-64-v3" and "x86-64", "x86-64-v4", "aarch64", "aarch64-sve",
    "armv7-neon", "riscv64-v", "s390x", "wasm32", "opencl", "cuda");
