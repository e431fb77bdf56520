//! Side tables that a graph fills on demand.

use std::any::Any;
use std::cell::RefCell;

use smallvec::SmallVec;

use crate::{Expr, NodeId};

/// Something known about a node, given what is known about its operands.
///
/// [`Expr::analysis`] computes it once per node and keeps it, so any number of queries together
/// take time linear in the graph.
pub trait Analysis: Copy + 'static {
    /// What is known about `expr`. It must not ask for the same analysis again.
    fn of(expr: Expr<'_>, operands: &[Self]) -> Self;
}

impl Expr<'_> {
    /// What the analysis `A` knows about it.
    pub fn analysis<A: Analysis>(self) -> A {
        self.graph().analyses.get(self)
    }
}

/// One `Vec<Option<A>>` for each analysis `A` that was asked for.
#[derive(Default)]
pub(super) struct Cache(RefCell<Vec<Box<dyn Any>>>);

impl Cache {
    pub fn get<A: Analysis>(&self, expr: Expr<'_>) -> A {
        // The table is taken out while it is filled, so that one analysis can consult another.
        let position = self.0.borrow().iter().position(|table| table.is::<Vec<Option<A>>>());
        let taken =
            position.and_then(|position| self.0.borrow_mut().swap_remove(position).downcast().ok());
        let mut table: Box<Vec<Option<A>>> = taken.unwrap_or_default();
        let known = fill(&mut table, expr);
        self.0.borrow_mut().push(table);
        known
    }
}

fn fill<A: Analysis>(table: &mut Vec<Option<A>>, root: Expr<'_>) -> A {
    let graph = root.graph();
    table.resize(graph.node_count(), None);
    let mut stack: SmallVec<[NodeId; 16]> = SmallVec::new();
    loop {
        if let Some(known) = table[root.id().index()] {
            return known;
        }
        let expr = stack.pop().map_or(root, |id| Expr::new(graph, id));
        let operands = expr.operands();
        if let Some(missing) = operands.iter().find(|operand| table[operand.id().index()].is_none())
        {
            stack.extend([expr.id(), missing.id()]);
        } else {
            let known: SmallVec<[A; 3]> =
                operands.iter().filter_map(|operand| table[operand.id().index()]).collect();
            table[expr.id().index()] = Some(A::of(expr, &known));
        }
    }
}
