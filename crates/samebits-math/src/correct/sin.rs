//! Sine and cosine. The estimate takes half turns from the angle, which leaves one polynomial.

use std::f64::consts::FRAC_1_PI;

use samebits_graph::Expr;
use samebits_types::F64;

use super::{Paths, series, to_odd};
use crate::coefficients::SIN_ESTIMATE;
use crate::pair::Pair;
use crate::pi::half_pi_parts;
use crate::primitives::{Nearest, Primitives};
use crate::reduction::payne_hanek;

/// The estimate is for angles below 2^this.
const ANGLE_BITS: u32 = 17;

pub(super) fn sin(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let half_turns = p.nearest(x.abs(), FRAC_1_PI);
    let Paths { estimate, is_outside, precise } = paths(p, x.abs(), half_turns, 0);
    let [estimate, precise] = [estimate, precise].map(|value| p.flipped(value, x.to_bits()));
    Paths { estimate, is_outside, precise }
}

pub(super) fn cos(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let n = p.nearest(p.mul_add(x.abs(), FRAC_1_PI, 0.5), 1.0);
    paths(p, x.abs(), Nearest { value: n.value - 0.5, ..n }, 1)
}

/// The sine of `angle` plus `phase` quarter turns.
fn paths<'g>(p: Primitives, angle: Expr<'g>, half_turns: Nearest<'g>, phase: u32) -> Paths<'g> {
    let parts = half_pi_parts([F64.significand_bits() - ANGLE_BITS, F64.significand_bits()]);
    let r = parts.fold(angle, |rest, part| p.mul_add(half_turns.value, -2.0 * part, rest));
    let sine = p.mul_add(r * r * r, p.polynomial(r * r, SIN_ESTIMATE), r);
    Paths {
        estimate: p.flipped(sine, half_turns.low_bits << (F64.bit_size() - 1)),
        is_outside: !angle.lt(1u32 << ANGLE_BITS),
        precise: angle.lt(f64::INFINITY).select(precise(p, angle, phase), angle * 0.0),
    }
}

fn precise(p: Primitives, angle: Expr<'_>, phase: u32) -> Expr<'_> {
    let (is_small, large) = (angle.lt(1.0), payne_hanek(p, angle));
    let r =
        Pair::select(is_small, Pair { high: angle, low: angle.literal(0.0) }, large.r.normalised());
    let q = is_small.select(0, large.q) + phase;
    let is_sine = (q & 1).equals(0);
    let either = |n: u32| {
        let [sine, cosine] = [2 * n + 1, 2 * n].map(|n| series::inverse_factorial(angle, n));
        Pair::select(is_sine, sine, cosine)
    };
    let minus_square = p.multiply(r, Pair { high: -r.high, low: -r.low });
    let even = series::sum(p, minus_square, &(0..11).map(either).collect::<Vec<_>>());
    p.flipped(to_odd(Pair::select(is_sine, p.multiply(r, even), even)), q << (F64.bit_size() - 2))
}
