//! e^x = 2^k · T · e^r, where T is near 2^(j/N), from a table of N = 256 [32] rows.

use std::f64::consts::{LOG2_10, LOG2_E};

use samebits_graph::{Expr, Op};

use super::wide::Wide;
use super::{Approximation, Argument, Bound, Estimate, Working};
use crate::kit::coefficients::{EXP_16, EXP_NEAR, EXP2_ESTIMATE};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::{Nearest, power_of_two};
use crate::kit::real::Real;

/// An exponential that is `entry` · e^`r`, times the power of two that `scale` stands for.
#[derive(Clone, Copy)]
pub(crate) struct Reduced<'g> {
    rows: u32,
    pub scale: Expr<'g>,
    pub entry: Expr<'g>,
    /// At most 2^-9.5 [2^-6.5]. Its low part is under 2^-25 [2^-15.6].
    pub r: DoubleWord<'g>,
}

/// The rows that the figures here are for.
pub(crate) fn rows(w: Working) -> u32 {
    w.pick(32, 256)
}

/// Reduces e^`x`.
pub(crate) fn reduce<'g>(w: Working, x: Expr<'g>, rows: u32) -> Reduced<'g> {
    let k = w.p.nearest(x, f64::from(rows) * LOG2_E);
    with_table(w, rows, k, w.remainder(x, k.value, w.pick(13, 19), Real::ln_2() / f64::from(rows)))
}

/// Reduces 2^`x`.
fn reduce_binary<'g>(w: Working, x: Expr<'g>, rows: u32) -> Reduced<'g> {
    let (p, k) = (w.p, w.p.nearest_step(x, rows));
    let (rest, [high, low]) = (x - k.value, w.parts(Real::ln_2()));
    let r = p.two_product(rest, x.literal(high));
    with_table(w, rows, k, DoubleWord { low: p.mul_add(rest, low, r.low), ..r })
}

/// Reduces 10^`x`.
fn reduce_decimal<'g>(w: Working, x: Expr<'g>, rows: u32) -> Reduced<'g> {
    let (k, step) = (w.p.nearest(x, f64::from(rows) * LOG2_10), Real::ln_2() / Real::ln_10());
    let rest = w.remainder(x, k.value, w.pick(13, 19), step / f64::from(rows));
    with_table(w, rows, k, w.p.multiply(rest, DoubleWord::literal(x, &w.parts(Real::ln_10()))))
}

/// What an entry lacks of its true value is a second column, and joins the low part of `r`.
fn with_table<'g>(w: Working, rows: u32, k: Nearest<'g>, r: DoubleWord<'g>) -> Reduced<'g> {
    let index = k.low_bits;
    let row = |steps: u32, width: u32| {
        let power = (Real::ln_2() * (f64::from(steps) / f64::from(rows))).exp();
        let entry = power.rounded(width);
        [entry, (power / entry).log().rounded(w.precision())]
    };
    let [entry, lack] = if rows == 256 && w.fits_registers(16) {
        // Two tables of 16 rows fit in registers, and the product of their entries is exact.
        let coarse = w.row("exp coarse", 16, index >> 4, |j| row(16 * j, 26));
        let fine = w.row("exp fine", 16, index, |j| row(j, 27));
        [coarse[0] * fine[0], coarse[1] + fine[1]]
    } else {
        w.row("exp", rows, index, |j| row(j, w.precision()))
    };
    let scale = index >> rows.ilog2() << w.p.format.fraction_bits();
    Reduced { rows, scale, entry, r: DoubleWord { high: r.high, low: r.low + lack } }
}

