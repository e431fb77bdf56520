//! Statements, and the variables that loops and branches carry.

use hashbrown::{HashMap, HashSet};
use samebits_graph::{Error, ErrorKind, Expr};
use samebits_types::{I64, U64};

use super::Parser;
use super::untyped::Value;
use super::variables::{Binding, Mentions};
use crate::lexer::{Kind, Token, quoted};
use samebits_source::{At, Fault, Span};

/// What a block assigned, or `None` if it always returns.
type Assigned<'s, 'g> = Option<Vec<(&'s str, Binding<'g>)>>;

fn changed_type(name: &str, before: Binding<'_>, after: Binding<'_>, span: Span) -> Fault {
    let (before, after) = (before.ty(), after.ty());
    let advice = (before.is_scalar() && after.is_array())
        .then(|| format!("; start it as `broadcast<{after}>(…)`"));
    let advice = advice.unwrap_or_default();
    span.fault(format!(
        "{} is carried here, so it must keep one type, but it is both {before} and {after}{advice}",
        quoted(name)
    ))
}

impl<'s, 'g> Parser<'s, 'g> {
    /// Reads `{ … }`, and gives the span of the `}`.
    pub(super) fn statements(&mut self) -> Result<Span, Fault> {
        self.lexer.skip_line_ends();
        let open = self.lexer.peek().span;
        self.lexer.expect("{")?;
        self.block_depth += 1;
        loop {
            self.lexer.skip_separators();
            let next = self.lexer.peek();
            if self.lexer.eat("}") {
                self.block_depth -= 1;
                return Ok(next.span);
            } else if next.kind == Kind::End {
                return Err(open.fault("this `{` is never closed"));
            } else if self.graph.has_returned() {
                return Err(next
                    .span
                    .fault("this can never run, because every path before it returns"));
            }
            self.statement()?;
        }
    }

    fn statement(&mut self) -> Result<(), Fault> {
        self.graph.set_location(Some(self.lexer.location()));
        self.storage.count_statement();
        let first = self.lexer.expect_kind(Kind::Word, "a statement")?;
        match first.text {
            name if self.lexer.eat("=") => self.assignment(name, first.span)?,
            _ if self.lexer.peek().text == "," => self.assignments(first)?,
            "store" => self.store(first.span)?,
            "return" => self.ret(first.span)?,
            "for" => return self.for_loop(first.span),
            "if" => return self.branch(first.span),
            _ => {
                let advice = super::advice::for_statement(&self.lexer);
                let expected = format!(
                    "expected a statement: `NAME = …`, `store(…)`, a call, `for`, `if` or `return`{advice}"
                );
                self.call(self.callee(first).ok_or_else(|| first.span.fault(expected))?, first, 0)?;
            }
        }
        if self.is_at_statement_end() {
            Ok(())
        } else {
            Err(self.lexer.expected("an operator or the end of the statement"))
        }
    }

    fn is_at_statement_end(&self) -> bool {
        matches!(self.lexer.peek().text, "\n" | ";" | "}" | "")
    }

    fn assignment(&mut self, name: &'s str, span: Span) -> Result<(), Fault> {
        let value = match (self.expression()?, self.variables.get(name)) {
            (value, Some(old)) => value.or_type(self.graph, old.ty())?,
            (value, None) => value.typed(self.graph)?,
        };
        self.assign(name, value, span)
    }

    /// The rest of `a, b = f(x)`.
    fn assignments(&mut self, first: Token<'s>) -> Result<(), Fault> {
        let mut names = vec![first];
        while self.lexer.eat(",") {
            names.push(self.lexer.expect_kind(Kind::Word, "a name to assign")?);
        }
        self.lexer.expect("=")?;
        let values = self.several(names.len())?;
        names
            .iter()
            .zip(values)
            .try_for_each(|(name, value)| self.assign(name.text, value, name.span))
    }

    fn assign(&mut self, name: &'s str, value: Expr<'g>, span: Span) -> Result<(), Fault> {
        // In a loop, `K = K + 1` would otherwise read the constant each time.
        if self.instances.items.constant(name).is_some() && self.variables.get(name).is_none() {
            return Err(
                span.fault(format!("{} is a constant, and cannot be assigned", quoted(name)))
            );
        }
        self.write(name, value, span)
    }

