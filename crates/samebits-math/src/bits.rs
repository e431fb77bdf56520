//! Working on the fields of a float.

use samebits_graph::{Expr, Literal};
use samebits_types::{F32, F64, I16, I32, I64, ScalarFloatMode, ScalarMode};

use crate::Error;
use crate::kit::primitives::power_of_two;

/// The bias of the exponent field of a float type.
pub fn exponent_bias(ty: impl Into<ScalarMode>) -> Result<i32, Error> {
    let ty = ty.into();
    ty.float().map(ScalarFloatMode::exponent_bias).ok_or(Error::of_type(
        "exponent_bias",
        "floats",
        ty,
    ))
}

/// Splits a shift of a float into steps whose factors are normal numbers. Past the width of the
/// format's whole range, more shifting changes nothing.
fn steps(format: ScalarFloatMode, count: u32) -> impl Iterator<Item = i32> {
    let (most, count) = (-format.min_exponent(), count.min(4 << format.exponent_bits()) as i32);
    (0..count.max(1)).step_by(most as usize).map(move |done| most.min(count - done))
}

/// `x` × 2^`n`. An integer wraps.
pub fn shl(x: Expr<'_>, n: i32) -> Result<Expr<'_>, Error> {
    let count = u32::try_from(n).map_err(|_| Error::NegativeShift(n))?;
    match x.element() {
        ScalarMode::Int(int) if count < int.bit_size() => Ok(x << count),
        ScalarMode::Int(_) => Ok(x.literal(0)),
        ScalarMode::Float(format) => {
            Ok(steps(format, count).fold(x, |x, step| x * power_of_two(step)))
        }
        _ => Err(Error::of_type("shl", "numbers", x.ty())),
    }
}

/// `x` / 2^`n`, rounded towards -∞.
pub fn shr(x: Expr<'_>, n: i32) -> Result<Expr<'_>, Error> {
    let count = u32::try_from(n).map_err(|_| Error::NegativeShift(n))?;
    match x.element() {
        ScalarMode::Int(int) if int.is_signed() || count < int.bit_size() => {
            Ok(x >> count.min(int.bit_size() - 1))
        }
        ScalarMode::Int(_) => Ok(x.literal(0)),
        // Flooring first keeps a tiny negative number from underflowing to zero.
        ScalarMode::Float(format) => {
            Ok(steps(format, count).fold(x.floor(), |x, step| (x * power_of_two(-step)).floor()))
        }
        _ => Err(Error::of_type("shr", "numbers", x.ty())),
    }
}

fn wide_format(function: &'static str, x: Expr<'_>) -> Result<ScalarFloatMode, Error> {
    let format = x.element().float().filter(|format| format.size() > 1);
    format.ok_or(Error::of_type(function, "floats of 16 bits or more", x.ty()))
}

/// The float `d` rounded to the nearest integer, halves away from zero, as the signed integer of its
/// width. It saturates, as a cast does.
pub fn rintk(d: Expr<'_>) -> Result<Expr<'_>, Error> {
    let format = wide_format("rintk", d)?;
    // Adding a whole half would carry the value just below a half up to 1.
    let almost_half = d.literal(Literal::Bits(format.one() - format.min_normal() - 1));
    Ok((d + almost_half.copysign(d)).cast(format.bits_type().signed()))
}

/// 2^`q`, for `q` among the normal exponents of the result. That is an f64 for an `i64`, an f32 for
/// an `i32`, and of `format` for an `i16`.
pub fn pow2if(q: Expr<'_>, format: ScalarFloatMode) -> Result<Expr<'_>, Error> {
    let format = match q.element().int() {
        Some(I64) => F64,
        Some(I32) => F32,
        Some(I16) => format,
        _ => return Err(Error::of_type("pow2if", "i16, i32 and i64", q.ty())),
    };
    let field = q + format.exponent_bias();
    let field =
        if q.element().size() == format.size() { field } else { field.cast(format.bits_type()) };
    Ok((field << format.fraction_bits()).bitcast(format))
}

/// The number from 1/2 up to 1 that has the fraction in `bits`, and their sign if `kept` has it.
fn mantissa(bits: Expr<'_>, format: ScalarFloatMode, kept: u64) -> Expr<'_> {
    (bits & (format.fraction_mask() | kept) | (format.one() - format.min_normal())).bitcast(format)
}

fn exponent_field(bits: Expr<'_>, format: ScalarFloatMode) -> Expr<'_> {
    (bits & format.exponent_mask()) >> format.fraction_bits()
}

/// `(m, e)` with |`v`| = |`m`| × 2^`e` and 1/2 ≤ |`m`| < 1, for a normal `v`.
///
/// `m` has the sign of `v`, except in f64, where it is positive. `e` is the unsigned integer of `v`'s
/// width, and wraps for |`v`| < 1/2. For any input at all, see [`frexp_canonical`].
pub fn frexp(v: Expr<'_>) -> Result<(Expr<'_>, Expr<'_>), Error> {
    let (format, bits) = (wide_format("frexp", v)?, v.to_bits());
    let sign = if format == F64 { 0 } else { format.sign_mask() };
    Ok((mantissa(bits, format, sign), exponent_field(bits, format) - (format.exponent_bias() - 1)))
}

/// C's `frexp` of `canonicalize(v)`, for every float in every denormal mode: `(m, e)` with that value
/// equal to `m` × 2^`e`, where 1/2 ≤ |`m`| < 1 and `e` is an `i32`.
///
/// A zero, an infinity or a NaN comes back with `e` = 0. So a subnormal that the mode treats as zero
/// is a zero here too, and a signalling NaN is quieted.
pub fn frexp_canonical(v: Expr<'_>) -> Result<(Expr<'_>, Expr<'_>), Error> {
    let format = v.element().float().filter(|format| !format.is_microscaling());
    let format = format.ok_or(Error::of_type(
        "frexp_canonical",
        "floats other than the MX formats",
        v.ty(),
    ))?;
    let (canonical, shift) = (v.canonicalize(), format.fraction_bits() as i32);
    let magnitude = canonical.to_bits() & (format.sign_mask() - 1);
    // If it is still subnormal then nothing is being flushed, so arithmetic can scale it.
    let is_subnormal = magnitude.lt(format.min_normal());
    let bits = is_subnormal.select(canonical * power_of_two(shift), canonical).to_bits();
    let exponent = exponent_field(bits, format).cast(I32) - (format.exponent_bias() - 1);
    let exponent = is_subnormal.select(exponent - shift, exponent);
    let is_ordinary = (magnitude - 1).lt(format.max_finite());
    Ok((
        is_ordinary.select(mantissa(bits, format, format.sign_mask()), canonical),
        is_ordinary.select(exponent, 0),
    ))
}
