//! A kernel's schedule, with what a compiled branch around a rare arm needs to know.

use std::collections::HashMap;

use samebits_graph::{Kernel, NodeId, Statement, Step};

pub(crate) enum Item<'k> {
    Node(NodeId),
    Rare(Rare<'k>),
    Statement(&'k Statement, Vec<Vec<Item<'k>>>),
}

/// Items that are skipped unless `condition` is true in some lane.
pub(crate) struct Rare<'k> {
    pub condition: NodeId,
    /// The last is the select that they are for.
    pub items: Vec<Item<'k>>,
    /// The nodes among them that are used later, each with what it is if they are skipped. That is
    /// `None` where the value does not matter.
    pub escaping: Vec<(NodeId, Option<NodeId>)>,
}

pub(crate) fn plan(kernel: &Kernel) -> Vec<Item<'_>> {
    items(kernel, &kernel.use_counts(), kernel.schedule())
}

fn items<'k>(kernel: &'k Kernel, uses: &[u32], steps: Vec<Step<'k>>) -> Vec<Item<'k>> {
    let (mut steps, mut planned) = (steps.into_iter().peekable(), Vec::new());
    while let Some(step) = steps.next() {
        planned.push(match step {
            Step::Node(id) => Item::Node(id),
            Step::Statement { statement, blocks } => Item::Statement(statement, blocks.into_iter().map(|block| items(kernel, uses, block)).collect()),
            Step::Rare { condition, steps: arm } => {
                let mut inner = items(kernel, uses, arm);
                let is_its_select = |step: &Step<'_>| matches!(step, &Step::Node(id) if kernel[id].is_rare() && kernel[id].operands()[0] == condition);
                let select = match steps.next_if(is_its_select) { Some(Step::Node(id)) => Some(id), _ => None };
                inner.extend(select.map(Item::Node));
                let skipped = |id: NodeId| (id, (Some(id) == select).then(|| kernel[id].operands()[2]));
                let escaping = escaping(kernel, uses, &inner).into_iter().map(skipped).collect();
                Item::Rare(Rare { condition, items: inner, escaping })
            }
        });
    }
    planned
}

fn escaping(kernel: &Kernel, uses: &[u32], items: &[Item<'_>]) -> Vec<NodeId> {
    fn collect(items: &[Item<'_>], nodes: &mut Vec<NodeId>) {
        for item in items {
            match item {
                Item::Node(id) => nodes.push(*id),
                Item::Rare(rare) => collect(&rare.items, nodes),
                Item::Statement(..) => {}
            }
        }
    }
    let (mut nodes, mut uses_inside) = (Vec::new(), HashMap::new());
    collect(items, &mut nodes);
    nodes
        .iter()
        .flat_map(|&id| kernel[id].operands())
        .for_each(|&operand| *uses_inside.entry(operand).or_insert(0) += 1);
    nodes.retain(|id| uses_inside.get(id).copied().unwrap_or(0) < uses[id.index()]);
    nodes
}
