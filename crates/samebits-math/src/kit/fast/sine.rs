//! The sine of an angle plus a phase of no or one quarter turn.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use samebits_graph::Expr;
use samebits_types::{F32, F64};

use super::{Approximation, Argument, Bound, Estimate, Working};
use crate::kit::angle::payne_hanek;
use crate::kit::coefficients::{COS_NEAR, SIN_ESTIMATE, SIN_NEAR};
use crate::kit::double_word::DoubleWord;
use crate::kit::pi::{inverse_pi_bits, pi};
use crate::kit::primitives::{Nearest, power_of_two};

/// The sine of |`x`|, or its cosine. Unless they are general, the two share the reduction and the table's row.
pub(crate) fn sine<'g>(w: Working, x: Argument<'g>, is_cosine: bool) -> Estimate<'g> {
    let (p, angle) = (w.p, x.value.abs());
    let limit_bits = if w.is_single() { SINGLE_LIMIT_BITS } else { limit_bits(w) };
    let unusual = p.excess(angle, f64::from((1u32 << limit_bits) - 1));
    let estimate = if !w.is_single() {
        let reduced = match w.is_general {
            true => reduce_any(w, angle, steps(w)),
            false => reduce(w, angle, None, steps(w)),
        };
        let (approximation, sign) = double(w, reduced, is_cosine, is_cosine || w.is_general);
        Estimate::new(approximation, unusual).with_sign(sign)
    } else if is_cosine && !w.is_general {
        // The difference is off by 2^-52.3, which is too much only next to a zero.
        let (r, sign) = reduce_single(w, angle, false);
        let rest = FRAC_PI_2 - r.abs();
        let unusual = unusual | (rest - power_of_two(-10)).to_bits();
        Estimate::new(single(w, rest, -41), unusual).with_sign(sign)
    } else {
        let (r, sign) = reduce_single(w, angle, is_cosine);
        Estimate::new(single(w, r, -42), unusual).with_sign(sign)
    };
    estimate.with_special(angle.equals(f64::INFINITY), f64::NAN)
}

/// sin(π · `turns`) or its cosine, and a word whose top bit turns its sign over. That is clear at a zero.
/// `turns` is not negative, and is below 2^[`half_turn_bits`] unless it is general.
pub(crate) fn of_half_turns<'g>(
    w: Working,
    turns: Expr<'g>,
    is_cosine: bool,
) -> (Approximation<'g>, Expr<'g>) {
    // From here on every number is even.
    let (p, even) = (w.p, 1.0 / w.u());
    let turns = if w.is_general {
        turns.lt(even).select(turns - ((turns + even) - even), 0.0)
    } else {
        turns
    };
    let (approximation, sign) = if w.is_single() {
        let k = p.nearest(turns, 1.0);
        let rest = if is_cosine { 0.5 - (turns - k.value).abs() } else { turns - k.value };
        (single(w, rest * PI, -42), k.low_bits << (F64.bit_size() - 1))
    } else {
        let k = p.nearest_step(turns, steps(w));
        let rest = w.exact(turns - k.value);
        let r = (rest * rest.constant(pi())).parts();
        double(w, Reduced { k: k.low_bits, r, size: r.high.abs() }, is_cosine, true)
    };
    (approximation, sign & p.excess(approximation.as_double().0.high, 0.0))
}

pub(crate) fn half_turn_bits(w: Working) -> i32 {
    w.precision() as i32 - 9
}

/// A single word is for angles below 2^this, unless it is general.
pub(super) const SINGLE_LIMIT_BITS: u32 = 17;

/// sin(`r`), with this `error` in all. The polynomial is off by 2^-43.7.
fn single<'g>(w: Working, r: Expr<'g>, error: i32) -> Approximation<'g> {
    Approximation::Single {
        value: r * w.p.polynomial(r * r, &[&[1.0], SIN_ESTIMATE].concat()),
        error,
    }
}

/// The distance to the nearest zero, and a word whose top bit is the sign of the slope there. No f32 is nearer to one
/// than 2^-30, and the reduction is off by under 2^-72.
fn reduce_single<'g>(w: Working, angle: Expr<'g>, is_cosine: bool) -> (Expr<'g>, Expr<'g>) {
    let p = w.p;
    let nearest_zero = |x: Expr<'g>, factor: f64| {
        if !is_cosine {
            return p.nearest(x, factor);
        }
        let next = p.nearest(p.mul_add(x, factor, 0.5), 1.0);
        Nearest { value: next.value - 0.5, ..next }
    };
    let (k, r) = if w.is_general {
        let [first, second, third] = inverse_pi_at(w, angle);
        let k = nearest_zero(angle * first + angle * second, 1.0);
        (k, p.mul_add(angle, third, (angle * first - k.value) + angle * second) * PI)
    } else {
        let k = nearest_zero(angle, FRAC_1_PI);
        let parts = (-pi()).parts([w.precision() - SINGLE_LIMIT_BITS, w.precision()]);
        (k, parts.into_iter().fold(angle, |rest, part| p.mul_add(k.value, part, rest)))
    };
    (r, k.low_bits << (F64.bit_size() - 1))
}

