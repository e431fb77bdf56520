//! Operators, by precedence climbing.

use samebits_graph::{Expr, MAX_NESTING, Op, syntax};
use samebits_types::{BOOL, I64, Type};

use super::signature::value_type;
use super::untyped::{Item, Operation, Value};
use super::{Parser, literal};
use crate::lexer::{Kind, Lexer, quoted};
use samebits_source::{Fault, Span};

/// The op that an infix symbol spells, and whether its operands trade places.
fn infix_op(symbol: &str) -> Option<(Op, bool)> {
    match symbol {
        ">" => Some((Op::Lt, true)),
        ">=" => Some((Op::Le, true)),
        _ => Op::ALL
            .iter()
            .find(|op| op.arity() == 2 && op.symbol() == Some(symbol))
            .map(|&op| (op, false)),
    }
}

/// Goes past what may be a type, and says whether it may.
fn skip_type(lexer: &mut Lexer<'_>) -> bool {
    lexer.take().kind == Kind::Word && (!lexer.eat("[") || (0..4).any(|_| lexer.take().text == "]"))
}

impl<'s, 'g> Parser<'s, 'g> {
    /// Operators wait on a stack, so only parentheses and calls recurse.
    pub(super) fn expression(&mut self) -> Result<Value<'s, 'g>, Fault> {
        let mut waiting: Vec<(Value<'s, 'g>, crate::lexer::Token<'s>, u8)> = Vec::new();
        let mut value = self.prefixed()?;
        loop {
            let next = self.lexer.peek();
            let level = syntax::precedence(next.text);
            while let Some((left, symbol, bound)) = waiting.pop_if(|entry| Some(entry.2) >= level) {
                if bound == syntax::COMPARISON && level == Some(bound) {
                    return Err(next.span.fault("comparisons do not chain; use parentheses"));
                }
                let (op, swaps) =
                    infix_op(symbol.text).ok_or_else(|| symbol.span.fault("not an operator"))?;
                let operands = if swaps { vec![value, left] } else { vec![left, value] };
                value = self.apply(Operation::Plain(op), operands, symbol.span)?;
            }
            let Some(level) = level else { return Ok(value) };
            waiting.push((value, self.lexer.take(), level));
            value = self.prefixed()?;
        }
    }

    fn prefixed(&mut self) -> Result<Value<'s, 'g>, Fault> {
        let first = self.lexer.peek();
        if self.expression_depth > MAX_NESTING {
            return Err(first
                .span
                .fault(format!("expressions may nest at most {MAX_NESTING} deep")));
        }
        self.expression_depth += 1;
        let value = match first.text {
            _ if self.is_at_literal(self.lexer) => self.literal(),
            "-" | "!" => {
                let op = if self.lexer.take().text == "-" { Op::Neg } else { Op::Not };
                self.prefixed()
                    .and_then(|operand| self.apply(Operation::Plain(op), vec![operand], first.span))
            }
            "(" => self.parenthesised().and_then(|value| self.indexed(value)),
            _ => self.named().and_then(|value| self.indexed(value)),
        };
        self.expression_depth -= 1;
        value
    }

    /// A variable hides a literal of the same name, unless a type follows.
    fn is_at_literal(&self, mut ahead: Lexer<'s>) -> bool {
        ahead.eat("-");
        let token = ahead.peek();
        literal::is_literal(token)
            && (token.kind == Kind::Number
                || self.variables.get(token.text).is_none()
                || ahead.peek_second().text == ":")
    }

    fn literal(&mut self) -> Result<Value<'s, 'g>, Fault> {
        let value = Value::Untyped(vec![Item::Literal(literal::take(&mut self.lexer)?)]);
        if !self.lexer.eat(":") {
            return Ok(value);
        }
        value.or_type(self.graph, value_type(&mut self.lexer, self.types)?).map(Value::Typed)
    }

    fn parenthesised(&mut self) -> Result<Value<'s, 'g>, Fault> {
        self.lexer.take();
        let value = self.expression()?;
        self.lexer.expect(")").map(|()| value)
    }

    fn named(&mut self) -> Result<Value<'s, 'g>, Fault> {
        let name = self.lexer.expect_kind(Kind::Word, "an expression")?;
        if name.text == "builtin" && super::builtin::is_builtin(self.lexer.peek().text) {
            let hidden = self.lexer.take();
            return self.builtin(hidden);
        }
        if let Some(callee) = self.callee(name) {
            return Ok(Value::Typed(self.call(callee, name, 1)?[0]));
        }
        // Comparisons do not chain, so `name<T>(` can only be a call.
        let mut ahead = self.lexer;
        let has_type = ahead.eat("<") && skip_type(&mut ahead) && ahead.eat(">") && ahead.eat("(");
        if has_type || self.lexer.peek().text == "(" {
            return self.builtin(name);
        }
        let unknown = || name.span.fault(format!("{} has no value here", quoted(name.text)));
        let value = match self.read(name.text, name.span)? {
            None => self.constant(name)?,
            variable => variable,
        };
        value.map(Value::Typed).ok_or_else(|| self.instances.items.missing(unknown()))
    }

    /// A literal base takes the exponent's type, but a literal exponent is exact whatever the base's.
    fn integer_power(&self, operands: Vec<Value<'s, 'g>>, span: Span) -> Result<Expr<'g>, Fault> {
        let shape = operands.iter().find_map(Value::ty).expect("one operand is an integer");
        let mut typed = Vec::new();
        for operand in operands {
            typed.push(match (operand.literal(), typed.is_empty()) {
                (_, true) => operand.or_type(self.graph, shape)?,
                (Some(written), false) => written.exponent(self.graph, shape)?,
                (None, false) => operand.typed(self.graph)?,
            });
        }
        Operation::Plain(Op::PowInt).build(self.graph, &typed, span)
    }

