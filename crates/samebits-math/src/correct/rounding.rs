//! Rounding an estimate once, to any format, subnormals included.

use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use crate::kit::double_word::DoubleWord;
use crate::kit::fast::{Bound, Estimate, Working};
use crate::kit::primitives::Primitives;

/// The lower and the upper end of the interval around `value`, each rounded to the working format.
pub(super) fn ends<'g>(p: Primitives, value: DoubleWord<'g>, error: Bound<'g>) -> [Expr<'g>; 2] {
    [-1.0, 1.0].map(|side| value.high + p.mul_add(error.size, side * error.factor, value.low))
}

/// The two ends of an estimate's interval, each rounded.
pub(super) struct Rounded<'g> {
    /// A word of the working format whose top bit is the sign.
    pub sign: Expr<'g>,
    /// Words of the working format that hold the bits of a magnitude, or greater bits than any if it overflows.
    pub ends: [Expr<'g>; 2],
}

/// A power of two is added whose last place is that of the result, so that the sum rounds there.
pub(super) fn round<'g>(
    w: Working,
    estimate: &Estimate<'g>,
    format: ScalarFloatMode,
) -> Rounded<'g> {
    let (p, working, (value, error)) = (w.p, w.p.format, estimate.approximation.as_double());
    if estimate.scale.is_none() && format == working {
        // The result is a normal number, so the machine's own rounding serves.
        let ends = ends(p, value, error).map(Expr::to_bits);
        return Rounded { sign: ends[0], ends: ends.map(|end| end & (format.sign_mask() - 1)) };
    }
    let (word, signed, shift) =
        (working.bits_type(), working.bits_type().signed(), working.fraction_bits());
    let value = if w.is_single() { value } else { value.normalised() };
    let (sign, high) = (value.high.to_bits(), value.high.abs());

    let field = (high.to_bits() >> shift).bitcast(signed);
    let scaled = estimate.scale.map_or(field, |scale| field + (scale.bitcast(signed) >> shift));
    let above_least = scaled - (working.exponent_bias() + format.min_exponent());
    let clamp = |x: Expr<'g>, most: i32| x.lt(0).select(0, x.lt(most).select(x, most));
    let dropped = clamp(-above_least, format.significand_bits() as i32 + 2)
        + (w.precision() - format.significand_bits());
    let binade = |field: Expr<'g>| (field << shift).bitcast(word);
    let bias = dropped.equals(0).select(0, binade(field + dropped)).bitcast(working);
    let zero = binade(field + dropped.equals(0).select(-1, dropped));

    let sum = DoubleWord::fast_two_sum(bias, high);
    let margin = p.mul_add(bias, 4.0 * w.u() * w.u(), error.size * error.factor);
    let low = p.flipped(value.low, sign);
    let binades = clamp(above_least, format.max_exponent() - format.min_exponent() + 1);
    let offset = (binades << format.fraction_bits()).bitcast(word) - zero;
    let ends = [low - margin, low + margin]
        .map(|low| high.equals(0.0).select(0, (sum.high + (sum.low + low)).to_bits() + offset));
    Rounded { sign, ends }
}