/// Three parts of 1/π, less the bits whose product with the f32 `angle` is even. Its products with the first two are
/// exact. A row serves eight binades.
fn inverse_pi_at<'g>(w: Working, angle: Expr<'g>) -> [Expr<'g>; 3] {
    let (short, binade) = (w.precision() - F32.significand_bits(), angle.to_bits() - F64.one());
    let index = angle.lt(1.0).select(0, binade >> (F64.fraction_bits() + 3));
    w.row("1/pi", 16, index, |row| {
        let mut place = 8 * row as i32 - F32.significand_bits() as i32;
        [short, short, w.precision()].map(|width| {
            place += width as i32;
            inverse_pi_bits(place, width) as f64 * power_of_two(-place)
        })
    })
}

/// A double word is for angles below 2^this, unless it is general.
fn limit_bits(w: Working) -> u32 {
    w.pick(8, 21)
}

/// The rows of the table, which are the steps in a half turn.
fn steps(w: Working) -> u32 {
    w.pick(32, 64)
}

/// An angle as `k` steps and `r`, which is off by at most 16u² · `size`.
pub(super) struct Reduced<'g> {
    pub k: Expr<'g>,
    pub r: DoubleWord<'g>,
    pub size: Expr<'g>,
}

/// A half turn has so many `steps`, and the angle has under 2^26 [2^12].
pub(super) fn reduce<'g>(
    w: Working,
    angle: Expr<'g>,
    low: Option<Expr<'g>>,
    steps: u32,
) -> Reduced<'g> {
    let k = w.p.nearest(angle, f64::from(steps) * FRAC_1_PI);
    let r = w.remainder(angle, k.value, w.pick(12, 26), pi() / f64::from(steps));
    let r = DoubleWord::fast_two_sum(r.high, low.map_or(r.low, |low| low + r.low));
    Reduced { k: k.low_bits, r, size: angle.abs() }
}

/// Payne and Hanek's reduction comes first. It keeps all but the last 6 bits of two words.
pub(super) fn reduce_any<'g>(w: Working, angle: Expr<'g>, steps: u32) -> Reduced<'g> {
    let (is_small, large) = (angle.lt(1.0), payne_hanek(w.p, angle));
    // So small an angle has itself for a sine and 1 for a cosine, and its powers would underflow.
    let least = w.u() * w.u();
    let near = DoubleWord::select(
        is_small,
        DoubleWord { high: angle.lt(least).select(least, angle), low: angle.literal(0.0) },
        large.r.normalised(),
    );
    let Reduced { k, r, size } = reduce(w, near.high, Some(near.low), steps);
    let lost = power_of_two(6 - 2 * w.p.format.bit_size() as i32) / (16.0 * w.u() * w.u());
    Reduced {
        k: is_small.select(k, k + (large.q << (steps / 2).ilog2())),
        r,
        size: is_small.select(size, size + lost),
    }
}

/// S · cos(r) + C · sin(r), with S and C from the table. Its head is S + r · (C - S · r/2), in a double word.
///
/// The term in r³ is at most |r|³/6 and bears up to 12 roundings, and the terms that are left out come to under
/// u · |r|³. The low parts add 16u² of the result, and the reduction as much of its `size`.
fn double<'g>(
    w: Working,
    reduced: Reduced<'g>,
    is_cosine: bool,
    may_exceed_size: bool,
) -> (Approximation<'g>, Expr<'g>) {
    let (p, steps, Reduced { k, r: DoubleWord { high: r, low: r_low }, size }) =
        (w.p, steps(w), reduced);
    let [sine, cosine, sine_low, cosine_low] = w.row("sine", steps, k, |j| {
        let [[a, b], [c, d]] =
            [j, j + steps / 2].map(|j| w.parts((pi() * (f64::from(j) / f64::from(steps))).sin()));
        [a, c, b, d]
    });
    // cos(a + r) = cos(a) · cos(-r) + sin(a) · sin(-r).
    let [sine, cosine, sine_low, cosine_low, r, r_low] = match is_cosine {
        true => [cosine, sine, cosine_low, sine_low, -r, -r_low],
        false => [sine, cosine, sine_low, cosine_low, r, r_low],
    };
    let (half, square) = (r * -0.5, p.floored_square(r));
    let chord = p.product_and_sum(sine, half, cosine);
    let head = p.product_and_sum(r, chord.high, sine);
    let linear = p.mul_add(r, p.mul_add(sine_low, half, cosine_low) + chord.low, sine_low);
    let lows = p.mul_add(r_low, p.mul_add(-sine, r, cosine), linear) + head.low;
    let cubic =
        p.mul_add(sine * r, p.fitted(square, &COS_NEAR), cosine * p.fitted(square, &SIN_NEAR));
    let value = DoubleWord { high: head.high, low: p.mul_add(square * r, cubic, lows) };

    let size = if may_exceed_size { size + head.high.abs() } else { size };
    let factor = 32.0 * w.u() * w.u();
    let error = Bound { size: p.mul_add((square * r).abs(), 3.0 * w.u() / factor, size), factor };
    (Approximation::Double { value, error }, k << (p.format.bit_size() - 1 - steps.ilog2()))
}
