//! The rules that lower math ops.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use samebits_graph::{Expr, Matcher, Op, OpSet, Pat, Rule, rule};

use crate::correct::Instance;
use crate::functions::{Faithful, definition};
use crate::kit::primitives::Primitives;
use crate::{Accuracy, Hardware, MathOptions, integer_power, narrow, sqrt, xpow};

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
    patterns_with(force, ops, MathOptions::default().with_accuracy(Accuracy::Faithful))
}

/// Like [`patterns`], with `options`, by which math is correctly rounded unless they say otherwise. That may use f64,
/// with the same `ops`.
///
/// The rare paths of a correctly rounded function are calls if `ops` has [`Op::Call`]. If not, each use of the function
/// gets a copy of them, which has thousands of nodes.
pub fn patterns_with(force: bool, ops: OpSet, options: MathOptions) -> Arc<Matcher> {
    patterns_on(Hardware::new(ops).with_f64(Some(ops)), force, ops, options)
}

/// Like [`patterns_with`], where `hardware` says what the estimate of a correctly rounded function may use.
pub fn patterns_on(
    hardware: Hardware,
    force: bool,
    ops: OpSet,
    options: MathOptions,
) -> Arc<Matcher> {
    type Cache = Mutex<HashMap<(bool, Choices), Arc<Matcher>>>;
    static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
    let is_wanted = |&op: &Op| {
        let is_offered = op.is_math() || matches!(op, Op::Sqrt | Op::PowInt);
        is_offered && (force || options.insists_on(op) || !ops.has(op))
    };
    let choices = Choices { hardware, ops, options };
    let rules = OpSet::all().ops().filter(is_wanted).map(|op| lowering(op, choices));
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    Arc::clone(cache.entry((force, choices)).or_insert_with(|| Arc::new(Matcher::new(rules))))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Choices {
    hardware: Hardware,
    ops: OpSet,
    options: MathOptions,
}

fn lowering(op: Op, choices: Choices) -> Rule {
    let name = format!("lower-{op}");
    if op.arity() == 1 {
        rule(name, |[x]| Pat::apply(op, [x]), move |[x]| lower(op, &[x], choices)).into()
    } else {
        rule(name, |[x, y]| Pat::apply(op, [x, y]), move |both| lower(op, &both, choices)).into()
    }
}

fn lower<'g>(
    op: Op,
    operands: &[Expr<'g>],
    Choices { hardware, ops, options }: Choices,
) -> Expr<'g> {
    let (x, y, graph) = (operands[0], operands[operands.len() - 1], operands[0].graph());
    let lowered = match x.element().float() {
        None => integer_power::power(x, y),
        // Only `sqrt` can be there, and its arithmetic would raise other exceptions.
        Some(_) if graph.attributes().is_strict() => None,
        // Its least value is subnormal in f32, where it could be flushed.
        Some(format) if format.is_scale() => None,
        Some(_) if op == Op::RcpEstimate => Some(1.0 / x),
        Some(_) if op == Op::RsqrtEstimate => Some(x.rsqrt()),
        Some(format) if op == Op::XPow => Some(xpow::by_formula(format, x, y)),
        Some(_) if op == Op::Sqrt && options.has_sqrt_by_xpow => Some(x.xpow(0.5)),
        Some(format) if format.is_microscaling() => Some(narrow::through_f32(op, operands)),
        Some(format) => {
            match op.math_function().map(|it| (it, definition(it).faithful, options.accuracy(op))) {
                None | Some((_, Faithful::Own(..), Accuracy::Faithful)) if format.size() < 4 => {
                    Some(narrow::through_f32(op, operands))
                }
                None => {
                    Some(sqrt::sqrt(Primitives::of(format, ops), hardware.root_estimate(format), x))
                }
                Some((_, Faithful::Own(own, _), Accuracy::Faithful)) => {
                    Some(own(Primitives::of(format, ops), operands))
                }
                Some((function, _, accuracy)) => Instance { function, format, hardware, accuracy }
                    .lower(operands, ops.has(Op::Call)),
            }
        }
    };
    lowered.unwrap_or_else(|| graph.try_apply(op, operands).expect("it is what was matched"))
}
