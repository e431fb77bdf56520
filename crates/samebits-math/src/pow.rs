//! x^y = ±e^(y · log|x|), with the logarithm and the product in two parts each.

use samebits_graph::{Expr, Op};
use samebits_types::{F32, ScalarFloatMode};

use crate::Error;
use crate::exp::{Power, exp_of_pair};
use crate::log::{precise_log, reduce};
use crate::pair::Pair;
use crate::primitives::{Primitives, power_of_two};

/// `exp2(exponent * log2(abs(base)))`, for two floats of one type. The `exp2` and `log2` are left as
/// ops, for the machine or [`patterns`](crate::patterns).
///
/// A negative base gives NaN unless it is -∞ or the exponent is an integer, and a negative result
/// if the exponent is odd. An infinite exponent is even. Any base to the power 0 is 1.
///
/// The error grows with the logarithm of the result, to over 100 ulp in f32. For one that is under
/// 1 ulp, with IEEE's special values, lower [`Op::Pow`].
pub fn xpow<'g>(base: Expr<'g>, exponent: Expr<'g>) -> Result<Expr<'g>, Error> {
    let format = base.element().float().ok_or(Error::of_type("xpow", "floats", base.ty()))?;
    if base.graph().try_apply(Op::XPow, &[base, exponent]).is_err() {
        let expected = "two floats of one type, in one graph that is not strict";
        return Err(Error::of_type("xpow", expected, exponent.ty()));
    }
    Ok(by_formula(format, base, exponent))
}

pub(crate) fn by_formula<'g>(format: ScalarFloatMode, x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    if format.size() < 4 {
        return by_formula(F32, x.cast(F32), y.cast(F32)).cast(format);
    }
    let (magnitude, parity) = ((y * x.abs().log2()).exp2(), Parity::of(format, y));
    let signed = (x.lt(0.0) & parity.is_odd).select(-magnitude, magnitude);
    y.equals(0.0).select(1.0, parity.has_no_root(x).select(f64::NAN, signed))
}

pub(crate) fn pow<'g>(p: Primitives, x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    let (is_unusual, size) = (p.is_unusual(x), x.abs());
    let normalised = p.is_tiny(x).select(p.normalised_bits(size), size.to_bits());
    let log = precise_log(p, reduce(p, is_unusual.select_rare(normalised, x.to_bits())));
    let product = p.product(y, log.high);
    let power = exp_of_pair(p, Pair { low: p.mul_add(y, log.low, product.low), ..product });
    (is_unusual | power.is_extreme()).select_rare(special_values(p, x, y, power), power.ordinary())
}

fn special_values<'g>(p: Primitives, x: Expr<'g>, y: Expr<'g>, power: Power<'g>) -> Expr<'g> {
    let (size, parity, infinity) = (x.abs(), Parity::of(p.format, y), f64::INFINITY);
    let of_nonzero = size.lt(infinity).select(power.argument, y * size);
    let power = power.with_argument(x.equals(0.0).select(y * -infinity, of_nonzero));
    let sign = parity.is_odd.select(p.lifted(x).to_bits(), 0);
    let signed = power.in_any_range(|magnitude| p.flipped(magnitude, sign));
    let is_one = y.equals(0.0) | x.equals(1.0) | (size.equals(1.0) & y.abs().equals(infinity));
    is_one.select(1.0, parity.has_no_root(x).select(f64::NAN, signed))
}

/// What kind of number an exponent is. An infinity is an even integer.
#[derive(Clone, Copy)]
pub(crate) struct Parity<'g> {
    is_integer: Expr<'g>,
    pub is_odd: Expr<'g>,
}

impl<'g> Parity<'g> {
    pub fn of(format: ScalarFloatMode, y: Expr<'g>) -> Self {
        // From here up to twice as much, the last place is 1.
        let (size, unit) = (y.abs(), power_of_two(format.fraction_bits() as i32));
        let is_large = size.ge(unit);
        let rounded = is_large.select(size, size + unit);
        let is_integer = is_large | (rounded - unit).equals(size);
        let is_odd = is_integer & size.lt(2.0 * unit) & (rounded.to_bits() & 1).differs(0);
        Self { is_integer, is_odd }
    }

    /// Whether `base` to this power is not a real number.
    pub fn has_no_root(self, base: Expr<'g>) -> Expr<'g> {
        base.lt(0.0) & base.gt(f64::NEG_INFINITY) & !self.is_integer
    }
}
