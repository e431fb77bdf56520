//! Calls of a file's own functions, and uses of its constants.

use samebits_graph::syntax::counted;
use samebits_graph::{Expr, Kernel, Literal};
use samebits_types::{BOOL, Type};

use super::Parser;
use super::builtin::is_builtin;
use super::instance::Instance;
use super::item::Item;
use super::signature::{Declared, value_type};
use super::untyped::Value;
use crate::lexer::{Kind, Token, quoted};
use samebits_source::{Fault, Span};

impl<'s, 'g> Parser<'s, 'g> {
    /// The file's function that is called here, if the lexer is just past its `name`.
    pub(super) fn callee(&self, name: Token<'s>) -> Option<usize> {
        let is_call = match self.lexer.peek().text {
            "(" => true,
            "<" => self.variables.get(name.text).is_none(),
            _ => false,
        };
        // Inside a function that hides a built-in one, its name means the built-in one.
        let is_hiding = name.text == self.name && is_builtin(name.text);
        (is_call && !is_hiding).then(|| self.instances.items.function(name.text)).flatten()
    }

    /// Reads a call that gives `count` values.
    pub(super) fn several(&mut self, count: usize) -> Result<Vec<Expr<'g>>, Fault> {
        let name = self.lexer.expect_kind(Kind::Word, "a call")?;
        let is_named = name.text == "builtin" && self.lexer.peek().text == "frexp";
        if count == 2 && (is_named || (name.text == "frexp" && self.callee(name).is_none())) {
            let name = if is_named { self.lexer.take() } else { name };
            return self.frexp(name);
        }
        let no_call = format!("only a call of one of the file's functions can give {count} values");
        let callee = self
            .callee(name)
            .ok_or_else(|| self.instances.items.missing(name.span.fault(no_call)))?;
        self.call(callee, name, count)
    }

    /// Reads the rest of a call, which must have `count` results.
    pub(super) fn call(
        &mut self,
        callee: usize,
        name: Token<'s>,
        count: usize,
    ) -> Result<Vec<Expr<'g>>, Fault> {
        let item = &self.instances.items.all[callee];
        self.instances.check_not_open(callee, name.span)?;
        if item.is_private && self.graph.attributes().is_strict() {
            return Err(name.span.fault("a `strict` kernel cannot call a private function"));
        }
        let stated = self.type_arguments(item, name)?;
        self.lexer.expect("(")?;
        let (mut arguments, mut mask) = (Vec::new(), None);
        while self.lexer.next_item(arguments.is_empty(), ")")? {
            let (is_last, word) =
                (arguments.len() == item.signature.params.len(), self.lexer.peek());
            if is_last && mask.is_none() && self.lexer.eat("mask") {
                if !item.is_private {
                    return Err(word.span.fault("only a `private fn` takes a `mask`"));
                }
                mask = Some(self.argument(Some(BOOL.into()))?);
            } else {
                arguments.push(self.expression()?);
            }
        }
        let (span, shown) = (self.lexer.since(name.span), quoted(name.text));
        let (params, results) = (item.signature.params.len(), item.signature.results.len());
        if arguments.len() != params {
            return Err(span.fault(format!(
                "{shown} takes {}, not {}",
                counted(params, "argument"),
                arguments.len()
            )));
        } else if count != results {
            return Err(span.fault(format!(
                "{shown} has {}, but {} wanted here",
                counted(results, "result"),
                if count == 1 { "1 is".into() } else { format!("{count} are") }
            )));
        }

        let reached = |types: &[Type]| {
            let instance =
                Instance { item: callee, types: types.into(), caller: self.graph.attributes() };
            let kernel = self.instances.get(instance, self.depth_of_callee());
            kernel.map_err(|fault| fault.reached_from(span, call_label(item, types)))
        };
        let kernel = match stated {
            Some(types) => reached(&types)?,
            None => {
                let types = inferred(item, &arguments, span)?;
                // What is written for scalars, with `if` or `cast<f32>`, applies to each lane instead.
                let elements: Vec<Type> = types.iter().map(|ty| ty.element().into()).collect();
                // Arrays of several shapes broadcast only in that way, so for them it comes first.
                let [first, second] = match types.iter().any(|ty| ty.is_array()) {
                    true => [&elements, &types],
                    false => [&types, &elements],
                };
                reached(first).or_else(|fault| reached(second).map_err(|_| fault))?
            }
        };
        if kernel.attributes().denormals() != self.graph.attributes().denormals() {
            let advice = "leave `denormal` out of it, and it takes its caller's";
            let fault = item
                .name
                .span
                .fault(format!("{shown} states another denormal mode than its caller; {advice}"));
            return Err(fault.reached_from(span, format!("{shown} is called here")));
        }
        let typed = arguments.into_iter().zip(kernel.params()).map(|(argument, param)| {
            // A literal has no lengths to give an array.
            let ty = if param.ty().is_array() { param.ty().element().into() } else { param.ty() };
            argument.or_type(self.graph, ty).map(|it| self.widened(it, param.ty()))
        });
        let typed = typed.collect::<Result<Vec<_>, _>>()?;
        if !item.is_private {
            return self.inline(&kernel, &typed, span);
        }
        let shape = typed.iter().chain(&mask).map(|it| it.ty()).find(|ty| ty.is_vector());
        let widened =
            |it: Expr<'g>| shape.filter(|_| !it.ty().is_vector()).map_or(it, |ty| it.splat(ty));
        let all = Vec::from_iter(typed.into_iter().chain(mask).map(widened));
        let all = self.graph.broadcast(&all).map_err(|error| span.fault(error.message()))?;
        let call = self
            .instances
            .subroutine(callee, &kernel)?
            .call(&all[..params], all.get(params).copied());
        Ok(vec![call.map_err(|error| span.fault(error.message()))?])
    }

    /// The value of the constant `name`, if the file has one.
    pub(super) fn constant(&mut self, name: Token<'s>) -> Result<Option<Expr<'g>>, Fault> {
        let Some(item) = self.instances.items.constant(name.text) else { return Ok(None) };
        self.instances.check_not_open(item, name.span)?;
        let kernel = self.instances.get(self.instances.by_itself(item), self.depth_of_callee());
        let label = || format!("{} is used here", quoted(name.text));
        let kernel = kernel.map_err(|fault| fault.reached_from(name.span, label()))?;
        let value = self.inline(&kernel, &[], name.span)?[0];
        self.constants.insert(value.id());
        Ok(Some(value))
    }

    /// `value` with the lanes of `shape`, if it is a named constant that lacks them.
    pub(super) fn widened(&self, value: Expr<'g>, shape: Type) -> Expr<'g> {
        let fits = shape.is_vector() && value.ty() == shape.element().into();
        match value.constant() {
            _ if !fits || !self.constants.contains(&value.id()) => value,
            Some(bits) => self.graph.constant(shape, Literal::Bits(bits)),
            None => value.splat(shape),
        }
    }

    fn depth_of_callee(&self) -> usize {
        self.expression_depth + self.block_depth
    }

    fn inline(
        &self,
        kernel: &Kernel,
        arguments: &[Expr<'g>],
        span: Span,
    ) -> Result<Vec<Expr<'g>>, Fault> {
        self.graph.inline(kernel, arguments).map_err(|error| span.fault(error.message()))
    }

    /// The types in `<…>`, if that comes next.
    fn type_arguments(
        &mut self,
        item: &Item<'s>,
        name: Token<'s>,
    ) -> Result<Option<Vec<Type>>, Fault> {
        if !self.lexer.eat("<") {
            return Ok(None);
        }
        let mut types = Vec::new();
        while self.lexer.next_item(types.is_empty(), ">")? {
            types.push(value_type(&mut self.lexer, self.types)?);
        }
        if types.len() != item.generics.len() {
            let wanted = counted(item.generics.len(), "type");
            return Err(self.lexer.since(name.span).fault(format!(
                "{} takes {wanted}, not {}",
                quoted(name.text),
                types.len()
            )));
        }
        Ok(Some(types))
    }
}

/// Each type parameter has the type of its first argument that is no scalar, or else that has a type.
fn inferred(item: &Item<'_>, arguments: &[Value<'_, '_>], call: Span) -> Result<Vec<Type>, Fault> {
    let infer = |generic: &&str| {
        let own =
            item.signature.params.iter().zip(arguments).filter(|(it, _)| it.type_name == *generic);
        let ty = |(declared, argument): (&Declared<'_>, &Value<'_, '_>)| {
            argument.ty().map(|ty| if declared.has_lengths { ty.element().into() } else { ty })
        };
        own.filter_map(ty).min_by_key(|ty| ty.is_scalar()).ok_or_else(|| {
            let example = vec!["f32"; item.generics.len()].join(", ");
            call.fault(format!(
                "no argument says what {} is; state it, as in `{}<{example}>(…)`",
                quoted(generic),
                item.name.text
            ))
        })
    };
    item.generics.iter().map(infer).collect()
}

fn call_label(item: &Item<'_>, types: &[Type]) -> String {
    let bindings =
        item.generics.iter().zip(types).map(|(name, ty)| format!(", with {name} = {ty}"));
    format!("{} is called here{}", quoted(item.name.text), bindings.collect::<String>())
}
