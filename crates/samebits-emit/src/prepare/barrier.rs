//! Optimisation barriers, so that a compiler never sees two float operations joined.
//!
//! A compiler fuses, regroups and folds floats under flags that we cannot see, and by mistake. It can do
//! none of that to one operation whose operands and result have passed through a barrier, which is
//! no instruction. So every float operation, comparisons, selects and casts included, stands between
//! barriers. There are three exceptions, each of which costs time in the math functions:
//!
//! - An ordinary constant stays visible, so that it can be an operand in memory. No identity holds for
//!   it, and the other operand is unknown.
//! - A negated operand of `fma` stays visible. The instruction that takes both computes just that.
//! - A comparison stays visible to the float selects that it decides. It has copies of its own of what
//!   they choose between, so the two cannot be taken for a minimum or a maximum.
//!
//! In a kernel, a barrier is a bitcast to the same type.

use std::collections::HashMap;

use samebits_fpenv::FloatClass;
use samebits_graph::{Error, Expr, Graph, Kernel, Node, NodeId, Op, Translation, Translator};
use samebits_types::{F32, F64, I32, ScalarMode};

use crate::Platform;

/// Whether a language computes with it as a float. A narrow float is only its bits.
pub(crate) fn is_real(element: ScalarMode) -> bool {
    matches!(element, ScalarMode::Float(F32 | F64))
}

/// Whether `node` casts between f16 and f32, which is left only for a CPU that has an instruction for it.
pub(crate) fn is_half_cast(node: &Node) -> bool {
    node.op() == Op::Cast
        && [node.operand_element(), node.ty().element()].contains(&samebits_types::F16.into())
}

/// Whether `node` is a barrier, which gives its operand, and through which a compiler must not see.
pub fn is_barrier(node: &Node) -> bool {
    node.op() == Op::Bitcast && node.operand_element() == node.ty().element()
}

/// Whether a compiler would take `node` for an operation on floats, rather than for a move.
pub(crate) fn is_float_operation(node: &Node) -> bool {
    let has_floats = is_real(node.operand_element()) || is_real(node.ty().element());
    has_floats && (node.is_lanewise() || node.op() == Op::Bitcast) && node.op() != Op::Lookup
}

/// `kernel` with a [barrier](is_barrier) between any two float operations. It fails only if that is too large.
pub fn with_barriers(kernel: &Kernel, platform: &Platform) -> Result<Kernel, Error> {
    // A device has no `asm`, so its barrier is arithmetic, through which a select can reach any value.
    let mut is_chosen = vec![!platform.conventions.runs_on_cpu; kernel.nodes().len()];
    let mut choose = |ids: &[NodeId]| ids.iter().for_each(|id| is_chosen[id.index()] = true);
    kernel
        .nodes()
        .filter(|(_, node)| node.op() == Op::Select)
        .for_each(|(_, it)| choose(it.operands()));
    for statement in kernel.body().walk() {
        choose(&statement.effect().operands());
        statement.effect().blocks().iter().for_each(|block| choose(block.yields()));
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let mut barriers = Barriers { is_chosen, comparisons: HashMap::new() };
    Translation::with_same_signature(kernel, &graph).finish(&mut barriers)
}

struct Barriers<'g> {
    /// For each node, whether a select chooses it, or a branch that a compiler could make one of.
    is_chosen: Vec<bool>,
    /// For each mask that has passed a barrier, the comparison that it is.
    comparisons: HashMap<NodeId, Expr<'g>>,
}

fn barrier(x: Expr<'_>) -> Expr<'_> {
    x.bitcast(x.element())
}

/// Whether `x`, as the operand at `index` of `op`, is a constant that no rewrite applies to.
fn is_ordinary_constant(op: Op, index: usize, x: Expr<'_>) -> bool {
    let Some((bits, format)) = x.constant().zip(x.element().float()) else { return false };
    let is_factor = matches!((op, index), (Op::Mul, _) | (Op::Fma, 0 | 1));
    FloatClass::NORMAL.contains(FloatClass::of(format, bits))
        && !(is_factor && format.with_sign(bits, false) == format.one())
        && op != Op::Div
}

impl<'g> Barriers<'g> {
    fn operand(&self, node: &Node, index: usize, operands: &[Expr<'g>]) -> Expr<'g> {
        let (op, x) = (node.op(), operands[index]);
        let has_unknown =
            || operands.iter().any(|it| is_real(it.element()) && it.constant().is_none());
        if !is_real(x.element()) {
            return self
                .comparisons
                .get(&x.id())
                .copied()
                .filter(|_| op == Op::Select)
                .unwrap_or(x);
        }
        if is_ordinary_constant(op, index, x) && (op == Op::Select || has_unknown()) {
            return x;
        }
        let hidden = if is_barrier(&x.node()) { x } else { barrier(x) };
        match hidden.operands()[0] {
            negation if op == Op::Fma && negation.op() == Op::Neg => negation,
            _ if op.is_comparison() && self.is_chosen[node.operands()[index].index()] => {
                barrier(hidden)
            }
            _ => hidden,
        }
    }

    fn result(&mut self, node: &Node, x: Expr<'g>) -> Expr<'g> {
        match x.element() {
            ScalarMode::Bool => {
                let word = node.operand_element().bits_type().signed();
                let ones = x.graph().constant(x.ty().with_element(word), -1);
                let mask = barrier(x.select(ones, 0)).lt(0);
                self.comparisons.insert(mask.id(), x);
                mask
            }
            // Not every machine can name a register of narrow lanes.
            ScalarMode::Int(int) if int.size() < 4 && x.op() == Op::Cast => {
                barrier(x.operands()[0].cast(I32)).cast(int)
            }
            element if element.size() < 4 => x,
            _ => barrier(x),
        }
    }
}

impl<'g> Translator<'g> for Barriers<'g> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        if is_barrier(node) {
            // The kernel's own bitcast may go between a scalar and a vector of one lane.
            return Ok(match (operands[0], node.ty()) {
                (x, ty) if x.ty() == ty => x,
                (x, ty) if ty.is_vector() => x.splat(ty),
                (x, ty) => x.extract(ty, 0),
            });
        }
        if is_float_operation(node) {
            let operand = |index| self.operand(node, index, operands);
            let operands: Vec<Expr<'g>> = (0..operands.len()).map(operand).collect();
            return Ok(self.result(node, graph.try_copy(node, &operands)?));
        }
        let comparison = operands.first().and_then(|it| self.comparisons.get(&it.id()).copied());
        match comparison {
            // The rare selects on one condition must keep sharing a branch.
            Some(test) if node.is_rare() => graph.try_copy(node, &[test, operands[1], operands[2]]),
            Some(test) if node.op() == Op::Not => {
                self.comparisons.insert((!operands[0]).id(), !test);
                Ok(!operands[0])
            }
            _ => graph.try_copy(node, operands),
        }
    }
}
