//! Reads and prints the samebits text format, `.sb`. With the default feature `llvm`, the module
//! `llvm` is the crate `samebits-llvm`, which reads LLVM IR.
//!
//! Printing a module and reading it again gives the same module, bit for bit.
//!
//! ```
//! let module = samebits_text::parse("fn half(x: f32) -> f32 { y = x / 2; return y }")?;
//! let text = samebits_text::print(&module);
//! assert_eq!(text, "layout portable\n\nfn half(x: f32) -> f32 {\n  return x / 2.0\n}\n");
//!
//! let error = samebits_text::parse("fn f(x: f32) -> f32 { return x % 2 }").unwrap_err();
//! assert_eq!(error.message(), "`%` takes integers, not f32");
//! assert_eq!(error.location().column, 32);
//! # Ok::<(), samebits_text::ParseError>(())
//! ```

#![forbid(unsafe_code)]

mod lexer;
mod parse;

pub use parse::{parse, parse_bytes, parse_literal};
pub use samebits_graph::print::{print, print_kernel, print_literal, print_operation};
pub use samebits_graph::{self as graph, fpenv, types};
#[cfg(feature = "llvm")]
pub use samebits_llvm as llvm;
pub use samebits_source::{MAX_SOURCE_SIZE, NOT_TEXT, ParseError, decode, to_text};