impl<'g> Reduced<'g> {
    /// `entry` · e^`r`.
    pub fn power(self, w: Working) -> DoubleWord<'g> {
        let (p, Self { entry, r, .. }) = (w.p, self);
        let whole = r.rounded();
        let terms =
            if self.rows == 16 { &[&[0.5], EXP_16].concat()[..] } else { p.pick(&EXP_NEAR) };
        let tail = p.mul_add(whole * whole, p.polynomial(whole, terms), r.low);
        let head = p.product_and_sum(entry, r.high, entry);
        DoubleWord { high: head.high, low: p.mul_add(entry, tail, head.low) }
    }

    /// Of [`power`](Self::power), against `entry`.
    ///
    /// r²/2 is at most 2^-20.06 [2^-14.06], or four times that with 16 rows. It bears 9 roundings, and 6.5 with
    /// fma. The low part of r adds 2^-76 [2^-37.6, or 2^-39.4 with fma], and the polynomial 2^-71.3 [2^-41, or 2^-37.4
    /// with 16 rows].
    pub fn relative_error(self, w: Working) -> f64 {
        match self.rows {
            16 => 0.45 * power_of_two(-32),
            32 => power_of_two(-34) * if w.p.has(Op::Fma) { 0.45 } else { 0.75 },
            _ => power_of_two(-69),
        }
    }

    fn approximation(self, w: Working) -> Approximation<'g> {
        Approximation::Double {
            value: self.power(w),
            error: Bound { size: self.entry, factor: self.relative_error(w) },
        }
    }
}

/// 2^(`x` · `factor`) in a single word, and its scale. The polynomial is off by 2^-40.2, and the roundings add
/// 2^-45 at most.
pub(crate) fn single<'g>(w: Working, x: Expr<'g>, factor: f64) -> (Expr<'g>, Expr<'g>) {
    let (p, k) = (w.p, w.p.nearest(x, factor));
    let r = if factor == 1.0 { x - k.value } else { p.mul_add(x, factor, -k.value) };
    (p.polynomial(r, &[&[1.0], EXP2_ESTIMATE].concat()), k.low_bits << p.format.fraction_bits())
}

/// Its top bit is set if an exponential that doubles each time that `x` grows by `doubling` may not be normal.
pub(crate) fn extreme(w: Working, x: Expr<'_>, doubling: f64) -> Expr<'_> {
    w.p.excess(x, f64::from(-w.result.min_exponent() - 1) * doubling)
}

/// From this magnitude on, such an exponential is zero or infinite.
pub(crate) fn farthest(w: Working, doubling: f64) -> f64 {
    f64::from(w.result.significand_bits() as i32 - w.result.min_exponent() + 2) * doubling
}

/// e^`z`, and its scale. The error of `z` is not counted.
pub(crate) fn of_wide<'g>(w: Working, z: Wide<'g>) -> (Wide<'g>, Expr<'g>) {
    if w.is_single() {
        let (value, scale) = single(w, z.high, LOG2_E);
        return (w.single(value, 0.95 * power_of_two(-40)), scale);
    }
    let mut reduced = reduce(w, z.high, rows(w));
    reduced.r.low = reduced.r.low + z.parts().low;
    // A quarter more covers the low part of z, and that the power may be less than the entry.
    let error = 1.25 * reduced.relative_error(w);
    (w.double(reduced.power(w), power_of_two(w.pick(-13, -19)), error), reduced.scale)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Base {
    Two,
    E,
    Ten,
}

/// `base`^`x`.
pub(crate) fn exponential<'g>(w: Working, x: Argument<'g>, base: Base) -> Estimate<'g> {
    let (factor, reduce): (f64, fn(Working, Expr<'g>, u32) -> Reduced<'g>) = match base {
        Base::Two => (1.0, reduce_binary),
        Base::E => (LOG2_E, reduce),
        Base::Ten => (LOG2_10, reduce_decimal),
    };
    let (approximation, scale) = if w.is_single() {
        let (value, scale) = single(w, x.value, factor);
        (Approximation::Single { value, error: -40 }, scale)
    } else {
        // Two permutes and a blend read 16 rows.
        let is_short = w.p.has(Op::Fma) && w.fits_registers(8) && !w.fits_registers(32);
        let rows = if is_short { w.pick(16, rows(w)) } else { rows(w) };
        let reduced = reduce(w, x.value, rows);
        (reduced.approximation(w), reduced.scale)
    };
    let far = farthest(w, 1.0 / factor);
    Estimate {
        scale: Some(scale),
        ..Estimate::new(approximation, extreme(w, x.value, 1.0 / factor))
    }
    .with_special(x.value.ge(far), f64::INFINITY)
    .with_special(x.value.le(-far), 0.0)
}
