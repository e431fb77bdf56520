//! One lane of a lanewise op.

use samebits_graph::{Node, Op};
use samebits_types::{BOOL, ScalarMode, U32};

use super::body::Body;
use super::syntax::{is_real, type_name};
use crate::hide::may_raise;

impl Body<'_> {
    /// The expression for `node`, given those for a lane of each operand.
    pub fn scalar(&mut self, node: &Node, mut operands: Vec<String>) -> String {
        let (from, to) = (node.operand_element(), node.ty().element());
        let is_pinned = self.kernel.attributes().is_strict() && may_raise(node);
        for (index, operand) in operands.iter_mut().enumerate() {
            if is_pinned {
                *operand = self.helpers.pinned(&type_name(from), operand);
            } else if self.hiding.hides(node, index) {
                *operand = self.helpers.hidden(&type_name(from), "SB_FLOAT_REGISTER", operand);
            }
        }
        let value = self.operation(node, &operands);
        if is_pinned {
            self.helpers.pinned(&type_name(to), &value)
        } else if self.hides_bits(node) || self.hiding.result_barrier(node).is_some() {
            let place = match to.size() {
                _ if is_real(to) => "SB_FLOAT_REGISTER",
                8 => "SB_LONG_REGISTER",
                _ => "\"+r\"",
            };
            self.helpers.hidden(&type_name(to), place, &value)
        } else {
            value
        }
    }

    pub fn hides_bits(&self, node: &Node) -> bool {
        let from = node.operand_element();
        node.op() == Op::Bitcast
            && is_real(from)
            && from.float().is_some_and(|format| self.hiding.may_flush(format))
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
