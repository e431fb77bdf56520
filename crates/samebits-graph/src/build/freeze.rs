//! From a graph to a kernel: dropping what nothing needs, and numbering the rest canonically.

use std::collections::HashMap;

use crate::error::require;
use crate::kernel::Origins;
use crate::{
    Attr, Block, Effect, Error, Graph, If, Kernel, Load, Loop, Node, NodeId, Op, Statement, Store,
};

pub(super) fn freeze(graph: &Graph) -> Result<Kernel, Error> {
    let (arena, skeleton, params) =
        (graph.arena.borrow(), graph.skeleton.borrow(), graph.params.borrow());
    require!(skeleton.enclosing.is_empty(), Structure, "a loop or branch was never closed");
    let source = arena.nodes();
    let strict = graph.attributes.is_strict();
    let mut copier = Copier {
        source,
        live: live_nodes(source, &skeleton.current),
        new_ids: vec![None; source.len()],
        nodes: Vec::with_capacity(source.len()),
        values: 0,
        strict,
        in_scope: vec![false; if strict { source.len() } else { 0 }],
        scoped: Vec::new(),
    };
    params.iter().for_each(|&(_, id)| copier.copy_tree(id));
    let body = copier.block(&skeleton.current, &[]);
    copier.nodes.shrink_to_fit();
    let mut origins = Origins::default();
    for (new, &origin) in copier.new_ids.iter().zip(&arena.origins.0) {
        new.iter().for_each(|id| origins.set(id.index(), origin));
    }
    Ok(Kernel {
        origins,
        name: graph.name.clone(),
        attributes: graph.attributes,
        params: params.iter().map(|(param, _)| param.clone()).collect(),
        results: skeleton.results.clone().unwrap_or_default(),
        slots: graph.slots.borrow().clone(),
        nodes: copier.nodes,
        body,
    })
}

/// Which nodes are needed. A carried value that only feeds itself is not. The answer is only asked
/// of carried values, so it is left empty if there are none.
fn live_nodes(nodes: &[Node], body: &Block) -> Vec<bool> {
    let mut sources: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
    let (mut pending, mut anchored) = (Vec::new(), Vec::new());
    for statement in body.walk() {
        let effect = &statement.effect;
        for (i, &result) in effect.results().iter().enumerate() {
            let mut from: Vec<NodeId> =
                effect.blocks().iter().filter_map(|block| block.yields.get(i).copied()).collect();
            match effect {
                Effect::For(l) => {
                    from.push(l.initial[i]);
                    sources.extend([(l.carried[i], from), (result, vec![l.carried[i]])]);
                }
                Effect::If(_) => drop(sources.insert(result, from)),
                _ => {}
            }
        }
        match effect {
            Effect::For(l) => pending.extend([l.start, l.end, l.step]),
            Effect::Anchor(node) => anchored.push(*node),
            _ => pending.extend(effect.operands()),
        }
    }
    if sources.is_empty() {
        return Vec::new();
    }
    // An anchor keeps only the arithmetic under it.
    let mut is_seen = vec![false; if anchored.is_empty() { 0 } else { nodes.len() }];
    while let Some(id) = anchored.pop() {
        match &nodes[id.index()] {
            _ if std::mem::replace(&mut is_seen[id.index()], true) => {}
            node if node.is_float_arithmetic() => pending.push(id),
            node => anchored.extend(node.operands()),
        }
    }
    let mut live = vec![false; nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut live[id.index()], true) {
            let node = &nodes[id.index()];
            pending.extend(if node.op() == Op::Value {
                sources.get(&id).map_or(&[][..], Vec::as_slice)
            } else {
                node.operands()
            });
        }
    }
    live
}

struct Copier<'a> {
    source: &'a [Node],
    live: Vec<bool>,
    new_ids: Vec<Option<NodeId>>,
    nodes: Vec<Node>,
    values: u32,
    strict: bool,
    /// In a strict kernel, the nodes that have run in the open blocks, as a set and in order.
    in_scope: Vec<bool>,
    scoped: Vec<NodeId>,
}

/// Visits `root` and what it depends on, operands first. `is_done` must hold once a node is visited.
fn post_order<S>(
    nodes: &[Node],
    root: NodeId,
    state: &mut S,
    is_done: impl Fn(&S, NodeId) -> bool,
    mut visit: impl FnMut(&mut S, NodeId),
) {
    let mut stack = if is_done(state, root) { Vec::new() } else { vec![root] };
    while let Some(&id) = stack.last() {
        match nodes[id.index()].operands().iter().find(|&&operand| !is_done(state, operand)) {
            Some(&operand) => stack.push(operand),
            None => {
                visit(state, id);
                stack.pop();
            }
        }
    }
}

