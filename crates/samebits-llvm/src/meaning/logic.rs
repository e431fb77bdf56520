//! Operations that fold constants. Most values are never poison, and so cost no nodes for it.

use samebits_fpenv::FloatClass;
use samebits_graph::{Expr, Literal, Op};
use samebits_types::ScalarFloatMode;
use samebits_types::{BOOL, ScalarMode, Type};

pub fn is_zero(x: Expr<'_>) -> bool {
    x.constant() == Some(0)
}

pub fn is_full(x: Expr<'_>) -> bool {
    x.constant() == Some(x.element().mask())
}

/// A constant of the graph that has `beside`.
pub fn bits(beside: Expr<'_>, ty: Type, bits: u64) -> Expr<'_> {
    beside.graph().constant(ty, Literal::Bits(bits & ty.element().mask()))
}

/// A constant of the type of `beside`.
pub fn like(beside: Expr<'_>, value: u64) -> Expr<'_> {
    bits(beside, beside.ty(), value)
}

pub fn not(x: Expr<'_>) -> Expr<'_> {
    match x.constant() {
        Some(value) => like(x, !value),
        None if x.op() == Op::Not => x.operands()[0],
        None => !x,
    }
}

pub fn and<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match () {
        () if a == b || is_zero(a) || is_full(b) => a,
        () if is_zero(b) || is_full(a) => b,
        () => a & b,
    }
}

pub fn or<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let negates = |x: Expr<'g>, y: Expr<'g>| x.op() == Op::Not && x.operands()[0] == y;
    let are_opposite = |x, y| negates(x, y) || negates(y, x);
    match (a.op(), b.op()) {
        _ if a == b || is_full(a) || is_zero(b) => a,
        _ if is_full(b) || is_zero(a) => b,
        _ if are_opposite(a, b) => like(a, u64::MAX),
        // The two arms of a branch meet again.
        (Op::And, Op::And) => match (a.operands(), b.operands()) {
            (x, y) if x[0] == y[0] && are_opposite(x[1], y[1]) => x[0],
            _ => a | b,
        },
        _ => a | b,
    }
}

pub fn pick<'g>(condition: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match condition.constant() {
        _ if a == b => a,
        Some(0) => b,
        Some(_) => a,
        None if condition.op() == Op::Not => condition.operands()[0].select(b, a),
        None => condition.select(a, b),
    }
}

/// Whether some lane is true.
pub fn any(lanes: Expr<'_>) -> Expr<'_> {
    match lanes.constant() {
        Some(value) => bits(lanes, BOOL.into(), value),
        None if lanes.ty().is_vector() => lanes.any(),
        None => lanes,
    }
}

/// `x` with the lanes of `shape`, which it has already unless it is a scalar.
pub fn spread(x: Expr<'_>, shape: Type) -> Expr<'_> {
    match x.constant() {
        _ if x.ty().same_shape(shape) => x,
        Some(value) => bits(x, shape.with_element(x.element()), value),
        None => x.splat(shape),
    }
}

/// The lanes of an integer or a `bool` that have a bit set.
pub fn nonzero(x: Expr<'_>) -> Expr<'_> {
    match x.constant() {
        Some(value) => bits(x, x.ty().with_element(BOOL), (value != 0).into()),
        None if x.element() == BOOL => x,
        None => x.differs(0),
    }
}

/// Every bit of `ty` in the lanes where `condition` is true, and none in the others.
pub fn mask(condition: Expr<'_>, ty: Type) -> Expr<'_> {
    if ty.element() == BOOL {
        return condition;
    }
    pick(condition, bits(condition, ty, u64::MAX), bits(condition, ty, 0))
}

/// The same bits as lanes of `element`, which has the same size.
pub fn retyped(x: Expr<'_>, element: impl Into<ScalarMode>) -> Expr<'_> {
    let element = element.into();
    let keeps_lanes = x.op() == Op::Bitcast && x.operands()[0].ty().same_shape(x.ty());
    match if keeps_lanes { x.operands()[0] } else { x } {
        x if x.element() == element => x,
        x => x.constant().map_or_else(
            || x.bitcast(element),
            |value| bits(x, x.ty().with_element(element), value),
        ),
    }
}

/// An integer in another integer type, extended by its own sign or wrapped.
pub fn resized(x: Expr<'_>, element: impl Into<ScalarMode>) -> Expr<'_> {
    let element = element.into();
    match (x.constant(), x.element().int()) {
        (Some(value), Some(int)) => {
            bits(x, x.ty().with_element(element), int.value_of(value) as u64)
        }
        _ if x.element().size() == element.size() => retyped(x, element),
        _ => x.cast(element),
    }
}

pub(super) fn format_of(x: Expr<'_>) -> ScalarFloatMode {
    x.element().float().expect("the caller checked that this is a float")
}

/// It looks at bits, so a subnormal is one in any mode.
pub(super) fn is_in_class(x: Expr<'_>, classes: FloatClass) -> Expr<'_> {
    let format = format_of(x);
    let (all, infinity) = (retyped(x, format.bits_type()), format.exponent_mask());
    let (magnitude, is_negative) = (all & (format.sign_mask() - 1), all.ge(format.sign_mask()));
    // Each class ends where the next begins.
    let ends = [
        (FloatClass::ZERO, 1),
        (FloatClass::SUBNORMAL, format.min_normal()),
        (FloatClass::NORMAL, infinity),
        (FloatClass::INFINITY, infinity + 1),
        (FloatClass::SIGNALLING_NAN, format.quiet_nan()),
        (FloatClass::QUIET_NAN, format.sign_mask()),
    ];
    let (mut start, mut result) = (0, like(is_negative, 0));
    for (class, end) in ends {
        let is_inside = || (magnitude - start).lt(end - start);
        result = match classes & class {
            none if none.is_empty() => result,
            both if both == class => or(result, is_inside()),
            one if FloatClass::NEGATIVE.contains(one) => or(result, is_inside() & is_negative),
            _ => or(result, is_inside() & !is_negative),
        };
        start = end;
    }
    result
}
