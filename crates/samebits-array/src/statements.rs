//! Going through a kernel's statements, and putting a loop where an array or a reduction is needed.

use std::collections::HashMap;

use samebits_graph::{
    Access, Address, Block, Effect, Error, Expr, Graph, If, Kernel, Loop, NodeId, Op, Slot,
    Statement, Step,
};

use crate::elements::Elements;
use crate::loops::{Loops, Values, converted};
use crate::matmul::matmul;
use crate::nests::Nests;
use crate::plan::{Plan, slot_size};
use crate::signature::padded_size;
use crate::{Hardware, Role, Signature};

/// `kernel` with loops on memory in place of its arrays and reductions. [`Signature`] gives its parameters.
///
/// Arrays are in the machine's byte order and aligned for one element, so a kernel that has any must not be portable.
/// An output must overlap nothing else. It fails if the result is too large or too deep.
pub fn lower(kernel: &Kernel, hardware: Hardware) -> Result<Kernel, Error> {
    let (plan, graph) =
        (Plan::of(kernel), Graph::with_attributes(kernel.name(), kernel.attributes()));
    let signature = Signature::planned(kernel, &plan, false);
    let (values, buffers, lengths, outputs) = Default::default();
    let elements = Elements {
        kernel,
        plan: &plan,
        loops: Loops::new(&graph, hardware),
        lengths,
        values,
        buffers,
    };
    let mut lowering = Lowering { nests: Nests { elements, outputs }, homes: HashMap::new() };
    lowering.declare(&signature)?;
    lowering.steps(&kernel.schedule())?;
    graph.finish(&[])
}

struct Lowering<'k, 'g> {
    nests: Nests<'k, 'g>,
    /// The memory of each temporary array.
    homes: HashMap<NodeId, Values<'g>>,
}

