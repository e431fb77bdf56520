//! Indexing, and the built-in functions of arrays that are not plain calls.

use samebits_graph::{Attr, Expr, Op};
use samebits_source::{At, Fault, Span};
use samebits_types::{Extent, I64, Type, U64};

use super::untyped::Value;
use super::{Parser, advice};

impl<'s, 'g> Parser<'s, 'g> {
    /// Reads any `[i]` or `[i, j]` after `value`.
    pub(super) fn indexed(&mut self, mut value: Value<'s, 'g>) -> Result<Value<'s, 'g>, Fault> {
        while let (open, true) = (self.lexer.peek().span, self.lexer.eat("[")) {
            let (mut array, mut before): (_, Option<Expr<'g>>) = (value.typed(self.graph)?, None);
            while before.is_none() || self.lexer.eat(",") {
                advice::check_index(&self.lexer)?;
                let index = self.expression()?;
                let is_signed = index.literal().is_some_and(|written| written.negative);
                let index = index.or_type(self.graph, if is_signed { I64 } else { U64 }.into())?;
                let span = self.lexer.since(open);
                // NumPy would pair the two arrays, or pick columns.
                if before.replace(index).is_some_and(|it| it.ty().is_array()) {
                    return Err(
                        span.fault("in `a[i, j]`, `i` is one index; for an element of each row, write `sum(select(indices(n) == column(j), a, 0))`")
                    );
                }
                array = self.graph.try_apply(Op::Element, &[array, index]).at(span)?;
            }
            self.lexer.expect("]")?;
            value = Value::Typed(array);
        }
        advice::check_operator(&self.lexer).map(|()| value)
    }

    /// Reads the arguments of `sum`, `dot` or `matmul`.
    pub(super) fn sum(&mut self, op: Op, ty: Option<Type>, name: Span) -> Result<Expr<'g>, Fault> {
        let mut operands = vec![self.argument(None)?];
        if op != Op::Sum {
            self.comma()?;
            operands.push(self.argument(None)?);
        }
        if let Some(ty) = ty.filter(|ty| !ty.is_scalar()) {
            return Err(
                name.fault(format!("`{op}` states only the element that it gives, not {ty}"))
            );
        }
        self.graph.try_sum(op, ty.map(Type::element), &operands).at(name)
    }

    /// Reads the argument of `indices`.
    pub(super) fn indices(&mut self) -> Result<Expr<'g>, Fault> {
        let first = self.lexer.peek().span;
        let (length, span) = (self.argument(Some(U64.into()))?, self.lexer.since(first));
        let extent = match *length.node().attr() {
            Attr::Name(name) => Extent::Named(name),
            Attr::Bits(bits) if length.ty() == U64.into() => Extent::Fixed(bits),
            _ => return Err(span.fault("`indices` takes a named length, or a u64 constant")),
        };
        self.graph.indices(extent).at(span)
    }
}
