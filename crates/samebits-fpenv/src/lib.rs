//! What one float operation gives, bit for bit, under a denormal mode.
//!
//! Operations are computed with integers, so no result depends on the machine that runs this crate.
//! Rounding is to nearest, ties to even, unless a conversion is given a [`Rounding`].
//! An [`Accumulator`] keeps a sum without rounding it.
//!
//! ```
//! use samebits_fpenv::types::F32;
//! use samebits_fpenv::{DenormalMode, Exceptions, FloatRules, FpEnv};
//!
//! let (min_normal, half) = (0x8080_0000, 0x3f00_0000);
//! assert_eq!(FpEnv::default().mul(F32, min_normal, half), 0x8040_0000);
//!
//! let mut x86 = FpEnv::new("preserve-sign,ieee".parse::<DenormalMode>()?, FloatRules::X86);
//! assert_eq!(x86.mul(F32, min_normal, half), 0x8000_0000);
//! assert_eq!(x86.raised(), Exceptions::UNDERFLOW | Exceptions::INEXACT);
//! # Ok::<(), samebits_fpenv::UnknownMode>(())
//! ```

#![forbid(unsafe_code)]

mod accumulator;
mod arithmetic;
mod class;
mod compare;
mod convert;
mod decimal;
mod declet;
mod denormal;
mod encoding;
mod env;
mod exceptions;
mod extended;
mod float;
mod parse;
mod round;
mod rounding;
mod rules;

pub use accumulator::{Accumulator, InvalidAccumulator};
pub use class::FloatClass;
pub use convert::ToIntegral;
pub use decimal::{Decimal, DecimalFormat, DecimalValue};
pub use denormal::{Denormal, DenormalMode, DenormalModes, UnknownMode};
pub use encoding::{Encoding, Inspection, UnknownEncoding};
pub use env::FpEnv;
pub use exceptions::Exceptions;
pub use extended::{Extended, ExtendedClass};
pub use float::Float;
pub use parse::ParseFloatError;
pub use rounding::Rounding;
pub use rules::{FloatRules, NanRule, Overflow, Tininess};
pub use samebits_types as types;
