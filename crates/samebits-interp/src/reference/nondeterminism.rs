//! Which bits of a result depend on a machine's choice of NaN.

use samebits_fpenv::FpEnv;
use samebits_graph::{Node, Op};
use samebits_types::ScalarFloatMode;

use crate::lane::Lane;

/// The bits of a quiet NaN that a machine may choose: its sign and payload, where it has them.
fn choice(format: ScalarFloatMode) -> u64 {
    format.bits_type().mask()
        & !format.quiet_nan()
        & if format.has_negative_zero() { !0 } else { 0 }
}

fn is_surely_nan(node: &Node, lane: Lane) -> bool {
    node.operand_element().float().is_some_and(|format| {
        let is_quiet = lane.bits & format.quiet_nan() == format.quiet_nan();
        format.is_nan(lane.bits)
            && (lane.nondet == 0 || (is_quiet && lane.nondet & !choice(format) == 0))
    })
}

/// Whether float arithmetic reads a value that is not the same number, or NaN, on every machine.
pub(super) fn reads_unknown_number(node: &Node, operands: [Lane; 3]) -> bool {
    operands.iter().any(|&lane| lane.nondet != 0 && !is_surely_nan(node, lane))
}

#[cold]
pub(super) fn of_result(
    node: &Node,
    operands: [Lane; 3],
    made_nan: Option<ScalarFloatMode>,
) -> u64 {
    if node.is_float_arithmetic() {
        of_arithmetic(node, operands, made_nan)
    } else {
        of_bits(node, operands)
    }
}

fn of_arithmetic(node: &Node, operands: [Lane; 3], made_nan: Option<ScalarFloatMode>) -> u64 {
    let ignores_nan = matches!(node.op(), Op::Min | Op::Max | Op::Pow | Op::XPow);
    let nan_decides = !ignores_nan && operands.iter().any(|&lane| is_surely_nan(node, lane));
    match made_nan {
        _ if reads_unknown_number(node, operands) && !nan_decides => node.ty().element().mask(),
        Some(format) => choice(format),
        None => 0,
    }
}

fn of_bits(node: &Node, [a, b, c]: [Lane; 3]) -> u64 {
    let element = node.ty().element();
    let has_plain_sign = element.float().is_some_and(ScalarFloatMode::has_negative_zero);
    // An op that only moves bits moves the nondeterministic ones the same way.
    let moved = |other: u64| {
        node.evaluate([a.nondet, other, 0], &mut FpEnv::default()).unwrap_or(element.mask())
    };
    match node.op() {
        _ if a.nondet | b.nondet | c.nondet == 0 => 0,
        Op::Select if a.nondet != 0 => b.nondet | c.nondet | (b.bits ^ c.bits),
        Op::Select => (if a.bits != 0 { b } else { c }).nondet,
        Op::Bitcast | Op::Not | Op::Xor => a.nondet | b.nondet,
        Op::And => (a.nondet | b.nondet) & (a.bits | a.nondet) & (b.bits | b.nondet),
        Op::Or => (a.nondet | b.nondet) & (!a.bits | a.nondet) & (!b.bits | b.nondet),
        Op::Shl | Op::Shr if b.nondet == 0 => moved(b.bits),
        Op::Bswap | Op::Cast | Op::ToWord | Op::FromWord => moved(0),
        Op::Neg if has_plain_sign => a.nondet,
        Op::Abs | Op::CopySign if has_plain_sign => moved(b.nondet),
        _ => element.mask(),
    }
}

/// The same for a reduction of `elements` that gives `bits`.
pub(super) fn of_reduction(
    node: &Node,
    mut elements: impl Iterator<Item = Lane>,
    bits: u64,
) -> u64 {
    let element = node.ty().element();
    match element.float().filter(|format| format.is_nan(bits)) {
        _ if elements.any(|lane| lane.nondet != 0 && !is_surely_nan(node, lane)) => element.mask(),
        Some(format) => choice(format),
        None => 0,
    }
}
