//! How hard a check tries.

/// How much a check tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Every input up to 16 bits, and samples of the rest, which take seconds.
    Quick,
    /// Every input up to 32 bits, and ten million samples of the rest.
    Full,
}
