//! Making a failing batch smaller for as long as it still fails.

mod edit;
mod inputs;
mod rebuild;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Op, Param};

use super::compare::{Fault, Verdict, compare};
use super::{Backend, Batch};

/// The candidates that share a compilation.
const GROUP: usize = 24;

/// What shrinking lessens, the most important first.
fn size(batch: &Batch) -> impl Ord + use<> {
    let (kernel, attributes) = (&batch.kernel, batch.kernel.attributes());
    let nodes = || kernel.nodes().map(|(_, node)| node);
    let statements = kernel.body().walk().count();
    let oddities = [
        attributes.is_strict(),
        attributes.denormals().general() != DenormalMode::IEEE,
        attributes.denormals().is_dynamic(),
        attributes.denormals().overrides().next().is_some(),
        batch.vscale > 1,
    ];
    let promises =
        |param: &Param| usize::from(param.bounds().is_some()) + usize::from(param.is_uniform());
    [
        nodes().filter(|node| !matches!(node.op(), Op::Param | Op::Const)).count() + statements,
        nodes().len() + kernel.results().len() + kernel.slots().len(),
        nodes().map(|node| node.ty().lanes_at(2)).sum(),
        batch.calls.len(),
        oddities.into_iter().filter(|&is_odd| is_odd).count(),
        kernel.params().iter().map(promises).sum(),
        batch.calls.iter().flatten().map(inputs::weight).sum(),
    ]
}

/// Batches like `batch` but smaller, the smallest first.
pub(super) fn smaller(batch: &Batch) -> Vec<Batch> {
    // Fewer calls make every other candidate quicker to try, so they go first.
    let (mut first, limit) = (inputs::fewer_calls(batch), size(batch));
    let mut others = edit::all(batch);
    others.extend(inputs::simpler_arguments(batch));
    others.extend(inputs::shorter_arrays(batch));
    others.retain(|other| size(other) < limit);
    others.sort_by_cached_key(size);
    others.dedup();
    first.extend(others);
    first
}

/// The last in a chain of ever smaller faults of one kind: wrong results, or failures to give any.
pub(super) fn shrink(backend: &dyn Backend, mut fault: Box<Fault>) -> Box<Fault> {
    loop {
        let alike = |verdict: Verdict| match verdict {
            Verdict::Faulty(other) if other.got.is_ok() == fault.got.is_ok() => Some(other),
            _ => None,
        };
        let candidates = smaller(&fault.batch);
        // One kernel that crashes a compiler takes the rest of its group along.
        let mut groups = candidates.chunks(if fault.got.is_ok() { GROUP } else { 2 });
        match groups.find_map(|group| compare(backend, group).into_iter().find_map(alike)) {
            Some(other) => fault = other,
            None => return fault,
        }
    }
}

#[cfg(feature = "quickcheck")]
impl quickcheck::Arbitrary for Batch {
    fn arbitrary(source: &mut quickcheck::Gen) -> Self {
        let size = u32::try_from(source.size() / 5).unwrap_or(u32::MAX).min(1000);
        crate::generate::Generator::default().with_size(size).batch(u64::arbitrary(source))
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let runs = |batch: &Self| {
            batch.interpret(&batch.kernel, samebits_interp::Machine::default()).is_ok()
        };
        Box::new(smaller(self).into_iter().filter(runs))
    }
}
