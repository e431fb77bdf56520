//! Headings, blocks, branches and phis.

use hashbrown::HashMap;
use samebits_graph::Expr;
use samebits_types::BOOL;

use super::types::{Ty, starts_type};
use super::{Reader, Value};
use crate::Read;
use crate::meaning::lanes::Data;
use crate::meaning::logic::{and, not, or};
use crate::syntax::attributes::{FunctionAttributes, Promises, refuse_fast_math};
use crate::syntax::flow::Flow;
use crate::syntax::index::Index;
use crate::syntax::lexer::{Kind, Lexer, Token};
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
    promises: Promises,
    /// The number that the next thing without a name has.
    next_number: u64,
}

/// The state of reading one body.
#[derive(Default)]
pub struct Frame<'s, 'g> {
    flow: Flow<'s>,
    block: usize,
    /// Each value, and the block that defines it.
    locals: HashMap<String, (Value<'g>, usize)>,
    /// For each block, the blocks that branch to it, and whether control comes from each.
    edges: Vec<Vec<(usize, Expr<'g>)>>,
    /// The edges to blocks that are not yet read.
    open_edges: usize,
    returns: Vec<(Expr<'g>, Value<'g>)>,
}

impl<'g> Frame<'_, 'g> {
    pub fn local(&self, token: Token<'_>) -> Read<Value<'g>> {
        match self.locals.get(token.name()) {
            Some((value, block)) if self.flow.dominates(*block, self.block) => Ok(value.clone()),
            _ => Err(token.fault("is not defined on every path to here")),
        }
    }

    fn define(&mut self, name: &str, span: Span, value: Value<'g>) -> Read<()> {
        match self.locals.insert(name.into(), (value, self.block)) {
            Some(_) => Err(span.fault("this name is defined twice")),
            None => Ok(()),
        }
    }
}

/// The attributes after the parameters, up to and with the `{`.
fn trailing_attributes(index: &Index, lexer: &mut Lexer<'_>) -> Read<FunctionAttributes> {
    let mut attributes = FunctionAttributes::default();
    while !lexer.eat("{") {
        match lexer.peek() {
            end if end.kind == Kind::End => return Err(end.is_not("`{`")),
            name if name.kind == Kind::Group => {
                let group = index
                    .groups
                    .get(lexer.next().name())
                    .ok_or_else(|| name.fault("is not defined"))?;
                attributes.add(group.as_ref().map_err(Clone::clone)?);
            }
            _ => attributes.read(lexer)?,
        }
    }
    Ok(attributes)
}

/// The attributes of the function at `lexer`, which a graph needs before anything is built.
pub fn function_attributes(index: &Index, mut lexer: Lexer<'_>) -> Read<FunctionAttributes> {
    while !matches!(lexer.next().kind, Kind::Global | Kind::End) {}
    lexer.skip_arguments()?;
    trailing_attributes(index, &mut lexer)
}

impl<'s, 'g> Reader<'s, 'g> {
    pub fn heading(&mut self) -> Read<Heading> {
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
            if first.text == "..." {
                return Err(first.unsupported());
            }
            let (ty, promises) = (self.ty()?, Promises::read(&mut self.lexer, |_| false)?);
            let name = match self.lexer.peek().kind {
                Kind::Local => self.lexer.next().name().to_owned(),
                _ => next_number.to_string(),
            };
            next_number = name.parse().map_or(next_number, |number: u64| number.saturating_add(1));
            params.push(Param { name, ty, span: first.span, promises });
        }
        let attributes = trailing_attributes(self.index, &mut self.lexer)?;
        Ok(Heading { span, result, params, attributes, promises, next_number })
    }

    /// Reads the body that follows `heading`, and gives its result for these arguments.
    pub fn body(
        &mut self,
        name: &'s str,
        heading: &Heading,
        arguments: Vec<Value<'g>>,
    ) -> Read<Value<'g>> {
        let flow = Flow::new(self.lexer, heading.next_number)?;
        let (order, edges) = (flow.order()?, vec![Vec::new(); flow.blocks.len()]);
        let caller = std::mem::replace(&mut self.frame, Frame { flow, edges, ..Frame::default() });
        let (entered, call) = (self.build.reached, self.build.at);
        self.callers.push(name);
        let mut returned = None;
        for (param, argument) in heading.params.iter().zip(arguments) {
            self.build.at = param.span;
            let argument = self.hold(&argument, &param.promises)?;
            if param.promises.is_returned {
                returned = self.as_lanes(&argument).ok();
            }
            self.frame.define(&param.name, param.span, argument)?;
        }
        for block in order {
            self.enter(block, entered);
            while self.statement(heading)? {}
        }
        self.callers.pop();
        (self.build.reached, self.build.at) = (entered, heading.span);
        let returns = std::mem::replace(&mut self.frame, caller).returns;
        let result = self.merge_all(heading.result, returns)?;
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

    fn enter(&mut self, block: usize, entered: Expr<'g>) {
        let Frame { flow, edges, open_edges, returns, .. } = &mut self.frame;
        flow.dominate(block, edges[block].iter().map(|edge| edge.0));
        *open_edges -= edges[block].len();
        // If no path has gone round this block, it is reached whenever the function is.
        let is_bypassed = *open_edges > 0 || !returns.is_empty();
        let arrival = is_bypassed.then(|| edges[block].iter().map(|edge| edge.1).reduce(or));
        self.build.reached = arrival.flatten().unwrap_or(entered);
        (self.lexer, self.frame.block) = (flow.blocks[block].start, block);
    }

    /// The one of `cases` whose condition is true.
    fn merge_all(&mut self, ty: Ty, mut cases: Vec<(Expr<'g>, Value<'g>)>) -> Read<Value<'g>> {
        let Some((_, last)) = cases.pop() else { return self.filled(ty, "poison") };
        cases.iter().try_rfold(last, |rest, (condition, value)| {
            self.build.spend(value.leaves.len() as u64)?;
            let pairs = value.leaves.iter().zip(&*rest.leaves);
            let leaves = pairs.map(|(a, b)| self.build.merge(*condition, a, b));
            Ok(Value { ty: value.ty, leaves: leaves.collect::<Read<_>>()? })
        })
    }

