//! The tangent of an angle, as one quotient. In an odd quadrant that is turned over and negated.

use std::f64::consts::FRAC_2_PI;

use samebits_graph::Expr;

use super::sine::{Reduced, SINGLE_LIMIT_BITS, reduce, reduce_any, sine};
use super::wide::Wide;
use super::{Approximation, Argument, Bound, Estimate, Working};
use crate::kit::double_word::DoubleWord;
use crate::kit::pi::pi;
use crate::kit::primitives::power_of_two;

/// The tangent of |`x`|.
pub(crate) fn tangent<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let angle = x.value.abs();
    let (limit_bits, (approximation, sign)) = match (w.is_single(), w.is_general) {
        (true, true) => (0, of_sine_and_cosine(w, x)),
        (true, false) => (SINGLE_LIMIT_BITS - 1, single(w, angle)),
        (false, _) => (w.pick(7, 19), double(w, angle)),
    };
    Estimate::new(approximation, w.p.excess(angle, f64::from((1u32 << limit_bits) - 1)))
        .with_sign(sign)
        .with_special(angle.equals(f64::INFINITY), f64::NAN)
}

fn of_sine_and_cosine<'g>(w: Working, x: Argument<'g>) -> (Approximation<'g>, Expr<'g>) {
    let [(above, first), (below, second)] = [false, true].map(|is_cosine| {
        let Estimate { approximation, sign, .. } = sine(w, x, is_cosine);
        let (value, error) = approximation.as_double();
        (w.single(value.high, error.factor), sign.expect("a sine has a sign"))
    });
    ((above / below).approximation(), first ^ second)
}

/// `above` / `below`, or the inverse if the top bit of `odd` is set.
fn quotient<'g>(w: Working, above: Wide<'g>, below: Wide<'g>, odd: Expr<'g>) -> Wide<'g> {
    let is_odd = w.p.is_marked(odd);
    Wide::select(is_odd, below, above) / Wide::select(is_odd, above, below)
}

/// Seven steps of Lambert's continued fraction are off by 2^-42.1 at π/4, and the reduction by 2^-44 of its result.
fn single<'g>(w: Working, angle: Expr<'g>) -> (Approximation<'g>, Expr<'g>) {
    let (p, k) = (w.p, w.p.nearest(angle, FRAC_2_PI));
    let parts = (pi() / -2.0).parts([w.precision() - SINGLE_LIMIT_BITS, w.precision()]);
    let r = parts.into_iter().fold(angle, |rest, part| p.mul_add(k.value, part, rest));
    let above = r * p.polynomial(r * r, &[135135.0, -17325.0, 378.0, -1.0]);
    let below = p.polynomial(r * r, &[135135.0, -62370.0, 3150.0, -28.0]);
    let odd = k.low_bits << (p.format.bit_size() - 1);
    let value = quotient(w, w.exact(above), w.exact(below), odd).high;
    (Approximation::single(value, power_of_two(-41)), odd)
}

/// tan(a + r) = (T + t) / (1 - T · t), where T = tan(a) is from a table of 128 [32] rows between -1 and 1.
///
/// |r| is at most 2^-7.3 [2^-5.3]. The term r³/3 of t = tan(r) bears 6 roundings and lacks r² times the low part of
/// r. With the terms that are left out, that comes to under 4u · |r|³. An error in the angle is multiplied by 1 + q²,
/// where q is the result. So is the error of the quotient, since |q| is at most 1 + q² times the size of the angle.
fn double<'g>(w: Working, angle: Expr<'g>) -> (Approximation<'g>, Expr<'g>) {
    let (p, u, rows) = (w.p, w.u(), w.pick(32, 128));
    let Reduced { k, r, size } = match w.is_general {
        true => reduce_any(w, angle, 2 * rows),
        false => reduce(w, angle, None, 2 * rows),
    };
    let [high, low] = w.row("tangent", rows, k, |row| {
        let a = pi() * ((f64::from(row) / f64::from(rows) + 0.5).fract() / 2.0 - 0.25);
        w.parts(a.clone().sin() / (a + pi() / 2.0).sin())
    });
    let square = p.floored_square(r.high);
    let (cube, terms) = (square * r.high, [1.0 / 3.0, 2.0 / 15.0, 17.0 / 315.0, 62.0 / 2835.0]);
    let series = p.polynomial(square, &terms[..w.pick(2, 4)]);
    let t = DoubleWord::fast_two_sum(r.high, p.mul_add(cube, series, r.low));

    let above =
        w.double(DoubleWord { high, low }, u, u * u).plus_any_smaller(w.double(t, u, 0.0), 2.1);
    let head = p.product_and_sum(-high, t.high, angle.literal(1.0));
    let lows = p.mul_add(-high, t.low, p.mul_add(-low, t.high, head.low));
    let below = w.double(DoubleWord { low: lows, ..head }, 1.1 * u, 4.0 * u * u);
    let odd = (k + rows / 2) << (p.format.bit_size() - 1 - rows.ilog2());
    let q = quotient(w, above, below, odd);

    let factor = 1.05 * (q.bound() + 16.0 * u * u);
    let size = p.mul_add(cube.abs(), 4.0 * u / factor, size) * p.mul_add(q.high, q.high, 1.0);
    (Approximation::Double { value: q.parts(), error: Bound { size, factor } }, odd)
}
