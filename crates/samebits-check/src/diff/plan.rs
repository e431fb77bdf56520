//! Which modes, vector lengths and inputs a comparison tries.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Effect, Kernel, Op};
use samebits_interp::Machine;
use samebits_llvm::{Modelling, Role};
use samebits_types::Type;

use super::inputs::Stage;
use super::obstacle::{signature_text, types};
use super::proof::{Proof, prove};
use super::search::Search;
use super::side::{Erased, Pair, Prepared, Trial};
use super::tally::{Findings, Tally};
use super::trials::TrialColumns;
use super::verdict::Basis;
use super::{Candidate, Coverage, Diff, Obstacle, Side, Verdict, arrays};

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
/// Each kind of trial gets one sample for this many calls, since its models are larger.
const CALLS_PER_TRIAL: u64 = 8;
/// How many seeds are worth trying with one input, which is also the fewest samples of a trial.
const SEEDS: u64 = 1 << 10;
/// The inputs that are timed to tell whether all of them can be tried within the budget.
const TIMED_INPUTS: u64 = 1 << 22;
/// The most counts that each get a stage of long calls, and lanes that each get a stage as poison.
const MAX_STAGES: usize = 16;

fn check_signatures(a: &Kernel, b: &Kernel, is_llvm: bool) -> Result<(), Obstacle> {
    // LLVM's integers have no sign.
    let signless = |ty: Type| {
        ty.element().int().filter(|_| is_llvm).map_or(ty, |int| ty.with_element(int.signed()))
    };
    let [of_a, of_b] = [a, b].map(|kernel| {
        let plain = |ty| signless(arrays::renamed(ty, kernel, a));
        types(kernel).map(|list| list.into_iter().map(plain).collect::<Vec<_>>())
    });
    let [shown_a, shown_b] = [a, b].map(types).map(signature_text);
    if of_a == of_b { Ok(()) } else { Err(Obstacle::Signatures(shown_a, shown_b)) }
}

/// The run-time modes that differ for these functions.
fn modes(diff: &Diff<'_>, functions: &[Prepared<'_>; 2]) -> Vec<DenormalMode> {
    let is_dynamic = |function: &&Prepared<'_>| {
        function.plain.attributes().denormals().is_dynamic()
            && function.kernel().has_float_arithmetic()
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

/// A stage, and how many of its inputs are tried.
type Stages = Vec<(Stage, u64)>;

/// The sampled stages of a search, and the count of all its inputs if those are tried after them.
fn stages(diff: &Diff<'_>, search: &Search<'_>) -> (Stages, Option<u64>) {
    let (space, effort) = (&search.space, if search.is_batched() { BATCHED } else { ONE_BY_ONE });
    let scaled =
        |count: u64| (count * FULL_RATE_LANES).div_ceil(FULL_RATE_LANES.max(space.lanes() as u64));
    let brief = diff.samples.filter(|_| diff.is_brief).map(|it| scaled(it).max(it.min(SEEDS / 4)));
    let (wanted, size) =
        (brief.or(diff.samples).unwrap_or(scaled(effort.samples)), space.size(None));
    let edges = space.edge_cases().min(brief.unwrap_or(scaled(effort.samples)));
    if search.pair.trial.is_some() {
        let worthwhile = size.map_or(u64::MAX, |size| size.saturating_mul(SEEDS));
        let samples = (wanted / CALLS_PER_TRIAL).max(SEEDS).min(worthwhile);
        let poisoned = space.trial.open_lanes().take(MAX_STAGES).filter_map(|lane| {
            let size = space.size(Some(lane)).filter(|&size| size <= wanted)?;
            Some((Stage::Everything(Some(lane)), size))
        });
        let sampled = [(Stage::Edges, edges.min(samples)), (Stage::Samples, samples)];
        return (sampled.into_iter().chain(poisoned).collect(), None);
    }
    let (samples, counts) = (wanted.min(size.unwrap_or(u64::MAX)), space.counts().count());
    let short = if counts > 0 { samples / 2 } else { 0 };
    let alone = space.counts().take(if counts > 1 { MAX_STAGES } else { 0 }).map(Some);
    let long = alone.chain([None]).map(|only| (Stage::Long(only), space.long_calls().len() as u64));
    let sampled = [(Stage::Edges, edges), (Stage::Short, short), (Stage::Samples, samples - short)];
    let all = size.filter(|&size| size <= diff.samples.unwrap_or(effort.exhaustive));
    (sampled.into_iter().chain(long).collect(), all)
}

/// Whether a pair's trials can show anything that its calls cannot.
fn is_needed(pair: &Pair<'_>) -> bool {
    match pair.trial {
        None => true,
        Some(Trial::Draws) => pair.b.kernel().use_counts()[pair.b.inputs().len() - 1] > 0,
        Some(Trial::Arguments) => TrialColumns::new(pair).open_lanes().next().is_some(),
    }
}

/// With a `closure`, both candidates are the kernel that it is compared with.
pub(super) fn compare<'c>(
    diff: &Diff<'_>,
    candidates: [Candidate<'c>; 2],
    closure: Option<Erased<'c>>,
) -> Result<Verdict, Obstacle> {
    let plan = Plan::new(diff, candidates, closure)?;
    let Some(solver) = diff.solver else { return plan.sampled(diff) };
    // Samples find most differences sooner than a solver does.
    let sampled = plan
        .sampled(&Diff { samples: Some(diff.samples.unwrap_or(BATCHED.samples / 16)), ..*diff });
    if !matches!(sampled, Ok(Verdict::Same(_)) | Err(Obstacle::AlwaysUndefined(_))) {
        return sampled;
    }
    let (started, plain) = (Instant::now(), plan.pairs.iter().filter(|pair| pair.trial.is_none()));
    let (mut verdict, unproved) =
        match plain.map(|pair| prove(pair, solver)).find(|it| !matches!(it, Proof::Same)) {
            Some(Proof::Differs(difference)) => return Ok(Verdict::Differs(difference)),
            Some(Proof::Open(why)) => (
                plan.sampled(&Diff {
                    deadline: diff.deadline.map(|it| it + started.elapsed()),
                    ..*diff
                })?,
                Some(why),
            ),
            _ => (sampled?, None),
        };
    if let Verdict::Same(coverage) = &mut verdict {
        coverage.basis =
            if unproved.is_some() { Basis::Calls } else { Basis::Proof(solver.to_string()) };
        coverage.unproved = unproved;
    }
    Ok(verdict)
}

/// Two functions in each mode, at each vector length and in each kind of trial.
pub(super) struct Plan<'c> {
    /// Those that make plain calls come first.
    pub pairs: Vec<Pair<'c>>,
    modes: Vec<DenormalMode>,
    vscales: Vec<u32>,
}

