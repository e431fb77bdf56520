//! e^x - 1 and its kin, with nothing lost where x is small.

use std::f64::consts::LOG2_E;

use samebits_graph::Expr;

use super::wide::Wide;
use super::{Working, exponential};
use crate::kit::coefficients::{EXP2M1_ESTIMATE, EXPM1_NEAR};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::power_of_two;

/// e^x = 2^k · S · (1 + v), where S is from a table or is a power of two.
pub(crate) struct Growth<'g> {
    w: Working,
    s: Expr<'g>,
    /// In a single word, v is the product of the parts.
    v: DoubleWord<'g>,
    /// It stands for 2^k. That is 1 unless S is so large that 1 is nothing beside it.
    pub scale: Option<Expr<'g>>,
}

impl<'g> Growth<'g> {
    /// Of `x` times `factor`, which is 1 or 2.
    pub fn new(w: Working, x: Expr<'g>, factor: f64) -> Self {
        let (p, format) = (w.p, w.p.format);
        if w.is_single() {
            let k = p.nearest(x, factor * LOG2_E);
            let r = p.mul_add(x, factor * LOG2_E, -k.value);
            let s = ((k.low_bits << format.fraction_bits()) + format.one()).bitcast(format);
            return Self {
                w,
                s,
                v: DoubleWord { high: r, low: p.polynomial(r, EXP2M1_ESTIMATE) },
                scale: None,
            };
        }
        let exponential::Reduced { scale: whole, entry, r, .. } =
            exponential::reduce(w, if factor == 1.0 { x } else { x + x }, exponential::rows(w));
        let DoubleWord { high: r, low } = r.normalised();
        let v = p.product_and_sum(r, r * 0.5, r);
        let low =
            p.mul_add(r * r * r, p.fitted(r, &EXPM1_NEAR), p.mul_add(low, v.high, low) + v.low);
        let (signed, most) = (
            whole.bitcast(format.bits_type().signed()),
            u64::from(2 * w.precision()) << format.fraction_bits(),
        );
        let kept = if w.is_general { signed.lt(most).select(whole, most) } else { whole };
        let s = (entry.to_bits() + kept).bitcast(format);
        Self { w, s, v: DoubleWord { low, ..v }, scale: w.is_general.then(|| whole - kept) }
    }

    /// It plus `one`, which is -1, 0 or 1. Unless x `may_be_negative`, S is at least 1.
    ///
    /// In a single word, v is off by 2^-43.6, which cancellation makes √2 times as much at most, and r by 2^-46.
    ///
    /// In a double word, beside e^x - 1, the low parts are at most r²/6 = 2^-21.6 [2^-15.6], and bear 20 roundings:
    /// 2^-70.3 [2^-35.3]. The low part of r is off by 2^-78.4 [2^-42.5] at most where e^x - 1 is as small as 2^-9.5
    /// [2^-6.5], and by 2^-76 [2^-37.6] anywhere.
    pub fn plus(&self, one: f64, may_be_negative: bool) -> Wide<'g> {
        let Self { w, s, v, .. } = *self;
        if w.is_single() {
            let constant = if one == 0.0 { s } else { s + one };
            return w.single(w.p.mul_add(s * v.high, v.low, constant), 0.7 * power_of_two(-42));
        }
        let add = if may_be_negative { DoubleWord::two_sum } else { DoubleWord::fast_two_sum };
        let constant = (one != 0.0).then(|| add(s, s.literal(one)));
        let head = w.p.product_and_sum(s, v.high, constant.map_or(s, |it| it.high));
        let low = w.p.mul_add(s, v.low, constant.map_or(head.low, |it| head.low + it.low));
        let error = 0.8 * power_of_two(w.pick(-34, -68));
        w.double(DoubleWord { low, ..head }, power_of_two(w.pick(-15, -21)), error)
    }
}

/// A word whose top bit is set if e^|`x`| or its inverse is too near the end of the range.
pub(crate) fn unusual(w: Working, x: Expr<'_>) -> Expr<'_> {
    w.p.excess(x, f64::from(w.result.max_exponent() - 8) / LOG2_E)
}
