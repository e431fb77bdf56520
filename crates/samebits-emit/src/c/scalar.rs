//! One lane of a lanewise op.

use samebits_graph::{Node, Op};
use samebits_types::{BOOL, ScalarMode, U32};

use super::body::Body;
use super::syntax::type_name;
use crate::barrier::is_barrier;
use crate::definition::Role;
use crate::guard::may_raise;
use crate::software::needs_routine;

impl Body<'_> {
    /// The expression for `node`, given those for a lane of each operand.
    pub fn scalar(&mut self, node: &Node, operands: Vec<String>) -> String {
        let (from, to) = (node.operand_element(), node.ty().element());
        if self.definition.role == Role::Software && needs_routine(node) {
            format!("{}({})", self.software.routine(self.kernel, node), operands.join(", "))
        } else if is_barrier(node) && self.definition.role != Role::Software {
            self.helpers.barrier(to, &operands[0], is_barrier(&self.kernel[node.operands()[0]]))
        } else if self.kernel.attributes().is_strict() && may_raise(node) {
            let pinned = |operand: &String| self.helpers.pinned(&type_name(from), operand);
            let operands: Vec<String> = operands.iter().map(pinned).collect();
            let value = self.operation(node, &operands);
            self.helpers.pinned(&type_name(to), &value)
        } else {
            self.operation(node, &operands)
        }
    }

    fn operation(&mut self, node: &Node, operands: &[String]) -> String {
        let (op, from, to) = (node.op(), node.operand_element(), node.ty().element());
        let (a, result) = (&operands[0], type_name(to));
        match op {
            Op::Select => format!("{a} ? {} : {}", operands[1], operands[2]),
            Op::Cast => format!("({result}){a}"),
            Op::Bitcast => self.helpers.bitcast(from, to, a),
            Op::Lookup if self.is_permute(node) => {
                let index = format!("{a} % {}", node.ty().lanes_at(1));
                self.helpers.entry(to, node.table().unwrap_or_default(), &index)
            }
            Op::Lookup => self.helpers.entry(to, node.table().unwrap_or_default(), a),
            Op::Bswap => format!(
                "({result}){}(({}){a})",
                self.helpers.bswap(to),
                type_name(to.bits_type().into())
            ),
            Op::Not if from == BOOL => format!("!{a}"),
            // `&` widens them to integers, and for AVX-512, PoCL's LLVM 15 can crash on that.
            Op::And if from == BOOL && self.helpers.is_opencl => applied("&&", operands),
            _ => match symbol(op) {
                Some(symbol) if from.int().is_some() && !op.is_comparison() => {
                    integer(op, symbol, to, operands)
                }
                Some(symbol) => applied(symbol, operands),
                None => format!("{}({})", self.helpers.math(op, to), operands.join(", ")),
            },
        }
    }
}

pub(super) fn symbol(op: Op) -> Option<&'static str> {
    if op == Op::Not { Some("~") } else { op.symbol() }
}

pub(super) fn applied(symbol: &str, operands: &[String]) -> String {
    match operands {
        [a] => format!("{symbol}{a}"),
        _ => operands.join(&format!(" {symbol} ")),
    }
}

/// Whether `op` could overflow a signed type, which is undefined.
pub(super) fn wraps(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Shl)
}

fn integer(op: Op, symbol: &str, element: ScalarMode, operands: &[String]) -> String {
    // Anything narrower would be promoted to a signed `int`.
    let wide: ScalarMode = if element.size() < 4 { U32.into() } else { element.bits_type().into() };
    if wraps(op) && wide != element {
        let widened: Vec<String> =
            operands.iter().map(|operand| format!("({}){operand}", type_name(wide))).collect();
        format!("({})({})", type_name(element), applied(symbol, &widened))
    } else if element.size() < 4 {
        format!("({})({})", type_name(element), applied(symbol, operands))
    } else {
        applied(symbol, operands)
    }
}