    /// Reads what follows the `=` of a constant, as the one result of its kernel.
    pub(super) fn constant_value(&mut self, name: Span) -> Result<Span, Fault> {
        let (first, ty) = (self.lexer.peek().span, self.results[0]);
        let value = self.expression()?.or_type(self.graph, ty)?;
        let (value, span) = (self.widened(value, ty), self.lexer.since(first));
        if !matches!(self.lexer.peek().text, "\n" | ";" | "") {
            return Err(self.lexer.expected("an operator or the end of the constant"));
        } else if value.ty() != ty {
            return Err(span.fault(format!("this constant must be {ty}, not {}", value.ty())));
        }
        self.graph.ret(&[value]).at(name).map(|()| span)
    }

    /// Whether a call of a function with several results comes next.
    fn is_at_several(&self) -> bool {
        let items = &self.instances.items;
        let callee = items
            .function(self.lexer.peek().text)
            .filter(|_| matches!(self.lexer.peek_second().text, "(" | "<"));
        callee.is_some_and(|it| items.all[it].signature.results.len() > 1)
            && (self.lexer.peek_second().text == "("
                || self.variables.get(self.lexer.peek().text).is_none())
    }

    fn ret(&mut self, keyword: Span) -> Result<(), Fault> {
        let mut values = Vec::new();
        if self.is_at_several() {
            let (first, results) = (self.lexer.peek().span, self.several(self.results.len())?);
            values
                .extend(results.into_iter().map(|it| (Value::Typed(it), self.lexer.since(first))));
        }
        while if values.is_empty() { !self.is_at_statement_end() } else { self.lexer.eat(",") } {
            let first = self.lexer.peek().span;
            values.push((self.expression()?, self.lexer.since(first)));
        }
        let (wanted, given) = (self.results.len(), values.len());
        if wanted != given {
            return Err(self
                .lexer
                .since(keyword)
                .fault(format!("the function has {wanted} results, but this returns {given}")));
        }
        let mut results = Vec::new();
        for ((value, span), &ty) in values.into_iter().zip(&self.results) {
            let result = self.widened(value.or_type(self.graph, ty)?, ty);
            if result.ty() != ty {
                return Err(span.fault(format!("this result must be {ty}, not {}", result.ty())));
            }
            results.push(result);
        }
        self.graph.ret(&results).at(keyword)
    }

    /// Ends a nested block whose variables began at `mark`.
    fn leave_block(&mut self, mark: usize) -> Assigned<'s, 'g> {
        Some(self.variables.undo(mark)).filter(|_| !self.graph.has_returned())
    }

    fn for_loop(&mut self, keyword: Span) -> Result<(), Fault> {
        let index = self.lexer.expect_kind(Kind::Word, "the name of the loop's index")?.text;
        self.lexer.expect("in")?;
        let first = self.lexer.peek().span;
        let mut range = vec![self.expression()?];
        self.lexer.expect("..")?;
        range.push(self.expression()?);
        if self.lexer.eat("step") {
            range.push(self.expression()?);
        }
        let span = self.lexer.since(first);
        let is_signed =
            range.iter().any(|bound| bound.literal().is_some_and(|written| written.negative));
        let ty = range.iter().find_map(|bound| bound.ty()).unwrap_or(if is_signed {
            I64.into()
        } else {
            U64.into()
        });
        let range = range
            .into_iter()
            .map(|bound| bound.or_type(self.graph, ty))
            .collect::<Result<Vec<_>, _>>()?;
        let step = match range.get(2) {
            Some(&step) => step,
            None => self.graph.try_constant(ty, 1).at(span)?,
        };

        self.lexer.skip_line_ends();
        let mut seen: HashSet<&str> = [index].into();
        let carried = self
            .assignments
            .in_block(self.lexer)
            .iter()
            .filter_map(|&name| Some((name, self.variables.get(name)?.value()?)));
        let (names, initial): (Vec<_>, Vec<_>) =
            carried.filter(|entry| seen.insert(entry.0)).unzip();

        self.storage.count_carried(names.len(), keyword)?;
        let open = self.graph.open_loop(range[0], range[1], step, &initial);
        let open = open.map_err(|error| self.cannot_open(error, span))?;
        let mark = self.variables.mark();
        self.variables.set_values(&names, open.carried());
        self.variables.set(index, Binding::Value(open.index()));
        self.statements()?;
        let assigned = self.leave_block(mark).unwrap_or_default();
        for &(name, after) in assigned.iter().filter(|entry| entry.0 != index) {
            if let Some(before) = self.variables.get(name).filter(|it| it.ty() != after.ty()) {
                return Err(changed_type(name, before, after, keyword));
            }
        }
        let next: Vec<_> =
            assigned.iter().take(names.len()).filter_map(|entry| entry.1.value()).collect();
        let results = open.close(&next).at(keyword)?;
        self.variables.set_values(&names, &results);
        Ok(())
    }

