//! The cube root is x · y², where y is x^(-1/3). No result is a tie.

use samebits_graph::Expr;

use super::Definition;
use crate::kit::double_word::DoubleWord;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::primitives::power_of_two;
use crate::kit::real::Real;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    is_long: false,
    rows_for_pairs: Some(0),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// `a`^(-1/3), within 2^-45.5 and its roundings.
fn inverse_root(w: Working, a: Expr<'_>) -> Expr<'_> {
    // Bits are nearly a logarithm, so a third of them is within 3.5%. The top ones are divided as a float.
    let (p, dropped) = (w.p, w.p.format.bit_size() - 24);
    let origin = p.format.one() / 3 * 4 - (0.0662 * p.format.min_normal() as f64) as u64;
    let third = p.nearest(p.float_of(a.to_bits() >> dropped), -1.0 / 3.0);
    let guess = (((third.low_bits - a.literal(p.rounding_bias()).to_bits()) << dropped) + origin)
        .bitcast(p.format);
    // y · (1 - d)^(-1/3), by its series, where d is 1 - a · y³.
    let mut y = guess;
    for terms in [3, 2] {
        let d = p.mul_add(-(a * y), y * y, 1.0);
        y = p.mul_add(y * d, p.polynomial(d, &[1.0 / 3.0, 2.0 / 9.0, 14.0 / 81.0][..terms]), y);
    }
    y
}

/// The root is within 2^-44 [12u]. One step of Newton's method with an exact remainder squares that.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (p, size) = (w.p, x.value.abs());
    let (a, scale) = w.moderated(x, 3);
    let y = inverse_root(w, a);
    let root = (a * y) * y;
    let value = if w.is_single() {
        w.single(root, power_of_two(-44))
    } else {
        let square = p.two_product(root, root);
        let rest = p.mul_add(-square.low, root, p.residual(-square.high, root, a));
        let (slack, low) = (w.pick(12.0 * w.u(), power_of_two(-44)), rest * (y * y * (1.0 / 3.0)));
        w.double(DoubleWord { high: root, low }, slack, 2.5 * slack * slack)
    };
    Estimate::new(
        value.approximation(),
        w.outside(size, w.least_exponent(), w.result.max_exponent() - 2),
    )
    .with_scale(scale)
    .with_sign(x.value.to_bits())
    .with_special(size.equals(0.0), 0.0)
    .with_special(size.equals(f64::INFINITY), f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let third = &elementary::log2(m, &x.size()) * &m.constant(Real::from(3.0).inverse());
    elementary::exp2(m, &third)
}
