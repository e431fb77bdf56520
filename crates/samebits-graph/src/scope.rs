//! The tree of blocks, and the outermost block in which each node can be computed.

use crate::error::require;
use crate::{Block, Effect, Error, Kernel, NodeId};

/// Blocks are numbered in the order of writing. The body is 0.
pub(crate) type ScopeId = usize;

#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub parent: ScopeId,
    pub depth: usize,
    /// The body of the innermost loop around it, which may be itself.
    pub in_loop: Option<ScopeId>,
    is_open: bool,
}

pub(crate) struct Scopes {
    pub tree: Vec<Scope>,
    /// For each node, the innermost block that defines a value which it depends on.
    pub earliest: Vec<ScopeId>,
    /// Each use of a node by a statement or a yield, with the block that it is in.
    pub uses: Vec<(NodeId, ScopeId)>,
}

impl Scopes {
    /// Fails if a value is used outside the block that defines it.
    pub fn of(kernel: &Kernel) -> Result<Self, Error> {
        let root = Scope { parent: 0, depth: 0, in_loop: None, is_open: true };
        let mut scopes = Self {
            tree: vec![root],
            earliest: Vec::with_capacity(kernel.nodes.len()),
            uses: Vec::new(),
        };
        scopes.advance(kernel, kernel.params.len())?;
        scopes.block(kernel, &kernel.body, 0)?;
        Ok(scopes)
    }

    /// Adds a scope inside `parent`.
    pub fn nest(&mut self, parent: ScopeId, is_loop: bool) -> ScopeId {
        let (id, outer) = (self.tree.len(), self.tree[parent]);
        let in_loop = if is_loop { Some(id) } else { outer.in_loop };
        self.tree.push(Scope { parent, depth: outer.depth + 1, in_loop, is_open: true });
        id
    }

    /// The innermost scope that holds both.
    pub fn common(&self, mut a: ScopeId, mut b: ScopeId) -> ScopeId {
        while a != b {
            let deeper = if self.tree[a].depth > self.tree[b].depth { &mut a } else { &mut b };
            *deeper = self.tree[*deeper].parent;
        }
        a
    }

    fn block(&mut self, kernel: &Kernel, block: &Block, scope: ScopeId) -> Result<(), Error> {
        for statement in &block.statements {
            self.effect(kernel, &statement.effect, scope).map_err(|error| error.at(statement))?;
        }
        self.use_all(kernel, &block.yields, scope)?;
        self.tree[scope].is_open = false;
        Ok(())
    }

    fn effect(&mut self, kernel: &Kernel, effect: &Effect, scope: ScopeId) -> Result<(), Error> {
        self.use_all(kernel, &effect.operands(), scope)?;
        for block in effect.blocks() {
            let inner = self.nest(scope, matches!(effect, Effect::For(_)));
            if let Effect::For(l) = effect {
                self.define(1 + l.carried.len(), inner);
            }
            self.block(kernel, block, inner)?;
        }
        self.define(effect.results().len(), scope);
        Ok(())
    }

    /// Nodes are numbered in the order of need, so the values defined now are the next ones.
    fn define(&mut self, count: usize, scope: ScopeId) {
        self.earliest.extend(std::iter::repeat_n(scope, count));
    }

    fn use_all(&mut self, kernel: &Kernel, ids: &[NodeId], scope: ScopeId) -> Result<(), Error> {
        for &id in ids {
            self.advance(kernel, id.index() + 1)?;
            self.check_open(id)?;
            self.uses.push((id, scope));
        }
        Ok(())
    }

    fn advance(&mut self, kernel: &Kernel, end: usize) -> Result<(), Error> {
        for node in kernel.nodes.get(self.earliest.len()..end).unwrap_or_default() {
            node.operands().iter().try_for_each(|&operand| self.check_open(operand))?;
            // Of two open blocks, the inner one has the greater number.
            let innermost =
                node.operands().iter().map(|operand| self.earliest[operand.index()]).max();
            self.earliest.push(innermost.unwrap_or(0));
        }
        Ok(())
    }

    fn check_open(&self, id: NodeId) -> Result<(), Error> {
        let is_open = self.tree[self.earliest[id.index()]].is_open;
        require!(
            is_open,
            Structure,
            "a value is used outside the loop or branch that defines it; carry it out instead"
        );
        Ok(())
    }
}
