//! The hyperbolic tangent.

use std::f64::consts::{LN_2 as DOUBLING, LOG2_E};

use samebits_fpenv::DenormalMode;
use samebits_graph::{Expr, Op};
use samebits_types::{F32, ScalarFloatMode};

use super::{Definition, Subnormals};
use crate::kit::coefficients::{EXP2M1_ESTIMATE, EXPM1_NEAR, LN_2, TANH};
use crate::kit::double_word::DoubleWord;
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working, exponential};
use crate::kit::primitives::{Primitives, power_of_two};
use crate::kit::real::Real;
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| tanh(p, x[0]),
    fast: |w, x| fast(w, x[0]),
    rows_for_pairs: None,
    slow: |m, x| slow(m, &x[0]),
    subnormals: Subnormals::Kept,
};

/// The bits that a guess at the quotient leaves clear, so that its products with a and b are exact
/// wherever their errors would show.
const SPARE_BITS: u32 = 8;

/// From here on, the result rounds to 1.
fn saturated(format: ScalarFloatMode) -> f64 {
    f64::from(format.significand_bits() + 4) * DOUBLING / 2.0
}

/// |`x`|, or `most` if that is less. On the bits this is one instruction, where barriers would keep a float
/// minimum as two.
fn clamped(p: Primitives, x: Expr<'_>, most: f64) -> Expr<'_> {
    let [bits, most] =
        [x.abs(), x.literal(most)].map(|it| it.bitcast(p.format.bits_type().signed()));
    bits.lt(most).select(bits, most).bitcast(p.format)
}

/// (E - 1) / (E + 1), where E = e^2x = S · (1 + v), and S is from a table or is a power of two.
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let most = saturated(w.result);
    let size = clamped(w.p, x.value, most);
    let approximation = if w.is_single() { single(w.p, size) } else { double(w, size) };
    Estimate::new(approximation, w.p.excess(x.value, f64::INFINITY))
        .with_sign(x.value.to_bits())
        .with_special(x.value.abs().ge(most), 1.0)
}

/// v is off by 2^-43.6, which cancellation in E - 1 makes √2 times as much at most.
fn single<'g>(p: Primitives, x: Expr<'g>) -> Approximation<'g> {
    let k = p.nearest(x, 2.0 * LOG2_E);
    let r = p.mul_add(x, 2.0 * LOG2_E, -k.value);
    let s = ((k.low_bits << p.format.fraction_bits()) + p.format.one()).bitcast(p.format);
    let less_one = p.mul_add(s * r, p.polynomial(r, EXP2M1_ESTIMATE), s - 1.0);
    let value = if p.has(Op::Div) {
        less_one / (less_one + 2.0)
    } else {
        less_one * inverse(p, less_one + 2.0)
    };
    Approximation::Single { value, error: -42 }
}

/// Beside E - 1, the low parts are at most r²/6 = 2^-21.6 [2^-15.6], and bear 20 roundings: 2^-70.3 [2^-35.3]. The
/// low part of r is off by 2^-78.4 [2^-42.5] at most where E - 1 is as small as 2^-9.5 [2^-6.5].
fn double<'g>(w: Working, x: Expr<'g>) -> Approximation<'g> {
    let (p, exponential::Reduced { scale, entry, r, .. }) =
        (w.p, exponential::reduce(w, x + x, exponential::rows(w)));
    let (s, DoubleWord { high: r, low }) =
        ((entry.to_bits() + scale).bitcast(p.format), r.normalised());
    let v = p.product_and_sum(r, r * 0.5, r);
    let v_low = p.mul_add(r * r * r, p.fitted(r, &EXPM1_NEAR), p.mul_add(low, v.high, low) + v.low);
    let [above, below] = [-1.0, 1.0].map(|one| {
        let constant = DoubleWord::fast_two_sum(s, s.literal(one));
        let head = p.product_and_sum(s, v.high, constant.high);
        DoubleWord { high: head.high, low: p.mul_add(s, v_low, head.low + constant.low) }
    });
    let inverse = inverse(p, below.rounded());
    let high = above.high * inverse;
    let rest = p.residual(-high, below.high, above.high) + p.mul_add(-high, below.low, above.low);
    let error = Bound { size: high, factor: power_of_two(w.pick(-34, -68)) };
    Approximation::Double { value: DoubleWord { high, low: rest * inverse }, error }
}

/// 1/`d`, within 2u.
fn inverse(p: Primitives, d: Expr<'_>) -> Expr<'_> {
    if p.has(Op::Div) {
        return 1.0 / d;
    }
    let guess = reciprocal(p, d);
    p.mul_add(guess, p.mul_add(-d, guess, 1.0), guess)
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
    let (s, t) = reduce(p, clamped(p, x, saturated(p.format)));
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
