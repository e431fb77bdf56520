//! Values of 8 and 16 bits, on a machine that computes only in wider integers.
//!
//! A narrow value stays what it is where it is passed, loaded and stored. `to_word` and `from_word` stand between it and
//! the operations on it.

use samebits_graph::{Error, Expr, Graph, Kernel, Literal, Node, Op, OpSet};
use samebits_types::{ScalarIntMode, ScalarMode, U16, U32, U64};

use crate::lacking_type;

type Ops<'a> = &'a dyn Fn(ScalarMode) -> OpSet;

/// The integer in which a machine with these `ops` can keep the narrow `element`, if it has one.
pub fn word_of(element: ScalarMode, ops: impl Fn(ScalarMode) -> OpSet) -> Option<ScalarIntMode> {
    let is_narrow = element.is_number() && element.size() < 4;
    let holds =
        |word: &ScalarIntMode| word.size() > element.size() && !ops((*word).into()).is_empty();
    [U16, U32, U64].into_iter().find(holds).filter(|_| is_narrow)
}

/// `kernel`, with the operations on narrow integers that the machine has none of, and the moves of narrow floats that it
/// lacks, done in wider integers.
pub fn promote(kernel: Kernel, ops: impl Fn(ScalarMode) -> OpSet) -> Result<Kernel, Error> {
    promoted(kernel, &ops)
}

fn promoted(kernel: Kernel, ops: Ops<'_>) -> Result<Kernel, Error> {
    let is_touched = |node: &Node| {
        is_move(node)
            || (node.op() != Op::Const && is_absent(node.ty().element(), ops))
            || is_lacking(node, ops)
    };
    if !kernel.node_kinds().any(is_touched) {
        return Ok(kernel);
    }
    let own = kernel.map_nodes(kernel.attributes(), |graph, node, operands| {
        let has_absent = operands.iter().any(|it| is_absent(it.element(), ops));
        match node.op() {
            _ if is_move(node) => Ok(moved(graph.try_copy(node, operands)?, ops)),
            op if op == Op::Call || (op == Op::Bitcast && !node.is_lanewise()) => {
                graph.try_copy(node, operands)
            }
            _ if has_absent || is_lacking(node, ops) => in_words(graph, node, operands, ops),
            _ => graph.try_copy(node, operands),
        }
    })?;
    own.map_some_subroutines(|it| it.node_kinds().any(is_touched), |it| promoted(it.clone(), ops))
}

fn is_move(node: &Node) -> bool {
    matches!(node.op(), Op::ToWord | Op::FromWord)
}

/// Whether `element` is a narrow integer that only a word can stand for.
fn is_absent(element: ScalarMode, ops: Ops<'_>) -> bool {
    element.int().is_some() && ops(element).is_empty() && word_of(element, ops).is_some()
}

fn is_lacking(node: &Node, ops: Ops<'_>) -> bool {
    let element = node.ty().element();
    let is_narrow_float = |it: ScalarMode| it.float().and(word_of(it, ops)).is_some();
    let moves_float = !node.is_float_arithmetic()
        && [element, node.operand_element()].into_iter().any(is_narrow_float);
    (moves_float || is_absent(element, ops)) && lacking_type(node, ops).is_some()
}

/// `to_word` or `from_word` as a bitcast and a cast, if the machine has those.
fn moved<'g>(x: Expr<'g>, ops: Ops<'_>) -> Expr<'g> {
    let narrow = if x.op() == Op::ToWord { x.operands()[0].element() } else { x.element() };
    let has_both = ops(narrow).has(Op::Bitcast) && ops(narrow.bits_type().into()).has(Op::Cast);
    if has_both { without_word(x) } else { x }
}

/// The `to_word` or `from_word` `x` as a bitcast and a cast.
pub fn without_word(x: Expr<'_>) -> Expr<'_> {
    let (operand, to) = (x.operands()[0], x.element());
    let bits = operand.to_bits().cast(to.bits_type());
    if bits.element() == to { bits } else { bits.bitcast(to) }
}

/// The narrow `x` in `word`, or if it `keeps_sign` and has one, in the signed integer of that size.
fn extended(x: Expr<'_>, word: ScalarIntMode, keeps_sign: bool) -> Expr<'_> {
    let (element, source) = (x.element(), x.operands().first().copied());
    let fits = |it: Expr<'_>| {
        samebits_facts::facts(it)
            .integer_range()
            .is_some_and(|it| *it.end() <= element.mask().into())
    };
    let bits = match (
        x.constant(),
        source.filter(|it| x.op() == Op::FromWord && it.element() == word.into()),
    ) {
        (Some(bits), _) => x.graph().constant(x.ty().with_element(word), Literal::Bits(bits)),
        (_, Some(source)) if fits(source) => source,
        (_, Some(source)) => source & element.mask(),
        _ => x.to_word(word),
    };
    let spare = word.bit_size() - element.bit_size();
    match keeps_sign && element.int().is_some_and(|int| int.is_signed()) {
        true => (bits << spare).bitcast(word.signed()) >> spare,
        false => bits,
    }
}

fn in_words<'g>(
    graph: &'g Graph,
    node: &Node,
    operands: &[Expr<'g>],
    ops: Ops<'_>,
) -> Result<Expr<'g>, Error> {
    use Op::*;
    let (op, element) = (node.op(), node.ty().element());
    let word_for = |it: ScalarMode| {
        let is_moved = op == Bitcast || (it.float().is_some() && !node.is_float_arithmetic());
        word_of(it, ops).filter(|_| is_moved || is_absent(it, ops))
    };
    let keeps_sign = matches!(op, Div | Rem | Shr | Lt | Le | Lookup | Offset) || op.is_cast();
    let widened =
        |&x: &Expr<'g>| word_for(x.element()).map_or(x, |word| extended(x, word, keeps_sign));
    let mut operands = Vec::from_iter(operands.iter().map(widened));
    let Some(word) = word_for(element) else {
        return graph.try_copy(node, &operands);
    };
    if matches!(op, Shl | Shr) {
        operands[1] = operands[1] & (element.bit_size() - 1);
    }
    let build = |own: ScalarMode| {
        graph.try_node(op, node.ty().with_element(own), &operands, node.attr().clone())
    };
    let wide = match element.int() {
        _ if op == Bitcast && operands[0].ty().same_shape(node.ty()) => operands[0],
        _ if op == Bitcast || op.is_homogeneous() => build(operands[0].element())?,
        Some(int) if node.is_float_arithmetic() => {
            let (x, low, high) = (build(word.signed().into())?, int.min_value(), int.max_value());
            x.lt(low).select(low, x.lt(high).select(x, high))
        }
        _ => build(word.into())?,
    };
    Ok(wide.to_bits().low_bits_as(element))
}