impl Copier<'_> {
    fn new_id(&self, id: NodeId) -> NodeId {
        self.new_ids[id.index()].expect("operands are copied before their users")
    }

    fn copy_tree(&mut self, root: NodeId) {
        let is_copied = |copier: &Self, id: NodeId| copier.new_ids[id.index()].is_some();
        post_order(self.source, root, self, is_copied, |copier, id| {
            let node = &copier.source[id.index()];
            let copy = if node.op() == Op::Value {
                copier.values += 1;
                Node::leaf(Op::Value, node.ty(), Attr::Index(copier.values))
            } else {
                node.renumbered(|operand| copier.new_id(operand))
            };
            copier.new_ids[id.index()] = Some(NodeId::new(copier.nodes.len()));
            copier.nodes.push(copy);
        });
    }

    fn define(&mut self, values: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let define_one = |id| {
            self.copy_tree(id);
            self.new_id(id)
        };
        values.into_iter().map(define_one).collect()
    }

    /// In a strict kernel, anchors the arithmetic under `root` that has not run yet, so that each
    /// operation has exactly one anchor before its first use.
    fn anchor(&mut self, root: NodeId, statements: &mut Vec<Statement>, near: Option<&Statement>) {
        if self.strict {
            let has_run = |copier: &Self, id: NodeId| copier.in_scope[id.index()];
            post_order(self.source, root, self, has_run, |copier, id| {
                copier.in_scope[id.index()] = true;
                copier.scoped.push(id);
                if copier.source[id.index()].is_float_arithmetic() {
                    copier.copy_tree(id);
                    let (location, number) =
                        near.map_or((None, 0), |near| (near.location, near.number));
                    statements.push(Statement {
                        effect: Effect::Anchor(copier.new_id(id)),
                        location,
                        number,
                    });
                }
            });
        }
    }

    /// Copies `block`, which keeps the yields at the positions in `kept`.
    fn block(&mut self, block: &Block, kept: &[usize]) -> Block {
        let outer = self.scoped.len();
        let mut statements = Vec::new();
        for statement in &block.statements {
            if let Some(effect) = self.effect(statement, &mut statements) {
                statements.push(Statement { effect, ..*statement });
            }
        }
        let yields = kept.iter().filter_map(|&i| block.yields.get(i).copied()).collect();
        let yields = self.operands(yields, &mut statements, block.statements.last());
        for id in self.scoped.drain(outer..) {
            self.in_scope[id.index()] = false;
        }
        Block { statements, yields, returns: block.returns, may_return: block.may_return }
    }

    fn operands(
        &mut self,
        roots: Vec<NodeId>,
        statements: &mut Vec<Statement>,
        near: Option<&Statement>,
    ) -> Vec<NodeId> {
        roots.iter().for_each(|&root| self.anchor(root, statements, near));
        self.define(roots)
    }

    fn live_positions(&self, values: &[NodeId]) -> Vec<usize> {
        (0..values.len()).filter(|&i| self.live[values[i].index()]).collect()
    }

    fn effect(&mut self, statement: &Statement, before: &mut Vec<Statement>) -> Option<Effect> {
        let near = Some(statement);
        let pick =
            |values: &[NodeId], kept: &[usize]| kept.iter().map(|&i| values[i]).collect::<Vec<_>>();
        let all = statement.effect.operands().to_vec();
        Some(match &statement.effect {
            Effect::Anchor(node) => {
                self.anchor(*node, before, near);
                return None;
            }
            Effect::Load(load) => {
                let operands = self.operands(all, before, near);
                let result = self.define([load.result])[0];
                Effect::Load(Load {
                    result,
                    pointer: operands[0],
                    mask: operands.get(1).copied(),
                    access: load.access.clone(),
                })
            }
            Effect::Store(store) => {
                let operands = self.operands(all, before, near);
                let (pointer, value, mask) = (operands[0], operands[1], operands.get(2).copied());
                Effect::Store(Store { value, pointer, mask, access: store.access.clone() })
            }
            Effect::For(l) => {
                let kept = self.live_positions(&l.carried);
                let operands =
                    self.operands([&all[..3], &pick(&l.initial, &kept)].concat(), before, near);
                Effect::For(Box::new(Loop {
                    start: operands[0],
                    end: operands[1],
                    step: operands[2],
                    initial: operands[3..].to_vec(),
                    index: self.define([l.index])[0],
                    carried: self.define(pick(&l.carried, &kept)),
                    body: self.block(&l.body, &kept),
                    results: self.define(pick(&l.results, &kept)),
                }))
            }
            Effect::If(branch) => {
                let kept = self.live_positions(&branch.results);
                Effect::If(Box::new(If {
                    condition: self.operands(all, before, near)[0],
                    then: self.block(&branch.then, &kept),
                    otherwise: self.block(&branch.otherwise, &kept),
                    results: self.define(pick(&branch.results, &kept)),
                }))
            }
            Effect::Return(_) => Effect::Return(self.operands(all, before, near)),
        })
    }
}
