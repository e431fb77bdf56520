//! Putting pure nodes back in order.
//!
//! A node goes in the innermost block that holds all its uses, and then out of every loop that it
//! does not vary in. The first arm of a rare `select` counts as a block. In a strict kernel, float
//! arithmetic and what depends on it stay where they were written.

use std::collections::HashMap;

use crate::scope::{ScopeId, Scopes};
use crate::{Block, Kernel, NodeId, Statement};

/// Rare arms inside more rare arms than this are always computed, which bounds recursion on steps.
const MAX_RARE_DEPTH: usize = 8;

/// One step of a [`Kernel::schedule`].
#[derive(Clone, Debug, PartialEq)]
pub enum Step<'k> {
    /// Compute this node. Leaves need no step.
    Node(NodeId),
    /// Nodes that may be skipped unless `condition` is true in some lane. Only the first arms of
    /// selects on it use them.
    Rare {
        /// A `bool`, or a vector of them.
        condition: NodeId,
        /// Steps that hold no statement.
        steps: Vec<Step<'k>>,
    },
    /// Run this statement.
    Statement {
        /// The statement.
        statement: &'k Statement,
        /// The steps of each of its [`blocks`](crate::Effect::blocks), which also compute what that
        /// block yields.
        blocks: Vec<Vec<Step<'k>>>,
    },
}

impl Kernel {
    /// The body's steps, in an order in which they can be run. Steps nest a few hundred deep at
    /// most, so it is safe to recurse on them.
    pub fn schedule(&self) -> Vec<Step<'_>> {
        let mut scopes = Scopes::of(self).expect("a kernel has been verified");
        let placement = Placement::of(self, &mut scopes);
        let done = self.nodes.iter().map(|node| node.operands().is_empty()).collect();
        let pending = vec![Vec::new(); scopes.tree.len()];
        Scheduler { kernel: self, placement, done, pending, next_scope: 0 }.block(&self.body)
    }
}

struct Placement {
    home: Vec<ScopeId>,
    /// Whether a node is computed afresh in each block that needs it, rather than at its home.
    pinned: Vec<bool>,
    /// The scope of the rare arms of the selects in one scope that have one condition.
    rare_arms: HashMap<(ScopeId, NodeId), ScopeId>,
}

impl Placement {
    fn of(kernel: &Kernel, scopes: &mut Scopes) -> Self {
        let mut pinned = vec![false; kernel.nodes.len()];
        if kernel.attributes.is_strict() {
            for (id, node) in kernel.nodes() {
                pinned[id.index()] =
                    node.is_float_arithmetic() || node.operands().iter().any(|o| pinned[o.index()]);
            }
        }

        let mut uses: Vec<Option<ScopeId>> = vec![None; kernel.nodes.len()];
        let note = |uses: &mut [Option<ScopeId>], scopes: &Scopes, id: NodeId, scope: ScopeId| {
            uses[id.index()] =
                Some(uses[id.index()].map_or(scope, |other| scopes.common(other, scope)));
        };
        scopes.uses.iter().for_each(|&(id, scope)| note(&mut uses, scopes, id, scope));

        let mut placement = Self { home: vec![0; uses.len()], pinned, rare_arms: HashMap::new() };
        let mut rare_depth = vec![0; scopes.tree.len()];
        for (id, node) in kernel.nodes().rev() {
            let (mut home, is_free) =
                (uses[id.index()].unwrap_or(0), !placement.pinned[id.index()]);
            let floor = scopes.tree[scopes.earliest[id.index()]].depth;
            while let Some(body) =
                scopes.tree[home].in_loop.filter(|&body| is_free && scopes.tree[body].depth > floor)
            {
                home = scopes.tree[body].parent;
            }
            placement.home[id.index()] = home;

            let mut scope_of = [home; 3];
            if node.is_rare() && is_free && rare_depth[home] < MAX_RARE_DEPTH {
                scope_of[1] =
                    *placement.rare_arms.entry((home, node.operands()[0])).or_insert_with(|| {
                        rare_depth.push(rare_depth[home] + 1);
                        scopes.nest(home, false)
                    });
            }
            node.operands()
                .iter()
                .zip(scope_of)
                .for_each(|(&operand, scope)| note(&mut uses, scopes, operand, scope));
        }
        placement
    }
}

struct Scheduler<'k> {
    kernel: &'k Kernel,
    placement: Placement,
    done: Vec<bool>,
    /// The steps so far of each scope. A nested block joins its parent when it ends, so a node that
    /// it needs from outside lands just before it.
    pending: Vec<Vec<Step<'k>>>,
    next_scope: ScopeId,
}

impl<'k> Scheduler<'k> {
    fn block(&mut self, block: &'k Block) -> Vec<Step<'k>> {
        let scope = self.next_scope;
        self.next_scope += 1;
        for statement in &block.statements {
            statement.effect.operands().iter().for_each(|&id| self.compute(id, scope));
            let blocks = statement.effect.blocks().iter().map(|inner| self.block(inner)).collect();
            self.pending[scope].push(Step::Statement { statement, blocks });
        }
        block.yields.iter().for_each(|&id| self.compute(id, scope));
        let steps = std::mem::take(&mut self.pending[scope]);
        for step in &steps {
            if let Step::Node(id) = step {
                self.done[id.index()] = !self.placement.pinned[id.index()];
            }
        }
        steps
    }

    fn compute(&mut self, root: NodeId, block: ScopeId) {
        let mut stack = if self.done[root.index()] { Vec::new() } else { vec![root] };
        while let Some(&id) = stack.last() {
            let node = &self.kernel[id];
            // The rare arm comes last, so that it is one run of steps just before its select.
            let order: &[usize] = if node.is_rare() { &[0, 2, 1] } else { &[0, 1, 2] };
            let mut operands = order.iter().filter_map(|&i| node.operands().get(i));
            if let Some(&operand) = operands.find(|operand| !self.done[operand.index()]) {
                stack.push(operand);
                continue;
            }
            let home = if self.placement.pinned[id.index()] {
                block
            } else {
                self.placement.home[id.index()]
            };
            if node.is_rare() {
                self.close_rare_arm(home, node.operands()[0]);
            }
            self.pending[home].push(Step::Node(id));
            self.done[id.index()] = true;
            stack.pop();
        }
    }

    fn close_rare_arm(&mut self, home: ScopeId, condition: NodeId) {
        let Some(&arm) = self.placement.rare_arms.get(&(home, condition)) else { return };
        let steps = std::mem::take(&mut self.pending[arm]);
        if !steps.is_empty() {
            self.pending[home].push(Step::Rare { condition, steps });
        }
    }
}
