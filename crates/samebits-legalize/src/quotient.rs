//! Correctly rounded division from an estimate of the reciprocal, by Ziv's method.
//!
//! Below, u is the unit roundoff. For a first quotient q, the remainder r = a - q · b is rounded only once, so the true
//! quotient is q + r/b. Two products of r bracket r/b. If both sums round to one value, that is the answer.

use samebits_fpenv::Float;
use samebits_graph::{Error, Expr, Graph, Literal, Op, OpSet, Subroutine};
use samebits_types::ScalarFloatMode;

use crate::fields::Fields;
use crate::soft;

/// The greatest relative error that an estimate may have.
pub const COARSEST_ESTIMATE: f64 = 1.0 / 16.0;

/// Long division in integers, with no flushing.
pub(crate) fn slow_division(format: ScalarFloatMode) -> Result<Subroutine, Error> {
    let graph = Graph::new(format!("div_{format}_slow"));
    let operands = ["a", "b"].map(|name| Fields { value: graph.param(name, format), format });
    graph.finish(&[soft::arithmetic(Op::Div, &operands)]).and_then(Subroutine::new)
}

/// A way to divide in one format.
#[derive(Clone, Copy)]
pub(crate) struct Divider {
    format: ScalarFloatMode,
    ops: OpSet,
    /// The relative error of `rcp_estimate`, if that may be used.
    estimate: Option<f64>,
}

impl Divider {
    /// `None` unless the machine has the `ops` that it takes.
    pub fn new(format: ScalarFloatMode, ops: OpSet, estimate: Option<f64>) -> Option<Self> {
        let needed = OpSet::of(&[Op::Add, Op::Sub, Op::Mul, Op::Eq, Op::Lt, Op::Select]);
        ops.contains(needed).then_some(Self { format, ops, estimate })
    }

    fn u(self) -> f64 {
        1.0 / (1u64 << self.format.significand_bits()) as f64
    }

    /// `a / b` in any denormal mode. `slow` is the same, and serves the cases that are in doubt.
    pub fn quotient<'g>(self, a: Expr<'g>, b: Expr<'g>, slow: Expr<'g>) -> Expr<'g> {
        let (inverse, shortfall) = self.inverse(b);
        let first = a * inverse;
        let (head, remainder) = self.remainder(a, b, first);
        // Rounding the remainder and its product adds at most 2u, so `least` is not too large. The factor makes up for
        // those two, its own rounding and the shortfall.
        let (u, least) = (self.u(), remainder * inverse);
        let factor = 1.0 + ((shortfall + 3.25 * u) / (2.0 * u)).ceil() * 2.0 * u;
        let [near, far] = [least, least * factor].map(|correction| head + correction);

        // From here up, no part of the remainder is subnormal. An overflow or a NaN at any step makes the gap a NaN.
        let precision = u64::from(self.format.significand_bits());
        let limit = (2 * precision + 3) * self.format.min_normal();
        let is_small = |size: Expr<'g>| size.lt(Literal::Bits(limit));
        let mut is_unusual = match self.ops.has(Op::Min) {
            true => is_small(a.abs().min(b.abs()).min(first.abs())),
            false => is_small(a.abs()) | is_small(b.abs()) | is_small(first.abs()),
        };
        if self.ops.has(Op::Fma) {
            // Without fma, the split of so large a divisor overflows.
            is_unusual = is_unusual | b.abs().gt(Literal::Bits(2 * self.format.one() - limit));
        }
        let gap = far - near;
        let is_in_doubt =
            is_unusual | if self.ops.has(Op::Ne) { gap.differs(0.0) } else { !gap.equals(0.0) };

        // Zeros are ordinary data, and must not take the slow path.
        let has_zero = Fields { value: a, format: self.format }.is_zero();
        let is_zero = has_zero & !is_small(b.abs()) & (a * b).equals(0.0);
        is_in_doubt.select_rare((is_in_doubt & !is_zero).select_rare(slow, a * b), near)
    }

    /// A value that is short of 1/`b` by at least 2u of it, and the most that it may be short by.
    fn inverse(self, b: Expr<'_>) -> (Expr<'_>, f64) {
        let (u, (mut inverse, mut error)) = (self.u(), self.guess(b));
        // A step of Newton's method squares the error, and its three roundings add under 3.25u.
        while error * error > 4.0 * u {
            (inverse, error) = (inverse * (2.0 - b * inverse), error * error + 3.25 * u);
        }
        (inverse * ((2.0 - 6.0 * u) - b * inverse), error * error + 9.5 * u)
    }

    /// About 1/`b`, and the bound on its relative error.
    fn guess(self, b: Expr<'_>) -> (Expr<'_>, f64) {
        let format = self.format;
        if let Some(bits) = b.constant() {
            let inverse = Float::from_f64(format, 1.0 / Float::from_bits(format, bits).to_f64());
            return (b.literal(Literal::Bits(inverse.bits())), 2.0 * self.u());
        }
        self.estimate.map(|error| (b.rcp_estimate(), error)).unwrap_or_else(|| {
            // Bits are nearly a logarithm. This offset balances the error of negating them, at 5.1%.
            let offset = ((5.0 - 24f64.sqrt()) * format.min_normal() as f64) as u64;
            ((b.to_bits().literal(2 * format.one() - offset) - b.to_bits()).bitcast(format), 0.052)
        })
    }

    /// A value near `first`, and `a` less its product with `b`, rounded once.
    fn remainder<'g>(self, a: Expr<'g>, b: Expr<'g>, first: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        if self.ops.has(Op::Fma) {
            return (first, (-b).fma(first, a));
        }
        // Veltkamp's split leaves half of the bits, so both products are exact, and so is the first difference.
        let [head, b_head] = [first, b].map(|x| {
            let scaled = x * (f64::from(1 << self.format.significand_bits().div_ceil(2)) + 1.0);
            scaled - (scaled - x)
        });
        (head, (a - head * b_head) - head * (b - b_head))
    }
}
