//! Which arrays are kept in memory. Every other one is computed again wherever an element of it is needed.
//!
//! The plan depends on the kernel alone, so the scratch memory is the same on every target.

use std::collections::HashMap;

use samebits_graph::{Effect, Kernel, Node, NodeId, Op};
use samebits_types::{Extent, Type};

/// What an element costs is the longest chain of operations that makes it. A math function counts as this many.
pub(crate) const MATH_COST: u32 = 16;
const GATHER_COST: u32 = 64;
/// The most that an element may cost if a matrix product or an index reads it, since that may be many times.
const MOST_REREAD_COST: u32 = 8;
/// From this cost on, an array that two loops read is worth scratch memory.
const LEAST_KEPT_COST: u32 = 128;
/// An array of fixed lengths and up to this many bytes is kept on the stack.
const MOST_SLOT_BYTES: u64 = 1024;

/// The loops that read an array.
#[derive(Clone, Copy, PartialEq)]
enum Readers {
    None,
    One(usize),
    Many,
}

impl Readers {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, it) | (it, Self::None) => it,
            _ if self == other => self,
            _ => Self::Many,
        }
    }
}

/// Each list has an entry for each node.
pub(crate) struct Plan {
    /// Whether a loop of its own computes it into memory.
    pub is_stored: Vec<bool>,
    /// The arrays that lie in the memory of a result until that is written. One that is not stored is put there by the
    /// first reduction that reads it.
    pub borrowed: HashMap<NodeId, usize>,
    /// The arrays that need memory of their own. One that a loop carries is there twice.
    pub temporaries: Vec<NodeId>,
    pub costs: Vec<u32>,
    /// The size of the widest type in what computes an element.
    pub widths: Vec<u32>,
    /// How many loops must end, one after another, before it can be computed.
    pub stages: Vec<u32>,
}

/// A reduction that gives one value for each row.
pub(crate) fn is_by_rows(node: &Node) -> bool {
    node.op().is_reduction() && node.op() != Op::MatMul && node.ty().is_array()
}

/// The bytes of an array that is small enough for a slot.
pub(crate) fn slot_size(ty: Type) -> Option<u64> {
    let times = |size: u64, extent: &Extent| match *extent {
        Extent::Fixed(length) => size.checked_mul(length),
        Extent::Named(_) => None,
    };
    ty.extents()
        .iter()
        .try_fold(ty.element().size().into(), times)
        .filter(|&it| it <= MOST_SLOT_BYTES)
}

/// Whether each array is the last on its way that several loops read.
fn last_shared(kernel: &Kernel) -> Vec<bool> {
    let count = kernel.nodes().len();
    let (mut readers, mut is_last) = (vec![Readers::None; count], vec![false; count]);
    let mut read = |readers: &mut [Readers], id: NodeId, by: Readers| {
        readers[id.index()] = readers[id.index()].and(by);
        is_last[id.index()] |= by != Readers::Many;
    };
    for (number, statement) in kernel.body().walk().enumerate() {
        let yields = statement
            .effect()
            .blocks()
            .into_iter()
            .flat_map(|block| block.yields().iter().copied());
        for id in statement.effect().operands().into_iter().chain(yields) {
            read(&mut readers, id, Readers::One(count + number));
        }
    }
    for (id, node) in kernel.nodes().rev() {
        let has_own_loop = node.op().is_reduction() || !node.ty().is_array();
        let by = if has_own_loop { Readers::One(id.index()) } else { readers[id.index()] };
        node.operands().iter().for_each(|&operand| read(&mut readers, operand, by));
    }
    readers
        .iter()
        .zip(is_last)
        .map(|(&readers, is_last)| is_last && readers == Readers::Many)
        .collect()
}

impl Plan {
    pub fn of(kernel: &Kernel) -> Self {
        let (count, is_shared) = (kernel.nodes().len(), last_shared(kernel));
        let mut plan = Self {
            is_stored: vec![false; count],
            borrowed: HashMap::new(),
            temporaries: Vec::new(),
            costs: vec![0; count],
            widths: vec![1; count],
            stages: vec![0; count],
        };
        plan.store_costly(kernel, &is_shared);
        plan.store_reductions(kernel);
        plan.borrow(kernel, &is_shared);
        for (id, node) in kernel.nodes() {
            let after = |id: &NodeId| {
                let has_loop = plan.is_stored[id.index()] || kernel[*id].op().is_reduction();
                plan.stages[id.index()] + u32::from(has_loop)
            };
            plan.stages[id.index()] = node.operands().iter().map(after).max().unwrap_or(0);
            let is_temporary = plan.is_stored[id.index()] && !plan.borrowed.contains_key(&id);
            plan.temporaries.extend(is_temporary.then_some(id));
        }
        for statement in kernel.body().walk() {
            let carried = match statement.effect() {
                Effect::For(l) => l.carried.repeat(2),
                effect => effect.results().to_vec(),
            };
            plan.temporaries.extend(carried.into_iter().filter(|&id| kernel[id].ty().is_array()));
        }
        plan
    }

