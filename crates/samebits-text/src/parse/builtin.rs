//! Calls of the built-in functions.

use samebits_graph::fpenv::{Overflow, Rounding};
use samebits_graph::syntax::{is_called, states_type};
use samebits_graph::{Attr, Expr, Literal, Op, Slot};
use samebits_types::{ByteOrder, Type, U32, U64};

use super::exact::is_exact;
use super::signature::value_type;
use super::untyped::{Operation, Value};
use super::{Parser, literal};
use crate::lexer::{Token, quoted};
use samebits_source::{At, Fault, Span};

fn op_named(name: &str) -> Option<Op> {
    Op::from_name(name).filter(|&op| is_called(op))
}

pub(super) fn is_builtin(name: &str) -> bool {
    op_named(name).is_some()
        || is_exact(name)
        || matches!(name, "load" | "store" | "lanes" | "slot")
}

impl<'s, 'g> Parser<'s, 'g> {
    pub(super) fn builtin(&mut self, name: Token<'s>) -> Result<Value<'s, 'g>, Fault> {
        let mut ty = None;
        if self.lexer.eat("<") {
            ty = Some(value_type(&mut self.lexer, self.types)?);
            self.lexer.expect(">")?;
        }
        self.lexer.expect("(")?;
        self.lexer.skip_line_ends();
        let op = op_named(name.text);
        let value = match (name.text, op, ty) {
            ("load" | "lanes" | "slot", _, Some(ty)) if ty.is_array() => {
                return Err(name.span.fault(format!("`{}` takes no array type", name.text)));
            }
            (_, Some(op @ (Op::Sum | Op::Dot | Op::MatMul)), _) => {
                Value::Typed(self.sum(op, ty, name.span)?)
            }
            (_, Some(Op::Indices), None) => Value::Typed(self.indices()?),
            ("load", _, Some(ty)) => return self.load(ty, name.span).map(Value::Typed),
            ("lanes", _, Some(ty)) => Value::Typed(self.graph.lanes(ty)),
            (text, _, None) if is_exact(text) => self.exact(name)?,
            ("slot", ..) => Value::Typed(self.slot(ty, name.span)?),
            (_, Some(op), Some(ty)) if states_type(op) => {
                Value::Typed(self.typed_call(op, ty, name.span)?)
            }
            (_, Some(op @ (Op::Insert | Op::Shuffle)), None) => {
                Value::Typed(self.lane_call(op, name.span)?)
            }
            (_, Some(op), None) if !states_type(op) => self.plain_call(op, name.span)?,
            _ if is_builtin(name.text) => return Err(bad_call(name, op, ty)),
            _ => return Err(self.instances.items.missing(bad_call(name, op, ty))),
        };
        if self.lexer.next_item(false, ")")? {
            let takes = op.and_then(|op| match op {
                Op::Sum | Op::Dot | Op::ArgMax => {
                    Some(", which takes the last dimension; for the first, `transpose`".into())
                }
                _ => op.math_function().map(|_| format!(", which takes {}", op.arity())),
            });
            let message =
                format!("too many arguments for `{}`{}", name.text, takes.unwrap_or_default());
            return Err(self.lexer.peek().span.fault(message));
        }
        Ok(value)
    }

    /// Takes the comma before an argument that must come.
    pub(super) fn comma(&mut self) -> Result<(), Fault> {
        if !self.lexer.eat(",") {
            return Err(self.lexer.expected("`,` and another argument"));
        }
        self.lexer.skip_line_ends();
        Ok(())
    }

    /// Takes `, word` if that is next.
    fn eat_flag(&mut self, word: &str) -> bool {
        let mut ahead = self.lexer;
        let has_comma = ahead.eat(",");
        ahead.skip_line_ends();
        let is_next = has_comma && ahead.eat(word);
        if is_next {
            self.lexer = ahead;
        }
        is_next
    }

