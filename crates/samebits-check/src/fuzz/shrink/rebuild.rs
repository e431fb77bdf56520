//! Copying a batch with one edit.

use samebits_graph::{
    Attributes, Effect, Error, Expr, Graph, Kernel, Literal, Node, NodeId, Op, Param, Statement,
    Translation, Translator,
};
use samebits_interp::{Argument, Value};
use samebits_types::Type;

use crate::batch::Batch;

pub(super) enum Edit<'k> {
    /// Returns only this node.
    Expose(NodeId),
    /// The same, and leaves out every store.
    Isolate(NodeId),
    /// Leaves out this result.
    DropResult(usize),
    /// Uses one of its operands in place of a node.
    Forward(NodeId, usize),
    /// Puts a constant with these bits in place of a node.
    Freeze(NodeId, u64),
    /// Puts a parameter in place of a node, with an argument for each call.
    Promote(NodeId, Vec<Value>),
    /// Leaves out a statement, but for the block of it with this number, which runs once.
    Unwrap(&'k Statement, Option<usize>),
    /// Keeps only this lane of each vector.
    Lane(usize),
    /// Leaves out a parameter if it is unused, else its bounds and `uniform`.
    Loosen(usize),
    Attributes(Attributes),
    /// Leaves out the slots, if they are unused.
    DropSlots,
}

/// `None` if the result would not be well formed.
pub(super) fn rebuild(batch: &Batch, edit: &Edit<'_>) -> Option<Batch> {
    let kernel = &batch.kernel;
    let attributes = if let Edit::Attributes(other) = edit { *other } else { kernel.attributes() };
    let graph = Graph::with_attributes(kernel.name(), attributes);
    let mut editor = Editor { kernel, edit, promoted: None, is_muted: false };
    let (mut params, mut calls) = (Vec::new(), vec![Vec::new(); batch.calls.len()]);
    for (index, (param, uses)) in kernel.params().iter().zip(kernel.use_counts()).enumerate() {
        let is_loosened = matches!(edit, &Edit::Loosen(chosen) if chosen == index);
        if is_loosened && uses == 0 {
            // Nothing reads it, so any value stands in for it.
            params.push(graph.constant(samebits_types::BOOL, false));
            continue;
        }
        let param = if is_loosened { Param::new(param.name(), param.ty()) } else { param.clone() };
        params.push(graph.add_param(match edit {
            Edit::Lane(_) if param.ty().is_vector() => {
                param.with_shape(samebits_types::BOOL.into())
            }
            _ => param,
        }));
        for (call, old) in calls.iter_mut().zip(&batch.calls) {
            call.push(match (edit, old.get(index)?) {
                (Edit::Lane(lane), Argument::Value(value)) => Value::from_bits(
                    value.element(),
                    value.bits().nth(lane % value.bits().len().max(1)),
                )
                .into(),
                (_, argument) => argument.clone(),
            });
        }
    }
    if let Edit::Promote(id, values) = edit {
        let is_free = |name: &String| kernel.params().iter().all(|param| param.name() != name);
        let name = (0..).map(|number| format!("x{number}")).find(is_free)?;
        editor.promoted = Some(graph.param(name, kernel[*id].ty()));
        calls.iter_mut().zip(values).for_each(|(call, value)| call.push(value.clone().into()));
    }
    let slots: Vec<Expr<'_>> = match edit {
        Edit::DropSlots if kernel.nodes().any(|(_, node)| node.op() == Op::Slot) => return None,
        Edit::DropSlots => vec![graph.constant(samebits_types::BOOL, false); kernel.slots().len()],
        _ => kernel.slots().iter().map(|&slot| graph.add_slot(slot)).collect(),
    };
    let kernel =
        Translation::new(kernel, &graph, &params, &slots).ok()?.finish(&mut editor).ok()?;
    Some(Batch { kernel, calls, ..*batch })
}

struct Editor<'a, 'g> {
    kernel: &'a Kernel,
    edit: &'a Edit<'a>,
    promoted: Option<Expr<'g>>,
    /// Whether statements are being left out.
    is_muted: bool,
}

