//! What is `canonicalize` in disguise, and when it can go.

use samebits_fpenv::FloatClass;
use samebits_graph::{Needs, Op, Pat, Rule, rule, rules};

use super::floats;
use crate::Guard;

pub(super) fn all() -> Vec<Rule> {
    let mut all = rules![
        rule("mul-one", |[x]| x * 1.0, |[x]| x.canonicalize()),
        rule("div-one", |[x]| x / 1.0, |[x]| x.canonicalize()),
        rule("add-negative-zero", |[x]| x + -0.0, |[x]| x.canonicalize()),
        rule("sub-zero", |[x]| x - 0.0, |[x]| x.canonicalize()),
        rule("add-zero", |[x]| x + 0.0, |[x]| x.canonicalize())
            .given(Guard::Never(0, FloatClass::NEGATIVE_ZERO | FloatClass::NEGATIVE_SUBNORMAL)),
        rule("min-self", |[x]| x.min(x), |[x]| x.canonicalize()).for_types(floats),
        rule("max-self", |[x]| x.max(x), |[x]| x.canonicalize()).for_types(floats),
        rule("canonicalize-twice", |[x]| x.canonicalize().canonicalize(), |[x]| x.canonicalize()),
        rule("canonicalize-quiet", |[x]| x.canonicalize(), |[x]| x)
            .given(Guard::OneNan(0))
            .needs(Needs::IEEE),
        rule("canonicalize-canonical", |[x]| x.canonicalize(), |[x]| x).given(Guard::Canonical(0)),
        // Where inputs are flushed, a subnormal equals zero too.
        rule(
            "canonicalize-zero",
            |[x, y]| x.equals(0.0).select(x.canonicalize(), y),
            |[x, y]| { x.equals(0.0).select(x, y) }
        )
        .for_types(|[x, _]| x.element().float().is_some_and(|it| it.padding_mask() == 0))
        .needs(Needs::IEEE_INPUTS),
    ];
    let others = [Op::Canonicalize, Op::CastRounded, Op::CastStochastic];
    let consumers = Op::ALL.iter().filter(|op| op.is_arithmetic() && !others.contains(op));
    all.extend(consumers.flat_map(|&op| consumed_by(op)));
    all
}

/// Arithmetic quiets and flushes its operands itself. In a strict kernel the `canonicalize` still
/// runs for its exceptions.
fn consumed_by(op: Op) -> Vec<Rule> {
    let name = |operand: &str| format!("canonicalize-before-{op}{operand}");
    let needs = Needs::INPUTS_FLUSH_IF_OUTPUTS_DO;
    let mut all = match op.arity() {
        1 => rules![
            rule(
                name(""),
                |[x, all]| all.is(Pat::apply(op, [x.canonicalize()])),
                |[x, all]| all.with_operands(&[x])
            )
            .needs(needs)
        ],
        2 => rules![
            rule(
                name(""),
                |[x, y, all]| all.is(Pat::apply(op, [x.canonicalize(), y])),
                |[x, y, all]| all.with_operands(&[x, y])
            )
            .needs(needs),
            rule(
                name("-right"),
                |[x, y, all]| all.is(Pat::apply(op, [x, y.canonicalize()])),
                |[x, y, all]| all.with_operands(&[x, y])
            )
            .needs(needs),
        ],
        _ => rules![
            rule(name(""), |[x, y, z]| x.canonicalize().fma(y, z), |[x, y, z]| x.fma(y, z))
                .needs(needs),
            rule(name("-addend"), |[x, y, z]| x.fma(y, z.canonicalize()), |[x, y, z]| x.fma(y, z))
                .needs(needs),
        ],
    };
    if op.arity() == 2 && op.is_commutative() {
        all.pop();
    }
    all
}
