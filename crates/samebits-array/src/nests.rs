//! The loop nests that write arrays and that reduce them.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use samebits_graph::{Error, Expr, NodeId};
use samebits_types::Type;

use crate::elements::Elements;
use crate::loops::{Chunk, load, store};
use crate::plan::{MATH_COST, is_by_rows};
use crate::reduce::{Reduction, reduce};

/// `items` in groups that have one key, in the order of the last of each.
pub(crate) fn grouped<T, K: Hash + Eq>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items.into_iter().rev() {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups.iter_mut().for_each(|group| group.reverse());
    groups.into_iter().rev().collect()
}

pub(crate) struct Nests<'k, 'g> {
    pub elements: Elements<'k, 'g>,
    /// The pointer for each result that is not returned.
    pub outputs: HashMap<usize, Expr<'g>>,
}

impl<'g> Nests<'_, 'g> {
    /// The arrays that are computed for an element of `roots`, going through the nodes that `passes` accepts.
    fn computed_for(&self, roots: &[NodeId], passes: impl Fn(NodeId) -> bool) -> BTreeSet<NodeId> {
        let (kernel, mut found, mut pending) =
            (self.elements.kernel, BTreeSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if kernel[id].ty().is_array()
                && self.elements.buffer(id).is_none()
                && found.insert(id)
                && passes(id)
            {
                pending.extend(kernel[id].operands());
            }
        }
        found
    }

    /// The lanes for a loop that reads `roots`: those of its whole vectors, and those of one register.
    fn shapes(&self, roots: &[NodeId], length: Expr<'g>, is_reduction: bool) -> (Type, Type) {
        let Elements { kernel, plan, loops, .. } = &self.elements;
        let of = |id: &NodeId| match self.elements.buffer(*id) {
            Some(_) => (0, kernel[*id].ty().element().size()),
            None => (plan.costs[id.index()], plan.widths[id.index()]),
        };
        let (cost, width) = roots.iter().map(of).fold((0, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        // A math function is one long chain, and a CPU is idle unless it has several at hand.
        let is_long = !is_reduction && (MATH_COST..2 * MATH_COST).contains(&cost);
        let count = if is_long && loops.hardware.has_many_registers() { 4 } else { 2 };
        [count, 1].map(|count| loops.fitted(loops.hardware.lanes(width, count), length)).into()
    }

    /// Computes each array into the memory at its pointer. Those of one shape share a loop.
    pub fn write(&self, mut arrays: Vec<(NodeId, Expr<'g>)>) -> Result<(), Error> {
        let elements = &self.elements;
        arrays.retain(|&(id, pointer)| elements.buffer(id) != Some(pointer));
        let groups = grouped(arrays, |it| elements.kernel[it.0].ty().extents());
        groups.iter().try_for_each(|group| self.write_alike(group))
    }

    fn write_alike(&self, arrays: &[(NodeId, Expr<'g>)]) -> Result<(), Error> {
        let (elements, loops, kernel) =
            (&self.elements, &self.elements.loops, self.elements.kernel);
        let (ids, ty) = (Vec::from_iter(arrays.iter().map(|it| it.0)), kernel[arrays[0].0].ty());
        let lengths = Vec::from_iter(ty.extents().iter().map(|&it| elements.length(it)));
        let write = |row, chunk| {
            // One of them may be written over what another reads.
            let mut reader = elements.reader(chunk);
            let values =
                ids.iter().map(|&id| reader.row(id, row)).collect::<Result<Vec<_>, _>>()?;
            let mut pairs = arrays.iter().zip(values);
            pairs.try_for_each(|(&(id, pointer), value)| {
                let value = crate::loops::converted(value, kernel[id].ty().element());
                store(pointer, value, elements.in_row(ty, row, chunk))
            })
        };
        let columns = |row| {
            let length = lengths[lengths.len() - 1];
            let (whole, rest) = self.shapes(&ids, length, false);
            loops
                .chunks(length, (Some(whole), rest), &[], &|chunk, _| {
                    write(row, chunk).map(|()| Vec::new())
                })
                .map(drop)
        };
        let mut by_rows = Vec::from_iter(self.computed_for(&ids, |_| true));
        by_rows.retain(|&id| is_by_rows(&kernel[id]));
        if lengths.len() == 1 && by_rows.is_empty() {
            return columns(None);
        }
        loops.each(lengths[0], 1, |row| {
            self.reduce(by_rows.clone(), Some(row))?;
            if lengths.len() == 1 { write(None, Chunk::single(row)) } else { columns(Some(row)) }
        })?;
        by_rows.iter().for_each(|id| _ = elements.values.borrow_mut().remove(id));
        Ok(())
    }

    /// Gives each of `reductions` its value, which is that for `row` if they reduce matrices. Those of one length share
    /// a loop, unless one needs another.
    pub fn reduce(&self, mut reductions: Vec<NodeId>, row: Option<Expr<'g>>) -> Result<(), Error> {
        let Elements { kernel, plan, .. } = self.elements;
        reductions.sort_by_key(|id| plan.stages[id.index()]);
        let key = |&id: &NodeId| {
            let ty = kernel[kernel[id].operands()[0]].ty();
            (plan.stages[id.index()], ty.extents(), ty.is_vector().then_some(id))
        };
        for group in grouped(reductions, key) {
            let is_vector = kernel[kernel[group[0]].operands()[0]].ty().is_vector();
            let reduce = || match is_vector {
                true => self.reduce_lanes(group[0]),
                false => self.reduce_alike(&group, row),
            };
            let values = self.elements.loops.graph.on_behalf_of(kernel.origin(group[0]), reduce)?;
            self.elements.values.borrow_mut().extend(group.into_iter().zip(values));
        }
        Ok(())
    }

    fn reduce_alike(
        &self,
        group: &[NodeId],
        row: Option<Expr<'g>>,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let (elements, Elements { kernel, plan, loops, .. }) = (&self.elements, &self.elements);
        let operands = Vec::from_iter(group.iter().flat_map(|&id| kernel[id].operands()).copied());
        let ty = kernel[operands[0]].ty();
        let length = elements.length(ty.extents()[ty.extents().len() - 1]);
        let aligned = self.computed_for(&operands, |id| kernel[id].is_lanewise());
        let kept = Vec::from_iter(
            aligned.iter().filter_map(|id| Some((*id, self.outputs[plan.borrowed.get(id)?]))),
        );

        let all = |chunk| {
            let mut reader = elements.reader(chunk);
            let terms = operands.iter().map(|&id| reader.row(id, row)).collect();
            for &(id, pointer) in &kept {
                store(pointer, reader.row(id, row)?, elements.in_row(ty, row, chunk))?;
            }
            terms
        };
        let one = |index: usize, chunk| {
            // The first loop is over by now.
            elements.buffers.borrow_mut().extend(kept.iter().copied());
            let mut reader = elements.reader(chunk);
            kernel[group[index]].operands().iter().map(|&id| reader.row(id, row)).collect()
        };
        let reductions = Vec::from_iter(group.iter().map(|&id| Reduction::of(&kernel[id])));
        let values =
            reduce(loops, &reductions, length, self.shapes(&operands, length, true).0, &all, &one)?;
        elements.buffers.borrow_mut().extend(kept);
        Ok(values)
    }

    /// A vector is reduced as an array in a slot.
    fn reduce_lanes(&self, id: NodeId) -> Result<Vec<Expr<'g>>, Error> {
        let (elements, loops, node) =
            (&self.elements, &self.elements.loops, &self.elements.kernel[id]);
        let spill = |(&id, purpose)| loops.spill(purpose, elements.value(id));
        let slots = node
            .operands()
            .iter()
            .zip(["vector 0", "vector 1"])
            .map(spill)
            .collect::<Result<Vec<_>, _>>()?;
        let (element, length) =
            (node.operand_element(), loops.lanes(elements.kernel[node.operands()[0]].ty()));
        let terms = |chunk| slots.iter().map(|&slot| load(slot, element, chunk)).collect();
        let shape = loops.fitted(loops.hardware.lanes(element.size(), 1), length);
        reduce(loops, &[Reduction::of(node)], length, shape, &terms, &|_, chunk| terms(chunk))
    }
}
