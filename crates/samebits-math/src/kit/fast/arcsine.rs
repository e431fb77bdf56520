//! The angle that has a given sine or cosine.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use samebits_graph::Expr;

use super::{Approximation, Working, arctangent};
use crate::kit::fit::near_minimax;
use crate::kit::real::Real;

/// asin(|`x`|), or acos(`x`).
pub(crate) fn arcsine<'g>(w: Working, x: Expr<'g>, is_cosine: bool) -> Approximation<'g> {
    if w.is_single() {
        return single(w, x, is_cosine);
    }
    let (one, size) = (w.exact(x.literal(1.0)), w.exact(x.abs()));
    let leg = (one.plus_any_smaller(-size, 1.0) * one.plus_smaller(size)).sqrt();
    match is_cosine {
        true => arctangent::angle(w, leg, size, Some(x.to_bits())),
        false => arctangent::angle(w, size, leg, None),
    }
}

/// Above ½, acos(x) = 2 asin(√z) for z = (1 - x)/2. The polynomial is in z, so it does not wait for the root.
/// The last sum at most doubles the relative error.
fn single<'g>(w: Working, x: Expr<'g>, is_cosine: bool) -> Approximation<'g> {
    static RATIO: LazyLock<(Vec<f64>, f64)> = LazyLock::new(|| {
        // asin(√z)/√z, for z from 0 to ¼.
        near_minimax(10, 0.125, |offset| {
            let z = offset + 0.125;
            let next = |term: &Real, n: u32| {
                (term.clone() * z.clone()).times_ratio((2 * n - 1).pow(2), 2 * n * (2 * n + 1))
            };
            Real::series(1.0.into(), next)
        })
    });
    let (p, size) = (w.p, x.abs());
    let (is_large, half) = (size.gt(0.5), p.mul_add(size, -0.5, 0.5));
    let ratio = p.polynomial(is_large.select(half, size * size) - 0.125, &RATIO.0);
    let root = p.root_and_inverse(half.abs()).0;
    let (whole, part) = match is_cosine {
        true => (
            is_large.select(x.lt(0.0).select(x.literal(PI), 0.0), FRAC_PI_2),
            is_large.select(p.flipped(root * 2.0, x.to_bits()), -x),
        ),
        false => (is_large.select(x.literal(FRAC_PI_2), 0.0), is_large.select(root * -2.0, size)),
    };
    Approximation::single(p.mul_add(part, ratio, whole), 2.0 * RATIO.1 + 32.0 * w.u())
}
