//! Casts that do nothing, or less than they say.

use samebits_graph::{Needs, Op, Pat, Rule, rule, rules};
use samebits_types::Type;

use super::{floats, not_floats};

fn cast(x: Pat<'_>) -> Pat<'_> {
    Pat::apply(Op::Cast, [x])
}

fn bitcast(x: Pat<'_>) -> Pat<'_> {
    Pat::apply(Op::Bitcast, [x])
}

fn same([x, all]: [Type; 2]) -> bool {
    x == all
}

/// Whether the middle integer type keeps the value, or at least the bits that the last one keeps.
fn is_harmless_step(types: [Type; 3]) -> bool {
    let [Some(from), Some(middle), Some(to)] = types.map(|ty| ty.element().int()) else {
        return false;
    };
    let keeps_value = middle.holds(from.min_value()) && middle.holds(from.max_value());
    keeps_value || to.size() <= middle.size()
}

fn is_round_trip([x, wide, all]: [Type; 3]) -> bool {
    x == all && floats([x]) && floats([wide]) && wide.element().size() > x.element().size().max(2)
}

pub(super) fn all() -> Vec<Rule> {
    rules![
        rule("bitcast-same", |[x, all]| all.is(bitcast(x)), |[x, _]| x).for_types(same),
        rule(
            "bitcast-bitcast",
            |[x, middle, all]| all.is(bitcast(middle.is(bitcast(x)))),
            |[x, _, all]| all.with_operands(&[x])
        )
        .for_types(|[x, middle, _]| x.same_shape(middle)),
        rule("int-cast-same", |[x, all]| all.is(cast(x)), |[x, _]| x)
            .for_types(same)
            .for_types(not_floats),
        rule(
            "int-cast-cast",
            |[x, middle, all]| all.is(cast(middle.is(cast(x)))),
            |[x, _, all]| all.with_operands(&[x])
        )
        .for_types(is_harmless_step),
        rule("cast-same", |[x, all]| all.is(cast(x)), |[x, _]| x.canonicalize())
            .for_types(same)
            .for_types(floats),
        rule(
            "widen-narrow",
            |[x, wide, all]| all.is(cast(wide.is(cast(x)))),
            |[x, ..]| x.canonicalize()
        )
        .for_types(is_round_trip)
        .needs(Needs::IEEE),
    ]
}
