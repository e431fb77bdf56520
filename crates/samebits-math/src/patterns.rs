//! The rules that lower math ops.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use samebits_graph::{Expr, Matcher, Op, OpSet, Pat, Rule, rule};

use crate::narrow::through_f32;
use crate::primitives::Primitives;
use crate::{SinOptions, exp, log, sin};

type Lowering = fn(Primitives, Expr<'_>) -> Expr<'_>;

const LOWERINGS: [(Op, Lowering); 6] = [
    (Op::Exp2, exp::exp2),
    (Op::Exp, exp::exp),
    (Op::Log2, log::log2),
    (Op::Log, log::log),
    (Op::Cos, sin::cos),
    (Op::Sin, |p, x| sin::sin(p, x, SinOptions::default())),
];

/// The rules that rewrite each `exp2`, `exp`, `log2`, `log`, `sin` and `cos` that is not in `ops`, or
/// all of them if `force` is set, in the way of [`xexp2`](crate::xexp2), [`xlog2`](crate::xlog2) and
/// [`xsin`](crate::xsin) with `ops`. The narrower floats are computed in f32 and rounded once.
///
/// Equal arguments give the same matcher.
pub fn patterns(force: bool, ops: OpSet) -> Arc<Matcher> {
    type Cache = Mutex<HashMap<(bool, OpSet), Arc<Matcher>>>;
    static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let wanted = LOWERINGS.into_iter().filter(|&(op, _)| force || !ops.has(op));
    Arc::clone(cache.entry((force, ops)).or_insert_with(|| {
        Arc::new(Matcher::new(wanted.map(|(op, lower)| lowering(op, lower, ops))))
    }))
}

fn lowering(op: Op, lower: Lowering, ops: OpSet) -> Rule {
    let lowered = rule(
        format!("lower-{op}"),
        |[x]| Pat::apply(op, [x]),
        move |[x]| {
            Primitives::new(op.name(), x, ops).map_or_else(|_| through_f32(op, x), |p| lower(p, x))
        },
    );
    lowered.into()
}
