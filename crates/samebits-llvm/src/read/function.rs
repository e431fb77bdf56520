//! Headings, bodies and statements.

use super::control::Frame;
use super::types::{Entry, Ty, starts_type};
use super::{Reader, Value};
use crate::Read;
use crate::meaning::memory::Pointer;
use crate::syntax::attributes::{FunctionAttributes, Promises};
use crate::syntax::flow::Flow;
use crate::syntax::index::Index;
use crate::syntax::lexer::{Kind, Lexer, Token};
use samebits_graph::Expr;
use samebits_source::Span;

pub struct Param {
    pub name: String,
    pub ty: Ty,
    pub span: Span,
    pub promises: Promises,
}

pub struct Heading {
    pub span: Span,
    pub result: Ty,
    pub params: Vec<Param>,
    pub attributes: FunctionAttributes,
    pub promises: Promises,
    /// The number that the next thing without a name has.
    next_number: u64,
}

/// Reads one attribute, or the name of a group of them.
pub fn read_attribute(
    index: &Index,
    lexer: &mut Lexer<'_>,
    attributes: &mut FunctionAttributes,
) -> Read<()> {
    let name = lexer.peek();
    if name.kind != Kind::Group {
        return attributes.read(lexer);
    }
    // LLVM takes a group that is not defined to be empty.
    if let Some(group) = index.groups.get(lexer.next().name()) {
        attributes.add(group.as_ref().map_err(Clone::clone)?);
    }
    Ok(())
}

/// The attributes after the parameters. A definition has them up to its `{`, which is passed too.
fn trailing_attributes(
    index: &Index,
    lexer: &mut Lexer<'_>,
    has_body: bool,
) -> Read<FunctionAttributes> {
    let mut attributes = FunctionAttributes::default();
    while !lexer.eat("{") {
        match lexer.peek() {
            end if end.kind == Kind::End && has_body => return Err(end.is_not("`{`")),
            end if end.kind == Kind::End => break,
            _ => read_attribute(index, lexer, &mut attributes)?,
        }
    }
    Ok(attributes)
}

/// The attributes of the function at `lexer`, which a graph needs before anything is built.
pub fn function_attributes(index: &Index, mut lexer: Lexer<'_>) -> Read<FunctionAttributes> {
    while !matches!(lexer.next().kind, Kind::Global | Kind::End) {}
    lexer.skip_arguments()?;
    trailing_attributes(index, &mut lexer, true)
}

impl<'s, 'g> Reader<'s, 'g> {
    /// What follows `define`, or without a body what follows `declare`.
    pub fn heading(&mut self, has_body: bool) -> Read<Heading> {
        while self.lexer.peek().kind == Kind::Metadata {
            self.lexer.next();
        }
        let promises = Promises::read(&mut self.lexer, starts_type)?;
        let (span, result) = (self.lexer.peek().span, self.ty()?);
        self.lexer.expect_kind(Kind::Global, "the function's name")?;
        self.lexer.expect("(")?;
        let (mut params, mut next_number) = (Vec::new(), 0u64);
        while self.lexer.has_item(")", params.is_empty())? {
            let first = self.lexer.peek();
            if !has_body && self.lexer.eat("...") {
                self.lexer.expect(")")?;
                break;
            } else if first.text == "..." {
                return Err(first.unsupported());
            }
            let (ty, mut promises) = (self.ty()?, Promises::read(&mut self.lexer, |_| false)?);
            if let Some(pointee) = promises.pointee {
                let pointee = self.elsewhere(pointee, Self::ty)?;
                let Entry { size, alignment, .. } = self.types[pointee];
                (promises.is_not_null, promises.readable) = (true, promises.readable.max(size));
                promises.alignment =
                    if promises.alignment == 0 { alignment } else { promises.alignment };
            }
            let name = match self.lexer.peek().kind {
                Kind::Local => self.lexer.next().name().to_owned(),
                _ => next_number.to_string(),
            };
            next_number = name.parse().map_or(next_number, |number: u64| number.saturating_add(1));
            params.push(Param { name, ty, span: first.span, promises });
        }
        let attributes = trailing_attributes(self.index, &mut self.lexer, has_body)?;
        Ok(Heading { span, result, params, attributes, promises, next_number })
    }

