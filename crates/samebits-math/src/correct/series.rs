//! Taylor series in two parts. They are only on rare paths, so their length matters little.

use samebits_graph::Expr;

use crate::pair::Pair;
use crate::primitives::Primitives;

/// The terms that are summed in two parts. The rest are under 2^-14 of the sum.
const PRECISE_TERMS: usize = 5;

/// 1/`n`!, of the type of `like`. Up to 22!, a factorial is exact in f64.
pub(super) fn inverse_factorial(like: Expr<'_>, n: u32) -> Pair<'_> {
    let factorial: f64 = (1..=n).map(f64::from).product();
    let high = 1.0 / factorial;
    Pair::literal(like, &[high, high.mul_add(-factorial, 1.0) / factorial])
}

/// The polynomial in `x` with these terms, the constant one first.
pub(super) fn sum<'g>(p: Primitives, x: Pair<'g>, terms: &[Pair<'g>]) -> Pair<'g> {
    let (first, rest) = terms.split_at(PRECISE_TERMS);
    let high = p.horner(x.high, rest.iter().map(|term| term.high));
    let tail = Pair { high, low: rest[0].low };
    first.iter().rev().fold(tail, |higher, &term| p.multiply_and_add(x, higher, term))
}
