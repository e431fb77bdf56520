//! What a lowered kernel costs, and what for.

use std::collections::BTreeMap;
use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, NodeId, Op, Origin, Step};

use crate::blame::described;
use crate::{Error, Lowering, Target};

/// The origins that a row of the table names.
const ORIGINS_SHOWN: usize = 3;

/// Operations that always run, and all that there are.
#[derive(Clone, Copy, Debug, Default)]
struct Count {
    common: usize,
    all: usize,
}

/// The operations of a lowered kernel, counted by op and by what they were made for. It prints as tables.
///
/// The *common path* leaves out what only the first arm of a rare `select` needs. Constants and parameters are no
/// operations, and those in a loop count once.
#[derive(Clone, Debug)]
pub struct Stats {
    name: String,
    constants: usize,
    /// By op and type, and then by origin.
    counts: BTreeMap<String, BTreeMap<String, Count>>,
    /// The name of each private function, and its operations.
    callees: Vec<(String, usize)>,
    /// What leaving out the `denormal` attribute costs.
    note: Option<String>,
}

impl Lowering {
    /// What `kernel` costs once it is lowered for `target`.
    pub fn stats(self, kernel: &Kernel, target: &Target) -> Result<Stats, Error> {
        let mut stats = Stats::of(&self.traced(kernel, target)?, kernel);
        let is_unstated = kernel.attributes().denormals() == DenormalMode::IEEE.into();
        let always_flushes = target.check_run_time_mode(DenormalMode::IEEE).is_err();
        if let Some(&[mode, ..]) = target.denormal_modes().filter(|_| is_unstated && always_flushes)
        {
            let attributes = kernel.attributes().with_denormals(mode);
            let flushing = kernel
                .map_nodes(attributes, |graph, node, operands| graph.try_copy(node, operands))?;
            let other = Stats::of(&self.run(&flushing, target)?, &flushing);
            stats.note = (other.with_callees() < stats.with_callees() && other.common() <= stats.common()).then(|| format!(
                "`{}` has no `denormal` attribute, so it keeps the subnormals that `{}` always flushes. With \
                `denormal({}, {})` it has {} operations in all, not {}, and {} on the common path, not {}",
                kernel.name(), target.name(), mode.output, mode.input,
                other.with_callees(), stats.with_callees(), other.common(), stats.common(),
            ));
        }
        Ok(stats)
    }
}

/// Calls `visit` with each operation of `steps`, and whether it is on the common path.
fn walk(steps: &[Step<'_>], is_common: bool, visit: &mut impl FnMut(NodeId, bool)) {
    for step in steps {
        match step {
            Step::Node(id) => visit(*id, is_common),
            Step::Rare { steps, .. } => walk(steps, false, visit),
            Step::Statement { blocks, .. } => {
                blocks.iter().for_each(|it| walk(it, is_common, visit))
            }
        }
    }
}

fn total<'a>(counts: impl IntoIterator<Item = &'a Count>) -> Count {
    let add =
        |sum: Count, it: &Count| Count { common: sum.common + it.common, all: sum.all + it.all };
    counts.into_iter().fold(Count::default(), add)
}

/// The rows, with the largest on the common path first.
fn sorted<'a>(rows: impl Iterator<Item = (&'a String, Count)>) -> Vec<(&'a String, Count)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, it)| std::cmp::Reverse((it.common, it.all)));
    rows
}

impl Stats {
    fn of(lowered: &Kernel, written: &Kernel) -> Self {
        let mut counts: BTreeMap<String, BTreeMap<String, Count>> = BTreeMap::new();
        walk(&lowered.schedule(), true, &mut |id, is_common| {
            let node = &lowered[id];
            let element = if node.op().is_comparison() {
                node.operand_element()
            } else {
                node.ty().element()
            };
            let origin = match lowered.origin(id) {
                Some(Origin::Node(own)) => described(&written[own]).replace('`', ""),
                Some(Origin::Pass(pass)) => pass.into(),
                None => String::new(),
            };
            let count = counts
                .entry(format!("{} {element}", node.op()))
                .or_default()
                .entry(origin)
                .or_default();
            (count.common, count.all) = (count.common + usize::from(is_common), count.all + 1);
        });
        let operations =
            |kernel: &Kernel| kernel.nodes().filter(|it| !it.1.operands().is_empty()).count();
        let callees =
            lowered.subroutines().into_iter().map(|it| (it.name().into(), operations(it.kernel())));
        let constants =
            lowered.nodes().filter(|(_, it)| matches!(it.op(), Op::Const | Op::ConstVector));
        Self {
            name: written.name().into(),
            constants: constants.count(),
            counts,
            callees: callees.collect(),
            note: None,
        }
    }

    fn total(&self) -> Count {
        total(self.counts.values().flat_map(BTreeMap::values))
    }

    /// The operations on the common path.
    pub fn common(&self) -> usize {
        self.total().common
    }

    /// All its operations, with those of its private functions.
    pub fn with_callees(&self) -> usize {
        self.total().all + self.callees.iter().map(|it| it.1).sum::<usize>()
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (common, all, Self { name, constants, .. }) =
            (self.common(), self.with_callees(), self);
        writeln!(
            f,
            "{name}: {common} operations on the common path, and {all} in all. It has {constants} constants"
        )?;
        let mut by_origin: BTreeMap<&String, Count> = BTreeMap::new();
        for (origin, count) in self.counts.values().flatten() {
            by_origin
                .entry(origin)
                .and_modify(|sum| *sum = total([&*sum, count]))
                .or_insert(*count);
        }
        writeln!(f, "\n  common     all  made for")?;
        for (origin, count) in sorted(by_origin.into_iter()) {
            writeln!(f, "  {:6} {:7}  {origin}", count.common, count.all)?;
        }
        for (callee, count) in &self.callees {
            writeln!(f, "  {:6} {count:7}  the private function {callee}", "")?;
        }
        writeln!(f, "\n  common     all  op                mostly for")?;
        for (op, count) in
            sorted(self.counts.iter().map(|(op, origins)| (op, total(origins.values()))))
        {
            let origins = sorted(self.counts[op].iter().map(|(origin, &count)| (origin, count)));
            let names = Vec::from_iter(origins.iter().take(ORIGINS_SHOWN).map(|it| it.0.as_str()));
            writeln!(f, "  {:6} {:7}  {op:17} {}", count.common, count.all, names.join(", "))?;
        }
        self.note.iter().try_for_each(|note| writeln!(f, "\nnote: {note}."))
    }
}
