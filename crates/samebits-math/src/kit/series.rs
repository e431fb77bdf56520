//! Taylor series in two parts. They are only on rare paths, so their length matters little.

use samebits_graph::Expr;

use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::Primitives;

/// The terms that are summed in two parts. The rest are under 2^-14 of the sum.
const PRECISE_TERMS: usize = 5;

/// 1/`n`!, of the type of `like`. Up to 22!, a factorial is exact in f64.
pub(crate) fn inverse_factorial(like: Expr<'_>, n: u32) -> DoubleWord<'_> {
    let factorial: f64 = (1..=n).map(f64::from).product();
    let high = 1.0 / factorial;
    DoubleWord::literal(like, &[high, high.mul_add(-factorial, 1.0) / factorial])
}

/// The polynomial in `x` with these terms, the constant one first.
pub(crate) fn sum<'g>(
    p: Primitives,
    x: DoubleWord<'g>,
    terms: &[DoubleWord<'g>],
) -> DoubleWord<'g> {
    let (first, rest) = terms.split_at(PRECISE_TERMS);
    let high = p.horner(x.high, rest.iter().map(|term| term.high));
    let tail = DoubleWord { high, low: rest[0].low };
    first.iter().rev().fold(tail, |higher, &term| p.multiply_and_add(x, higher, term))
}
