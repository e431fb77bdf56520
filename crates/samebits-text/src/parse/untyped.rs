//! Expressions of literals, which wait for a neighbour to give them a type.

use samebits_graph::{Expr, Graph, Literal, Op};
use samebits_types::{BOOL, Type};

use super::literal::Written;
use samebits_source::{At, Fault, Span};

pub(super) enum Value<'s, 'g> {
    Typed(Expr<'g>),
    /// In postfix order, so that a long chain needs no recursion.
    Untyped(Vec<Item<'s, 'g>>),
}

pub(super) enum Item<'s, 'g> {
    Literal(Written<'s>),
    /// The condition of a `select` whose arms have no type yet.
    Typed(Expr<'g>),
    Apply(Operation, Span),
}

/// An op whose operands imply its type.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Plain(Op),
    RareSelect,
    Round,
    /// An exact operation on two floats.
    Exact(for<'g> fn(Expr<'g>, Expr<'g>) -> Result<Expr<'g>, samebits_graph::Error>),
}

impl Operation {
    /// An op that has the same operands and result.
    pub fn op(self) -> Op {
        match self {
            Self::Plain(op) => op,
            Self::RareSelect => Op::Select,
            Self::Round => Op::Trunc,
            Self::Exact(_) => Op::CopySign,
        }
    }

    pub fn build<'g>(
        self,
        graph: &'g Graph,
        operands: &[Expr<'g>],
        span: Span,
    ) -> Result<Expr<'g>, Fault> {
        graph.check_size().map_err(|error| span.fault(error.message()))?;
        let operands = &graph.broadcast(operands).at(span)?[..];
        match self {
            Self::Plain(op) => graph.try_apply(op, operands),
            Self::Round => samebits_graph::exact::round(operands[0]),
            Self::Exact(build) => build(operands[0], operands[1]),
            Self::RareSelect => {
                graph.try_node(Op::Select, operands[1].ty(), operands, samebits_graph::Attr::Rare)
            }
        }
        .at(span)
    }
}

impl<'s, 'g> Value<'s, 'g> {
    pub fn ty(&self) -> Option<Type> {
        if let Self::Typed(expr) = self { Some(expr.ty()) } else { None }
    }

    /// The literal, if that is all it is.
    pub fn literal(&self) -> Option<Written<'s>> {
        let Self::Untyped(items) = self else { return None };
        if let [Item::Literal(written)] = items[..] { Some(written) } else { None }
    }

    pub fn into_items(self) -> Vec<Item<'s, 'g>> {
        match self {
            Self::Typed(expr) => vec![Item::Typed(expr)],
            Self::Untyped(items) => items,
        }
    }

    /// The node, where nothing offers a type.
    pub fn typed(self, graph: &'g Graph) -> Result<Expr<'g>, Fault> {
        // `true` and `false` can only be bool, so that is tried before giving up.
        let Self::Untyped(items) = &self else { return self.or_type(graph, BOOL.into()) };
        let first = items.iter().find_map(|item| {
            if let Item::Literal(written) = item { Some(written.span) } else { None }
        });
        let advice = "this literal has no type to take; state one, as in `1.0:f32` or `1:u64`";
        self.or_type(graph, BOOL.into()).map_err(|_| first.unwrap_or_default().fault(advice))
    }

    /// The node, whose literals take the type `ty` if it has none of its own.
    pub fn or_type(self, graph: &'g Graph, ty: Type) -> Result<Expr<'g>, Fault> {
        let items = match self {
            Self::Typed(expr) => return Ok(expr),
            Self::Untyped(items) => items,
        };
        let mut stack: Vec<Expr<'g>> = Vec::new();
        let mut items = items.into_iter().peekable();
        while let Some(item) = items.next() {
            let is_power = |item: &Item<'_, '_>| {
                matches!(item, Item::Apply(Operation::Plain(Op::Pow), _))
                    && ty.element().int().is_some()
            };
            let expr = match item {
                Item::Literal(written) if items.peek().is_some_and(is_power) => {
                    written.exponent(graph, ty)?
                }
                Item::Apply(_, span) if is_power(&item) => {
                    let operands = stack.split_off(stack.len() - 2);
                    Operation::Plain(Op::PowInt).build(graph, &operands, span)?
                }
                Item::Literal(written) => graph
                    .try_constant(ty, Literal::Bits(written.bits(ty.element())?))
                    .at(written.span)?,
                Item::Typed(expr) => expr,
                Item::Apply(operation, span) => {
                    let operands = stack.split_off(stack.len() - operation.op().arity());
                    operation.build(graph, &operands, span)?
                }
            };
            stack.push(expr);
        }
        Ok(stack[0])
    }
}
