//! The angle of a point, from which all the inverse trigonometric functions follow.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use samebits_graph::Expr;

use super::wide::Wide;
use super::{Approximation, Bound, Working};
use crate::kit::double_word::DoubleWord;
use crate::kit::fit::near_minimax;
use crate::kit::pi::pi;
use crate::kit::special::atan;

/// The angle of (`run`, `rise`), or of (-`run`, `rise`) if the top bit of `backward` is set. Neither is negative.
pub(crate) fn angle<'g>(
    w: Working,
    rise: Wide<'g>,
    run: Wide<'g>,
    backward: Option<Expr<'g>>,
) -> Approximation<'g> {
    let (p, is_steep) = (w.p, run.high.lt(rise.high));
    let [less, more] = [(run, rise), (rise, run)].map(|(a, b)| Wide::select(is_steep, a, b));

    // The angle of (more, less) is added to a whole number of quarter turns or taken from them, and is at most the result.
    let level = backward.map_or(rise.high.literal(0.0), |word| {
        p.is_marked(word).select(rise.high.literal(2.0), 0.0)
    });
    let turns = is_steep.select(1.0, level);
    let steep = is_steep.select(rise.high.to_bits().literal(p.format.sign_mask()), 0);
    let sign = backward.map_or(steep, |word| steep ^ word);
    if w.is_single() {
        let octant = single(w, less / more);
        let sum = p.mul_add(turns, FRAC_PI_2, p.flipped(octant.high, sign));
        return w.single(sum, octant.error + 4.0 * w.u()).approximation();
    }
    let (octant, cube) = double(w, less, more);
    let quarters = rise.constant(pi() / 2.0).map(|part| part * turns);
    let sum = quarters.plus_any_smaller(octant.map(|part| p.flipped(part, sign)), 2.0);
    let factor = sum.bound();
    let size = p.mul_add(cube.abs(), 9.0 * w.u() / factor, sum.high.abs());
    Approximation::Double { value: sum.parts(), error: Bound { size, factor } }
}

/// The arctangent of `t` from 0 to 1. The polynomial is off by 2^-41.
fn single<'g>(w: Working, t: Wide<'g>) -> Wide<'g> {
    static RATIO: LazyLock<(Vec<f64>, f64)> = LazyLock::new(|| {
        near_minimax(15, 0.5, |offset| {
            let t = (offset + 0.5).sqrt();
            atan(t.clone()) / t
        })
    });
    let ratio = w.p.polynomial(w.p.mul_add(t.high, t.high, -0.5), &RATIO.0);
    t * w.single(ratio, RATIO.1 / 0.78 + 8.0 * w.u())
}

/// atan(n/d) = atan(c) + atan(r), where c is the nearest of 256 [32] steps and r = (n - c·d) / (d + c·n).
///
/// |r| is at most 2^-9 [2^-6], and no more than the result. It gives r³ too, since its bounds leave out the term
/// r³/3. That bears 9 roundings in all and lacks r² times the low part of r. With the terms that are left out, this
/// comes to under 9u · |r|³.
fn double<'g>(w: Working, n: Wide<'g>, d: Wide<'g>) -> (Wide<'g>, Expr<'g>) {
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
    let error = 128.0 * w.u() * w.u() + 2.0 * (n.error + d.error);
    (w.double(DoubleWord { low, ..head }, 8.0 * w.u(), error), square * r.high)
}
