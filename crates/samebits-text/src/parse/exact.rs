//! Calls of the built-in functions that stand for several nodes.

use samebits_graph::{Expr, Op, exact};
use samebits_source::{At, Fault};
use samebits_types::I32;

use super::Parser;
use super::untyped::{Operation, Value};
use crate::lexer::Token;

pub(super) fn is_exact(name: &str) -> bool {
    matches!(name, "clamp" | "fmod" | "frexp" | "ldexp" | "nextafter" | "remainder" | "round")
}

impl<'s, 'g> Parser<'s, 'g> {
    /// Reads the arguments of one that gives a single value.
    pub(super) fn exact(&mut self, name: Token<'s>) -> Result<Value<'s, 'g>, Fault> {
        let (span, first) = (name.span, self.expression()?);
        let next = |parser: &mut Self| parser.comma().and_then(|()| parser.expression());
        let operation = match name.text {
            "round" => return self.apply(Operation::Round, vec![first], span),
            "fmod" => Operation::Exact(exact::fmod),
            "remainder" => Operation::Exact(exact::remainder),
            "nextafter" => Operation::Exact(exact::nextafter),
            "ldexp" => {
                let x = first.typed(self.graph)?;
                let wanted = x.ty().with_element(I32);
                let n = next(self)?.or_type(self.graph, wanted)?;
                let both = self.graph.broadcast(&[x, self.widened(n, wanted)]).at(span)?;
                return exact::ldexp(both[0], both[1]).at(span).map(Value::Typed);
            }
            "clamp" => {
                let (least, most) = (next(self)?, next(self)?);
                let raised = self.apply(Operation::Plain(Op::Max), vec![first, least], span)?;
                return self.apply(Operation::Plain(Op::Min), vec![raised, most], span);
            }
            _ => {
                return Err(
                    span.fault("`frexp` gives two values; write `fraction, exponent = frexp(x)`")
                );
            }
        };
        let second = next(self)?;
        self.apply(operation, vec![first, second], span)
    }

    /// Reads `(x)` after `frexp`.
    pub(super) fn frexp(&mut self, name: Token<'s>) -> Result<Vec<Expr<'g>>, Fault> {
        self.lexer.expect("(")?;
        let x = self.argument(None)?;
        self.lexer.expect(")")?;
        Ok(exact::frexp(x).at(name.span)?.into())
    }
}