    /// Reads the body that follows `heading`, and gives its result for these arguments.
    pub fn body(
        &mut self,
        name: &'s str,
        heading: &Heading,
        arguments: Vec<Value<'g>>,
    ) -> Read<Value<'g>> {
        let (entered, call) = (self.build.reached, self.build.at);
        let flow = Flow::new(self.lexer, heading.next_number)?;
        let frame = Frame::new(flow, entered, heading.result, heading.attributes.flags);
        let caller = std::mem::replace(&mut self.frame, frame);
        self.callers.push(name);
        let mut returned = None;
        for (param, argument) in heading.params.iter().zip(arguments) {
            self.build.at = param.span;
            let mut argument = self.hold(&argument, &param.promises)?;
            if param.promises.is_returned {
                returned = self.as_lanes(&argument).ok();
            }
            if param.promises.is_unaliased
                && let Ok(pointer) = self.as_pointer(&argument)
            {
                self.build.keep_apart(&pointer);
            }
            if let Some(ty) = param.promises.pointee.filter(|_| param.promises.is_copied) {
                let copy = self.copy_of(&self.as_pointer(&argument)?, ty)?;
                argument = self.pointer_value(copy);
            }
            self.define(&param.name, param.span, argument)?;
        }
        let result = self.blocks(heading.result)?;
        self.callers.pop();
        (self.frame, self.build.reached, self.build.at) = (caller, entered, heading.span);
        let result = self.hold(&result, &heading.promises)?;
        if let (Some(argument), Ok(result)) = (returned, self.as_lanes(&result)) {
            self.build.check_returned(argument, result);
        }
        if heading.attributes.never_returns {
            self.build.forbid(entered);
        }
        self.build.at = call;
        Ok(result)
    }

    /// A new object with the value at `pointer`, whose type is written at `ty`.
    fn copy_of(&mut self, pointer: &Pointer<'g>, ty: Span) -> Read<Pointer<'g>> {
        let ty = self.elsewhere(ty, Self::ty)?;
        let (value, copy) =
            (self.load_value(pointer, ty)?, self.build.allocate(self.types[ty].size, None)?);
        self.store_value(&copy, &value).map(|()| copy)
    }

    /// Reads one instruction, and says whether its block goes on.
    pub fn statement(&mut self) -> Read<bool> {
        if self.lexer.peek().text.starts_with("#dbg_") {
            self.lexer.next();
            return self.lexer.skip().map(|()| true);
        }
        let name = (self.lexer.peek().kind == Kind::Local).then(|| self.lexer.next());
        if name.is_some() {
            self.lexer.expect("=")?;
        }
        let opcode = self.lexer.expect_kind(Kind::Word, "an instruction")?;
        self.build.at = opcode.span;
        self.build.spend(0)?;
        self.build.survey.iter_mut().for_each(|survey| survey.accessed.clear());
        if name.is_none() && matches!(opcode.text, "ret" | "br" | "switch" | "unreachable") {
            let branches = self.terminator(opcode)?;
            return self.attachments().and_then(|_| self.end_block(branches)).map(|()| false);
        }
        let value = self.instruction(opcode)?;
        let branches = (opcode.text == "invoke").then(|| self.terminator(opcode)).transpose()?;
        let promises = self.attachments()?;
        if let Some(name) = name {
            let value = self.hold(&value, &promises)?;
            self.define(name.name(), name.span, value)?;
        }
        branches.map_or(Ok(true), |branches| self.end_block(branches).map(|()| false))
    }

    fn end_block(&mut self, branches: Vec<(usize, Expr<'g>)>) -> Read<()> {
        let next = self.lexer.peek();
        match next.kind == Kind::Label || next.text == "}" || next.text == "uselistorder" {
            true => self.branch(branches),
            false => Err(next.is_not("a label or `}`")),
        }
    }

    /// Notes what the `!tbaa` tag `node` keeps apart: one type or field from another, or constant memory from all else.
    fn note_tag(&mut self, node: Token<'_>) {
        let text = self
            .index
            .metadata
            .get(node.name())
            .map_or("", |it| &self.index.source[it.start..it.end]);
        let operands = text.trim_start_matches("!{").split('}').next().unwrap_or_default();
        match Vec::from_iter(operands.split(',').map(str::trim))[..] {
            [_, _, _, "i64 1"] => self.build.keep_accessed_apart(),
            [name, _, "i64 1"] if name.starts_with("!\"") => self.build.keep_accessed_apart(),
            [base, access, ..] if base != access => {
                self.build.survey.iter_mut().for_each(|it| it.has_fields = true)
            }
            _ => self.build.tag_accessed(node.name()),
        }
    }

    /// The alignment and the metadata after an instruction.
    pub fn attachments(&mut self) -> Read<Promises> {
        let mut promises = Promises::default();
        while self.lexer.eat(",") {
            let (key, node) = (self.lexer.next(), self.lexer.peek());
            match key.text {
                "!fpmath" => self.build.approximate_last(),
                "!alias.scope" | "!noalias" | "!invariant.load" => self.build.keep_accessed_apart(),
                "!tbaa" => self.note_tag(node),
                "!nonnull" | "!dereferenceable" => promises.is_not_null = true,
                "!noundef" => promises.is_defined = true,
                "!range" => {
                    let span = match self.index.metadata.get(node.name()) {
                        Some(&span) => span,
                        None if node.text == "!" => {
                            let mut ahead = self.lexer;
                            ahead.skip().and_then(|()| ahead.skip())?;
                            Span { end: ahead.peek().span.start, ..node.span }
                        }
                        None => return Err(node.is_not("metadata")),
                    };
                    self.elsewhere(span, |Reader { lexer, .. }| {
                        lexer.expect("!").and_then(|()| lexer.expect("{"))?;
                        while lexer.has_item("}", promises.ranges.is_empty())? {
                            promises.read_range(lexer)?;
                        }
                        Ok(())
                    })?;
                }
                "align" | "addrspace" => {}
                _ if key.kind == Kind::Metadata => {}
                _ => return Err(key.is_not("`align` or metadata")),
            }
            self.lexer.skip()?;
            if node.text == "!" { self.lexer.skip() } else { self.lexer.skip_arguments() }?;
        }
        Ok(promises)
    }
}
