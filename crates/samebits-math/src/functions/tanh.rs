//! tanh(x) = (a + b·t) / (b + a·t), where x = k · log(2)/2 + r, t = tanh(r), and a and b are
//! 1 ∓ 2^-k. The quotient is guessed, and then corrected by a residual that is nearly exact.

use std::f64::consts::{LN_2 as DOUBLING, LOG2_E};

use samebits_fpenv::DenormalMode;
use samebits_graph::Expr;
use samebits_types::F32;

use super::{Definition, Subnormals};
use crate::kit::coefficients::{LN_2, TANH};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::{Primitives, power_of_two};

pub(super) const DEFINITION: Definition =
    Definition { faithful: |p, x| tanh(p, x[0]), correct: None, subnormals: Subnormals::Kept };

/// The bits that a guess at the quotient leaves clear, so that its products with a and b are exact
/// wherever their errors would show.
const SPARE_BITS: u32 = 8;

fn tanh(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let (size, precision) = (x.abs(), p.format.significand_bits() as i32);
    let saturated = f64::from(precision + 4) * DOUBLING / 2.0;
    // On the bits this is one instruction, where barriers would keep a float minimum as two.
    let [bits, most] =
        [size, size.literal(saturated)].map(|it| it.bitcast(p.format.bits_type().signed()));
    let (s, t) = reduce(p, bits.lt(most).select(bits, most).bitcast(p.format));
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
    let inverse = reciprocal(p, p.mul_add(a, t.rounded(), b));
    let guess = p.mul_add(b, t.rounded(), a) * inverse;
    let guess =
        (guess.to_bits() & (p.format.bits_type().mask() & !0 << SPARE_BITS)).bitcast(p.format);
    // The residual is (a - guess·b) + t·(b - guess·a). The last term here is what `a` lost.
    let gap = (a - guess) + ((1.0 - a) - s);
    let (constant, slope) = (p.mul_add(-s, guess, gap), p.mul_add(s, guess, gap) + (s + s));
    p.mul_add(p.mul_add(t.low, slope, p.residual(t.high, slope, constant)), inverse, guess)
}

/// 1/`d` to two thirds of the precision, for a positive `d`.
fn reciprocal(p: Primitives, d: Expr<'_>) -> Expr<'_> {
    // Bits are nearly a logarithm. This offset balances the error of negating them, at 5%.
    let offset = ((5.0 - 24f64.sqrt()) * p.format.min_normal() as f64) as u64;
    let guess = (d.to_bits().literal(2 * p.format.one() - offset) - d.to_bits()).bitcast(p.format);
    // 1/(1 - e) = (1 + e)(1 + e²)(1 + e⁴)…
    let errors = std::iter::successors(Some(p.mul_add(-d, guess, 1.0)), |&e| Some(e * e));
    errors.take(if p.format == F32 { 2 } else { 3 }).fold(guess, |y, e| p.mul_add(y, e, y))
}
