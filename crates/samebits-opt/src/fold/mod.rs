//! Constant folding.

mod lanes;
mod symbolic;

use samebits_fpenv::{DenormalMode, FloatClass, FloatRules};
use samebits_graph::{Expr, Literal, Needs, Op};
use samebits_types::BOOL;

use crate::{Obstacle, facts};

/// What the folder made of a node, under the name that an explanation gives it.
pub(crate) enum Fold<'g> {
    Done(&'static str, Expr<'g>),
    HeldBack(&'static str, Obstacle),
}

pub(crate) fn fold(expr: Expr<'_>, rules: FloatRules) -> Option<Fold<'_>> {
    if expr.op().arity() == 0 && expr.op() != Op::ConstVector {
        return None;
    }
    let done = |name, folded: Option<_>| {
        folded.filter(|&folded| folded != expr).map(|folded| Fold::Done(name, folded))
    };
    match lanes::fold(expr, rules) {
        Some(Ok(folded)) => done("fold-constants", Some(folded)),
        Some(Err(obstacle)) => Some(Fold::HeldBack("fold-constants", obstacle)),
        None => done("fold-symbolic", symbolic::fold(expr))
            .or_else(|| done("fold-bounds", by_bounds(expr))),
    }
}

/// An integer or a `bool` whose bounds leave one value.
fn by_bounds(expr: Expr<'_>) -> Option<Expr<'_>> {
    let element = expr.element();
    if element.int().is_none() && element != BOOL {
        return None;
    }
    let (low, high) = facts(expr).integer_range()?.into_inner();
    let may_raise = || {
        expr.graph().attributes().is_strict()
            && expr.node().is_float_arithmetic()
            && !is_silent(expr)
    };
    (low == high && !may_raise()).then(|| expr.literal(Literal::Bits(low as u64 & element.mask())))
}

/// Whether `expr` is float arithmetic that provably raises nothing.
pub(crate) fn is_silent(expr: Expr<'_>) -> bool {
    let never = |classes| expr.operands().iter().all(|&operand| facts(operand).is_never(classes));
    match expr.op() {
        // Such a format may lack the integer.
        Op::Floor | Op::Ceil | Op::Trunc
            if expr.element().float().is_some_and(|it| it.is_microscaling()) =>
        {
            false
        }
        Op::Eq | Op::Ne | Op::Floor | Op::Ceil | Op::Trunc => never(FloatClass::SIGNALLING_NAN),
        Op::Lt | Op::Le => never(FloatClass::NAN),
        Op::Canonicalize | Op::Min | Op::Max | Op::Minimum | Op::Maximum => {
            // Flushing a result raises underflow, and flushing an operand raises nothing.
            let met = Needs::met_by(mode_of(expr), true);
            let is_unflushed = met.contains(Needs::INPUTS_FLUSH_IF_OUTPUTS_DO);
            never(FloatClass::SIGNALLING_NAN) && (is_unflushed || never(FloatClass::SUBNORMAL))
        }
        _ => false,
    }
}

/// The mode that governs `expr`: of those that it reads and writes through, one that flushes.
pub(crate) fn mode_of(expr: Expr<'_>) -> DenormalMode {
    let modes = expr.graph().attributes().denormals();
    let formats = [expr.node().operand_element(), expr.element()]
        .into_iter()
        .filter_map(|element| element.float());
    formats
        .map(|format| modes.of(format))
        .find(|&mode| mode != DenormalMode::IEEE)
        .unwrap_or_default()
}
