//! Keeping a random kernel to what a target has.

use std::collections::HashSet;

use samebits_graph::{Error, Expr, Graph, Kernel, NodeId, Translation, Translator};
use samebits_target::Target;

/// Judges the values of one graph.
pub(super) struct Narrowing<'t> {
    target: &'t Target,
    /// The nodes that the target is known to have, with all that they use.
    legal: HashSet<NodeId>,
}

impl<'t> Narrowing<'t> {
    pub fn new(target: &'t Target) -> Self {
        Self { target, legal: HashSet::new() }
    }

    pub fn target(&self) -> &'t Target {
        self.target
    }

    /// Whether the target has every node of `value`. Only a few of those are ever new.
    pub fn allows(&mut self, value: Expr<'_>) -> bool {
        self.legal.contains(&value.id())
            || value.operands().into_iter().all(|operand| self.allows(operand))
                && self.target.has(&value.node(), value.graph().attributes())
                && self.legal.insert(value.id())
    }

    /// A strict kernel keeps all arithmetic that was ever built, even what was then turned down.
    pub fn drop_rejected(mut self, kernel: &Kernel) -> Result<Kernel, Error> {
        let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
        Translation::with_same_signature(kernel, &graph).finish(&mut self)
    }
}

impl<'g> Translator<'g> for Narrowing<'_> {
    type Error = Error;

    fn keeps_anchor(&mut self, value: Expr<'g>) -> bool {
        self.allows(value)
    }
}