impl<'c> Plan<'c> {
    pub fn new(
        diff: &Diff<'_>,
        [a, b]: [Candidate<'c>; 2],
        closure: Option<Erased<'c>>,
    ) -> Result<Self, Obstacle> {
        let prepare = |mode: Option<DenormalMode>, trial: Option<Trial>| -> Result<_, Obstacle> {
            let modelling = |role| {
                Modelling::new(role)
                    .with_denormal(mode.unwrap_or_default())
                    .with_optional_flush(diff.optional_flush)
                    .with_argument_states(trial == Some(Trial::Arguments))
                    .with_seed(trial.is_some())
                    .with_rewriting(diff.is_rewritten)
                    .with_quiet_nans(!a.is_llvm())
            };
            Ok([
                a.prepare(Side::A, modelling(Role::Original))?,
                b.prepare(Side::B, modelling(Role::Replacement))?,
            ])
        };
        let functions = prepare(None, None)?;
        check_signatures(functions[0].plain, functions[1].plain, a.is_llvm() || b.is_llvm())?;
        let (modes, vscales) = (modes(diff, &functions), vscales(diff, [a, b], &functions)?);
        // A kernel has no poison and no arbitrary bits.
        let trials = [
            Some(None),
            (b.is_llvm() && diff.has_trials).then_some(Some(Trial::Draws)),
            (a.is_llvm() && b.is_llvm() && diff.has_trials).then_some(Some(Trial::Arguments)),
        ];

        let mut statements = functions.iter().flat_map(|function| function.plain.body().walk());
        let has_loop = statements.any(|statement| matches!(statement.effect(), Effect::For(_)));
        let steps =
            if has_loop { diff.step_limit.unwrap_or(Diff::DEFAULT_STEP_LIMIT) } else { u64::MAX };
        let mut pairs = Vec::new();
        for (trial, denormal) in trials
            .into_iter()
            .flatten()
            .flat_map(|trial| each(&modes).map(move |mode| (trial, mode)))
        {
            let [a, b] = if (denormal, trial) == (None, None) {
                functions.clone()
            } else {
                prepare(denormal, trial)?
            };
            let at_vscale = |vscale: Option<u32>| {
                let machine = Machine::default()
                    .with_denormal(denormal.unwrap_or_default())
                    .with_vscale(vscale.unwrap_or(1))
                    .with_step_limit(steps);
                Pair {
                    a: a.clone(),
                    b: b.clone(),
                    closure,
                    machine,
                    has_loop,
                    searches_briefly: diff.searches_briefly,
                    denormal,
                    vscale,
                    trial,
                }
            };
            pairs.extend(each(&vscales).map(at_vscale).filter(is_needed));
        }
        Ok(Self { pairs, modes, vscales })
    }

    /// What the calls and the trials show.
    pub fn sampled(&self, diff: &Diff<'_>) -> Result<Verdict, Obstacle> {
        let (pairs, plain) = (&self.pairs, self.pairs[0].a.plain);
        let has_arrays = types(plain).concat().iter().any(|ty| ty.is_array());
        let mut found =
            Box::new(if has_arrays { arrays::run(diff, pairs) } else { run(diff, pairs) }?);
        let tally = &mut found.calls;
        if let Some(difference) = tally.difference.take() {
            return Ok(Verdict::Differs(difference));
        }
        let choices = pairs.iter().map(|pair| pair.b.choices().len() as u64);
        let sampled_choices = choices.filter(|&count| count > 2).max().unwrap_or(0);
        let has_pointer = !has_arrays
            && plain.params().iter().any(|param| param.ty().element().pointer().is_some());
        match (tally.undecided.take(), tally.calls) {
            (Some(arguments), _) => Err(Obstacle::Undecided(arguments)),
            (_, 0) => Err(Obstacle::CannotRun(format!(
                "no call could be compared: {}",
                tally.excuse.as_deref().unwrap_or("there were no samples")
            ))),
            (_, calls) if tally.vacuous == calls && !diff.is_rewritten => {
                Err(Obstacle::AlwaysUndefined(calls))
            }
            _ => {
                let (modes, vscales) = (self.modes.clone(), self.vscales.clone());
                Ok(Verdict::Same(Coverage {
                    found,
                    has_pointer,
                    sampled_choices,
                    modes,
                    vscales,
                    basis: Basis::Calls,
                    unproved: None,
                }))
            }
        }
    }
}

/// Samples in every mode before it tries all inputs in any, since most differences show at once.
fn run(diff: &Diff<'_>, pairs: &[Pair<'_>]) -> Result<Findings, Obstacle> {
    let mut searches =
        pairs.iter().map(|pair| Search::new(pair, diff)).collect::<Result<Vec<_>, _>>()?;
    let (sampled, sizes): (Vec<_>, Vec<_>) =
        searches.iter().map(|search| stages(diff, search)).unzip();
    // The pairs that make plain calls come first.
    let plain = pairs.iter().take_while(|pair| pair.trial.is_none()).count();
    let sizes: Option<Vec<u64>> = sizes.into_iter().take(plain).collect();
    let counts = sampled.iter().flatten().map(|stage| &stage.1).chain(sizes.iter().flatten());
    let (total, done) =
        (counts.fold(0u64, |total, &count| total.saturating_add(count)), AtomicU64::new(0));
    let advance = |count| (diff.progress)(done.fetch_add(count, Ordering::Relaxed) + count, total);

    let mut findings = Findings::default();
    let mut left = sampled.iter().flatten().filter(|stage| stage.1 > 0).count();
    for (search, stages) in searches.iter_mut().zip(sampled) {
        for (stage, count) in stages.into_iter().filter(|stage| stage.1 > 0) {
            // The first stages find the most, and so may take more than their share.
            search.deadline = diff.with_share(left.div_ceil(2)).deadline;
            left -= 1;
            findings.add(search.pair.trial, search.run(stage, count, &advance)?);
            if findings.calls.difference.is_some() {
                return Ok(findings);
            }
        }
    }
    let is_answered = findings.calls.over_limit == 0 && findings.calls.undecided.is_none();
    let Some(sizes) = sizes.filter(|_| is_answered) else { return Ok(findings) };
    searches.iter_mut().for_each(|search| search.deadline = diff.deadline);
    let inputs = sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
    if let Some(deadline) = diff.deadline.filter(|_| sizes[0] > TIMED_INPUTS) {
        let started = Instant::now();
        let timed = searches[0].run(Stage::Everything(None), TIMED_INPUTS, &|_| {})?;
        findings.calls.difference = timed.difference;
        // The timed inputs are on one core, and the rest are on all.
        let needed = started
            .elapsed()
            .mul_f64((inputs / TIMED_INPUTS) as f64 / rayon::current_num_threads() as f64);
        if findings.calls.difference.is_some() || Instant::now() + needed > deadline {
            return Ok(findings);
        }
    }
    let mut all = Tally::default();
    for (search, size) in searches.iter_mut().zip(sizes) {
        let found = search.run(Stage::Everything(None), size, &advance)?;
        let is_complete = found.calls + found.refused == size && found.difference.is_none();
        all.add(found);
        if !is_complete && all.difference.is_none() && diff.is_late() {
            return Ok(findings);
        } else if !is_complete {
            findings.calls.add(all);
            return Ok(findings);
        }
    }
    Ok(Findings { calls: all, is_exhaustive: true, ..findings })
}
