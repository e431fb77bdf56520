//! Double-word arithmetic: numbers of about twice a format's precision.

use samebits_fpenv::Float;
use samebits_graph::{Expr, Op};

use crate::kit::primitives::Primitives;

/// The unevaluated sum of a value and a much smaller correction.
#[derive(Clone, Copy)]
pub(crate) struct DoubleWord<'g> {
    pub high: Expr<'g>,
    pub low: Expr<'g>,
}

impl<'g> DoubleWord<'g> {
    /// `a + b` exactly, if `a` is a multiple of the last place of `b`, as it is if it is larger.
    pub fn fast_two_sum(a: Expr<'g>, b: Expr<'g>) -> Self {
        let high = a + b;
        Self { high, low: (a - high) + b }
    }

    /// `a + b` exactly.
    pub fn two_sum(a: Expr<'g>, b: Expr<'g>) -> Self {
        let high = a + b;
        let share = high - a;
        Self { high, low: (a - (high - share)) + (b - share) }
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
        Self::fast_two_sum(self.high, self.low)
    }

    pub fn rounded(self) -> Expr<'g> {
        self.high + self.low
    }
}

impl Primitives {
    /// `a * b`, exactly. Without fma, the smallest partial product may round.
    pub fn two_product<'g>(self, a: Expr<'g>, b: Expr<'g>) -> DoubleWord<'g> {
        let high = a * b;
        if self.has(Op::Fma) {
            return DoubleWord { high, low: a.fma(b, -high) };
        }
        let (a, b) = (self.halves(a), self.halves(b));
        DoubleWord {
            high,
            low: (a.high * b.high - high) + a.high * b.low + a.low * b.high + a.low * b.low,
        }
    }

    /// `x` as two parts of about half its bits each, whose products are exact.
    fn halves(self, x: Expr<'_>) -> DoubleWord<'_> {
        let mask =
            self.format.bits_type().mask() & !0 << self.format.significand_bits().div_ceil(2);
        if let Some(bits) = x.constant() {
            let [whole, high] =
                [bits, bits & mask].map(|bits| Float::from_bits(self.format, bits).to_f64());
            return DoubleWord::literal(x, &[high, whole - high]);
        }
        let high = (x.to_bits() & mask).bitcast(self.format);
        DoubleWord { high, low: x - high }
    }

    /// `a * b + c`, where the two nearly cancel. The product is not rounded, even without fma.
    pub fn residual<'g>(self, a: Expr<'g>, b: Expr<'g>, c: Expr<'g>) -> Expr<'g> {
        if self.has(Op::Fma) {
            return a.fma(b, c);
        }
        let product = self.two_product(a, b);
        (c + product.high) + product.low
    }

    /// `a * b + c`, where `c` is zero or the product is at most about half of it.
    pub fn product_and_sum<'g>(self, a: Expr<'g>, b: Expr<'g>, c: Expr<'g>) -> DoubleWord<'g> {
        if self.has(Op::Fma) {
            let high = a.fma(b, c);
            return DoubleWord { high, low: a.fma(b, c - high) };
        }
        let product = self.two_product(a, b);
        let sum = DoubleWord::fast_two_sum(c, product.high);
        DoubleWord { high: sum.high, low: sum.low + product.low }
    }

    /// `a * b`.
    pub fn multiply<'g>(self, a: DoubleWord<'g>, b: DoubleWord<'g>) -> DoubleWord<'g> {
        self.with_cross_terms(self.two_product(a.high, b.high), a, b)
    }

    /// `a * b + c`, on the terms of [`product_and_sum`](Self::product_and_sum).
    pub fn multiply_and_add<'g>(
        self,
        a: DoubleWord<'g>,
        b: DoubleWord<'g>,
        c: DoubleWord<'g>,
    ) -> DoubleWord<'g> {
        let DoubleWord { high, low } = self.product_and_sum(a.high, b.high, c.high);
        self.with_cross_terms(DoubleWord { high, low: low + c.low }, a, b)
    }

    fn with_cross_terms<'g>(
        self,
        main: DoubleWord<'g>,
        a: DoubleWord<'g>,
        b: DoubleWord<'g>,
    ) -> DoubleWord<'g> {
        let low = self.mul_add(a.low, b.high, self.mul_add(a.high, b.low, main.low));
        DoubleWord { high: main.high, low }
    }
}
