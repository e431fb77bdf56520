//! The little algebra that is true of floats.

use samebits_facts::exact_reciprocal;
use samebits_fpenv::FloatClass;
use samebits_graph::{Needs, Op, Pat, Rule, rule, rules};

use super::floats;
use crate::Guard;

pub(super) fn all() -> Vec<Rule> {
    let mut all = rules![
        rule("neg-neg", |[x]| -(-x), |[x]| x),
        rule("abs-neg", |[x]| (-x).abs(), |[x]| x.abs()).for_types(floats),
        rule("abs-abs", |[x]| x.abs().abs(), |[x]| x.abs()),
        rule("abs-copysign", |[x, y]| x.copysign(y).abs(), |[x, _]| x.abs()),
        rule("abs-positive", |[x]| x.abs(), |[x]| x)
            .for_types(floats)
            .given(Guard::Never(0, FloatClass::NEGATIVE | FloatClass::NAN)),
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
            |[x, c]| exact_reciprocal(c).map_or(x / c, |r| x * r)
        )
        .for_types(floats)
        .given(Guard::HasExactReciprocal(1)),
        rule("fma-one", |[x, y]| x.fma(1.0, y), |[x, y]| x + y),
        rule("fma-negative-zero", |[x, y]| x.fma(y, -0.0), |[x, y]| x * y),
        rule("sub-self-finite", |[x]| x - x, |[x]| x.literal(0.0))
            .for_types(|[x]| x.element().float().is_some_and(|it| !it.is_scale()))
            .given(Guard::Never(0, FloatClass::NAN | FloatClass::INFINITY)),
        rule("eq-self-number", |[x, all]| all.is(x.equals(x)), |[_, all]| all.literal(true))
            .given(Guard::Never(0, FloatClass::NAN)),
        rule("ne-self-number", |[x, all]| all.is(x.differs(x)), |[_, all]| all.literal(false))
            .given(Guard::Never(0, FloatClass::NAN)),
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
