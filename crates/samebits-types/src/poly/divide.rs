//! Multiples, division and alignment. Each answer holds for every X.

use core::array;

use super::compare::{known_le, known_lt};
use super::{Coefficient, PolyInt, difference};

fn round_down(value: i128, alignment: i128) -> i128 {
    value - value.rem_euclid(alignment)
}

fn round_up(value: i128, alignment: i128) -> i128 {
    -round_down(-value, alignment)
}

fn positive(value: impl Into<i128>) -> Option<i128> {
    Some(value.into()).filter(|&value| value > 0)
}

impl<const N: usize, C: Coefficient> PolyInt<N, C> {
    /// Whether `self` is a multiple of `divisor` for every X. Nothing is a multiple of zero.
    pub fn is_multiple_of(self, divisor: impl Into<Self>) -> bool {
        self.wide_exact_div(divisor.into()).is_some()
    }

    /// The polynomial `q` with `self == q * divisor`, if there is one and it fits. Either it or
    /// `divisor` is a constant.
    pub fn exact_div(self, divisor: impl Into<Self>) -> Option<Self> {
        Self::narrow(self.wide_exact_div(divisor.into())?)
    }

    fn wide_exact_div(self, divisor: Self) -> Option<[i128; N]> {
        let (a, b) = (self.wide(), divisor.wide());
        let lead = b.iter().rposition(|&c| c != 0)?;
        if lead == 0 {
            return a.iter().all(|c| c % b[0] == 0).then(|| a.map(|c| c / b[0]));
        }
        let factor = a[lead] / b[lead];
        let is_exact = a == b.map(|c| c.saturating_mul(factor));
        is_exact.then(|| array::from_fn(|i| if i == 0 { factor } else { 0 }))
    }

    /// The quotient, rounded towards zero, and the remainder, if the quotient is the same for
    /// every X and `divisor` never is zero or changes its sign.
    pub fn constant_div_rem(self, divisor: impl Into<Self>) -> Option<(C, Self)> {
        let (a, b) = (self.wide(), divisor.into().wide());
        let quotient = a[0].checked_div(b[0])?;
        let remainder = difference(a, Self::narrow(b.map(|c| c.saturating_mul(quotient)))?.wide());

        let size = b.map(|c| c * b[0].signum());
        let is_small = known_lt(remainder, size) && known_lt(remainder.map(|c| -c), size);
        let has_sign_of_a = known_le([0; N], remainder.map(|c| c * a[0].signum()));
        if !is_small || (quotient != 0 && !has_sign_of_a) {
            return None;
        }
        Some((C::try_from(quotient).ok()?, Self::narrow(remainder)?))
    }

    /// `self` modulo a positive `alignment`, if that is the same for every X.
    pub fn misalignment(self, alignment: C) -> Option<C> {
        let (wide, alignment) = (self.wide(), positive(alignment)?);
        let is_constant = wide[1..].iter().all(|c| c % alignment == 0);
        C::try_from(wide[0].rem_euclid(alignment)).ok().filter(|_| is_constant)
    }

    /// The greatest power of two that divides `self` for every X. `None` for zero.
    pub fn known_alignment(self) -> Option<u64> {
        let bits = self.wide().iter().fold(0, |bits, c| bits | c);
        1u64.checked_shl(bits.trailing_zeros())
    }

    /// `self` rounded up to a multiple of `alignment`, if that is a polynomial and fits.
    pub fn align_up(self, alignment: C) -> Option<Self> {
        self.misalignment(alignment)?;
        self.aligned_upper_bound(alignment)
    }

    /// `self` rounded down to a multiple of `alignment`, if that is a polynomial and fits.
    pub fn align_down(self, alignment: C) -> Option<Self> {
        self.misalignment(alignment)?;
        self.aligned_lower_bound(alignment)
    }

    /// The least polynomial multiple of `alignment` that `self` never exceeds, if it fits.
    pub fn aligned_upper_bound(self, alignment: C) -> Option<Self> {
        let alignment = positive(alignment)?;
        Self::narrow(self.wide().map(|c| round_up(c, alignment)))
    }

    /// The greatest polynomial multiple of `alignment` that never exceeds `self`, if it fits.
    pub fn aligned_lower_bound(self, alignment: C) -> Option<Self> {
        let alignment = positive(alignment)?;
        Self::narrow(self.wide().map(|c| round_down(c, alignment)))
    }
}