    /// Reads one instruction, and says whether its block goes on.
    fn statement(&mut self, heading: &Heading) -> Read<bool> {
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
        if name.is_none() && matches!(opcode.text, "ret" | "br" | "switch" | "unreachable") {
            self.terminator(opcode, heading)?;
            self.attachments()?;
            let next = self.lexer.peek();
            let is_end =
                next.kind == Kind::Label || next.text == "}" || next.text == "uselistorder";
            return if is_end { Ok(false) } else { Err(next.is_not("a label or `}`")) };
        }
        let value = if opcode.text == "phi" { self.phi()? } else { self.instruction(opcode)? };
        let promises = self.attachments()?;
        if let Some(name) = name {
            let value = self.hold(&value, &promises)?;
            self.frame.define(name.name(), name.span, value)?;
        }
        Ok(true)
    }

    /// The alignment and the metadata after an instruction.
    fn attachments(&mut self) -> Read<Promises> {
        let mut promises = Promises::default();
        while self.lexer.eat(",") {
            let (key, node) = (self.lexer.next(), self.lexer.peek());
            match key.text {
                "!fpmath" => return Err(key.unsupported()),
                "!noundef" => promises.is_defined = true,
                "!range" => {
                    let &span = self
                        .index
                        .metadata
                        .get(node.name())
                        .ok_or_else(|| node.is_not("numbered metadata"))?;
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

    fn terminator(&mut self, opcode: Token<'_>, heading: &Heading) -> Read<()> {
        let always = self.build.graph.constant(BOOL, true);
        match opcode.text {
            "unreachable" => self.build.forbid(always),
            "ret" => {
                let is_void = heading.result == self.void().ty && self.lexer.eat("void");
                let value = if is_void { self.void() } else { self.typed_as(heading.result)? };
                self.frame.returns.push((self.build.reached, value));
            }
            "br" if self.lexer.is_at("label") => {
                let target = self.label()?;
                self.branch(target, always);
            }
            "br" => {
                let condition = self.lanes_as(Data::int(1))?;
                self.build.steer(condition);
                let is_true = self.build.takes(condition, always, always);
                for is_taken in [is_true, not(is_true)] {
                    let target = self.lexer.expect(",").and_then(|()| self.label())?;
                    self.branch(target, is_taken);
                }
            }
            _ => self.switch()?,
        }
        Ok(())
    }

    fn switch(&mut self) -> Read<()> {
        let x = self.scalar_integer()?;
        self.build.steer(x);
        let default = self.lexer.expect(",").and_then(|()| self.label())?;
        let mut is_listed = x.no_lanes();
        self.lexer.expect("[")?;
        while !self.lexer.eat("]") {
            let case = self.lanes_as(x.data())?;
            let target = self.lexer.expect(",").and_then(|()| self.label())?;
            let is_taken = self.build.takes(x, case.value, not(is_listed));
            self.branch(target, is_taken);
            is_listed = or(is_listed, is_taken);
        }
        self.branch(default, not(is_listed));
        Ok(())
    }

    fn label(&mut self) -> Read<usize> {
        self.lexer.expect("label").and_then(|()| self.block())
    }

    fn block(&mut self) -> Read<usize> {
        self.frame.flow.block(self.lexer.expect_kind(Kind::Local, "a block")?)
    }

    fn branch(&mut self, target: usize, condition: Expr<'g>) {
        let (from, is_taken) = (self.frame.block, and(self.build.reached, condition));
        match self.frame.edges[target].last_mut() {
            Some((last, earlier)) if *last == from => *earlier = or(*earlier, is_taken),
            _ => {
                self.frame.edges[target].push((from, is_taken));
                self.frame.open_edges += 1;
            }
        }
    }

    fn phi(&mut self) -> Read<Value<'g>> {
        refuse_fast_math(self.lexer.peek())?;
        let (ty, block) = (self.ty()?, self.frame.block);
        let mut starts = HashMap::new();
        loop {
            self.lexer.expect("[")?;
            let start = self.lexer;
            while !self.lexer.eat(",") {
                self.lexer.skip()?;
            }
            starts.insert(self.block()?, start);
            self.lexer.expect("]")?;
            if self.lexer.second().text != "[" || !self.lexer.eat(",") {
                break;
            }
        }
        // Each value is read as if at the end of its block. Those of blocks that cannot be reached
        // are not read at all.
        let (end, mut cases) = (self.lexer, Vec::new());
        for edge in 0..self.frame.edges[block].len() {
            let (from, is_taken) = self.frame.edges[block][edge];
            let missing =
                || self.build.fault("this `phi` lacks a value for a block that branches here");
            (self.lexer, self.frame.block) = (*starts.get(&from).ok_or_else(missing)?, from);
            cases.push((is_taken, self.operand(ty)?));
            self.lexer.expect(",")?;
        }
        (self.lexer, self.frame.block) = (end, block);
        self.build.require(!cases.is_empty(), "the entry block cannot have a `phi`")?;
        self.merge_all(ty, cases)
    }
}
