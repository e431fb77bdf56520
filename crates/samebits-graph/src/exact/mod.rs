//! C's exact operations on floats, built from plain nodes.
//!
//! Each takes scalars or vectors of any float type but the MX formats, reads its operands and writes its result as the denormal mode says,
//! and gives the positive quiet NaN. None uses a type wider than its operand or 32 bits.
//!
//! ```
//! use samebits_graph::{Graph, exact, types::F32};
//!
//! let graph = Graph::new("wrap");
//! let (x, period) = (graph.param("x", F32), graph.param("period", F32));
//! graph.finish(&[exact::fmod(x, period)?])?;
//! # Ok::<(), samebits_graph::Error>(())
//! ```

mod parts;
mod remainder;

use samebits_types::{I32, ScalarFloatMode};

use crate::error::require;
use crate::{Error, Expr};
pub use parts::as_result;
use parts::{Parts, magnitude, with_sign};
pub use remainder::{fmod, remainder};

/// The format of `operands`, which must have one float type.
fn format_of(name: &str, operands: &[Expr<'_>]) -> Result<ScalarFloatMode, Error> {
    let (first, last) = (operands[0].ty(), operands[operands.len() - 1].ty());
    require!(first == last, Type, "`{name}` takes operands of one type, not {first} and {last}");
    require!(first.element().float().is_some(), Type, "`{name}` takes floats, not {first}");
    require!(
        !first.element().float().is_some_and(ScalarFloatMode::is_microscaling),
        Type,
        "there is no `{name}` on {}; `cast` it to f32 first",
        first.element()
    );
    let is_strict = operands[0].graph().attributes().is_strict();
    require!(
        !is_strict,
        Strict,
        "a `strict` kernel cannot use `{name}`, whose exceptions are not defined"
    );
    Ok(first.element().float().expect("it was checked"))
}

/// The nearest integral value, with halves going away from zero.
pub fn round(x: Expr<'_>) -> Result<Expr<'_>, Error> {
    format_of("round", &[x])?;
    let whole = x.trunc();
    Ok((x - whole).abs().ge(0.5).select(whole + x.literal(1.0).copysign(x), whole))
}

/// `x` times 2 to the power of the `i32` `n`, rounded once.
pub fn ldexp<'g>(x: Expr<'g>, n: Expr<'g>) -> Result<Expr<'g>, Error> {
    let (format, wanted) = (format_of("ldexp", &[x])?, x.ty().with_element(I32));
    require!(n.ty() == wanted, Type, "the exponent of `ldexp` must be {wanted}, not {}", n.ty());
    // Any further, and nothing changes.
    let most = 2 * (format.max_exponent() - format.min_exponent());
    let size = magnitude(x);
    let n = n.lt(-most).select(-most, n.lt(most).select(n, most)).cast(size.element());

    let parts = Parts::of(format, size);
    let general =
        with_sign(x, Parts { exponent: parts.exponent + n, ..parts }.rounded(format), None);
    let general = is_ordinary(x).select(general, x.canonicalize());
    // Most often only the exponent field changes.
    let (field, fields) =
        (size >> format.fraction_bits(), format.max_finite() >> format.fraction_bits());
    let is_edge = |field: Expr<'g>| (field - 1).to_bits().ge(fields - 1);
    let moved =
        (x.to_bits() + (n << format.fraction_bits()).cast(format.bits_type())).bitcast(format);
    Ok((is_edge(field) | is_edge(field + n)).select_rare(general, moved))
}

/// A fraction from ½ up to 1 in magnitude, and the `i32` power of two by which it gives `x`. A zero, an infinity or a
/// NaN gives itself and 0.
pub fn frexp(x: Expr<'_>) -> Result<[Expr<'_>; 2], Error> {
    let format = format_of("frexp", &[x])?;
    let Parts { significand, exponent } = Parts::of(format, magnitude(x));
    let half = format.one() - 2 * format.min_normal();
    let fraction = (significand + half).cast(format.bits_type()).bitcast(format).copysign(x);
    Ok([
        is_ordinary(x).select(fraction, x.canonicalize()),
        is_ordinary(x).select((exponent + 1).cast(I32), 0),
    ])
}

/// The value next to `x` in the direction of `y`, or `y` if they are equal.
pub fn nextafter<'g>(x: Expr<'g>, y: Expr<'g>) -> Result<Expr<'g>, Error> {
    format_of("nextafter", &[x, y])?;
    let (is_zero, size) = (x.equals(0.0), magnitude(x));
    let next = is_zero.select(1, (x.lt(y) ^ x.lt(0.0)).select(size + 1, size - 1));
    let moved = with_sign(is_zero.select(y, x), next, None);
    Ok((x.lt(y) | y.lt(x)).select(moved, x.equals(y).select(y.canonicalize(), f64::NAN)))
}

/// Whether `x` is finite and does not read as zero.
fn is_ordinary(x: Expr<'_>) -> Expr<'_> {
    let format = x.element().float().expect("it was checked");
    x.differs(0.0) & x.equals(x) & magnitude(x).le(format.max_finite())
}
