//! The hyperbolic tangent.

use std::f64::consts::{LN_2 as DOUBLING, LOG2_E};

use samebits_fpenv::DenormalMode;
use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::coefficients::{LN_2, TANH};
use crate::kit::double_word::DoubleWord;
use crate::kit::fast::growth::Growth;
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working};
use crate::kit::primitives::{Primitives, power_of_two};
use crate::kit::real::Real;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| fast(w, x[0]),
    rows_for_pairs: None,
    slow: |m, x| slow(m, &x[0]),
    is_long: false,
    small: Small::OddAndEstimated,
    faithful: Faithful::Own(|p, x| tanh(p, x[0]), Subnormals::Kept),
};

/// The bits that a guess at the quotient leaves clear, so that its products with a and b are exact
/// wherever their errors would show.
const SPARE_BITS: u32 = 8;

/// From here on, the result rounds to 1.
fn saturated(format: ScalarFloatMode) -> f64 {
    f64::from(format.significand_bits() + 4) * DOUBLING / 2.0
}

/// (E - 1) / (E + 1), where E = e^2x.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (p, most) = (w.p, saturated(w.result));
    let growth = Growth::new(Working { is_general: false, ..w }, p.clamped(x.value, most), 2.0);
    let above = growth.plus(-1.0, false);
    let approximation = if w.is_single() {
        Approximation::Single { value: p.quotient(above.high, above.high + 2.0), error: -42 }
    } else {
        // The inverse is of the whole divisor, which spares it a normalisation.
        let (above, below) = (above.parts(), growth.plus(1.0, false).parts());
        let inverse = p.inverse(below.rounded());
        let high = above.high * inverse;
        let rest =
            p.residual(-high, below.high, above.high) + p.mul_add(-high, below.low, above.low);
        let error = Bound { size: high, factor: power_of_two(w.pick(-34, -68)) };
        Approximation::Double { value: DoubleWord { high, low: rest * inverse }, error }
    };
    Estimate::new(approximation, p.excess(x.value, f64::INFINITY))
        .with_sign(x.value.to_bits())
        .with_special(x.value.abs().ge(most), 1.0)
}

/// (1 - t) / (1 + t), where t = e^(-2|x|).
fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let power = elementary::exp2(m, &-&x.times(&m.constant(Real::from(2.0) / Real::ln_2())).abs());
    let (t, one) = (power.value.scaled(power.exponent), m.constant(1.0));
    (&(&one - &t) * &elementary::reciprocal(m, &(&one + &t))).into()
}

/// tanh(x) = (a + b·t) / (b + a·t), where x = k · log(2)/2 + r, t = tanh(r), and a and b are
/// 1 ∓ 2^-k. The quotient is guessed, and then corrected by a residual that is nearly exact.
fn tanh(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let (size, precision) = (x.abs(), p.format.significand_bits() as i32);
    let (s, t) = reduce(p, p.clamped(x, saturated(p.format)));
    // A small argument is its own result, and its residual would underflow.
    let small = size.lt(power_of_two(-precision / 2 - 1));
    let is_ieee = x.graph().attributes().denormals().of(p.format) == DenormalMode::IEEE;
    let number =
        small.select(if is_ieee { x } else { x * 1.0 }, p.flipped(quotient(p, s, t), x.to_bits()));
    x.equals(x).select(number, f64::NAN)
}

/// `(2^-k, t)`.
fn reduce(p: Primitives, x: Expr<'_>) -> (Expr<'_>, DoubleWord<'_>) {
    let (k, ln_2) = (p.nearest(x, 2.0 * LOG2_E), p.pick(&LN_2));
    let (high, low) = (p.mul_add(k.value, -ln_2[0] / 2.0, x), k.value * (-ln_2[1] / 2.0));
    let r = high + low;
    let s = k.low_bits.literal(p.format.one()) - (k.low_bits << p.format.fraction_bits());
    let low = p.mul_add(r * r * r, p.fitted(r * r, &TANH), low);
    (s.bitcast(p.format), DoubleWord { high, low })
}

fn quotient<'g>(p: Primitives, s: Expr<'g>, t: DoubleWord<'g>) -> Expr<'g> {
    let (a, b) = (1.0 - s, 1.0 + s);
    let inverse = p.rough_inverse(p.mul_add(a, t.rounded(), b));
    let guess = p.mul_add(b, t.rounded(), a) * inverse;
    let guess =
        (guess.to_bits() & (p.format.bits_type().mask() & !0 << SPARE_BITS)).bitcast(p.format);
    // The residual is (a - guess·b) + t·(b - guess·a). The last term here is what `a` lost.
    let gap = (a - guess) + ((1.0 - a) - s);
    let (constant, slope) = (p.mul_add(-s, guess, gap), p.mul_add(s, guess, gap) + (s + s));
    p.mul_add(p.mul_add(t.low, slope, p.residual(t.high, slope, constant)), inverse, guess)
}
