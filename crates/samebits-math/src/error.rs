//! Arguments that a function is not defined for.

use samebits_types::Type;

/// The greatest angle that Cody and Waite's reduction is offered for.
pub(crate) const MAX_CODY_WAITE: f64 = 39800.0;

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
    #[error("`switch_over` is from 0 to {max}, not {0}", max = MAX_CODY_WAITE)]
    SwitchOver(f64),
    /// An untyped exponent has bounds that no type holds.
    #[error(
        "neither i64 nor u64 holds the bounds of this exponent, and a power reads all its bits"
    )]
    Exponent,
    /// `sqrt` is to go through `xpow`, and also to be correctly rounded.
    #[error("`sqrt` cannot have the accuracy `correct` if it goes through `xpow`")]
    SqrtByXpow,
    /// No accuracy has this name.
    #[error("an accuracy is `faithful` or `correct`")]
    UnknownAccuracy,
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
