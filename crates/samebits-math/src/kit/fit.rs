//! Polynomials that are fitted when they are first needed.

use std::f64::consts::PI;

use super::real::Real;

/// The coefficients, the constant one first, of the polynomial that meets `f` at `count` Chebyshev nodes
/// between -1 and 1. An even count has no node at zero.
pub(crate) fn interpolated(count: usize, f: impl Fn(Real) -> Real) -> Vec<Real> {
    // The nodes need not be exact. A series keeps them free of the machine's own cosine.
    let node = |at: usize| Real::from(PI * ((at as f64 + 0.5) / count as f64 - 0.5)).sin();
    let nodes = Vec::from_iter((0..count).map(|at| Real::from(node(at).rounded(24))));
    let mut terms = Vec::from_iter(nodes.iter().cloned().map(f));
    // Newton's divided differences, and then his form multiplied out.
    for order in 1..count {
        for at in (order..count).rev() {
            let span = nodes[at].clone() - nodes[at - order].clone();
            terms[at] = (terms[at].clone() - terms[at - 1].clone()) / span;
        }
    }
    for order in (0..count - 1).rev() {
        for at in order..count - 1 {
            terms[at] = terms[at].clone() - nodes[order].clone() * terms[at + 1].clone();
        }
    }
    terms
}

/// Drops the last of `terms` by Chebyshev's economisation, and gives the most that this changes between -1 and 1.
pub(crate) fn economise(terms: &mut Vec<Real>) -> f64 {
    let mut term = terms.pop().expect("a polynomial has terms");
    let (n, change) = (terms.len(), term.size() * 2.0 / (1u128 << terms.len()) as f64);
    // The coefficients of T_n follow one from another.
    for k in 1..=n / 2 {
        let ratio = [(n - 2 * k + 2) * (n - 2 * k + 1), 4 * k * (n - k)];
        term = -term * ratio[0] as f64 / ratio[1] as f64;
        terms[n - 2 * k] = terms[n - 2 * k].clone() - term.clone();
    }
    change
}

/// A polynomial with this many terms for `f` within `radius` of zero, and the most that it is off.
pub(crate) fn near_minimax(terms: usize, radius: f64, f: impl Fn(Real) -> Real) -> (Vec<f64>, f64) {
    /// So many that what the interpolation misses is nothing beside what is dropped from it.
    const NODES: usize = 24;
    let mut all = interpolated(NODES, |t| f(t * radius));
    let change = (terms..NODES).map(|_| economise(&mut all)).sum();
    let scaled = |(n, term): (i32, Real)| term.rounded(f64::MANTISSA_DIGITS) / radius.powi(n);
    ((0..).zip(all).map(scaled).collect(), change)
}
