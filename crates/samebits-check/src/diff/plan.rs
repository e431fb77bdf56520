//! Which modes, vector lengths and inputs a comparison tries.

use std::sync::atomic::{AtomicU64, Ordering};

use samebits_fpenv::DenormalMode;
use samebits_graph::{Effect, Kernel, Op};
use samebits_interp::Machine;
use samebits_types::Type;

use super::inputs::Stage;
use super::search::{Search, Tally};
use super::side::{Pair, Prepared};
use super::{Candidate, Coverage, Diff, Obstacle, Side, Verdict};

const VSCALES: [u32; 7] = [1, 2, 3, 4, 7, 8, 16];

/// How many inputs are tried in each mode and at each vector length.
struct Effort {
    /// If there are no more than this, all are.
    exhaustive: u64,
    samples: u64,
}

const BATCHED: Effort = Effort { exhaustive: 1 << 32, samples: 1 << 20 };
/// The reference engine is some hundreds of times slower.
const ONE_BY_ONE: Effort = Effort { exhaustive: 1 << 20, samples: 1 << 14 };
/// Long vectors get fewer samples, as if no call had more lanes than this.
const FULL_RATE_LANES: u64 = 8;

fn types(kernel: &Kernel) -> [Vec<Type>; 2] {
    [kernel.params().iter().map(|param| param.ty()).collect(), kernel.results().to_vec()]
}

fn check_signatures(a: &Kernel, b: &Kernel, is_llvm: bool) -> Result<(), Obstacle> {
    // LLVM's integers have no sign.
    let signless = |ty: Type| {
        ty.element().int().filter(|_| is_llvm).map_or(ty, |int| ty.with_element(int.signed()))
    };
    let [of_a, of_b] = [a, b]
        .map(|kernel| types(kernel).map(|list| list.into_iter().map(signless).collect::<Vec<_>>()));
    let [shown_a, shown_b] = [a, b].map(|kernel| {
        let [params, results] = types(kernel)
            .map(|list| list.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
        format!("({params}) -> ({results})")
    });
    if of_a == of_b { Ok(()) } else { Err(Obstacle::Signatures(shown_a, shown_b)) }
}

/// The run-time modes that differ for these functions.
fn modes(diff: &Diff<'_>, functions: &[Prepared<'_>; 2]) -> Vec<DenormalMode> {
    let is_dynamic = |function: &&Prepared<'_>| {
        function.plain.attributes().denormals().is_dynamic()
            && function.kernel().nodes().any(|(_, node)| node.is_float_arithmetic())
    };
    let resolved = |mode| {
        let dynamic = functions.iter().filter(is_dynamic);
        dynamic
            .map(|function| function.plain.attributes().denormals().resolve(mode))
            .collect::<Vec<_>>()
    };
    let mut modes = Vec::new();
    for mode in diff.denormal.unwrap_or(DenormalMode::DYNAMIC).concrete() {
        if !resolved(mode).is_empty()
            && modes.iter().all(|&earlier| resolved(earlier) != resolved(mode))
        {
            modes.push(mode);
        }
    }
    modes
}

