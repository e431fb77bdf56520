//! Ranges whose start and size are polynomials.

use super::compare::{known_le, known_lt};
use super::{Coefficient, PolyInt, sum};

/// The integers from `start` up to but excluding `start + size`. It is empty where `size <= 0`.
///
/// A `known_*` answer is never wrong and a `maybe_*` answer never misses. The end is computed
/// exactly, so it may lie beyond `C`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PolyRange<const N: usize, C: Coefficient> {
    start: PolyInt<N, C>,
    size: PolyInt<N, C>,
}

impl<const N: usize, C: Coefficient> PolyRange<N, C> {
    /// The `size` integers from `start` on.
    pub fn new(start: impl Into<PolyInt<N, C>>, size: impl Into<PolyInt<N, C>>) -> Self {
        Self { start: start.into(), size: size.into() }
    }

    /// The first integer.
    pub fn start(self) -> PolyInt<N, C> {
        self.start
    }

    /// The number of integers.
    pub fn size(self) -> PolyInt<N, C> {
        self.size
    }

    fn end(self) -> [i128; N] {
        sum(self.start.wide(), self.size.wide())
    }

    /// Whether the two may share an integer.
    pub fn maybe_overlaps(self, other: Self) -> bool {
        let pairs = [(self, other), (other, self), (self, self), (other, other)];
        pairs.iter().all(|(a, b)| !known_le(b.end(), a.start.wide()))
    }

    /// Whether the two share an integer for every X.
    pub fn known_overlaps(self, other: Self) -> bool {
        let pairs = [(self, other), (other, self), (self, self), (other, other)];
        pairs.iter().all(|(a, b)| known_lt(a.start.wide(), b.end()))
    }

    /// Whether `inner` starts and ends within `self` for every X.
    pub fn known_encloses(self, inner: Self) -> bool {
        self.start.known_le(inner.start) && known_le(inner.end(), self.end())
    }

    /// Whether `point` may be in the range.
    pub fn maybe_contains(self, point: impl Into<PolyInt<N, C>>) -> bool {
        let point = point.into();
        self.start.maybe_le(point) && !known_le(self.end(), point.wide())
    }

    /// Whether `point` is in the range for every X.
    pub fn known_contains(self, point: impl Into<PolyInt<N, C>>) -> bool {
        let point = point.into();
        self.start.known_le(point) && known_lt(point.wide(), self.end())
    }
}
