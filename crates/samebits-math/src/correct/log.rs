//! Logarithms. No f32 is subnormal as an f64.

use samebits_graph::Expr;

use super::{Paths, to_odd};
use crate::coefficients::{LOG_HIGH, LOG_LOW, LOG1P_ESTIMATE, LOG2_E};
use crate::log::{Reduced, precise_log, reduce, special_values};
use crate::pair::Pair;
use crate::primitives::Primitives;

pub(super) fn log(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let reduced = reduce(p, x.to_bits());
    let estimate = p.mul_add(reduced.e, std::f64::consts::LN_2, of_mantissa(p, reduced));
    paths(p, x, estimate, precise_log(p, reduced))
}

pub(super) fn log2(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let (reduced, log2_e) = (reduce(p, x.to_bits()), Pair::literal(x, p.pick(&LOG2_E)));
    let estimate = p.mul_add(of_mantissa(p, reduced), log2_e.high, reduced.e);
    paths(p, x, estimate, p.multiply(precise_log(p, reduced), log2_e))
}

fn paths<'g>(p: Primitives, x: Expr<'g>, estimate: Expr<'g>, precise: Pair<'g>) -> Paths<'g> {
    Paths { estimate, is_outside: p.is_unusual(x), precise: special_values(x, to_odd(precise)) }
}

/// An estimate of log(m).
fn of_mantissa<'g>(p: Primitives, Reduced { row, r, .. }: Reduced<'g>) -> Expr<'g> {
    let table: Vec<f64> = LOG_HIGH.f64.iter().zip(LOG_LOW.f64).map(|(a, b)| a + b).collect();
    p.mul_add(r * r, p.polynomial(r, LOG1P_ESTIMATE), p.entry(row, &table) + r)
}
