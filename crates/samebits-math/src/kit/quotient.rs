//! Quotients and square roots to within a few last places, with or without an instruction for them.
//! Operands are far from overflow and underflow, and u is the unit roundoff.

use samebits_graph::{Expr, Literal, Op};
use samebits_types::F32;

use super::primitives::Primitives;

impl Primitives {
    /// `a` / `b`, within 3u.
    pub fn quotient<'g>(self, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
        if self.has(Op::Div) { a / b } else { a * self.inverse(b) }
    }

    /// 1/`d`, within 2u.
    pub fn inverse(self, d: Expr<'_>) -> Expr<'_> {
        if self.has(Op::Div) {
            return 1.0 / d;
        }
        let guess = self.rough_inverse(d);
        self.mul_add(guess, self.mul_add(-d, guess, 1.0), guess)
    }

    /// 1/`d` to two thirds of the precision.
    pub fn rough_inverse(self, d: Expr<'_>) -> Expr<'_> {
        // Bits are nearly a logarithm. This offset balances the error of negating them, at 5%.
        let offset = ((5.0 - 24f64.sqrt()) * self.format.min_normal() as f64) as u64;
        let guess = (d.to_bits().literal(2 * self.format.one() - offset) - d.to_bits())
            .bitcast(self.format);
        // 1/(1 - e) = (1 + e)(1 + e²)(1 + e⁴)…
        let errors = std::iter::successors(Some(self.mul_add(-d, guess, 1.0)), |&e| Some(e * e));
        errors
            .take(if self.format == F32 { 2 } else { 3 })
            .fold(guess, |y, e| self.mul_add(y, e, y))
    }

    /// 1/√`x` to over half of the precision.
    pub fn rough_inverse_root(self, x: Expr<'_>) -> Expr<'_> {
        // This offset balances the error of halving and negating the bits.
        let origin = self.format.one() / 2 * 3 - (0.0675 * self.format.min_normal() as f64) as u64;
        let guess = (x.to_bits().literal(origin) - (x.to_bits() >> 1)).bitcast(self.format);
        let steps = if self.format == F32 { 2 } else { 3 };
        (0..steps).fold(guess, |y, _| y * self.mul_add(x * -0.5 * y, y, 1.5))
    }

    /// √`x` within 4u, and 1/√`x` within 3u. Where `x` is +0, that is some finite number.
    pub fn root_and_inverse(self, x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
        if self.has(Op::Sqrt) {
            let root = x.sqrt();
            return (root, self.inverse(root + Literal::Bits(8 * self.format.min_normal())));
        }
        let y = self.rough_inverse_root(x);
        let inverse = self.mul_add(y * 0.5, self.mul_add(-(x * y), y, 1.0), y);
        (x * inverse, inverse)
    }
}
