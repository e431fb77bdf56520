//! Comparisons and bounds. `maybe_*` holds for some X, and `known_*` for every X.

use core::array;

use super::{Coefficient, PolyInt, difference};

/// Whether `a <= b` for every X.
pub(super) fn known_le<const N: usize>(a: [i128; N], b: [i128; N]) -> bool {
    a.iter().zip(b).all(|(&a, b)| a <= b)
}

/// Whether `a < b` for every X.
pub(super) fn known_lt<const N: usize>(a: [i128; N], b: [i128; N]) -> bool {
    a[0] < b[0] && known_le(a, b)
}

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

impl<const N: usize, C: Coefficient> PolyInt<N, C> {
    /// Whether the two are equal for some X.
    ///
    /// Exact up to `N` = 2. Past that it is the coin problem, and the answer may be `true` for a
    /// small gap that the coefficients cannot in fact make up.
    pub fn maybe_eq(self, other: impl Into<Self>) -> bool {
        let gap = difference(self.wide(), other.into().wide());
        let (constant, slopes) = (gap[0], &gap[1..]);
        let can_close = slopes.iter().any(|slope| slope.signum() == -constant.signum());
        constant == 0 || (can_close && constant % slopes.iter().copied().fold(0, gcd) == 0)
    }

    /// Whether the two differ for some X.
    pub fn maybe_ne(self, other: impl Into<Self>) -> bool {
        !self.known_eq(other)
    }

    /// Whether `self < other` for some X.
    pub fn maybe_lt(self, other: impl Into<Self>) -> bool {
        !self.known_ge(other)
    }

    /// Whether `self <= other` for some X.
    pub fn maybe_le(self, other: impl Into<Self>) -> bool {
        !self.known_gt(other)
    }

    /// Whether `self > other` for some X.
    pub fn maybe_gt(self, other: impl Into<Self>) -> bool {
        !self.known_le(other)
    }

    /// Whether `self >= other` for some X.
    pub fn maybe_ge(self, other: impl Into<Self>) -> bool {
        !self.known_lt(other)
    }

    /// Whether the two are equal for every X.
    pub fn known_eq(self, other: impl Into<Self>) -> bool {
        self == other.into()
    }

    /// Whether the two differ for every X.
    pub fn known_ne(self, other: impl Into<Self>) -> bool {
        !self.maybe_eq(other)
    }

    /// Whether `self < other` for every X.
    pub fn known_lt(self, other: impl Into<Self>) -> bool {
        known_lt(self.wide(), other.into().wide())
    }

    /// Whether `self <= other` for every X.
    pub fn known_le(self, other: impl Into<Self>) -> bool {
        known_le(self.wide(), other.into().wide())
    }

    /// Whether `self > other` for every X.
    pub fn known_gt(self, other: impl Into<Self>) -> bool {
        other.into().known_lt(self)
    }

    /// Whether `self >= other` for every X.
    pub fn known_ge(self, other: impl Into<Self>) -> bool {
        other.into().known_le(self)
    }

    /// Whether the same one of the two is no greater than the other for every X.
    pub fn ordered(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        self.known_le(other) || self.known_ge(other)
    }

    /// The lesser of the two, if they are [`ordered`](Self::ordered).
    pub fn ordered_min(self, other: impl Into<Self>) -> Option<Self> {
        let other = other.into();
        self.ordered(other).then(|| self.lower_bound(other))
    }

    /// The greater of the two, if they are [`ordered`](Self::ordered).
    pub fn ordered_max(self, other: impl Into<Self>) -> Option<Self> {
        let other = other.into();
        self.ordered(other).then(|| self.upper_bound(other))
    }

    /// The greatest polynomial that never exceeds either.
    pub fn lower_bound(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self(array::from_fn(|i| self.0[i].min(other.0[i])))
    }

    /// The least polynomial that neither ever exceeds.
    pub fn upper_bound(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self(array::from_fn(|i| self.0[i].max(other.0[i])))
    }

    /// The least value over every X, if there is one.
    pub fn min_value(self) -> Option<C> {
        self.known_ge(self.0[0]).then_some(self.0[0])
    }

    /// The greatest value over every X, if there is one.
    pub fn max_value(self) -> Option<C> {
        self.known_le(self.0[0]).then_some(self.0[0])
    }
}
