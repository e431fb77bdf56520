//! The changes that may make a kernel smaller.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Attributes, Effect, NodeId, Op};
use samebits_interp::{Machine, Value};

use super::inputs::like;
use super::rebuild::{Edit, rebuild};
use crate::batch::Batch;
use crate::generate::Inputs;

/// What each edit that gives a well-formed kernel makes of `batch`.
pub(super) fn all(batch: &Batch) -> Vec<Batch> {
    let kernel = &batch.kernel;
    let mut edits = vec![Edit::DropSlots];
    for (id, node) in kernel.nodes().skip(kernel.params().len()) {
        if node.ty().element().pointer().is_none() && node.op() != Op::Const {
            let values = values_of(batch, id);
            edits.extend(
                values.first().and_then(|it| it.bits().next()).map(|bits| Edit::Freeze(id, bits)),
            );
            edits.extend(kernel.uses_memory().then_some(Edit::Isolate(id)));
            edits.extend([Edit::Expose(id), Edit::Freeze(id, 0), Edit::Promote(id, values)]);
        }
        let is_alike = |&index: &usize| kernel[node.operands()[index]].ty() == node.ty();
        let operands = (0..node.operands().len()).filter(is_alike);
        edits.extend(operands.map(|index| Edit::Forward(id, index)));
    }
    for statement in kernel.body().walk() {
        let blocks = (0..statement.effect().blocks().len()).map(Some);
        if !matches!(statement.effect(), Effect::Return(_)) {
            edits.extend(blocks.chain([None]).map(|block| Edit::Unwrap(statement, block)));
        }
    }
    let lanes = kernel.nodes().map(|(_, node)| node.ty().lanes_at(batch.vscale)).max();
    edits.extend((0..lanes.filter(|_| !kernel.has_arrays()).unwrap_or(0).min(32)).map(Edit::Lane));
    edits.extend((0..kernel.results().len()).map(Edit::DropResult));
    edits.extend((0..kernel.params().len()).map(Edit::Loosen));
    edits.extend(plainer_attributes(batch).map(Edit::Attributes));
    let edited = edits.iter().filter_map(|edit| rebuild(batch, edit));
    edited.chain(at_least_vscale(batch)).collect()
}

fn plainer_attributes(batch: &Batch) -> impl Iterator<Item = Attributes> {
    let (attributes, modes) = (batch.kernel.attributes(), batch.kernel.attributes().denormals());
    let general = [DenormalMode::IEEE, modes.general()].into_iter();
    let general = general.chain(modes.overrides().map(|(_, mode)| mode).collect::<Vec<_>>());
    general
        .map(move |mode| attributes.with_denormals(mode))
        .chain([attributes.with_denormals(modes.resolve(batch.denormal))])
        .chain([attributes.with_strict(false)])
}

/// What a node is in each call. One that is out of scope at the return gets seeded values.
fn values_of(batch: &Batch, id: NodeId) -> Vec<Value> {
    let exposed = rebuild(batch, &Edit::Expose(id));
    let machine = Machine::default().with_step_limit(1 << 20);
    if let Some(outcomes) = exposed.and_then(|it| it.interpret(&it.kernel, machine).ok()) {
        let plain = |value: &Value| like(value, value.bits());
        return outcomes.iter().map(|outcome| plain(&outcome.results()[0])).collect();
    }
    let (ty, mut inputs) = (batch.kernel[id].ty(), Inputs::new(id.index() as u64));
    let (element, lanes) = (ty.element(), ty.lanes_at(batch.vscale));
    let seeded = |_| Value::from_bits(element, (0..lanes).map(|_| inputs.bits(element)));
    batch.calls.iter().map(seeded).collect()
}

fn at_least_vscale(batch: &Batch) -> Option<Batch> {
    let mut other = batch.clone().with_vscale(1);
    for call in &mut other.calls {
        for (argument, param) in call.iter_mut().zip(batch.kernel.params()) {
            if let samebits_interp::Argument::Value(value) = argument
                && param.ty().is_vector()
            {
                *value =
                    Value::from_bits(value.element(), value.bits().take(param.ty().lanes_at(1)));
            }
        }
    }
    (batch.vscale > 1).then_some(other)
}