impl<'g> Editor<'_, 'g> {
    fn ty(&self, ty: Type) -> Type {
        if matches!(self.edit, Edit::Lane(_)) { ty.element().into() } else { ty }
    }

    /// What the edit puts in place of the node `id`, if anything.
    fn substitute(&self, graph: &'g Graph, is_it: impl Fn(NodeId) -> bool) -> Option<Expr<'g>> {
        match *self.edit {
            Edit::Promote(id, _) if is_it(id) => self.promoted,
            Edit::Freeze(id, bits) if is_it(id) => {
                graph.try_constant(self.kernel[id].ty(), Literal::Bits(bits)).ok()
            }
            _ => None,
        }
    }

    /// Values for the results of a statement that is left out.
    fn stand_ins(&self, graph: &'g Graph, ids: &[NodeId]) -> Result<Vec<Expr<'g>>, Error> {
        let zero = |id: NodeId| graph.try_constant(self.ty(self.kernel[id].ty()), Literal::Bits(0));
        ids.iter()
            .map(|&id| self.substitute(graph, |it| it == id).map_or_else(|| zero(id), Ok))
            .collect()
    }

    /// Leaves out `statement`. Its blocks are still walked, since later nodes are numbered after them.
    fn unwrap(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
        kept: Option<usize>,
    ) -> Result<(), Error> {
        let (effect, graph) = (statement.effect(), translation.graph());
        let operands = translation.values(self, &effect.operands())?;
        let mut results = match effect {
            Effect::For(_) => {
                translation.define(&[&operands[..1], &operands[3..]].concat());
                operands[3..].to_vec()
            }
            _ => self.stand_ins(graph, effect.results())?,
        };
        for (number, block) in effect.blocks().into_iter().enumerate() {
            let was_muted = std::mem::replace(&mut self.is_muted, kept != Some(number));
            let yields = translation.block(self, block)?;
            if !std::mem::replace(&mut self.is_muted, was_muted) && !block.returns() {
                results = yields;
            }
        }
        translation.define(&results);
        Ok(())
    }

    fn returned(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
        ids: &[NodeId],
    ) -> Result<Vec<Expr<'g>>, Error> {
        let mut values = translation.values(self, ids)?;
        let is_last = self
            .kernel
            .body()
            .statements()
            .last()
            .is_some_and(|last| std::ptr::eq(last, statement));
        match *self.edit {
            Edit::Expose(id) | Edit::Isolate(id) if is_last => {
                values = translation.values(self, &[id])?
            }
            Edit::Expose(id) | Edit::Isolate(id) => {
                values = self.stand_ins(translation.graph(), &[id])?
            }
            Edit::DropResult(index) => drop(values.remove(index)),
            _ => {}
        }
        Ok(values)
    }
}

impl<'g> Translator<'g> for Editor<'_, 'g> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let is_it = |id: NodeId| std::ptr::eq(node, &self.kernel[id]);
        match *self.edit {
            Edit::Forward(id, operand) if is_it(id) => Ok(operands[operand]),
            Edit::Lane(_) if node.op() == Op::Splat => Ok(operands[0]),
            Edit::Lane(lane) if node.op() == Op::ConstVector => {
                let table = node.table().unwrap_or(&[0]);
                graph.try_constant(node.ty().element(), Literal::Bits(table[lane % table.len()]))
            }
            _ => match self.substitute(graph, is_it) {
                Some(substitute) => Ok(substitute),
                None => {
                    graph.try_node(node.op(), self.ty(node.ty()), operands, node.attr().clone())
                }
            },
        }
    }

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: samebits_graph::Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        graph.load(self.ty(ty), address)
    }

    fn keeps_anchor(&mut self, value: Expr<'g>) -> bool {
        value.graph().attributes().is_strict() && value.node().is_float_arithmetic()
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let (effect, graph) = (statement.effect(), translation.graph());
        let is_replaced = |&id: &NodeId| self.substitute(graph, |it| it == id).is_some();
        match (self.edit, effect) {
            _ if self.is_muted
                || graph.has_returned()
                || effect.results().iter().any(is_replaced) =>
            {
                self.unwrap(translation, statement, None)
            }
            (&Edit::Unwrap(chosen, kept), _) if std::ptr::eq(chosen, statement) => {
                self.unwrap(translation, statement, kept)
            }
            (Edit::Isolate(_), Effect::Store(_)) => self.unwrap(translation, statement, None),
            (_, Effect::Return(ids)) => graph.ret(&self.returned(translation, statement, ids)?),
            _ => translation.copy_statement(self, statement),
        }
    }
}
