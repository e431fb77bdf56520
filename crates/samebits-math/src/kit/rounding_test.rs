//! Correctly rounded results in f32 and narrower, by way of f64.
//!
//! A short polynomial gives 40 bits, which settle the rounding of all but one f32 in 2^14. For those,
//! and for unusual arguments, a rare path gives over 64 bits, which sweeps show to settle every one.

use samebits_graph::Expr;
use samebits_types::{F32, F64};

use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::one_nan;

/// The most that an estimate is off, in last places of an f64.
const DOUBT: u64 = 1 << 14;

/// Two ways to a function's value in f64.
pub(crate) struct Paths<'g> {
    pub estimate: Expr<'g>,
    /// Whether the argument is one that the estimate is not for.
    pub is_outside: Expr<'g>,
    /// For any argument, a value that rounds as the true one does.
    pub precise: Expr<'g>,
}

/// The result in the type of `x`, from the `paths` of its value as an f64.
pub(crate) fn rounded<'g>(x: Expr<'g>, paths: Paths<'g>) -> Expr<'g> {
    let Paths { estimate, is_outside, precise } = paths;
    // No result in a narrower format comes near enough to a tie to be in doubt.
    let is_in_doubt =
        if x.element() == F32.into() { is_outside | is_near_a_tie(estimate) } else { is_outside };
    let [precise, estimate] = [precise, estimate].map(|wide| wide.cast(x.element()));
    is_in_doubt.select_rare(one_nan(precise), estimate)
}

/// Whether `x` is within the doubt of halfway between two normal f32.
fn is_near_a_tie(x: Expr<'_>) -> Expr<'_> {
    let place = 1u64 << (F64.fraction_bits() - F32.fraction_bits());
    ((x.to_bits() + (place / 2 + DOUBT)) & (place - 2 * DOUBT)).equals(0)
}

/// Of the two f64 that bracket `x`, the one whose last bit is set. So rounding it again does no harm.
pub(crate) fn to_odd(x: DoubleWord<'_>) -> Expr<'_> {
    let DoubleWord { high, low } = x.normalised();
    let is_less = (high.to_bits() ^ low.to_bits()) >> (F64.bit_size() - 1);
    low.equals(0.0).select(high, ((high.to_bits() - is_less) | 1).bitcast(F64))
}
