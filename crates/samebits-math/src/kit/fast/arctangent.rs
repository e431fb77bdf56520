//! The angle of a point, from which all the inverse trigonometric functions follow.

use std::sync::LazyLock;

use samebits_graph::Expr;

use super::Working;
use super::wide::Wide;
use crate::kit::double_word::DoubleWord;
use crate::kit::fit::{economise, interpolated};
use crate::kit::pi::pi;
use crate::kit::primitives::power_of_two;
use crate::kit::real::Real;
use crate::kit::special::atan;

/// The angle of (`run`, `rise`), or of (-`run`, `rise`) if the top bit of `backward` is set. Neither is negative.
pub(crate) fn angle<'g>(
    w: Working,
    rise: Wide<'g>,
    run: Wide<'g>,
    backward: Option<Expr<'g>>,
) -> Wide<'g> {
    let (p, is_steep) = (w.p, run.high.lt(rise.high));
    let [less, more] = [(run, rise), (rise, run)].map(|(a, b)| Wide::select(is_steep, a, b));
    let octant = if w.is_single() { single(w, less / more) } else { double(w, less, more) };

    // It is added to a whole number of quarter turns, or taken from them, and is at most the result.
    let level = backward.map_or(rise.high.literal(0.0), |word| {
        p.is_marked(word).select(rise.high.literal(2.0), 0.0)
    });
    let (turns, quarter) = (is_steep.select(1.0, level), rise.constant(pi() / 2.0));
    let steep = is_steep.select(rise.high.to_bits().literal(p.format.sign_mask()), 0);
    let sign = backward.map_or(steep, |word| steep ^ word);
    let mut sum = quarter
        .map(|part| part * turns)
        .plus_any_smaller(octant.map(|part| p.flipped(part, sign)), 2.0);
    sum.error = octant.error + (sum.error - 4.0 * octant.error).max(0.0);
    sum
}

/// The arctangent of `t` from 0 to 1. The polynomial is off by 2^-41.
fn single<'g>(w: Working, t: Wide<'g>) -> Wide<'g> {
    static FITTED: LazyLock<(Vec<f64>, f64)> = LazyLock::new(|| {
        // A polynomial in 2t² - 1, which is from -1 to 1.
        let ratio = |t: Real| atan(t.clone()) / t;
        let mut terms = interpolated(24, |z| ratio(((z + 1.0) / 2.0).sqrt()));
        let change: f64 = (15..24).map(|_| economise(&mut terms)).sum();
        (terms.iter().map(|it| it.rounded(f64::MANTISSA_DIGITS)).collect(), change / 0.78)
    });
    // Half of that variable is one fma.
    let doubled = |(n, term): (usize, &f64)| term * power_of_two(n as i32);
    let terms = Vec::from_iter(FITTED.0.iter().enumerate().map(doubled));
    let ratio = w.p.polynomial(w.p.mul_add(t.high, t.high, -0.5), &terms);
    t * w.single(ratio, FITTED.1 + 8.0 * w.u())
}

/// atan(n/d) = atan(c) + atan(r), where c is the nearest of 256 [32] steps and r = (n - c·d) / (d + c·n).
///
/// |r| is at most 2^-9 [2^-6], and no more than the result. The term r³/3 bears 5 roundings and three times the
/// low part of r, which come to 7u · r². The terms that are left out are under 2^-75 [2^-38.8].
fn double<'g>(w: Working, n: Wide<'g>, d: Wide<'g>) -> Wide<'g> {
    let (p, rows) = (w.p, w.pick(32, 256));
    let slope = p.clamped(p.quotient(n.high, d.high), 1.0 - 0.75 / f64::from(rows));
    let k = p.nearest_step(slope, rows);
    let c = k.value;
    let [high, low] = w.row("arctangent", rows, k.low_bits, |row| {
        w.parts(atan((f64::from(row) / f64::from(rows)).into()))
    });

    // The high part of the difference is exact, since c is short.
    let (rest, sum) = (p.residual(-c, d.high, n.high), p.product_and_sum(c, n.high, d.high));
    let (above, below) = match n.low.zip(d.low) {
        None => (w.exact(rest), sum),
        Some((n, d)) => (
            w.double(DoubleWord::fast_two_sum(rest, p.mul_add(-c, d, n)), w.u(), 0.0),
            DoubleWord { low: sum.low + p.mul_add(c, n, d), ..sum }.normalised(),
        ),
    };
    let r = (above / w.double(below, w.u(), 0.0)).parts();
    let (square, head) = (r.high * r.high, DoubleWord::fast_two_sum(high, r.high));
    let series = p.polynomial(square, &[-1.0 / 3.0, 0.2, -1.0 / 7.0][..w.pick(2, 3)]);
    let low = p.mul_add(square * r.high, series, (low + r.low) + head.low);
    let most = 0.27 / f64::from(rows * rows);
    let error = 8.0 * w.u() * most + 128.0 * w.u() * w.u() + 2.0 * (n.error + d.error);
    w.double(DoubleWord { low, ..head }, most / 2.0, error)
}
