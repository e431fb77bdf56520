//! Exponentials: the reduction e^x = 2^k · e^r, and the scaling by 2^k.

use std::f64::consts::LOG2_E;

use samebits_graph::Expr;

use crate::kit::coefficients::{EXP, LN_2};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::{Nearest, Primitives, one_nan, power_of_two};

/// How far a result near the ends of the range is kept from them until its last operation.
const HEADROOM: i32 = 64;

/// e^`x`, with a quarter of an ulp to spare for the error of `x`.
pub(crate) fn exp_of_double_word<'g>(p: Primitives, x: DoubleWord<'g>) -> Power<'g> {
    let (k, r) = reduce(p, x.high, Some(x.low));
    let head = DoubleWord::fast_two_sum(r.high.literal(1.0), r.high);
    Power::new(p, x.high, p.pick(&LN_2)[0], k, head.high + (head.low + beyond_linear(p, r)))
}

/// `(k, r)` with `x + low` = `k` · log(2) + `r`.
pub(crate) fn reduce<'g>(
    p: Primitives,
    x: Expr<'g>,
    low: Option<Expr<'g>>,
) -> (Nearest<'g>, DoubleWord<'g>) {
    let (k, ln_2) = (p.nearest(x, LOG2_E), p.pick(&LN_2));
    let low = low.map_or(k.value * -ln_2[1], |low| p.mul_add(k.value, -ln_2[1], low));
    (k, DoubleWord { high: p.mul_add(k.value, -ln_2[0], x), low })
}

/// e^`r` - 1 - `r.high`.
pub(crate) fn beyond_linear<'g>(p: Primitives, r: DoubleWord<'g>) -> Expr<'g> {
    let whole = r.rounded();
    p.mul_add(whole * whole, p.fitted(whole, &EXP), r.low)
}

/// The bits of 2^`k` · `x`, for as long as that is normal. Past that, the exponent field wraps.
fn scaled_bits<'g>(p: Primitives, x: Expr<'g>, k: Nearest<'g>) -> Expr<'g> {
    x.to_bits() + (k.low_bits << p.format.fraction_bits())
}

/// An exponential whose range has not been looked at yet.
#[derive(Clone, Copy)]
pub(crate) struct Power<'g> {
    p: Primitives,
    pub argument: Expr<'g>,
    /// About how much the argument grows each time that the result doubles.
    doubling: f64,
    bits: Expr<'g>,
}

impl<'g> Power<'g> {
    pub fn new(p: Primitives, x: Expr<'g>, doubling: f64, k: Nearest<'g>, of_r: Expr<'g>) -> Self {
        Self { p, argument: x, doubling, bits: scaled_bits(p, of_r, k) }
    }

    pub fn value(self) -> Expr<'g> {
        self.is_extreme().select_rare(self.in_any_range(|x| x), self.ordinary())
    }

    pub fn is_extreme(self) -> Expr<'g> {
        !self.argument.abs().lt(f64::from(-self.p.format.min_exponent() - 1) * self.doubling)
    }

    /// The result, unless it [is extreme](Self::is_extreme).
    pub fn ordinary(self) -> Expr<'g> {
        self.bits.bitcast(self.p.format)
    }

    /// This power, for an argument that is infinite or NaN wherever it differs.
    pub fn with_argument(self, argument: Expr<'g>) -> Self {
        Self { argument, ..self }
    }

    /// The result for any argument. `signed` gives it its sign, before it can be flushed.
    pub fn in_any_range(self, signed: impl Fn(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
        let (format, x) = (self.p.format, self.argument);
        let (is_small, headroom) = (x.lt(0.0), (HEADROOM as u64) << format.fraction_bits());
        let inside = is_small.select(self.bits + headroom, self.bits - headroom).bitcast(format);
        let is_below = |exponent: i32| x.lt(f64::from(exponent) * self.doubling);
        let underflows = is_below(format.min_exponent() - format.significand_bits() as i32 - 1);
        let inside = is_below(format.max_exponent() + 2)
            .select(underflows.select(0.0, inside), x + f64::INFINITY);
        // A real multiplication rounds a subnormal result, and flushes it if the mode says so.
        let scale = is_small.select(x.literal(power_of_two(-HEADROOM)), power_of_two(HEADROOM));
        one_nan(signed(inside) * scale)
    }
}
