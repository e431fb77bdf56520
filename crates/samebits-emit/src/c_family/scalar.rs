//! One lane of a lanewise op.

use samebits_graph::Lanewise::*;
use samebits_graph::{Node, Op, View};
use samebits_types::{BOOL, ScalarMode, U32};

use super::body::Body;
use super::syntax::type_name;
use crate::prepare::barrier::is_barrier;
use crate::prepare::barrier::is_half_cast;
use crate::prepare::definition::Role;
use crate::prepare::guard::may_raise;
use crate::prepare::software::needs_routine;

impl Body<'_> {
    /// The expression for `node`, given those for a lane of each operand.
    pub fn scalar(&mut self, node: &Node, operands: Vec<String>) -> String {
        let (from, to) = (node.operand_element(), node.ty().element());
        if self.definition.role == Role::Software && needs_routine(node) {
            format!("{}({})", self.software.routine(self.kernel, node), operands.join(", "))
        } else if is_barrier(node) && self.definition.role != Role::Software {
            let is_second = is_barrier(&self.kernel[node.operands()[0]]);
            (self.helpers.dialect.barrier)(self.helpers, to, &operands[0], is_second)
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
        let hook = self.platform.hook(node).map(|name| self.helpers.hook(name, to, op.arity()));
        if let Some(function) =
            hook.or_else(|| (self.helpers.dialect.operation)(self.helpers, node))
        {
            return format!("{function}({})", operands.join(", "));
        }
        let (a, result) = (&operands[0], type_name(to));
        let View::Lanewise(own) = op.view() else { unreachable!("lowering leaves no `{op}`") };
        let symbol = symbol(op).unwrap_or_default();
        match own {
            Select => format!("{a} ? {} : {}", operands[1], operands[2]),
            Cast if is_half_cast(node) => format!("{}({a})", self.half_helper(to)),
            Cast => format!("({result}){a}"),
            Bitcast => self.helpers.bitcast(from, to, a),
            Lookup if self.is_permute(node) => {
                let table = node.table().unwrap_or_default();
                self.helpers.entry(to, table, &format!("{a} % {}", table.len()))
            }
            Lookup => self.helpers.entry(to, node.table().unwrap_or_default(), a),
            Call => {
                let symbol = self.subroutines.symbol(node, self.definition.role, false);
                let count = node.callee().map_or(0, |it| it.kernel().params().len());
                let call = operands[..count].join(", ");
                format!(
                    "{} ? {}({call}) : ({result})0",
                    operands[2],
                    symbol.expect("it was defined")
                )
            }
            Bswap => {
                let word = type_name(to.bits_type().into());
                format!("({result}){}(({word}){a})", self.helpers.bswap(to))
            }
            Not if from == BOOL => format!("!{a}"),
            And if from == BOOL => applied(self.helpers.dialect.bool_and, operands),
            Eq | Ne | Lt | Le => applied(symbol, operands),
            Add | Sub | Mul | Div | Rem | Neg | And | Or | Xor | Not | Shl | Shr => {
                match from.int() {
                    Some(_) => integer(op, symbol, to, operands),
                    None => applied(symbol, operands),
                }
            }
            Fma | Sqrt | Floor | Ceil | Trunc | Rint => {
                format!(
                    "{}({})",
                    (self.helpers.dialect.math)(self.helpers, op, to),
                    operands.join(", ")
                )
            }
            Abs | Min | Max | CopySign | Minimum | Maximum | Canonicalize | XPow | PowInt
            | CastSat | RcpEstimate | RsqrtEstimate | CastRounded | CastStochastic | ToWord
            | FromWord => {
                unreachable!("lowering for C leaves no `{op}`")
            }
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
