//! The rules that lower math ops.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use samebits_graph::{Expr, Matcher, Op, OpSet, Pat, Rule, rule};
use samebits_types::F64;

use crate::functions::definition;
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::rounded;
use crate::{Accuracy, MathOptions, integer_power, narrow, sqrt, xpow};

/// The rules that rewrite each math op, `sqrt` and `pow` on integers that is not in `ops`, or all of
/// them if `force` is set, as arithmetic that may use `ops`.
///
/// Math ops become faithful, in the way of [`xexp2`](crate::xexp2), [`xlog2`](crate::xlog2) and
/// [`xsin`](crate::xsin). `sqrt` stays correctly rounded, and is left as it is in a strict kernel. The
/// narrower floats are computed in f32 and rounded once.
///
/// On f32 and f64, whatever NaNs a machine makes, each function but `xpow` gives the positive quiet one.
///
/// Equal arguments give the same matcher.
pub fn patterns(force: bool, ops: OpSet) -> Arc<Matcher> {
    patterns_with(force, ops, MathOptions::default())
}

/// Like [`patterns`], with `options`.
///
/// An op that is to be correctly rounded is rewritten even if it is in `ops`, because an instruction
/// promises no such thing. Where that is not offered it stays, and [`MathOptions::needs_f64`] says why.
pub fn patterns_with(force: bool, ops: OpSet, options: MathOptions) -> Arc<Matcher> {
    type Cache = Mutex<HashMap<(bool, OpSet, MathOptions), Arc<Matcher>>>;
    static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
    let is_wanted = |&op: &Op| {
        let is_offered = op.is_math() || matches!(op, Op::Sqrt | Op::PowInt);
        let is_correct =
            crate::options::can_be_correct(op) && options.accuracy(op) == Accuracy::Correct;
        is_offered && (force || is_correct || !ops.has(op))
    };
    let rules = OpSet::all().ops().filter(is_wanted).map(|op| lowering(op, ops, options));
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    Arc::clone(cache.entry((force, ops, options)).or_insert_with(|| Arc::new(Matcher::new(rules))))
}

fn lowering(op: Op, ops: OpSet, options: MathOptions) -> Rule {
    let name = format!("lower-{op}");
    if op.arity() == 1 {
        rule(name, |[x]| Pat::apply(op, [x]), move |[x]| lower(op, &[x], ops, options)).into()
    } else {
        rule(name, |[x, y]| Pat::apply(op, [x, y]), move |both| lower(op, &both, ops, options))
            .into()
    }
}

fn lower<'g>(op: Op, operands: &[Expr<'g>], ops: OpSet, options: MathOptions) -> Expr<'g> {
    let (x, y, graph) = (operands[0], operands[operands.len() - 1], operands[0].graph());
    let function = op.math_function().map(definition);
    let lowered = match x.element().float() {
        None => integer_power::power(x, y),
        // Only `sqrt` can be there, and its arithmetic would raise other exceptions.
        Some(_) if graph.attributes().is_strict() => None,
        Some(format) if op == Op::XPow => Some(xpow::by_formula(format, x, y)),
        Some(_) if op == Op::Sqrt && options.has_sqrt_by_xpow => Some(x.xpow(0.5)),
        Some(format) if op.is_math() && options.accuracy(op) == Accuracy::Correct => {
            let paths = function.and_then(|it| it.correct).filter(|_| format != F64);
            paths.map(|paths| rounded(x, paths(Primitives::of(F64, ops), x.cast(F64))))
        }
        Some(format) if format.size() < 4 => Some(narrow::through_f32(op, operands)),
        Some(format) => Some(match function {
            Some(function) => (function.faithful)(Primitives::of(format, ops), operands),
            None => sqrt::sqrt(Primitives::of(format, ops), x),
        }),
    };
    lowered.unwrap_or_else(|| graph.try_apply(op, operands).expect("it is what was matched"))
}