    fn plain_call(&mut self, op: Op, span: Span) -> Result<Value<'s, 'g>, Fault> {
        let mut operands = vec![self.expression()?];
        let mut ahead = self.lexer;
        ahead.eat(",");
        ahead.skip_line_ends();
        let is_reduced = ahead.eat(")") && operands[0].ty().is_some_and(|ty| !ty.is_scalar());
        let op = match op {
            Op::Max if is_reduced => Op::Greatest,
            Op::Min if is_reduced => Op::Least,
            _ => op,
        };
        while operands.len() < op.arity() {
            self.comma()?;
            operands.push(self.expression()?);
        }
        let is_rare = op == Op::Select && self.eat_flag("rare");
        self.apply(
            if is_rare { Operation::RareSelect } else { Operation::Plain(op) },
            operands,
            span,
        )
    }

    pub(super) fn argument(&mut self, ty: Option<Type>) -> Result<Expr<'g>, Fault> {
        match (self.expression()?, ty) {
            (value, Some(ty)) => value.or_type(self.graph, ty),
            (value, None) => value.typed(self.graph),
        }
    }

    fn typed_call(&mut self, op: Op, ty: Type, span: Span) -> Result<Expr<'g>, Fault> {
        let element = Type::from(ty.element());
        let (mut ty, mut operands) = (ty, Vec::new());
        let attr = match op {
            Op::Bitcast => return self.bitcast(ty, span),
            Op::Cast | Op::CastSat | Op::CastStochastic => return self.cast(op, ty, span),
            Op::Vscale => Attr::None,
            Op::Poly => Attr::Poly(literal::take_coefficients(&mut self.lexer)?),
            Op::ConstVector => self.table(element)?,
            Op::Lookup => {
                operands.push(self.argument(None)?);
                self.comma()?;
                if ty.is_scalar() && ty.element().pointer().is_none() {
                    ty = operands[0].ty().with_element(ty.element());
                }
                self.table(element)?
            }
            Op::Extract => {
                operands.push(self.argument(None)?);
                self.comma()?;
                Attr::Poly(literal::take_poly(&mut self.lexer)?)
            }
            _ => {
                let offered = match op {
                    Op::Splat | Op::Series | Op::Broadcast => Some(element),
                    Op::FirstLanes => Some(U64.into()),
                    _ => None,
                };
                operands.push(self.argument(offered)?);
                if matches!(op, Op::ToWord | Op::FromWord) {
                    ty = shaped_like(operands[0], ty);
                } else if op == Op::Series {
                    self.comma()?;
                    operands.push(self.argument(offered)?);
                }
                Attr::None
            }
        };
        self.graph.try_node(op, ty, &operands, attr).at(self.lexer.since(span))
    }

    fn cast(&mut self, op: Op, ty: Type, span: Span) -> Result<Expr<'g>, Fault> {
        let (mut op, mut operands, mut attr) = (op, vec![self.argument(None)?], Attr::None);
        if op == Op::CastStochastic {
            self.comma()?;
            let shape = operands[0].ty();
            let wanted = if shape.is_array() { U32.into() } else { shape.with_element(U32) };
            let random = self.argument(Some(wanted))?;
            operands.push(self.widened(random, wanted));
            operands = self.graph.broadcast(&operands).at(self.lexer.since(span))?.to_vec();
        } else if let Some(rounding) = self.direction()? {
            let overflow = if op == Op::CastSat { Overflow::Saturate } else { Overflow::Plain };
            (op, attr) = (Op::CastRounded, Attr::Rounding(rounding, overflow));
        }
        let ty = shaped_like(operands[0], ty);
        self.graph.try_node(op, ty, &operands, attr).at(self.lexer.since(span))
    }

    /// Takes the second argument of a cast, if it has one.
    fn direction(&mut self) -> Result<Option<Rounding>, Fault> {
        let named = Rounding::DIRECTIONS.into_iter().find(|it| self.eat_flag(it.name()));
        let mut ahead = self.lexer;
        let has_comma = ahead.eat(",");
        ahead.skip_line_ends();
        if named.is_none() && has_comma && ahead.peek().text != ")" {
            return Err(ahead.peek().span.fault(
                "a cast rounds `toward_zero`, `up`, `down` or `ties_away`; without one of those, a float result is the nearest, and an integer one is truncated",
            ));
        }
        Ok(named)
    }

    fn bitcast(&mut self, ty: Type, span: Span) -> Result<Expr<'g>, Fault> {
        let value = self.expression()?;
        let order = [ByteOrder::Little, ByteOrder::Big]
            .into_iter()
            .find(|order| self.eat_flag(&order.to_string()));
        if let Some(written) = value.literal().filter(|_| ty.element().is_number()) {
            // This is how a constant spells its exact bits.
            let unsigned = ty.element().bits_type();
            let bits =
                written.bits(if written.negative { unsigned.signed() } else { unsigned }.into())?;
            return self.graph.try_constant(ty, Literal::Bits(bits)).at(written.span);
        }
        let operand = value.typed(self.graph)?;
        self.graph
            .try_node(
                Op::Bitcast,
                shaped_like(operand, ty),
                &[operand],
                order.map_or(Attr::None, Attr::Order),
            )
            .at(self.lexer.since(span))
    }

    /// `insert(v, part, offset)` and `shuffle(a, b, [lanes])`.
    fn lane_call(&mut self, op: Op, span: Span) -> Result<Expr<'g>, Fault> {
        let whole = self.argument(None)?;
        self.comma()?;
        let other = self.argument(Some(if op == Op::Insert {
            whole.element().into()
        } else {
            whole.ty()
        }))?;
        self.comma()?;
        let attr = if op == Op::Insert {
            Attr::Poly(literal::take_poly(&mut self.lexer)?)
        } else {
            self.table(U64.into())?
        };
        let span = self.lexer.since(span);
        let ty = match &attr {
            Attr::Table(lanes) => Type::fixed(whole.element(), lanes.len() as u32).at(span)?,
            _ => whole.ty(),
        };
        self.graph.try_node(op, ty, &[whole, other], attr).at(span)
    }

    fn table(&mut self, element: Type) -> Result<Attr, Fault> {
        self.lexer.expect("[")?;
        let mut entries = Vec::new();
        while self.lexer.next_item(entries.is_empty(), "]")? {
            let first = self.lexer.peek().span;
            let entry = self.argument(Some(element))?;
            let bits = entry.constant().filter(|_| entry.ty() == element);
            entries.push(bits.ok_or_else(|| {
                self.lexer
                    .since(first)
                    .fault(format!("an entry of this list must be a {element} literal, or a constant with no math op or control flow"))
            })?);
        }
        Ok(Attr::Table(entries.into()))
    }

    /// `slot<T>()` or `slot(SIZE)`, either with `align N`.
    fn slot(&mut self, ty: Option<Type>, span: Span) -> Result<Expr<'g>, Fault> {
        let (size, states_alignment) = match ty {
            Some(ty) => (ty.size(), self.lexer.eat("align")),
            None => (literal::take_poly(&mut self.lexer)?, self.eat_flag("align")),
        };
        // Without a type, a slot is aligned for any lanes.
        let natural = ty.map_or(8, |ty| ty.element().size());
        let alignment =
            if states_alignment { literal::take_u32(&mut self.lexer)? } else { natural };
        Ok(self.graph.add_slot(Slot::new(size, alignment).at(self.lexer.since(span))?))
    }
}

/// A cast of an array need only state its element.
fn shaped_like(operand: Expr<'_>, ty: Type) -> Type {
    let is_element = operand.ty().is_array() && ty.is_scalar() && ty.element().pointer().is_none();
    if is_element { operand.ty().with_element(ty.element()) } else { ty }
}

fn bad_call(name: Token<'_>, op: Option<Op>, ty: Option<Type>) -> Fault {
    let text = name.text;
    name.span.fault(
        match (op.is_some() || is_exact(text) || matches!(text, "load" | "lanes"), ty) {
            (true, None) => format!("`{text}` needs a type, as in `{text}<T>(…)`"),
            (true, Some(_)) => format!("`{text}` takes no type; write `{text}(…)`"),
            (false, _) if text == "store" => "`store` is a statement, and has no value".to_owned(),
            (false, _) => {
                let advice = super::advice::for_function(text).map(|it| format!("; {it}"));
                format!("unknown function {}{}", quoted(text), advice.unwrap_or_default())
            }
        },
    )
}
