//! Control flow as masks. A stretch of tape is skipped when no call in the block needs it.

use std::collections::HashMap;

use samebits_graph::{Effect, If, Loop, NodeId, Op, Step};
use samebits_types::{BOOL, U64};

use super::compile::{Compiler, Lanes};
use super::routine::Width;
use super::tape::Reg;

/// The variables that follow each call through the kernel.
struct Calls {
    /// Whether it has yet to return.
    alive: Reg,
    results: Vec<Reg>,
}

impl Compiler<'_> {
    /// Compiles the body, and gives the lanes of each result.
    pub fn body(&mut self) -> Vec<Vec<Reg>> {
        let (kernel, everyone) = (self.kernel, self.constant(BOOL, 1));
        let steps = kernel.schedule();
        if let ([only], Some((_, nodes))) = (kernel.body().statements(), steps.split_last())
            && let Effect::Return(values) = only.effect()
        {
            self.steps(nodes, everyone, &Calls { alive: everyone, results: Vec::new() });
            return values.iter().map(|id| self.values[id.index()].to_vec()).collect();
        }
        let mut results: Vec<Vec<Reg>> = Vec::new();
        for ty in kernel.results() {
            let zero = self.tape.constant(Width::of(ty.element()), 0);
            results.push(
                (0..ty.lanes_at(self.machine.vscale)).map(|_| self.tape.variable(zero)).collect(),
            );
        }
        let calls = Calls { alive: self.tape.variable(everyone), results: results.concat() };
        self.steps(&steps, everyone, &calls);
        results
    }

    /// `path` tells which calls came this way. Some of them may have returned since.
    fn steps(&mut self, steps: &[Step<'_>], path: Reg, calls: &Calls) {
        for step in steps {
            match step {
                Step::Node(id) => self.node(*id),
                Step::Rare { condition, steps } => {
                    let needed = self.reduce(Op::Or, BOOL, &self.values[condition.index()].clone());
                    self.if_any(needed, |compiler| compiler.steps(steps, path, calls));
                }
                Step::Statement { statement, blocks } => {
                    let active = self.and(path, calls.alive);
                    match statement.effect() {
                        Effect::If(branch) => self.branch(branch, blocks, active, calls),
                        Effect::For(l) => self.for_loop(l, &blocks[0], active, calls),
                        Effect::Return(values) => {
                            self.assign_where(active, &calls.results, &self.lanes_of(values));
                            let alive = self.integer(Op::Xor, BOOL, &[calls.alive, active]);
                            self.tape.assign(calls.alive, alive);
                        }
                        Effect::Anchor(_) | Effect::Load(_) | Effect::Store(_) => {
                            unreachable!("a supported kernel has no accesses or anchors")
                        }
                    }
                }
            }
        }
    }

    fn and(&mut self, a: Reg, b: Reg) -> Reg {
        self.integer(Op::And, BOOL, &[a, b])
    }

    fn if_any(&mut self, condition: Reg, record: impl FnOnce(&mut Self)) {
        let begun = self.tape.begin_skip(condition);
        self.flushed.push(HashMap::new());
        record(self);
        self.flushed.pop();
        self.tape.end_skip(begun);
    }

    fn lanes_of(&self, ids: &[NodeId]) -> Vec<Reg> {
        ids.iter().flat_map(|id| self.values[id.index()].iter().copied()).collect()
    }

    /// Gives `ids` the registers in `lanes`, in order.
    fn define(&mut self, ids: &[NodeId], lanes: &[Reg]) {
        let mut lanes = lanes.iter().copied();
        for &id in ids {
            self.values[id.index()] = lanes
                .by_ref()
                .take(self.kernel[id].ty().lanes_at(self.machine.vscale))
                .collect::<Lanes>();
        }
    }

    /// Reads every value before it writes any variable.
    fn assign_where(&mut self, active: Reg, variables: &[Reg], values: &[Reg]) {
        let merged: Vec<Reg> = values
            .iter()
            .zip(variables)
            .map(|(&new, &old)| self.select(active, new, old))
            .collect();
        variables
            .iter()
            .zip(merged)
            .for_each(|(&variable, value)| self.tape.assign(variable, value));
    }

    fn branch(&mut self, branch: &If, blocks: &[Vec<Step<'_>>], active: Reg, calls: &Calls) {
        let condition = self.values[branch.condition.index()][0];
        let taken = self.and(active, condition);
        let not_taken = self.integer(Op::Xor, BOOL, &[active, taken]);
        self.if_any(taken, |compiler| compiler.steps(&blocks[0], taken, calls));
        self.if_any(not_taken, |compiler| compiler.steps(&blocks[1], not_taken, calls));
        let (if_true, if_false) =
            (self.lanes_of(branch.then.yields()), self.lanes_of(branch.otherwise.yields()));
        let results = match (branch.then.returns(), branch.otherwise.returns()) {
            (true, _) => if_false,
            (_, true) => if_true,
            _ => if_true
                .into_iter()
                .zip(if_false)
                .map(|(a, b)| self.select(condition, a, b))
                .collect(),
        };
        self.define(&branch.results, &results);
    }

    fn for_loop(&mut self, l: &Loop, body: &[Step<'_>], active: Reg, calls: &Calls) {
        let element = self.kernel[l.index].ty().element();
        let unsigned = element.int().unwrap_or(U64).unsigned().into();
        let [start, end, step] = [l.start, l.end, l.step].map(|id| self.values[id.index()][0]);
        let zero = self.constant(element, 0);
        let [has_room, advances] =
            [[start, end], [zero, step]].map(|pair| self.integer(Op::Lt, element, &pair));
        let enters = self.reduce(Op::And, BOOL, &[active, has_room, advances]);

        let (running, index) = (self.tape.variable(enters), self.tape.variable(start));
        let carried: Vec<Reg> =
            self.lanes_of(&l.initial).into_iter().map(|value| self.tape.variable(value)).collect();
        self.define(&[l.index], &[index]);
        self.define(&l.carried, &carried);
        let top = self.tape.position();
        self.if_any(running, |compiler| {
            compiler.steps(body, running, calls);
            compiler.assign_where(running, &carried, &compiler.lanes_of(l.body.yields()));
            let left = compiler.integer(Op::Sub, unsigned, &[end, index]);
            let has_more = compiler.integer(Op::Lt, unsigned, &[step, left]);
            let goes_on = compiler.reduce(Op::And, BOOL, &[running, calls.alive, has_more]);
            let next = compiler.integer(Op::Add, element, &[index, step]);
            compiler.tape.assign(running, goes_on);
            compiler.tape.assign(index, next);
            compiler.tape.repeat(top);
        });
        self.define(&l.results, &carried);
    }
}
