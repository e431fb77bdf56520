//! Blocks, branches and phis. A loop is unrolled, by reading its blocks again for each round.

use hashbrown::HashMap;
use samebits_graph::Expr;
use samebits_source::Span;
use samebits_types::BOOL;

use super::types::Ty;
use super::{Reader, Value};
use crate::meaning::lanes::Data;
use crate::meaning::logic::{and, is_full, is_zero, not, or};
use crate::syntax::flow::Flow;
use crate::syntax::lexer::{Kind, Token};
use crate::{FastMath, Read};

/// The rounds of all loops in one call.
const MAX_ROUNDS: u32 = 1 << 13;

/// A value with a name.
struct Local<'g> {
    span: Span,
    block: usize,
    /// Each time that it was computed: when that was read, whether control came there, and the value.
    history: Vec<(u64, Expr<'g>, Value<'g>)>,
}

/// What the reading knows of one block.
#[derive(Clone, Default)]
struct Visit<'g> {
    /// The blocks that have branched to it since it was last read, and whether control comes from each.
    edges: Vec<(usize, Expr<'g>)>,
    /// For the header of a loop, when the round began, and whether a branch has left the loop since.
    began: u64,
    is_left: bool,
}

/// The state of reading one body.
#[derive(Default)]
pub struct Frame<'s, 'g> {
    flow: Flow<'s>,
    visits: Vec<Visit<'g>>,
    /// The block being read, and the one at whose end a phi's operand is.
    block: usize,
    source: Option<usize>,
    locals: HashMap<String, Local<'g>>,
    /// It counts the rounds that have begun.
    clock: u64,
    /// The edges to blocks that are not yet read.
    open_edges: usize,
    /// Whether control comes to the function.
    entered: Option<Expr<'g>>,
    result: Option<Ty>,
    returns: Vec<(Expr<'g>, Value<'g>)>,
    /// What the function's attributes give each instruction.
    pub flags: FastMath,
}

impl<'s, 'g> Frame<'s, 'g> {
    pub fn new(flow: Flow<'s>, entered: Expr<'g>, result: Ty, flags: FastMath) -> Self {
        let visits = vec![Visit::default(); flow.blocks.len()];
        Self {
            flow,
            visits,
            entered: Some(entered),
            result: Some(result),
            flags,
            ..Self::default()
        }
    }
}

impl<'s, 'g> Reader<'s, 'g> {
    /// The value that `token` names. After a loop, it is that of the last round that computed one.
    pub fn local(&mut self, token: Token<'_>) -> Read<Value<'g>> {
        let Frame { flow, locals, block, source, visits, .. } = &self.frame;
        let is_known = |local: &&Local<'g>| flow.dominates(local.block, source.unwrap_or(*block));
        let local = locals.get(token.name()).filter(is_known);
        let local = local.ok_or_else(|| token.fault("is not defined on every path to here"))?;
        let shared =
            flow.loops(local.block).find(|&header| flow.loops(*block).any(|it| it == header));
        let since = shared.map_or(0, |header| visits[header].began);
        let recent = local
            .history
            .iter()
            .rev()
            .enumerate()
            .take_while(|(age, it)| *age == 0 || it.0 >= since);
        let cases =
            Vec::from_iter(recent.map(|(_, (_, reached, value))| (*reached, value.clone())));
        self.merge_all(cases[0].1.ty, cases)
    }

    pub fn define(&mut self, name: &str, span: Span, value: Value<'g>) -> Read<()> {
        let (Frame { locals, block, clock, .. }, reached) = (&mut self.frame, self.build.reached);
        let local = locals.entry_ref(name).or_insert_with(|| Local {
            span,
            block: *block,
            history: Vec::new(),
        });
        if local.span.start != span.start {
            return Err(span.fault("this name is defined twice"));
        }
        local.history.pop_if(|last| last.1 == reached);
        local.history.push((*clock, reached, value));
        Ok(())
    }

    /// Reads every block that control can come to, and gives what the function returns.
    pub fn blocks(&mut self, result: Ty) -> Read<Value<'g>> {
        self.visit(0, self.build.reached)?;
        self.members_of(0)?;
        let returns = std::mem::take(&mut self.frame.returns);
        self.merge_all(result, returns)
    }

