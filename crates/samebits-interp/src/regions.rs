//! Which arrays are computed in one loop, and when each is dropped.

use std::collections::{BTreeSet, HashMap};

use samebits_graph::{Kernel, NodeId, Step};

/// An elementwise array that is kept, with the nodes that only it needs.
#[derive(Debug, Default)]
pub(crate) struct Region {
    /// In order. The last is the one that is kept.
    pub nodes: Vec<NodeId>,
    /// What they read.
    pub leaves: BTreeSet<NodeId>,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub regions: HashMap<NodeId, Region>,
    /// The arrays that are dead once a node is computed.
    pub dead: HashMap<NodeId, Vec<NodeId>>,
}

/// For each node, how many loops it is in, and the last node to read it if that is in no more.
type Lives = HashMap<NodeId, (usize, Option<NodeId>)>;

impl Plan {
    pub fn of(kernel: &Kernel, steps: &[Step<'_>]) -> Self {
        let (mut plan, mut lives) = (Self::default(), Lives::new());
        if !kernel.has_arrays() {
            return plan;
        }
        // The region that all readers of a node are in, if there is just one.
        let mut owners: HashMap<NodeId, Option<NodeId>> = HashMap::new();
        for effect in kernel.body().walk().map(|statement| statement.effect()) {
            let yields =
                effect.blocks().into_iter().flat_map(|block| block.yields().iter().copied());
            owners.extend(effect.operands().into_iter().chain(yields).map(|id| (id, None)));
        }
        for (id, node) in kernel.nodes().rev() {
            let is_elementwise = node.ty().is_array() && node.is_lanewise();
            let owner = is_elementwise.then(|| owners.get(&id).copied().flatten().unwrap_or(id));
            for &operand in node.operands() {
                owners
                    .entry(operand)
                    .and_modify(|it| *it = it.filter(|_| *it == owner))
                    .or_insert(owner);
            }
            if let Some(owner) = owner {
                let region = plan.regions.entry(owner).or_default();
                region.leaves.remove(&id);
                region.leaves.extend(node.operands());
                region.nodes.push(id);
            }
        }
        plan.regions.values_mut().for_each(|region| region.nodes.reverse());
        plan.follow(kernel, steps, 0, &mut lives);
        for (id, (_, last)) in lives.into_iter().filter(|it| kernel[it.0].ty().is_array()) {
            last.into_iter().for_each(|last| plan.dead.entry(last).or_default().push(id));
        }
        plan
    }

    fn follow(&self, kernel: &Kernel, steps: &[Step<'_>], depth: usize, lives: &mut Lives) {
        let read = |lives: &mut Lives, id: NodeId, by: Option<NodeId>| {
            lives.entry(id).and_modify(|(own, last)| *last = by.filter(|_| *own == depth));
        };
        for step in steps {
            match step {
                &Step::Node(id) => {
                    match self.regions.get(&id) {
                        Some(region) => {
                            region.leaves.iter().for_each(|&leaf| read(lives, leaf, Some(id)))
                        }
                        None => kernel[id].operands().iter().for_each(|&it| {
                            read(lives, it, Some(id).filter(|_| !kernel[id].is_lanewise()))
                        }),
                    }
                    lives.insert(id, (depth, None));
                }
                Step::Rare { steps, .. } => self.follow(kernel, steps, depth, lives),
                Step::Statement { statement, blocks } => {
                    let effect = statement.effect();
                    let inner =
                        depth + usize::from(matches!(effect, samebits_graph::Effect::For(_)));
                    effect.operands().into_iter().for_each(|id| read(lives, id, None));
                    for (steps, block) in blocks.iter().zip(effect.blocks()) {
                        self.follow(kernel, steps, inner, lives);
                        block.yields().iter().for_each(|&id| read(lives, id, None));
                    }
                }
            }
        }
    }
}
