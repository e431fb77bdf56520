//! Kernels on real compilers and instruction sets, against the interpreter.
//!
//! ```
//! use samebits_check::cross::{Platform, Specimen, Suite};
//! use samebits_check::native::Toolchain;
//! use samebits_emit::{Emitter, Language};
//! use samebits_target::Target;
//!
//! let module = samebits_text::parse("fn f(x: f32) -> f32 { return copysign(1.0, x / x) }")?;
//! let suite = Suite::new(module.kernels().iter().cloned().map(Specimen::from));
//! let platform = Platform::new("C", Emitter::new(Language::C, &Target::host()), Toolchain::default());
//! assert!(platform.run(&suite)?.differences.is_empty());
//! # Ok::<(), samebits_check::Error>(())
//! ```

mod calls;
mod difference;
mod lengths;
mod platform;
mod suite;

pub use platform::{CrossReport, Platform};
pub use suite::{Specimen, Suite};
