//! The IEEE 754 exception flags.

use std::fmt;

bitflags::bitflags! {
    /// A set of exceptions. It prints as lower-case names joined by commas.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Exceptions: u8 {
        /// The operation has no meaningful result, or read a signalling NaN.
        const INVALID = 1;
        /// Finite operands gave an exactly infinite result.
        const DIVIDE_BY_ZERO = 1 << 1;
        /// The rounded result is too large for its format.
        const OVERFLOW = 1 << 2;
        /// The result is tiny and inexact, or was flushed.
        const UNDERFLOW = 1 << 3;
        /// The result differs from the exact one.
        const INEXACT = 1 << 4;
    }
}

impl fmt::Display for Exceptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"));
        f.write_str(&names.collect::<Vec<_>>().join(","))
    }
}
