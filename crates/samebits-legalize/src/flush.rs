//! Flushing one value in software.

use samebits_fpenv::{Denormal, FloatClass};
use samebits_graph::{Expr, Literal};
use samebits_types::ScalarFloatMode;

use crate::Error;
use crate::fields::Fields;
use crate::grain::Grain;

/// Which side of an operation a value is on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Input,
    Output,
}

/// `x`, or the zero that `mode` makes of it. A run-time mode is found with a product in `witness`.
pub(crate) fn flush(
    x: Fields<'_>,
    mode: Denormal,
    side: Side,
    witness: ScalarFloatMode,
) -> Result<Expr<'_>, Error> {
    let is_never_subnormal = || {
        samebits_facts::facts(x.value).is_never(FloatClass::SUBNORMAL)
            || Grain::of(x.value) >= Grain(x.format.min_exponent())
    };
    if mode == Denormal::Ieee || is_never_subnormal() {
        return Ok(x.value);
    }
    let (zero, signed_zero) = (x.constant(0), x.constant(0).copysign(x.value));
    Ok(match mode {
        Denormal::PreserveSign => x.is_tiny().select(signed_zero, x.value),
        Denormal::Dynamic => {
            let probe = probe(x, side, witness)?;
            (x.is_subnormal() & probe.is_zero())
                .select(probe.is_negative().select(signed_zero, zero), x.value)
        }
        _ => x.is_subnormal().select(zero, x.value),
    })
}

/// Asks the machine for its run-time mode: a product with a negative subnormal on `side` only.
fn probe(like: Fields<'_>, side: Side, format: ScalarFloatMode) -> Result<Fields<'_>, Error> {
    let graph = like.value.graph();
    let hardware = graph.attributes().denormals().of(format);
    let (mode, magnitude, factor) = match side {
        Side::Input => (hardware.input, format.min_normal() / 2, 4.0),
        Side::Output => (hardware.output, format.min_normal(), 0.5),
    };
    if mode != Denormal::Dynamic {
        return Err(Error::Dynamic(like.format));
    }
    // The product is a scalar, because a vector unit can have a mode of its own.
    let product = graph.constant(format, Literal::Bits(format.negate(magnitude))) * factor;
    let ty = like.value.ty().with_element(format);
    Ok(Fields { value: if ty.is_vector() { product.splat(ty) } else { product }, format })
}
