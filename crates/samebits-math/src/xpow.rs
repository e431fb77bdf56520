//! `xpow`: a power by its plain formula.

use samebits_graph::{Expr, Op};
use samebits_types::{F32, ScalarFloatMode};

use crate::Error;
use crate::functions::pow::Parity;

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
