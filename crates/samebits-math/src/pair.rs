//! Numbers of about twice a format's precision.

use samebits_fpenv::Float;
use samebits_graph::{Expr, Op};

use crate::primitives::Primitives;

/// The unevaluated sum of a value and a much smaller correction.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'g> {
    pub high: Expr<'g>,
    pub low: Expr<'g>,
}

impl<'g> Pair<'g> {
    /// `a + b` exactly, if `a` is a multiple of the last place of `b`, as it is if it is larger.
    pub fn sum(a: Expr<'g>, b: Expr<'g>) -> Self {
        let high = a + b;
        Self { high, low: (a - high) + b }
    }

    /// A constant of the type of `like`.
    pub fn literal(like: Expr<'g>, parts: &[f64]) -> Self {
        Self { high: like.literal(parts[0]), low: like.literal(parts[1]) }
    }

    pub fn select(condition: Expr<'g>, a: Self, b: Self) -> Self {
        Self { high: condition.select(a.high, b.high), low: condition.select(a.low, b.low) }
    }

    /// The same number, with a low part that is under half a last place of the high one.
    pub fn normalised(self) -> Self {
        Self::sum(self.high, self.low)
    }

    pub fn rounded(self) -> Expr<'g> {
        self.high + self.low
    }
}

impl Primitives {
    /// `a * b`.
    pub fn product<'g>(self, a: Expr<'g>, b: Expr<'g>) -> Pair<'g> {
        let high = a * b;
        if self.has(Op::Fma) {
            return Pair { high, low: a.fma(b, -high) };
        }
        let (a, b) = (self.halves(a), self.halves(b));
        Pair {
            high,
            low: (a.high * b.high - high) + a.high * b.low + a.low * b.high + a.low * b.low,
        }
    }

    /// `x` as two parts of about half its bits each, whose products are exact.
    fn halves(self, x: Expr<'_>) -> Pair<'_> {
        let mask =
            self.format.bits_type().mask() & !0 << self.format.significand_bits().div_ceil(2);
        if let Some(bits) = x.constant() {
            let [whole, high] =
                [bits, bits & mask].map(|bits| Float::from_bits(self.format, bits).to_f64());
            return Pair::literal(x, &[high, whole - high]);
        }
        let high = (x.to_bits() & mask).bitcast(self.format);
        Pair { high, low: x - high }
    }

    /// `a * b + c`, where the two nearly cancel. The product is not rounded, even without fma.
    pub fn residual<'g>(self, a: Expr<'g>, b: Expr<'g>, c: Expr<'g>) -> Expr<'g> {
        if self.has(Op::Fma) {
            return a.fma(b, c);
        }
        let product = self.product(a, b);
        (c + product.high) + product.low
    }

    /// `a * b + c`, where `c` is zero or the product is at most about half of it.
    pub fn product_and_sum<'g>(self, a: Expr<'g>, b: Expr<'g>, c: Expr<'g>) -> Pair<'g> {
        if self.has(Op::Fma) {
            let high = a.fma(b, c);
            return Pair { high, low: a.fma(b, c - high) };
        }
        let product = self.product(a, b);
        let sum = Pair::sum(c, product.high);
        Pair { high: sum.high, low: sum.low + product.low }
    }

    /// `a * b`.
    pub fn multiply<'g>(self, a: Pair<'g>, b: Pair<'g>) -> Pair<'g> {
        self.with_cross_terms(self.product(a.high, b.high), a, b)
    }

    /// `a * b + c`, on the terms of [`product_and_sum`](Self::product_and_sum).
    pub fn multiply_and_add<'g>(self, a: Pair<'g>, b: Pair<'g>, c: Pair<'g>) -> Pair<'g> {
        let Pair { high, low } = self.product_and_sum(a.high, b.high, c.high);
        self.with_cross_terms(Pair { high, low: low + c.low }, a, b)
    }

    fn with_cross_terms<'g>(self, main: Pair<'g>, a: Pair<'g>, b: Pair<'g>) -> Pair<'g> {
        let low = self.mul_add(a.low, b.high, self.mul_add(a.high, b.low, main.low));
        Pair { high: main.high, low }
    }
}
