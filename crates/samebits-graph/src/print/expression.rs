//! The text of nodes. A short one that is used once is written where it is used.

use crate::array::{common_extents, typing::spelling};
use crate::{Attr, Expr, Kernel, Node, NodeId, Op, Subroutine};
use hashbrown::{HashMap, HashSet};
use samebits_types::{I64, Type, U64};

use super::names::Names;
use super::{join, literal, print_literal};
use crate::syntax::{self, ATOM, COMPARISON, PREFIX, is_called, states_type};

const MAX_INLINE_LENGTH: usize = 56;

/// Some text, and how tightly it binds.
struct Text(String, u8);

impl Text {
    fn at_least(self, level: u8) -> String {
        if self.1 >= level { self.0 } else { format!("({})", self.0) }
    }
}

pub(super) struct Expressions<'k> {
    kernel: &'k Kernel,
    /// What generated names start with. No parameter looks like one.
    prefix: String,
    /// Whether a parameter hides a literal such as `inf`, so that literals must state their types.
    hides_literal: bool,
    functions: &'k Names<'k>,
    uses: Vec<u32>,
    /// The broadcasts that the parser would put back.
    implicit: HashSet<NodeId>,
    inlined: HashMap<NodeId, Text>,
    aliases: HashMap<NodeId, NodeId>,
}

impl<'k> Expressions<'k> {
    pub fn new(kernel: &'k Kernel, functions: &'k Names<'k>) -> Self {
        let lengths = kernel.lengths();
        let names =
            || kernel.params().iter().map(|param| param.name()).chain(lengths.iter().copied());
        let looks_generated = |rest: &&str| {
            rest.trim_start_matches(['_', 's']).starts_with(|c: char| c.is_ascii_digit())
        };
        let underscores = |rest: &str| rest.len() - rest.trim_start_matches('_').len() + 1;
        let padding = names()
            .filter_map(|name| name.strip_prefix('v'))
            .filter(looks_generated)
            .map(underscores)
            .max();

        let mut uses = vec![0; kernel.nodes().len()];
        let by_nodes = kernel.nodes().flat_map(|(_, node)| node.operands().iter().copied());
        let by_statements =
            kernel.body().walk().map(|statement| statement.effect()).flat_map(|effect| {
                effect.operands().into_iter().chain(
                    effect.blocks().into_iter().flat_map(|block| block.yields().iter().copied()),
                )
            });
        by_nodes.chain(by_statements).for_each(|id| uses[id.index()] += 1);

        Self {
            kernel,
            functions,
            prefix: format!("v{}", "_".repeat(padding.unwrap_or(0))),
            hides_literal: names().any(|name| matches!(name, "inf" | "nan" | "true" | "false")),
            implicit: implicit_broadcasts(kernel, &uses),
            uses,
            inlined: HashMap::new(),
            aliases: HashMap::new(),
        }
    }

    pub fn slot_name(&self, index: usize) -> String {
        format!("{}s{index}", self.prefix)
    }

    /// Makes `id` go by the name of `other`.
    pub fn alias(&mut self, id: NodeId, other: NodeId) {
        self.aliases.insert(id, other);
    }

    pub fn name(&self, id: NodeId) -> String {
        match (self.kernel[id].op(), self.kernel[id].index()) {
            (Op::Param, Some(index)) => self.kernel.params()[index].name().to_owned(),
            (Op::Slot, Some(index)) => self.slot_name(index),
            _ => format!("{}{}", self.prefix, self.aliases.get(&id).unwrap_or(&id).index()),
        }
    }

