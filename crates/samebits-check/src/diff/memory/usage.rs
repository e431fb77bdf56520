//! What a kernel's graph says about its counts and its buffers.

use samebits_graph::{Effect, Kernel, NodeId, Op};
use samebits_types::{ByteOrder, ScalarMode};

/// How the elements of a buffer are accessed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub element: ScalarMode,
    pub order: ByteOrder,
}

/// What the kernels do with one parameter.
#[derive(Clone, Default)]
pub struct Usage {
    /// Whether it is an integer on which a loop's range or an address depends.
    pub is_count: bool,
    /// For a pointer, the formats that are loaded or stored through it.
    pub formats: Vec<Format>,
    /// The one of those that holds counts or indices.
    pub indices: Option<Format>,
}

/// For each node, those that its value comes from, also round a loop or out of a branch.
fn sources(kernel: &Kernel) -> Vec<Vec<NodeId>> {
    let mut sources: Vec<_> = kernel.nodes().map(|(_, node)| node.operands().to_vec()).collect();
    let mut connect = |targets: &[NodeId], values: &[NodeId]| {
        targets.iter().zip(values).for_each(|(to, &from)| sources[to.index()].push(from));
    };
    for statement in kernel.body().walk() {
        let effect = statement.effect();
        effect.blocks().iter().for_each(|block| connect(effect.results(), block.yields()));
        if let Effect::For(l) = effect {
            connect(&l.carried, &l.initial);
            connect(&l.carried, l.body.yields());
            connect(&l.results, &l.initial);
        }
    }
    sources
}

/// For each node, whether one of `pending` comes from it by way of nodes that `passes` allows.
fn reached(
    sources: &[Vec<NodeId>],
    mut pending: Vec<NodeId>,
    passes: impl Fn(NodeId) -> bool,
) -> Vec<bool> {
    let mut is_reached = vec![false; sources.len()];
    while let Some(id) = pending.pop() {
        if passes(id) && !std::mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(&sources[id.index()]);
        }
    }
    is_reached
}

fn add_usage(kernel: &Kernel, usages: &mut [Usage]) {
    let (sources, mut deciding, mut accesses) = (sources(kernel), Vec::new(), Vec::new());
    for statement in kernel.body().walk() {
        match statement.effect() {
            Effect::For(l) => deciding.extend([l.start, l.end, l.step]),
            Effect::Load(load) => accesses.push((load.pointer, load.result, &load.access, true)),
            Effect::Store(store) => {
                accesses.push((store.pointer, store.value, &store.access, false))
            }
            _ => {}
        }
    }
    let is_deciding = |op| matches!(op, Op::Offset | Op::FirstLanes);
    deciding.extend(kernel.nodes().filter(|(_, node)| is_deciding(node.op())).map(|(id, _)| id));
    let is_count = reached(&sources, deciding, |_| true);
    let is_count = |id: NodeId| is_count[id.index()] && kernel[id].ty().element().int().is_some();
    for (usage, (id, _)) in usages.iter_mut().zip(kernel.nodes()) {
        usage.is_count |= is_count(id);
    }

    // The pointers of all accesses of one kind are followed back together.
    let native = kernel.attributes().layout().byte_order().unwrap_or(ByteOrder::Little);
    let mut kinds: Vec<((Format, bool), Vec<NodeId>)> = Vec::new();
    for (pointer, data, access, is_load) in accesses {
        let (element, order) = (kernel[data].ty().element(), access.order().unwrap_or(native));
        let kind = (Format { element, order }, is_load && is_count(data));
        match kinds.iter_mut().find(|known| known.0 == kind) {
            Some((_, pointers)) => pointers.push(pointer),
            None => kinds.push((kind, vec![pointer])),
        }
    }
    for ((format, holds_indices), pointers) in kinds {
        let is_pointer = |id: NodeId| kernel[id].ty().element().pointer().is_some();
        let is_accessed = reached(&sources, pointers, is_pointer);
        for (usage, _) in usages.iter_mut().zip(is_accessed).filter(|pair| pair.1) {
            usage.formats.extend(Some(format).filter(|it| !usage.formats.contains(it)));
            usage.indices = usage.indices.or(holds_indices.then_some(format));
        }
    }
}

/// The usage of each parameter, by either kernel.
pub fn usages(kernels: [&Kernel; 2]) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); kernels[0].params().len()];
    kernels.iter().for_each(|kernel| add_usage(kernel, &mut usages));
    usages
}