    fn members_of(&mut self, header: usize) -> Read<()> {
        for member in 0..self.frame.flow.blocks[header].members.len() {
            let block = self.frame.flow.blocks[header].members[member];
            match (self.arrival(block), self.frame.flow.blocks[block].back_edge) {
                (None, _) => {}
                (Some(reached), None) => self.visit(block, reached)?,
                (Some(reached), Some(back_edge)) => {
                    self.nested(|it| it.unroll(block, back_edge, reached))?
                }
            }
        }
        Ok(())
    }

    /// Whether control comes to `block`, or `None` if it never does.
    fn arrival(&mut self, block: usize) -> Option<Expr<'g>> {
        let Frame { visits, open_edges, returns, entered, .. } = &mut self.frame;
        let arrival = visits[block].edges.iter().map(|edge| edge.1).reduce(or)?;
        *open_edges -= visits[block].edges.len();
        // If no path has gone round this block, it is reached whenever the function is.
        if *open_edges > 0 || !returns.is_empty() { Some(arrival) } else { *entered }
    }

    fn unroll(&mut self, header: usize, back_edge: Token<'_>, mut reached: Expr<'g>) -> Read<()> {
        let mut open_rounds = 0;
        loop {
            self.frame.visits[header].is_left = false;
            self.visit(header, reached)?;
            self.members_of(header)?;
            let Some(again) = self.arrival(header) else { return Ok(()) };
            if self.frame.visits[header].is_left {
                (reached, open_rounds) = (again, open_rounds + 1);
                self.build.survey_counts(again);
            }
            self.rounds += 1;
            // Undefined behaviour can keep a model going where its kernel ended.
            let is_lost = self.build.role.is_some()
                && (self.rounds > MAX_ROUNDS || is_full(self.build.undefined));
            if self.rounds > MAX_ROUNDS && !is_lost {
                return Err(back_edge.span.fault(format!(
                    "the loops go round more than {MAX_ROUNDS} times, which is not supported"
                )));
            } else if is_lost || open_rounds > self.open_rounds() {
                if !is_lost {
                    self.require_setting(back_edge.span, "a loop that the input can keep going")?;
                }
                self.frame.visits[header].edges.clear();
                self.build.cut(reached);
                return Ok(());
            }
        }
    }

    fn visit(&mut self, block: usize, reached: Expr<'g>) -> Read<()> {
        (self.lexer, self.frame.block) = (self.frame.flow.blocks[block].start, block);
        self.build.reached = reached;
        // The phis of a block all read the values of the round before.
        let (edges, mut phis) = (std::mem::take(&mut self.frame.visits[block].edges), Vec::new());
        while self.is_at_phi() {
            let (name, _, opcode) = (self.lexer.next(), self.lexer.next(), self.lexer.next());
            self.build.at = opcode.span;
            phis.push((name, self.phi(&edges)?));
            self.attachments()?;
        }
        self.frame.clock += 1;
        self.frame.visits[block].began = self.frame.clock;
        phis.into_iter()
            .try_for_each(|(name, value)| self.define(name.name(), name.span, value))?;
        while self.statement()? {}
        Ok(())
    }

    fn is_at_phi(&self) -> bool {
        let mut ahead = self.lexer;
        ahead.next().kind == Kind::Local && ahead.eat("=") && ahead.is_at("phi")
    }

    /// The first of `cases` whose condition is true.
    fn merge_all(&mut self, ty: Ty, mut cases: Vec<(Expr<'g>, Value<'g>)>) -> Read<Value<'g>> {
        let Some((_, last)) = cases.pop() else { return self.filled(ty, "poison") };
        cases.iter().try_rfold(last, |rest, (condition, value)| {
            self.build.spend(value.leaves.len() as u64)?;
            let pairs = value.leaves.iter().zip(&*rest.leaves);
            let leaves = pairs.map(|(a, b)| self.build.merge(*condition, a, b));
            Ok(Value { ty: value.ty, leaves: leaves.collect::<Read<_>>()? })
        })
    }

    /// Reads the rest of a terminator, and gives each block that it may go to, with the condition for that.
    pub fn terminator(&mut self, opcode: Token<'_>) -> Read<Vec<(usize, Expr<'g>)>> {
        let always = self.build.graph.constant(BOOL, true);
        match opcode.text {
            "unreachable" => self.build.forbid(always),
            "ret" => {
                let void = self.void();
                let wanted = self.frame.result.unwrap_or(void.ty);
                let is_void = wanted == void.ty && self.lexer.eat("void");
                let value = if is_void { void } else { self.typed_as(wanted)? };
                self.frame.returns.push((self.build.reached, value));
            }
            // Nothing unwinds, since a panic ends the call.
            "invoke" => {
                let target = self.lexer.expect("to").and_then(|()| self.label())?;
                self.lexer.expect("unwind").and_then(|()| self.label())?;
                return Ok(vec![(target, always)]);
            }
            "br" if self.lexer.is_at("label") => return Ok(vec![(self.label()?, always)]),
            "br" => {
                let condition = self.lanes_as(Data::int(1))?;
                self.build.steer(condition);
                let is_true = self.build.takes(condition, always, always);
                let branch =
                    |is_taken| Ok((self.lexer.expect(",").and_then(|()| self.label())?, is_taken));
                return [is_true, not(is_true)].into_iter().map(branch).collect();
            }
            _ => return self.switch(),
        }
        Ok(Vec::new())
    }

    fn switch(&mut self) -> Read<Vec<(usize, Expr<'g>)>> {
        let x = self.scalar_integer()?;
        self.build.steer(x);
        let default = self.lexer.expect(",").and_then(|()| self.label())?;
        let (mut is_listed, mut branches) = (x.no_lanes(), Vec::new());
        self.lexer.expect("[")?;
        while !self.lexer.eat("]") {
            let case = self.lanes_as(x.data())?;
            let target = self.lexer.expect(",").and_then(|()| self.label())?;
            let is_taken = self.build.takes(x, case.value, not(is_listed));
            let is_taken = self.build.folded(is_taken);
            branches.push((target, is_taken));
            is_listed = or(is_listed, is_taken);
        }
        branches.push((default, not(is_listed)));
        Ok(branches)
    }

    fn label(&mut self) -> Read<usize> {
        self.lexer.expect("label").and_then(|()| self.block())
    }

    fn block(&mut self) -> Read<usize> {
        self.frame.flow.block(self.lexer.expect_kind(Kind::Local, "a block")?)
    }

    /// Takes `branches`. A dead end is read at once. Whatever follows counts only if control did not go there, so the
    /// other way need not have a condition.
    pub fn branch(&mut self, mut branches: Vec<(usize, Expr<'g>)>) -> Read<()> {
        let (from, reached) = (self.frame.block, self.build.reached);
        branches.retain(|branch| !is_zero(branch.1));
        let (dead_ends, mut others): (Vec<_>, Vec<_>) =
            branches.into_iter().partition(|branch| self.frame.flow.blocks[branch.0].is_dead_end);
        for (target, condition) in dead_ends {
            let is_taken = and(reached, condition);
            self.frame.visits[target].edges.push((from, is_taken));
            self.visit(target, is_taken)?;
        }
        if let [(_, condition)] = &mut others[..] {
            *condition = self.build.graph.constant(BOOL, true);
        }
        let Frame { flow, visits, open_edges, .. } = &mut self.frame;
        for (target, condition) in others {
            let left =
                flow.loops(from).take_while(|&header| flow.loops(target).all(|it| it != header));
            left.for_each(|header| visits[header].is_left = true);
            let (edges, is_taken) = (&mut visits[target].edges, and(reached, condition));
            match edges.last_mut() {
                Some((last, earlier)) if *last == from => *earlier = or(*earlier, is_taken),
                _ => {
                    edges.push((from, is_taken));
                    *open_edges += 1;
                }
            }
        }
        Ok(())
    }

    fn phi(&mut self, edges: &[(usize, Expr<'g>)]) -> Read<Value<'g>> {
        let (flags, ty, mut starts) = (self.fast_math(), self.ty()?, HashMap::new());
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
        let (end, mut cases, mut values) = (self.lexer, Vec::new(), HashMap::new());
        for &(from, is_taken) in edges {
            let missing =
                || self.build.fault("this `phi` lacks a value for a block that branches here");
            if !values.contains_key(&from) {
                (self.lexer, self.frame.source) =
                    (*starts.get(&from).ok_or_else(missing)?, Some(from));
                values.insert(from, self.operand(ty)?);
                self.lexer.expect(",")?;
            }
            cases.push((is_taken, Value::clone(&values[&from])));
        }
        (self.lexer, self.frame.source) = (end, None);
        self.build.require(!cases.is_empty(), "the entry block cannot have a `phi`")?;
        let value = self.merge_all(ty, cases)?;
        self.relaxed_choice(flags, &value)
    }
}