    /// A chain of `else if` looks flat, so an error of nesting says that it is not.
    fn cannot_open(&self, error: Error, span: Span) -> Fault {
        if error.kind() != ErrorKind::Limit || self.else_ifs == 0 {
            return span.fault(error.message());
        }
        let cause = "each `else if` nests one deeper; write separate `if`s, or use `lookup`";
        span.fault(error.because(cause).message())
    }

    fn branch(&mut self, keyword: Span) -> Result<(), Fault> {
        let first = self.lexer.peek().span;
        let condition = self.expression()?.typed(self.graph)?;
        let open = self.graph.open_if(condition);
        let mut open = open.map_err(|error| self.cannot_open(error, self.lexer.since(first)))?;
        let mark = self.variables.mark();
        self.statements()?;
        let then = self.leave_block(mark);
        open.otherwise().at(keyword)?;
        self.else_block()?;
        let otherwise = self.leave_block(mark);

        let (mut names, mut if_true, mut if_false) = (Vec::new(), Vec::new(), Vec::new());
        for (name, bindings) in self.merge([then, otherwise], keyword)? {
            if let (Binding::Value(a), Binding::Value(b)) = bindings {
                names.push(name);
                if_true.push(a);
                if_false.push(b);
            } else if self.variables.get(name).map(Binding::ty) != Some(bindings.0.ty()) {
                self.variables.set(name, bindings.0);
            }
        }
        self.storage.count_carried(names.len(), keyword)?;
        let results = open.close(&if_true, &if_false).at(keyword)?;
        self.variables.set_values(&names, &results);
        Ok(())
    }

    fn else_block(&mut self) -> Result<(), Fault> {
        let mut ahead = self.lexer;
        ahead.skip_line_ends();
        if !ahead.eat("else") || ahead.peek().text == "=" {
            return Ok(());
        }
        self.lexer = ahead;
        if self.lexer.peek().text != "if" {
            return self.statements().map(drop);
        }
        self.else_ifs += 1;
        self.statement()?;
        self.else_ifs -= 1;
        Ok(())
    }

    /// The variables that have a value after both blocks, with the value from each.
    fn merge(
        &self,
        blocks: [Assigned<'s, 'g>; 2],
        keyword: Span,
    ) -> Result<Vec<Merged<'s, 'g>>, Fault> {
        let maps = blocks.clone().map(|block| block.map(HashMap::<_, _>::from_iter));
        let (mut seen, mut merged) = (HashSet::new(), Vec::new());
        for (name, assigned) in
            blocks.into_iter().flatten().flatten().filter(|entry| seen.insert(entry.0))
        {
            let before = self.variables.get(name);
            // A block that returns has no say, so it takes the other's value.
            let after = maps.each_ref().map(|map| {
                map.as_ref().map_or(Some(assigned), |map| map.get(name).copied().or(before))
            });
            match after {
                [Some(_), Some(_)] if before.is_none() && !self.is_mentioned_later(name) => {}
                [Some(a), Some(b)] if a.ty() == b.ty() => merged.push((name, (a, b))),
                [Some(a), Some(b)] if before.is_some() => {
                    return Err(changed_type(name, a, b, keyword));
                }
                _ => {}
            }
        }
        Ok(merged)
    }

    /// A block's own temporaries are not, and carrying them out would cost depth × temporaries.
    fn is_mentioned_later(&self, name: &str) -> bool {
        let mentions = self.mentions.get_or_init(|| Mentions::scan(self.body));
        mentions.has_after(name, self.lexer.peek().span.start)
    }
}

type Merged<'s, 'g> = (&'s str, (Binding<'g>, Binding<'g>));
