//! What an output language implements.

use crate::{Conventions, Error, Function, Platform};

/// An output language. [`Emitter`](crate::Emitter) lowers and guards each kernel, and a writer spells
/// the result. The example `toy_language` of the crate `samebits` is a whole one.
pub trait Writer {
    /// What the language can express.
    fn conventions(&self) -> Conventions;

    /// One source file with all of `functions`. It fails if the language cannot express one.
    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error>;
}