fn flattened(steps: &[Step<'_>], nodes: &mut Vec<NodeId>) {
    for step in steps {
        match step {
            Step::Node(id) => nodes.push(*id),
            Step::Rare { steps, .. } => flattened(steps, nodes),
            Step::Statement { .. } => {}
        }
    }
}

impl<'g> Lowering<'_, 'g> {
    fn graph(&self) -> &'g Graph {
        self.nests.elements.loops.graph
    }

    fn is_array(&self, id: NodeId) -> bool {
        self.nests.elements.kernel[id].ty().is_array()
    }

    /// Gives `ids` their counterparts. That of an array is a pointer.
    fn define(&self, ids: &[NodeId], values: &[Expr<'g>]) {
        let Elements { values: others, buffers, .. } = &self.nests.elements;
        for (&id, &value) in ids.iter().zip(values) {
            if self.is_array(id) { buffers } else { others }.borrow_mut().insert(id, value);
        }
    }

    fn declare(&mut self, signature: &Signature) -> Result<(), Error> {
        let (graph, Elements { kernel, plan, .. }) = (self.graph(), &self.nests.elements);
        let (kernel, plan, mut scratch) = (*kernel, *plan, None);
        let ids = Vec::from_iter(kernel.nodes().map(|it| it.0).take(kernel.params().len()));
        let params = signature.declare(graph, self.nests.elements.loops.hardware.word);
        for (&role, param) in signature.roles().iter().zip(params) {
            match role {
                Role::Kept(index) | Role::Input(index) => self.define(&[ids[index]], &[param]),
                Role::Output(index) => _ = self.nests.outputs.insert(index, param),
                Role::Length(name) => _ = self.nests.elements.lengths.insert(name, param),
                Role::Rows | Role::Scratch => scratch = Some(param),
            }
        }
        let slots = Vec::from_iter(kernel.slots().iter().map(|&slot| graph.add_slot(slot)));
        for (id, node) in
            kernel.nodes().filter(|(_, it)| it.operands().is_empty() && !it.ty().is_array())
        {
            match node.op() {
                Op::Param | Op::Value => {}
                Op::Slot => self.define(&[id], &[slots[node.index().unwrap_or(0)]]),
                _ => self.define(&[id], &[self.nests.elements.copy(node, node.ty(), &[])?]),
            }
        }
        for &id in &plan.temporaries {
            let ty = kernel[id].ty();
            let home = match slot_size(ty) {
                Some(size) => graph.add_slot(Slot::new(size.max(1) as i64, ty.element().size())?),
                None => {
                    let start = scratch.expect("the signature has it");
                    scratch = Some(start + padded_size(ty, |it| self.nests.elements.length(it)));
                    start
                }
            };
            self.homes.entry(id).or_default().push(home);
        }
        Ok(())
    }

    fn steps(&self, steps: &[Step<'_>]) -> Result<(), Error> {
        for run in steps.split_inclusive(|step| matches!(step, Step::Statement { .. })) {
            let mut nodes = Vec::new();
            flattened(run, &mut nodes);
            if let Some(Step::Statement { statement, .. }) = run.last() {
                self.graph().set_location(statement.location());
            }
            let stages = &self.nests.elements.plan.stages;
            nodes.sort_by_key(|id| stages[id.index()]);
            nodes
                .chunk_by(|a, b| stages[a.index()] == stages[b.index()])
                .try_for_each(|it| self.stage(it))?;
            if let Some(Step::Statement { statement, blocks }) = run.last() {
                self.statement(statement, blocks)?;
            }
        }
        Ok(())
    }

    /// Computes nodes of which none needs the loop of another.
    fn stage(&self, nodes: &[NodeId]) -> Result<(), Error> {
        let (elements, Elements { kernel, plan, loops, .. }) =
            (&self.nests.elements, &self.nests.elements);
        let (mut stored, mut reductions) = (Vec::new(), Vec::new());
        for &id in nodes {
            match &kernel[id] {
                _ if plan.is_stored[id.index()] => {
                    let borrowed = plan.borrowed.get(&id).map(|index| self.nests.outputs[index]);
                    stored.push((id, borrowed.unwrap_or_else(|| self.homes[&id][0])));
                }
                node if node.ty().is_array() => {}
                node if node.op().is_reduction() => reductions.push(id),
                node if node.op() == Op::Element => {
                    let mut reader = elements.reader(crate::loops::Chunk::single(loops.word(0)));
                    self.define(&[id], &[reader.read(id, Vec::new())?]);
                }
                node => {
                    let copy = || elements.copy(node, node.ty(), &self.values(node.operands()));
                    self.define(&[id], &[loops.graph.on_behalf_of(kernel.origin(id), copy)?]);
                }
            }
        }
        let (products, others): (Vec<_>, _) =
            stored.iter().partition(|it| kernel[it.0].op() == Op::MatMul);
        products.iter().try_for_each(|&(id, pointer)| {
            loops.graph.on_behalf_of(kernel.origin(id), || matmul(elements, &kernel[id], pointer))
        })?;
        self.nests.write(others)?;
        elements.buffers.borrow_mut().extend(stored);
        self.nests.reduce(reductions, None)
    }

    fn values(&self, ids: &[NodeId]) -> Values<'g> {
        ids.iter().map(|&id| self.nests.elements.value(id)).collect()
    }

    /// Writes each array of `ids` at what `home` gives for its position. Gives those pointers, and the other values.
    fn handed_on(
        &self,
        ids: &[NodeId],
        home: impl Fn(usize) -> Expr<'g>,
    ) -> Result<Values<'g>, Error> {
        let arrays = ids.iter().enumerate().filter(|(_, id)| self.is_array(**id));
        self.nests.write(arrays.map(|(index, &id)| (id, home(index))).collect())?;
        let each = |(index, &id)| {
            if self.is_array(id) { home(index) } else { self.nests.elements.value(id) }
        };
        Ok(ids.iter().enumerate().map(each).collect())
    }

    /// What a nested block puts in memory may not be there after it.
    fn block(
        &self,
        block: &Block,
        steps: &[Step<'_>],
        home: impl Fn(usize) -> Expr<'g>,
    ) -> Result<Values<'g>, Error> {
        let Elements { buffers, plan, .. } = &self.nests.elements;
        let absent =
            Vec::from_iter(plan.borrowed.keys().filter(|id| !buffers.borrow().contains_key(id)));
        self.steps(steps)?;
        let yields = self.handed_on(block.yields(), home)?;
        absent.into_iter().for_each(|id| _ = buffers.borrow_mut().remove(id));
        Ok(yields)
    }

    fn statement(&self, statement: &Statement, blocks: &[Vec<Step<'_>>]) -> Result<(), Error> {
        let (graph, elements) = (self.graph(), &self.nests.elements);
        let address = |pointer, mask: Option<NodeId>, access: &Access| {
            let mut address = Address::new(elements.value(pointer), access.clone());
            address.mask = mask.map(|mask| elements.value(mask));
            address
        };
        match statement.effect() {
            Effect::Anchor(_) => unreachable!("a strict kernel has no arrays and no reductions"),
            Effect::Load(it) => {
                let value = graph.load(
                    elements.kernel[it.result].ty(),
                    address(it.pointer, it.mask, &it.access),
                )?;
                self.define(&[it.result], &[value]);
                Ok(())
            }
            Effect::Store(it) => {
                let value =
                    converted(elements.value(it.value), elements.kernel[it.value].ty().element());
                graph.store(value, address(it.pointer, it.mask, &it.access))
            }
            Effect::For(l) => self.for_loop(l, &blocks[0]),
            Effect::If(branch) => self.branch(branch, blocks),
            Effect::Return(results) => {
                let values = self.handed_on(results, |index| self.nests.outputs[&index])?;
                let mut returned = Vec::new();
                for (index, value) in
                    values.into_iter().enumerate().filter(|it| !self.is_array(results[it.0]))
                {
                    let value = converted(value, elements.kernel.results()[index].element());
                    match self.nests.outputs.get(&index) {
                        Some(&pointer) => {
                            graph.store(value, Address::new(pointer, Access::default()))?
                        }
                        None => returned.push(value),
                    }
                }
                graph.ret(&returned)
            }
        }
    }

    /// A carried array has two homes, which trade places on each trip.
    fn for_loop(&self, l: &Loop, body: &[Step<'_>]) -> Result<(), Error> {
        let arrays =
            Vec::from_iter((0..l.carried.len()).filter(|&index| self.is_array(l.carried[index])));
        let mut initial = self.handed_on(&l.initial, |index| self.homes[&l.carried[index]][0])?;
        initial.extend(arrays.iter().map(|&index| self.homes[&l.carried[index]][1]));
        let range = self.values(&[l.start, l.end, l.step]);
        let open = self.graph().open_loop(range[0], range[1], range[2], &initial)?;
        let (carried, spares) = open.carried().split_at(l.carried.len());
        self.define(&[l.index], &[open.index()]);
        self.define(&l.carried, carried);
        let mut next =
            self.block(&l.body, body, |index| spares[arrays.partition_point(|&it| it < index)])?;
        next.extend(arrays.iter().map(|&index| carried[index]));
        self.define(&l.results, &open.close(&next)?);
        Ok(())
    }

    fn branch(&self, branch: &If, blocks: &[Vec<Step<'_>>]) -> Result<(), Error> {
        let home = |index: usize| self.homes[&branch.results[index]][0];
        let mut open = self.graph().open_if(self.nests.elements.value(branch.condition))?;
        let if_true = self.block(&branch.then, &blocks[0], home)?;
        open.otherwise()?;
        let if_false = self.block(&branch.otherwise, &blocks[1], home)?;
        self.define(&branch.results, &open.close(&if_true, &if_false)?);
        Ok(())
    }
}