    /// Applies an op, after its literals have taken the type of their neighbours.
    pub(super) fn apply(
        &self,
        operation: Operation,
        mut operands: Vec<Value<'s, 'g>>,
        span: Span,
    ) -> Result<Value<'s, 'g>, Fault> {
        let (op, graph) = (operation.op(), self.graph);
        if op == Op::Pow {
            let is_integer =
                |value: &Value<'s, 'g>| value.ty().map(|ty| ty.element().int().is_some());
            if let (Some(true), _) | (None, Some(true)) =
                (is_integer(&operands[0]), is_integer(&operands[1]))
            {
                return self.integer_power(operands, span).map(Value::Typed);
            }
        }
        let neighbours = if op == Op::Select {
            let condition = operands.remove(0).or_type(graph, BOOL.into())?;
            operands.insert(0, Value::Typed(condition));
            &operands[1..]
        } else {
            &operands[..]
        };
        let beside_pointer =
            |ty: Type| if ty.element().pointer().is_some() { I64.into() } else { ty };
        let widest = neighbours.iter().filter_map(Value::ty).find(|ty| ty.is_vector());
        let first = neighbours.iter().find_map(Value::ty).map(beside_pointer);
        let ty = widest.filter(|it| first == Some(it.element().into())).or(first);
        if ty.is_none() && (op.is_homogeneous() || op == Op::Select) {
            let mut lists = operands.into_iter().map(Value::into_items);
            let mut items = lists.next().unwrap_or_default();
            items.extend(lists.flatten().chain([Item::Apply(operation, span)]));
            return Ok(Value::Untyped(items));
        }
        let resolve = |value: Value<'s, 'g>| match ty {
            Some(ty) => value.or_type(graph, ty).map(|it| self.widened(it, ty)),
            None => value.typed(graph),
        };
        let mut operands = operands.into_iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        if let (Op::Shl | Op::Shr, [value, count]) = (op, &mut operands[..]) {
            // As in Rust, a count may be of another integer type. The cast keeps it modulo the width.
            let are_integers = value.element().int().and(count.element().int()).is_some();
            if are_integers && value.element() != count.element() {
                *count = count.cast(value.element());
            }
        }
        operation.build(graph, &operands, span).map(Value::Typed)
    }
}
