//! Formulas in the working precision, which keep count of their own error.

use std::ops::{Add, Div, Mul, Neg};

use samebits_graph::Expr;

use super::{Approximation, Bound, Working};
use crate::kit::double_word::DoubleWord;
use crate::kit::real::Real;

/// A single word or a double word, as [`Working`] says. Each operation derives its bounds from its operands'.
/// None may overflow, and none may underflow unless its result is negligible.
#[derive(Clone, Copy)]
pub(crate) struct Wide<'g> {
    w: Working,
    pub high: Expr<'g>,
    pub low: Option<Expr<'g>>,
    /// A bound on the low part, against the high one.
    slack: f64,
    /// A bound on the relative error.
    pub error: f64,
}

impl Working {
    pub fn exact(self, x: Expr<'_>) -> Wide<'_> {
        self.single(x, 0.0)
    }

    pub fn single(self, x: Expr<'_>, error: f64) -> Wide<'_> {
        Wide { w: self, high: x, low: None, slack: 0.0, error }
    }

    /// `x`, whose low part is at most `slack` times its high one.
    pub fn double(self, x: DoubleWord<'_>, slack: f64, error: f64) -> Wide<'_> {
        Wide { w: self, high: x.high, low: Some(x.low), slack, error }
    }
}

impl<'g> Wide<'g> {
    /// A constant in the same graph.
    pub fn constant(self, value: impl Into<Real>) -> Self {
        let (w, parts) = (self.w, self.w.parts(value.into()));
        match parts {
            [high, 0.0] => w.exact(self.high.literal(high)),
            [high, _] if w.is_single() => w.single(self.high.literal(high), w.u()),
            _ => w.double(DoubleWord::literal(self.high, &parts), w.u(), w.u() * w.u()),
        }
    }

    pub fn parts(self) -> DoubleWord<'g> {
        DoubleWord { high: self.high, low: self.low.unwrap_or_else(|| self.high.literal(0.0)) }
    }

    /// What `change` makes of each part, which must be exact.
    pub fn map(self, change: impl Fn(Expr<'g>) -> Expr<'g>) -> Self {
        Self { high: change(self.high), low: self.low.map(change), ..self }
    }

    pub fn select(condition: Expr<'g>, a: Self, b: Self) -> Self {
        let DoubleWord { high, low } = DoubleWord::select(condition, a.parts(), b.parts());
        let (slack, error) = (a.slack.max(b.slack), a.error.max(b.error));
        Self { high, low: a.low.or(b.low).map(|_| low), slack, error, ..a }
    }

    /// With its low part made as small as can be. A product or a quotient is only as good as that is small.
    pub fn normalised(self) -> Self {
        self.low.map_or(self, |_| self.w.double(self.parts().normalised(), self.w.u(), self.error))
    }

    /// It plus `other`, which has its sign and is no greater.
    pub fn plus_smaller(self, other: Self) -> Self {
        self.sum(other, DoubleWord::fast_two_sum, 1.0)
    }

    /// It plus `other`, of any sign and size. The greater of them is at most `cancellation` times the result,
    /// which need not hold if both are exact single words.
    pub fn plus(self, other: Self, cancellation: f64) -> Self {
        self.sum(other, DoubleWord::two_sum, 2.0 * cancellation)
    }

    /// As [`plus`](Self::plus), where it is zero or is at least as great as `other`.
    pub fn plus_any_smaller(self, other: Self, cancellation: f64) -> Self {
        self.sum(other, DoubleWord::fast_two_sum, 2.0 * cancellation)
    }

    /// The sum of the magnitudes is at most `growth` times the result.
    fn sum(self, other: Self, add: fn(Expr<'g>, Expr<'g>) -> DoubleWord<'g>, growth: f64) -> Self {
        let (w, error) = (self.w, growth * self.error.max(other.error));
        if w.is_single() {
            return w.single(self.high + other.high, error + w.u());
        }
        let head = add(self.high, other.high);
        let Some(lows) = self.low.into_iter().chain(other.low).reduce(Add::add) else {
            return w.double(head, w.u(), error);
        };
        let slack = growth * self.slack.max(other.slack) + w.u();
        w.double(DoubleWord { low: head.low + lows, ..head }, slack, error + 2.0 * w.u() * slack)
    }

    /// The square root of a number that is zero or is far from underflow.
    pub fn sqrt(self) -> Self {
        let (w, p, (root, inverse)) = (self.w, self.w.p, self.w.p.root_and_inverse(self.high));
        if w.is_single() {
            return w.single(root, self.error / 2.0 + 4.0 * w.u());
        }
        let rest = p.residual(-root, root, self.high);
        let low = self.low.map_or(rest, |low| rest + low) * (inverse * 0.5);
        let slack = self.slack / 2.0 + 4.0 * w.u();
        let error = self.error / 2.0 + slack * (slack + 6.0 * w.u());
        w.double(DoubleWord { high: root, low }, slack, error)
    }

    /// A bound on the relative error, which covers the rounding of its own sum with the low part.
    pub fn bound(self) -> f64 {
        // A hundredth covers the products of errors, and the rounding of the bound.
        1.01 * (self.error + 2.0 * self.w.u() * self.slack)
    }

    pub fn approximation(self) -> Approximation<'g> {
        let error = self.bound();
        if self.w.is_single() {
            return Approximation::single(self.high, error);
        }
        let error = Bound { size: self.high.abs(), factor: error };
        Approximation::Double { value: self.parts(), error }
    }
}

/// Of two numbers that have one sign.
impl Add for Wide<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.sum(other, DoubleWord::two_sum, 1.0)
    }
}

impl Neg for Wide<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

impl Mul for Wide<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (w, p, error) = (self.w, self.w.p, self.error + other.error);
        if w.is_single() {
            return w.single(self.high * other.high, error + w.u());
        }
        let head = p.two_product(self.high, other.high);
        let crossed = [(self.low, other.high), (other.low, self.high)].into_iter();
        let low = crossed.fold(head.low, |sum, (a, b)| a.map_or(sum, |a| p.mul_add(a, b, sum)));
        // Without fma, the halves of `two_product` are cut rather than rounded, which may cost 8u².
        let slack = self.slack + other.slack + w.u();
        let rounding = self.slack * other.slack + w.u() * (3.0 * slack + 8.0 * w.u());
        w.double(DoubleWord { low, ..head }, slack, error + rounding)
    }
}

impl Div for Wide<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let (w, p, error) = (self.w, self.w.p, self.error + other.error);
        if w.is_single() {
            return w.single(p.quotient(self.high, other.high), error + 3.0 * w.u());
        }
        let inverse = p.inverse(other.high);
        let high = self.high * inverse;
        let rest = p.residual(-high, other.high, self.high);
        let rest = other.low.map_or(rest, |low| p.mul_add(-high, low, rest));
        let low = self.low.map_or(rest, |low| rest + low) * inverse;
        let slack = self.slack + other.slack + 3.0 * w.u();
        let rounding = slack * (other.slack + 9.0 * w.u());
        w.double(DoubleWord { high, low }, slack, error + rounding)
    }
}
