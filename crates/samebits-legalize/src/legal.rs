//! Which ops a node needs.

use samebits_graph::{Node, Op, OpSet, Subroutine};
use samebits_types::{ScalarMode, Type};

/// The type on which a machine with these `ops` lacks the op of `node`, if there is one.
///
/// A comparison counts under the type of its operands, and a cast or bitcast under both of its
/// types. `to_word` and `from_word` count as a bitcast of the word. Any other op counts under the type of its result. Constants, parameters, the values of
/// statements and pointers need no op.
pub fn lacking_type(node: &Node, ops: impl Fn(ScalarMode) -> OpSet) -> Option<Type> {
    let (op, result) = (node.op(), node.ty().element());
    let counted = match op {
        Op::Const | Op::ConstVector | Op::Param | Op::Value => return None,
        _ if result.pointer().is_some() => return None,
        _ if op.is_comparison() => [node.operand_element(); 2],
        _ if op.is_cast() || op == Op::Bitcast => [node.operand_element(), result],
        Op::FromWord => [node.operand_element(); 2],
        _ => [result; 2],
    };
    let op = if matches!(op, Op::ToWord | Op::FromWord) { Op::Bitcast } else { op };
    counted
        .into_iter()
        .find(|&element| !ops(element).has(op))
        .map(|element| node.ty().with_element(element))
}

/// Whether the machine lacks any node of `callee`.
pub(crate) fn lacks_any(callee: &Subroutine, ops: impl Fn(ScalarMode) -> OpSet) -> bool {
    callee.node_kinds().any(|node| lacking_type(node, &ops).is_some())
}
