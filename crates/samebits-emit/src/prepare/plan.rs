//! A kernel's schedule, with what a compiled branch around a rare arm needs to know.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use samebits_graph::{Kernel, NodeId, Statement, Step};

/// How many items back a rare select looks for a branch that it can share.
const REACH: usize = 64;

/// One thing to write. Constants, parameters and slots are no items, and are there from the start.
pub enum Item<'k> {
    /// Computes a node.
    Node(NodeId),
    /// Computes some nodes, or may skip them.
    Rare(Rare<'k>),
    /// Runs a statement, with the items of each of its blocks.
    Statement(&'k Statement, Vec<Vec<Item<'k>>>),
}

/// Items that are skipped unless `condition` is true in some lane.
pub struct Rare<'k> {
    /// A `bool`, or a mask.
    pub condition: NodeId,
    /// The selects that they are for are among them.
    pub items: Vec<Item<'k>>,
    selects: Vec<NodeId>,
    /// The nodes among them that are used later, each with what it is if they are skipped. That is
    /// `None` where the value does not matter.
    pub escaping: Vec<(NodeId, Option<NodeId>)>,
}

/// The order in which to write `kernel`.
pub fn plan(kernel: &Kernel) -> Vec<Item<'_>> {
    items(kernel, &kernel.use_counts(), kernel.schedule())
}

/// As [`plan`], but chains of operations take turns, so that each fills the waits of the others. A CPU
/// looks too few instructions ahead to do that by itself.
pub(crate) fn interleaved_plan(kernel: &Kernel) -> Vec<Item<'_>> {
    let mut planned = plan(kernel);
    if !kernel.attributes().is_strict() {
        interleave(kernel, &mut planned);
    }
    planned
}

fn interleave(kernel: &Kernel, items: &mut [Item<'_>]) {
    for run in items.chunk_by_mut(|a, b| node_of(a).and(node_of(b)).is_some()) {
        if let [Item::Statement(_, blocks)] = run {
            blocks.iter_mut().for_each(|block| interleave(kernel, block));
        }
        // The longest way from each node to the end of the run. Computing it no sooner spares registers.
        let mut heights: HashMap<NodeId, u32> = HashMap::new();
        for id in run.iter().rev().filter_map(node_of) {
            let above = *heights.entry(id).or_default() + 1;
            for &operand in kernel[id].operands() {
                heights.entry(operand).and_modify(|it| *it = above.max(*it)).or_insert(above);
            }
        }
        run.sort_by_key(|item| Reverse(node_of(item).map(|id| heights[&id])));
    }
}

fn items<'k>(kernel: &'k Kernel, uses: &[u32], steps: Vec<Step<'k>>) -> Vec<Item<'k>> {
    let (mut steps, mut planned) = (steps.into_iter().peekable(), Vec::new());
    let condition_of = |id: NodeId| kernel[id].is_rare().then(|| kernel[id].operands()[0]);
    while let Some(step) = steps.next() {
        let (condition, mut inner, select) = match step {
            Step::Node(id) => match condition_of(id) {
                Some(condition) => (condition, Vec::new(), Some(id)),
                None => {
                    planned.push(Item::Node(id));
                    continue;
                }
            },
            Step::Statement { statement, blocks } => {
                let blocks = blocks.into_iter().map(|block| items(kernel, uses, block));
                planned.push(Item::Statement(statement, blocks.collect()));
                continue;
            }
            Step::Rare { condition, steps: arm } => {
                let is_its_select = |step: &Step<'_>| matches!(step, &Step::Node(id) if condition_of(id) == Some(condition));
                let select = match steps.next_if(is_its_select) {
                    Some(Step::Node(id)) => Some(id),
                    _ => None,
                };
                (condition, items(kernel, uses, arm), select)
            }
        };
        let is_worth_a_branch = !inner.is_empty();
        inner.extend(select.map(Item::Node));
        let rare =
            Rare { condition, items: inner, selects: Vec::from_iter(select), escaping: Vec::new() };
        match share_branch(kernel, &mut planned, rare) {
            Some(rare) if is_worth_a_branch => planned.push(Item::Rare(rare)),
            Some(rare) => planned.extend(rare.items),
            None => {}
        }
    }
    for item in &mut planned {
        if let Item::Rare(rare) = item {
            rare.escaping = escaping(kernel, uses, rare);
        }
    }
    planned
}

/// Moves `rare` into an earlier branch on its condition, or gives it back. Of the nodes between the
/// two, those that need the earlier one go after both, and the others before.
fn share_branch<'k>(
    kernel: &Kernel,
    planned: &mut Vec<Item<'k>>,
    rare: Rare<'k>,
) -> Option<Rare<'k>> {
    let between: Vec<NodeId> = planned.iter().rev().take(REACH).map_while(node_of).collect();
    let place = planned.len().wrapping_sub(between.len() + 1);
    let earlier = match planned.get_mut(place) {
        Some(Item::Rare(earlier))
            if earlier.condition == rare.condition && earlier.selects.len() < REACH =>
        {
            earlier
        }
        _ => return Some(rare),
    };
    // There a node may be computed more than once.
    if kernel.attributes().is_strict() {
        return Some(rare);
    }
    let needs =
        |id: NodeId, set: &HashSet<NodeId>| kernel[id].operands().iter().any(|it| set.contains(it));
    let mut waiting = HashSet::new();
    let inside: HashSet<NodeId> = HashSet::from_iter(nodes_of(&earlier.items));
    for &id in between.iter().rev() {
        if needs(id, &inside) || needs(id, &waiting) {
            waiting.insert(id);
        }
    }
    let follows_a_select = |&id: &NodeId| earlier.selects.contains(&kernel[id].operands()[2]);
    if nodes_of(&rare.items).into_iter().any(|id| needs(id, &waiting))
        || rare.selects.iter().any(follows_a_select)
    {
        return Some(rare);
    }
    earlier.items.extend(rare.items);
    earlier.selects.extend(rare.selects);
    planned[place..]
        .sort_by_key(|item| node_of(item).map_or(1, |id| 2 * u8::from(waiting.contains(&id))));
    None
}

fn node_of(item: &Item<'_>) -> Option<NodeId> {
    if let Item::Node(id) = item { Some(*id) } else { None }
}

fn nodes_of(items: &[Item<'_>]) -> Vec<NodeId> {
    let of_item = |item: &Item<'_>| match item {
        Item::Node(id) => vec![*id],
        Item::Rare(rare) => nodes_of(&rare.items),
        Item::Statement(..) => Vec::new(),
    };
    items.iter().flat_map(of_item).collect()
}

fn escaping(kernel: &Kernel, uses: &[u32], rare: &Rare<'_>) -> Vec<(NodeId, Option<NodeId>)> {
    let (nodes, mut uses_inside) = (nodes_of(&rare.items), HashMap::new());
    for &operand in nodes.iter().flat_map(|&id| kernel[id].operands()) {
        *uses_inside.entry(operand).or_insert(0) += 1;
    }
    let escapes = |id: &NodeId| uses_inside.get(id).copied().unwrap_or(0) < uses[id.index()];
    let skipped = |id: NodeId| (id, rare.selects.contains(&id).then(|| kernel[id].operands()[2]));
    nodes.into_iter().filter(escapes).map(skipped).collect()
}