    /// Works out the text of a node, and gives its assignment unless it is kept for its use.
    pub fn define(&mut self, id: NodeId) -> Option<String> {
        let (kernel, node) = (self.kernel, &self.kernel[id]);
        let constants: Vec<_> =
            node.operands().iter().map(|&id| constant_type(&kernel[id])).collect();
        let mut text = match node.callee() {
            Some(callee) => self.call(callee, node.operands()),
            None if self.implicit.contains(&id) => self.operand(node.operands()[0], false),
            None => {
                operation(node, &constants, |i, is_bare| self.operand(node.operands()[i], is_bare))
            }
        };
        if self.functions.hidden.has(node.op())
            && is_called(node.op())
            && !self.implicit.contains(&id)
        {
            text.0.insert_str(0, "builtin ");
        }
        // In a strict kernel, where an operation is written is where it runs.
        if self.uses[id.index()] == 1
            && text.0.len() <= MAX_INLINE_LENGTH
            && !kernel.attributes().is_strict()
        {
            self.inlined.insert(id, text);
            return None;
        }
        Some(format!("{} = {}", self.name(id), text.0))
    }

    fn call(&mut self, callee: &Subroutine, operands: &[NodeId]) -> Text {
        let count = callee.kernel().params().len();
        let mut arguments = Vec::from_iter(operands[..count].iter().map(|&id| self.typed(id)));
        if self.kernel[operands[2]].constant() != Some(1) {
            arguments.push(format!("mask {}", self.typed(operands[2])));
        }
        Text(format!("{}({})", self.functions.of_subroutine(callee), join(arguments)), ATOM)
    }

    /// A use of `id` where a literal must state its type.
    pub fn typed(&mut self, id: NodeId) -> String {
        self.operand(id, false).0
    }

    /// A use of `id` where a literal has a type to take.
    pub fn bare(&mut self, id: NodeId) -> String {
        self.operand(id, true).0
    }

    fn operand(&mut self, id: NodeId, is_bare: bool) -> Text {
        let node = &self.kernel[id];
        let text = leaf(node, is_bare && !self.hides_literal).or_else(|| self.inlined.remove(&id));
        let Text(text, level) = text.unwrap_or_else(|| Text(self.name(id), ATOM));
        let is_hidden = node.op() == Op::Indices && self.functions.hidden.has(Op::Indices);
        Text(if is_hidden { format!("builtin {text}") } else { text }, level)
    }
}

/// The broadcasts whose every use is an op that would make it of its operand.
fn implicit_broadcasts(kernel: &Kernel, uses: &[u32]) -> HashSet<NodeId> {
    let is_broadcast = |id: &&NodeId| kernel[**id].op() == Op::Broadcast;
    let mut counts: HashMap<NodeId, u32> = HashMap::new();
    for (_, node) in
        kernel.nodes().filter(|(_, it)| it.operands().iter().any(|id| is_broadcast(&id)))
    {
        let unknown = node.operands().iter().filter(|&&id| kernel[id].constant().is_none());
        let source = |id: &NodeId| {
            kernel[if is_broadcast(&id) { kernel[*id].operands()[0] } else { *id }].ty()
        };
        let (sources, wanted) =
            (Vec::from_iter(unknown.map(source)), kernel[node.operands()[0]].ty().extents());
        let broadcasts = match node.op() {
            Op::Dot => sources.iter().all(|ty| ty.extents().last() == wanted.last()),
            op => node.is_lanewise() && op != Op::Call,
        };
        if broadcasts && common_extents(&sources).is_ok_and(|it| it == wanted) {
            node.operands()
                .iter()
                .filter(is_broadcast)
                .for_each(|&id| *counts.entry(id).or_default() += 1);
        }
    }
    counts.into_iter().filter(|&(id, count)| uses[id.index()] == count).map(|it| it.0).collect()
}

fn constant_type(node: &Node) -> Option<Type> {
    node.constant().map(|_| node.ty())
}

/// The text of a leaf that needs no name.
fn leaf(node: &Node, is_bare: bool) -> Option<Text> {
    let (ty, element) = (node.ty(), node.ty().element());
    let text = match (node.op(), node.constant()) {
        (_, Some(bits)) if literal::has_payload(element, bits) => {
            format!("bitcast<{ty}>({bits:#x})")
        }
        (_, Some(bits)) if is_bare => print_literal(element, bits),
        (_, Some(bits)) => format!("{}:{ty}", print_literal(element, bits)),
        (Op::Indices, _) => format!("indices({})", ty.extents()[0]),
        (Op::ConstVector | Op::Poly | Op::Vscale, _) => {
            return Some(operation(node, &[], |_, _| unreachable!("a leaf has no operands")));
        }
        _ => match node.attr() {
            Attr::Name(name) => name.to_string(),
            _ => return None,
        },
    };
    Some(Text(text, ATOM))
}