    /// What it costs to read an element of `id`, and the widest type in that.
    pub fn reading(&self, kernel: &Kernel, id: NodeId) -> (u32, u32) {
        match self.is_stored[id.index()] || !kernel[id].ty().is_array() {
            true => (0, kernel[id].ty().element().size()),
            false => (self.costs[id.index()], self.widths[id.index()]),
        }
    }

    fn store_costly(&mut self, kernel: &Kernel, is_shared: &[bool]) {
        for (id, node) in kernel.nodes() {
            let reread = match node.op() {
                Op::MatMul => node.operands(),
                Op::Element => &node.operands()[..1],
                _ => &[],
            };
            for operand in reread {
                self.is_stored[operand.index()] |= self.costs[operand.index()] > MOST_REREAD_COST;
            }
            let own = match node.op() {
                _ if node.operands().is_empty() => 0,
                Op::Broadcast | Op::Column | Op::Transpose => 0,
                op if op == Op::Element || op.is_reduction() => GATHER_COST,
                op if op.is_math() || op == Op::Call => MATH_COST,
                _ => 1,
            };
            let read = || node.operands().iter().map(|&operand| self.reading(kernel, operand));
            let (cost, width) = (read().map(|it| it.0).max(), read().map(|it| it.1).max());
            let width = width.filter(|_| !node.op().is_reduction()).unwrap_or(0);
            let (cost, width) =
                (cost.unwrap_or(0).saturating_add(own), width.max(node.ty().element().size()));
            (self.costs[id.index()], self.widths[id.index()]) = (cost, width);
            self.is_stored[id.index()] = node.ty().is_array()
                && (node.op() == Op::MatMul
                    || (is_shared[id.index()] && self.is_worth_keeping(kernel, id)));
        }
    }

    fn is_worth_keeping(&self, kernel: &Kernel, id: NodeId) -> bool {
        self.costs[id.index()] >= LEAST_KEPT_COST * kernel[id].ty().extents().len() as u32
    }

    /// A reduction of rows is a scalar inside a loop over rows, unless it is needed at some other row.
    fn store_reductions(&mut self, kernel: &Kernel) {
        let mut strays = vec![false; kernel.nodes().len()];
        for (id, node) in kernel.nodes().rev() {
            self.is_stored[id.index()] |= is_by_rows(node) && strays[id.index()];
            let own = strays[id.index()] && !self.is_stored[id.index()];
            for (position, &operand) in node.operands().iter().enumerate() {
                let (from, to) = (kernel[operand].ty().extents(), node.ty().extents());
                strays[operand.index()] |= match node.op() {
                    Op::Transpose | Op::MatMul => true,
                    Op::Element => own || position == 0,
                    Op::Broadcast => own || from.len() != to.len() || from.first() != to.first(),
                    op if op.is_reduction() => from.len() == 1,
                    _ => own,
                };
            }
        }
    }

    /// The last loop writes the results that have the shape of the last array. Until it does, each can hold an array of
    /// that shape, if no element of that is read for another place.
    fn borrow(&mut self, kernel: &Kernel, is_shared: &[bool]) {
        let mut returns =
            kernel.body().walk().filter(|it| matches!(it.effect(), Effect::Return(_)));
        let (Some(only), None) = (returns.next(), returns.next()) else { return };
        let results = only.effect().operands();
        let mut arrays = Vec::from_iter(
            results.iter().map(|&id| kernel[id].ty()).enumerate().filter(|it| it.1.is_array()),
        );
        let Some(&(_, last)) = arrays.last() else { return };
        arrays.retain(|it| it.1.same_shape(last));
        let mut is_moved = vec![false; kernel.nodes().len()];
        for (id, node) in kernel.nodes().rev() {
            let is_wanted = match node.op() {
                Op::MatMul => true,
                _ => {
                    is_shared[id.index()]
                        && node.is_lanewise()
                        && self.costs[id.index()] >= MATH_COST
                }
            };
            let fits = |&(_, ty): &(usize, Type)| {
                ty.same_shape(node.ty()) && ty.element().size() == node.ty().element().size()
            };
            if let Some(at) =
                arrays.iter().position(fits).filter(|_| is_wanted && !is_moved[id.index()])
            {
                self.borrowed.insert(id, arrays.remove(at).0);
            }
            let moves = match node.op() {
                Op::MatMul => true,
                op if op.is_reduction() => false,
                _ => !node.is_lanewise() || is_moved[id.index()],
            };
            node.operands().iter().for_each(|operand| is_moved[operand.index()] |= moves);
        }
    }
}
