//! √x = 2^e · √m for m from 1 to 4. Newton's method comes within a last place, and an exact remainder
//! in integers settles that.

use samebits_graph::Expr;

use crate::kit::primitives::{Primitives, power_of_two};

/// The correctly rounded square root. It uses `rsqrt_estimate` if that has an `error`.
pub(crate) fn sqrt(p: Primitives, error: Option<f64>, x: Expr<'_>) -> Expr<'_> {
    let (format, is_unusual) = (p.format, p.is_unusual(x));
    let above_one = is_unusual.select_rare(p.normalised_bits(x), x.to_bits()) - format.one();
    let within = above_one & (2 * format.min_normal() - 1);
    let m = (within + format.one()).bitcast(format);
    let scale = ((above_one - within).bitcast(format.bits_type().signed()) >> 1).to_bits();
    let inverse = error.map_or_else(|| p.rough_inverse_root(m), |error| refined(p, m, error));
    let root = (settled(p, m, nearly(p, m, inverse)) + scale).bitcast(format);

    let not_positive = x.equals(0.0).select(p.lifted(x), f64::NAN);
    let special = x.gt(0.0).select(x.lt(f64::INFINITY).select(root, x), not_positive);
    is_unusual.select_rare(special, root)
}

/// 1/√`m` from an estimate with this relative `error`. Its own error e has e² ≤ u/16, where u is the unit roundoff.
fn refined(p: Primitives, m: Expr<'_>, mut error: f64) -> Expr<'_> {
    let (u, mut inverse) =
        (power_of_two(-(p.format.significand_bits() as i32)), m.rsqrt_estimate());
    while error * error > u / 16.0 {
        inverse = inverse * p.mul_add(m * -0.5 * inverse, inverse, 1.5);
        error = (1.5 + error) * error * error + 4.0 * u;
    }
    inverse
}

/// √`m`, at most one place from the nearest value. Before its last rounding it is off by u/2 + 3e²/2 of itself.
fn nearly<'g>(p: Primitives, m: Expr<'g>, inverse: Expr<'g>) -> Expr<'g> {
    let root = m * inverse;
    p.mul_add(p.mul_add(-root, root, m), inverse * 0.5, root)
}

/// The bits of the value nearest to √`m`. The remainder is small, so its low bits are all of it.
fn settled<'g>(p: Primitives, m: Expr<'g>, root: Expr<'g>) -> Expr<'g> {
    let (format, bits) = (p.format, root.to_bits());
    let [significand, square] = [
        bits - (format.one() - format.min_normal()),
        m.lt(2.0).select(m.to_bits(), m.to_bits() << 1) << format.fraction_bits(),
    ]
    .map(|word| word.bitcast(format.bits_type().signed()));
    let remainder = square - significand * significand;
    remainder.gt(significand).select(bits + 1, remainder.le(-significand).select(bits - 1, bits))
}
