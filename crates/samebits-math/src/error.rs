//! Arguments that a function is not defined for.

use samebits_types::Type;

/// Why a function builds nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The function is not defined for this type.
    #[error("`{function}` is defined for {expected}, not {found}")]
    #[non_exhaustive]
    Type {
        /// The function's name.
        function: &'static str,
        /// The types that it takes, in words.
        expected: &'static str,
        /// The type that it was given.
        found: Type,
    },
    /// A shift count is negative.
    #[error("a shift count cannot be negative, and this is {0}")]
    NegativeShift(i32),
    /// The `switch_over` of a sine is out of range.
    #[error("`switch_over` is from 0 to {max}, not {0}", max = crate::reduction::MAX_CODY_WAITE)]
    SwitchOver(f64),
}

impl Error {
    pub(crate) fn of_type(
        function: &'static str,
        expected: &'static str,
        found: impl Into<Type>,
    ) -> Self {
        Self::Type { function, expected, found: found.into() }
    }
}
