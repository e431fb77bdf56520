//! Rules for `select`. None makes a float `min` or `max` of it, because those flush and quiet.

use samebits_graph::{Rule, rule, rules};
use samebits_types::Type;

use super::not_floats;
use crate::Guard;

/// One `bool` may choose between vectors, and then it cannot stand for the result.
fn same_shape<const N: usize>(types: [Type; N]) -> bool {
    types[0].same_shape(types[N - 1])
}

pub(super) fn all() -> Vec<Rule> {
    rules![
        rule("select-true", |[a, b]| a.literal(true).select(a, b), |[a, _]| a),
        rule("select-false", |[a, b]| a.literal(false).select(a, b), |[_, b]| b),
        rule("select-same", |[c, a]| c.select(a, a), |[_, a]| a),
        // Swapping the arms would move the mark to the wrong one.
        rule(
            "select-not",
            |[c, a, b, all]| all.is((!c).select(a, b)),
            |[c, a, b, _]| c.select(b, a)
        )
        .given(Guard::NotRare(3)),
        rule(
            "select-select-first",
            |[c, a, b, d, all]| all.is(c.select(c.select(a, b), d)),
            |[c, a, _, d, all]| all.with_operands(&[c, a, d])
        ),
        rule(
            "select-select-second",
            |[c, a, b, d, all]| all.is(c.select(a, c.select(b, d))),
            |[c, a, _, d, all]| all.with_operands(&[c, a, d])
        ),
        rule("select-or", |[c, b]| c.select(true, b), |[c, b]| c | b).for_types(same_shape),
        rule("select-and", |[c, a]| c.select(a, false), |[c, a]| c & a).for_types(same_shape),
        rule("int-select-min", |[a, b]| a.lt(b).select(a, b), |[a, b]| a.min(b))
            .for_types(not_floats),
        rule("int-select-max", |[a, b]| a.lt(b).select(b, a), |[a, b]| a.max(b))
            .for_types(not_floats),
    ]
}
