//! The little algebra that is true of floats.

use samebits_fpenv::{Float, FloatClass};
use samebits_graph::{Expr, Needs, Op, Pat, Rule, rule, rules};

use super::floats;
use crate::facts;

fn is_number(x: Expr<'_>) -> bool {
    facts(x).is_never(FloatClass::NAN)
}

/// 1/`c`, if both are normal powers of two, so that multiplying by it is exactly dividing by `c`.
fn reciprocal(c: Expr<'_>) -> Option<f64> {
    let format = c.element().float()?;
    let divisor = Float::from_bits(format, c.constant()?);
    let is_power =
        |x: Float| FloatClass::NORMAL.contains(x.class()) && x.bits() & format.fraction_mask() == 0;
    let inverse = Float::from_f64(format, 1.0 / divisor.to_f64());
    (is_power(divisor) && is_power(inverse) && inverse.to_f64() * divisor.to_f64() == 1.0)
        .then(|| inverse.to_f64())
}

pub(super) fn all() -> Vec<Rule> {
    let mut all = rules![
        rule("neg-neg", |[x]| -(-x), |[x]| x),
        rule("abs-neg", |[x]| (-x).abs(), |[x]| x.abs()).for_types(floats),
        rule("abs-abs", |[x]| x.abs().abs(), |[x]| x.abs()),
        rule("abs-copysign", |[x, y]| x.copysign(y).abs(), |[x, _]| x.abs()),
        rule("abs-positive", |[x]| x.abs(), |[x]| x)
            .for_types(floats)
            .when(|[x]| facts(x).is_never(FloatClass::NEGATIVE | FloatClass::NAN)),
        rule("copysign-self", |[x]| x.copysign(x), |[x]| x),
        rule("copysign-abs", |[x, y]| x.abs().copysign(y), |[x, y]| x.copysign(y)),
        rule("copysign-neg", |[x, y]| (-x).copysign(y), |[x, y]| x.copysign(y)),
        rule("copysign-positive", |[x, y]| x.copysign(y.abs()), |[x, _]| x.abs()),
        // `positive-zero` flushes y and -y to the same zero.
        rule("add-neg", |[x, y]| x + -y, |[x, y]| x - y).needs(Needs::IEEE_INPUTS),
        rule("sub-neg", |[x, y]| x - -y, |[x, y]| x + y).needs(Needs::IEEE_INPUTS),
        rule("mul-negs", |[x, y]| -x * -y, |[x, y]| x * y).needs(Needs::IEEE_INPUTS),
        rule("div-negs", |[x, y]| -x / -y, |[x, y]| x / y)
            .for_types(floats)
            .needs(Needs::IEEE_INPUTS),
        rule("mul-two", |[x]| x * 2.0, |[x]| x + x),
        rule(
            "div-power-of-two",
            |[x, c]| x / c.constant(),
            |[x, c]| reciprocal(c).map_or(x / c, |r| x * r)
        )
        .for_types(floats)
        .when(|[_, c]| reciprocal(c).is_some()),
        rule("fma-one", |[x, y]| x.fma(1.0, y), |[x, y]| x + y),
        rule("fma-negative-zero", |[x, y]| x.fma(y, -0.0), |[x, y]| x * y),
        rule("sub-self-finite", |[x]| x - x, |[x]| x.literal(0.0))
            .for_types(|[x]| x.element().float().is_some_and(|it| !it.is_scale()))
            .when(|[x]| facts(x).is_never(FloatClass::NAN | FloatClass::INFINITY)),
        rule("eq-self-number", |[x, all]| all.is(x.equals(x)), |[_, all]| all.literal(true))
            .when(|[x, _]| is_number(x)),
        rule("ne-self-number", |[x, all]| all.is(x.differs(x)), |[_, all]| all.literal(false))
            .when(|[x, _]| is_number(x)),
        rule("lt-self", |[x, all]| all.is(x.lt(x)), |[_, all]| all.literal(false))
            .needs(Needs::UNOBSERVED_FLAGS),
    ];
    const ROUNDINGS: [Op; 4] = [Op::Floor, Op::Ceil, Op::Trunc, Op::Rint];
    for (outer, inner) in
        ROUNDINGS.into_iter().flat_map(|outer| ROUNDINGS.map(|inner| (outer, inner)))
    {
        let name = format!("{outer}-{inner}");
        all.push(
            rule(
                name,
                |[x, whole]| Pat::apply(outer, [whole.is(Pat::apply(inner, [x]))]),
                |[_, whole]| whole,
            )
            // A format that saturates may give a value that is no integer.
            .for_types(|[x, _]| x.element().float().is_some_and(|it| it.has_nan()))
            .into(),
        );
    }
    all
}