fn vscales(
    diff: &Diff<'_>,
    candidates: [Candidate<'_>; 2],
    functions: &[Prepared<'_>; 2],
) -> Result<Vec<u32>, Obstacle> {
    let mut nodes =
        functions.iter().flat_map(|function| function.kernel().nodes()).map(|(_, node)| node);
    if !nodes.any(|node| node.ty().is_scalable() || matches!(node.op(), Op::Poly | Op::Vscale)) {
        return Ok(Vec::new());
    }
    let allows = |function: &Candidate<'_>, vscale: u32| {
        function.vscales().contains(&vscale) && (!function.is_llvm() || vscale.is_power_of_two())
    };
    let mut vscales = diff.vscale.map_or(VSCALES.to_vec(), |only| vec![only]);
    vscales.retain(|&vscale| candidates.iter().all(|function| allows(function, vscale)));
    match vscales.is_empty() {
        true => Err(Obstacle::cannot_run(
            "LLVM takes only a vscale that is a power of two within `vscale_range`",
        )),
        false => Ok(vscales),
    }
}

/// Each item, or one `None` if there are none.
fn each<T: Copy>(items: &[T]) -> impl Iterator<Item = Option<T>> {
    items.iter().copied().map(Some).chain(items.is_empty().then_some(None))
}

/// The sampled stages of a search, and the count of all its inputs if those are tried after them.
fn stages(diff: &Diff<'_>, search: &Search<'_>) -> (Vec<(Stage, u64)>, Option<u64>) {
    let (space, effort) = (&search.space, if search.is_batched() { BATCHED } else { ONE_BY_ONE });
    let scaled =
        |count: u64| (count * FULL_RATE_LANES).div_ceil(FULL_RATE_LANES.max(space.lanes() as u64));
    let samples =
        diff.samples.unwrap_or(scaled(effort.samples)).min(space.size().unwrap_or(u64::MAX));
    let short = if space.has_counts() { samples / 2 } else { 0 };
    let edges = space.edge_cases().min(scaled(effort.samples));
    let all = space.size().filter(|&size| size <= diff.samples.unwrap_or(effort.exhaustive));
    (vec![(Stage::Edges, edges), (Stage::Short, short), (Stage::Samples, samples - short)], all)
}

pub(super) fn compare<'c>(
    diff: &Diff<'_>,
    [a, b]: [Candidate<'c>; 2],
) -> Result<Verdict, Obstacle> {
    let prepare = |mode: Option<DenormalMode>| -> Result<_, Obstacle> {
        let prepare = |function: Candidate<'c>, side| {
            function.prepare(side, mode.unwrap_or_default(), diff.optional_flush)
        };
        Ok([prepare(a, Side::A)?, prepare(b, Side::B)?])
    };
    let functions = prepare(None)?;
    check_signatures(functions[0].plain, functions[1].plain, a.is_llvm() || b.is_llvm())?;
    let (modes, vscales) = (modes(diff, &functions), vscales(diff, [a, b], &functions)?);
    let mut statements = functions.iter().flat_map(|function| function.plain.body().walk());
    let has_loop = statements.any(|statement| matches!(statement.effect(), Effect::For(_)));
    let machine =
        Machine::default().with_step_limit(if has_loop { diff.step_limit } else { u64::MAX });

    let mut pairs = Vec::new();
    for denormal in each(&modes) {
        let [a, b] = prepare(denormal)?;
        pairs.extend(each(&vscales).map(|vscale| {
            let machine = machine
                .clone()
                .with_denormal(denormal.unwrap_or_default())
                .with_vscale(vscale.unwrap_or(1));
            Pair { a: a.clone(), b: b.clone(), machine, denormal, vscale }
        }));
    }
    let (mut tally, is_exhaustive) = run(diff, &pairs)?;
    if let Some(difference) = tally.difference.take() {
        return Ok(Verdict::Differs(difference));
    }
    let choices = pairs.iter().map(|pair| pair.b.choices().len() as u64);
    let sampled_choices = choices.filter(|&count| count > 2).max().unwrap_or(0);
    let Tally { calls, open, refused, over_limit, undecided, excuse, .. } = tally;
    match (undecided, calls) {
        (Some(arguments), _) => Err(Obstacle::Undecided(arguments)),
        (_, 0) => Err(Obstacle::CannotRun(format!(
            "no call could be compared: {}",
            excuse.unwrap_or("there were no samples".into())
        ))),
        _ => Ok(Verdict::Same(Coverage {
            is_exhaustive,
            calls,
            open,
            refused,
            over_limit,
            sampled_choices,
            modes,
            vscales,
        })),
    }
}

/// Samples in every mode before it tries all inputs in any, since most differences show at once.
fn run(diff: &Diff<'_>, pairs: &[Pair<'_>]) -> Result<(Tally, bool), Obstacle> {
    let mut searches =
        pairs.iter().map(|pair| Search::new(pair, diff.seed)).collect::<Result<Vec<_>, _>>()?;
    let (sampled, sizes): (Vec<_>, Vec<_>) =
        searches.iter().map(|search| stages(diff, search)).unzip();
    let sizes: Option<Vec<u64>> = sizes.into_iter().collect();
    let counts = sampled.iter().flatten().map(|stage| &stage.1).chain(sizes.iter().flatten());
    let (total, done) =
        (counts.fold(0u64, |total, &count| total.saturating_add(count)), AtomicU64::new(0));
    let advance = |count| (diff.progress)(done.fetch_add(count, Ordering::Relaxed) + count, total);

    let mut samples = Tally::default();
    for (search, stages) in searches.iter_mut().zip(sampled) {
        for (stage, count) in stages {
            samples.add(search.run(stage, count, &advance)?);
            if samples.difference.is_some() {
                return Ok((samples, false));
            }
        }
    }
    let Some(sizes) = sizes.filter(|_| samples.over_limit == 0 && samples.undecided.is_none())
    else {
        return Ok((samples, false));
    };
    let mut all = Tally::default();
    for (search, size) in searches.iter_mut().zip(sizes) {
        let found = search.run(Stage::Everything, size, &advance)?;
        let is_complete = found.calls + found.refused == size && found.difference.is_none();
        all.add(found);
        if !is_complete {
            samples.add(all);
            return Ok((samples, false));
        }
    }
    Ok((all, true))
}