/// The text of `node`. `operand` gives that of an operand, given whether a literal can be bare.
fn operation(
    node: &Node,
    constants: &[Option<Type>],
    mut operand: impl FnMut(usize, bool) -> Text,
) -> Text {
    let op = node.op();
    let is_bare = |i: usize| match op {
        Op::Splat | Op::Series | Op::FirstLanes => true,
        // A bare condition would be read as one `bool`.
        Op::Select if i == 0 => constants[0].is_none_or(Type::is_scalar),
        Op::Select => i != 1 || constants[2].is_none(),
        _ if op.is_homogeneous() || op.is_comparison() => i > 0 || constants.contains(&None),
        Op::Offset => constants[1] == Some(I64.into()),
        Op::CastStochastic => i == 1,
        Op::Element => i == 1 && constants[1] == Some(U64.into()),
        _ => false,
    };
    let mut operands = (0..op.arity()).map(|i| operand(i, is_bare(i)));
    if let (Some(symbol), Some(first)) = (op.symbol(), op.symbol().and_then(|_| operands.next())) {
        let (Some(second), Some(level)) = (operands.next(), syntax::precedence(symbol)) else {
            // `-1.0` is one literal, so the negation of a constant needs parentheses.
            return Text(
                format!("{symbol}{}", first.at_least(ATOM + u8::from(constants[0].is_some()))),
                PREFIX,
            );
        };
        let left = first.at_least(level + u8::from(level == COMPARISON));
        return Text(format!("{left} {symbol} {}", second.at_least(level + 1)), level);
    }

    if let (Op::Element, Some(array)) = (op, (op == Op::Element).then(|| operands.next()).flatten())
    {
        let array = array.at_least(ATOM + u8::from(constants[0].is_some()));
        return Text(format!("{array}[{}]", join(operands.map(|text| text.0))), ATOM);
    }
    let mut arguments: Vec<String> = operands.map(|text| text.0).collect();
    let entry_type = if op == Op::Shuffle { U64.into() } else { node.ty().element() };
    arguments.extend(match node.attr() {
        Attr::Table(table) => {
            Some(format!("[{}]", join(table.iter().map(|&bits| print_literal(entry_type, bits)))))
        }
        Attr::Poly(value) if op == Op::Poly => Some(join(value.coefficients())),
        Attr::Poly(offset) => Some(literal::poly(*offset)),
        Attr::Order(order) => Some(order.to_string()),
        Attr::Rounding(rounding, _) => Some(rounding.to_string()),
        Attr::Rare => Some("rare".to_owned()),
        _ => None,
    });
    let (ty, element) = (node.ty(), node.ty().element());
    let ty = match op {
        Op::Sum | Op::Dot | Op::MatMul if element != node.operand_element() => {
            format!("<{element}>")
        }
        _ if !states_type(op) => String::new(),
        _ if ty.is_array() && op != Op::Broadcast => format!("<{element}>"),
        _ => format!("<{ty}>"),
    };
    let name = spelling(node.written_op(), element);
    Text(format!("{name}{ty}({})", join(arguments)), ATOM)
}

/// One node of a graph, for a message: its operands go two deep, and `_` stands for the rest.
pub fn print_operation(expr: Expr<'_>) -> String {
    fn text(expr: Expr<'_>, is_bare: bool, depth: usize) -> Text {
        let (node, operands) = (expr.node(), expr.operands());
        let constants: Vec<_> =
            operands.iter().map(|operand| constant_type(&operand.node())).collect();
        leaf(&node, is_bare).unwrap_or_else(|| match expr.param() {
            Some(param) => Text(param.name().to_owned(), ATOM),
            None if depth == 0 || operands.is_empty() => Text("_".to_owned(), ATOM),
            None => {
                operation(&node, &constants, |i, is_bare| text(operands[i], is_bare, depth - 1))
            }
        })
    }
    text(expr, false, 2).0
}
