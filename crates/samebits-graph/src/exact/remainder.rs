//! `fmod` and `remainder`. A short quotient takes one division and one fma, and any other takes a subroutine.

use samebits_types::{F32, F64, ScalarFloatMode};

use super::parts::{Parts, magnitude, with_sign};
use super::{format_of, is_ordinary};
use crate::{Attributes, Error, Expr, Graph, Literal, Subroutine};

/// `x` less the multiple of `y` that is next to it towards zero.
pub fn fmod<'g>(x: Expr<'g>, y: Expr<'g>) -> Result<Expr<'g>, Error> {
    build("fmod", x, y, false)
}

/// `x` less the multiple of `y` that is nearest to it. Of two, that is the even one.
pub fn remainder<'g>(x: Expr<'g>, y: Expr<'g>) -> Result<Expr<'g>, Error> {
    build("remainder", x, y, true)
}

fn build<'g>(name: &str, x: Expr<'g>, y: Expr<'g>, is_nearest: bool) -> Result<Expr<'g>, Error> {
    let format = format_of(name, &[x, y])?;
    let modes = Attributes::default().with_denormals(x.graph().attributes().denormals());
    let graph = Graph::with_attributes(format!("{name}_{format}"), modes);
    let result =
        by_long_division(format, graph.param("x", format), graph.param("y", format), is_nearest)?;
    let general = Subroutine::new(graph.finish(&[result])?)?;
    if format.size() < 4 {
        return general.call(&[x, y], None);
    }

    // Adding the unit rounds the quotient to an integer. That is the true one rounded down, or one more.
    let (a, b, unit) = (x.abs(), y.abs(), (1u64 << format.fraction_bits()) as f64);
    let (quotient, biased) = (a / b, a / b + unit);
    let rest = (unit - biased).fma(b, a);
    let is_over = rest.lt(0.0);
    let mut rest = is_over.select(rest + b, rest);
    if is_nearest {
        let (is_odd, other) = ((biased.to_bits() & 1).differs(0) ^ is_over, b - rest);
        rest = (other.lt(rest) | (other.equals(rest) & is_odd)).select(-other, rest);
    }
    let signed = (rest.to_bits() ^ (x.to_bits() & format.sign_mask())).bitcast(format);

    // Nothing here may be subnormal, since it might be flushed.
    let least = Literal::Bits(format.min_normal() * u64::from(format.significand_bits() + 2));
    let is_tiny = (a.to_bits() - 1).lt(format.min_normal() - 1);
    let is_rare = !(quotient.lt(unit / 2.0) & b.ge(least) & b.lt(f64::INFINITY)) | is_tiny;
    Ok(is_rare.select_rare(general.call(&[x, y], Some(is_rare))?, signed))
}

/// Each step brings down some bits of the quotient. A float guesses them, and integers that may wrap give the exact rest.
fn by_long_division<'g>(
    format: ScalarFloatMode,
    x: Expr<'g>,
    y: Expr<'g>,
    is_nearest: bool,
) -> Result<Expr<'g>, Error> {
    let (graph, float) = (x.graph(), if format == F64 { F64 } else { F32 });
    let [a, b] = [x, y].map(|it| Parts::of(format, magnitude(it)));
    let (word, stride) = (a.significand.element(), float.significand_bits() as i32 - 4);
    let widest = format.max_exponent() - format.min_exponent() + format.significand_bits() as i32;
    let inverse = 1.0 / b.significand.cast(float);

    // The unit is half of the last place of y. The rest stays below twice y, and so keeps the quotient's parity.
    let (gap, modulus) = (a.exponent - b.exponent + 1, b.significand << 2);
    let [start, end, one] = [0, widest / stride + 1, 1].map(|it| graph.constant(word, it));
    let open = graph.open_loop(start, end, one, &[a.significand, gap.lt(0).select(0, gap)])?;
    let (rest, left) = (open.carried()[0], open.carried()[1]);
    let shift = left.lt(stride).select(left, stride);
    let guess = (rest.cast(float) * (one << shift).cast(float) * (inverse * 0.25)).cast(word);
    let next = (rest << shift) - guess * modulus;
    let next = next.lt(0).select(next + modulus, next.lt(modulus).select(next, next - modulus));
    let rest = open.close(&[next, left - shift])?[0];

    let divisor = b.significand << 1;
    let is_odd = rest.ge(divisor);
    let rest = is_odd.select(rest - divisor, rest);
    let is_flipped =
        is_nearest.then(|| rest.gt(b.significand) | (rest.equals(b.significand) & is_odd));
    let rest = is_flipped.map_or(rest, |it| it.select(divisor - rest, rest));
    // A rest that is longer than a significand is even.
    let is_long = rest.ge(1u64 << format.significand_bits());
    let parts = Parts {
        significand: is_long.select(rest >> 1, rest),
        exponent: is_long.select(b.exponent, b.exponent - 1),
    };
    let size = rest.equals(0).select(0, parts.normalised(format).rounded(format));

    let is_whole = gap.lt(0) | !is_ordinary(y);
    let value =
        with_sign(x, is_whole.select(magnitude(x), size), is_flipped.map(|it| it & !is_whole));
    let is_defined = x.equals(x) & magnitude(x).le(format.max_finite()) & y.abs().gt(0.0);
    Ok(is_defined.select(x.equals(0.0).select(x.canonicalize(), value), f64::NAN))
}
