//! One element of a value.

/// One lane: its bits, and which of them another machine might have chosen otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lane {
    pub bits: u64,
    pub nondet: u64,
}

impl From<u64> for Lane {
    fn from(bits: u64) -> Self {
        Self { bits, nondet: 0 }
    }
}
