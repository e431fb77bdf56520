//! What two functions of LLVM IR need beyond two kernels: settings, rewriting flags and optional flushing.

use samebits_llvm::{FastMath, Function, Role, settings};

use super::plan::{self, Plan};
use super::reals;
use super::side::Pair;
use super::verdict::Basis;
use super::{Coverage, Diff, Difference, Obstacle, Side, Verdict};

/// The samples of a first setting that does not cover every call, and of each later one.
const FIRST_SAMPLES: u64 = 1 << 16;
const LATER_SAMPLES: u64 = 1 << 12;
/// This many settings are tried even if the time is up.
const MIN_SETTINGS: usize = 16;
/// That ends once they have had so many nodes. If time is limited, one that has so many gets no trials.
const MAX_HURRIED_SIZE: usize = 1 << 14;

pub(super) fn compare(diff: &Diff<'_>, [a, b]: [&Function; 2]) -> Result<Verdict, Obstacle> {
    if a.kernel().is_ok() && b.kernel().is_ok() {
        return with_flushing(diff, [a, b]);
    }
    let refusal = |(role, error)| {
        Obstacle::Refused(if role == Role::Original { Side::A } else { Side::B }, error)
    };
    let mut all = settings(a, b).map_err(refusal)?;
    let (mut coverage, mut obstacle, mut tried, mut size) = (None::<Coverage>, None, 0, 0);
    while ((tried < MIN_SETTINGS && size < MAX_HURRIED_SIZE) || !diff.is_late())
        && let Some([a, b]) = all.next()
    {
        let Some(setting) = a.setting() else { break };
        if setting.is_complete() {
            return with_flushing(diff, [&a, &b]);
        }
        let samples = diff.samples.unwrap_or(FIRST_SAMPLES).min(if tried == 0 {
            u64::MAX
        } else {
            LATER_SAMPLES
        });
        let nodes = [&a, &b]
            .iter()
            .flat_map(|it| it.kernel())
            .map(|it| it.nodes().len())
            .max()
            .unwrap_or(0);
        let has_trials = setting.count().is_none_or(|count| count <= 2)
            && (diff.deadline.is_none() || nodes < MAX_HURRIED_SIZE);
        let brief = Diff {
            samples: Some(samples),
            is_brief: true,
            has_trials,
            solver: diff.solver.filter(|_| tried == 0),
            ..*diff
        };
        tried += 1;
        size += nodes;
        match with_flushing(&brief.with_share(all.remaining().div_ceil(2) + 1), [&a, &b]) {
            Ok(Verdict::Same(mut found)) => {
                found.limit_to(setting, diff.solver.is_some());
                coverage = Some(coverage.map_or(found.clone(), |all| all.joined(found)));
            }
            Ok(verdict) => return Ok(verdict),
            // A setting may be one that the function is not meant for.
            Err(found @ (Obstacle::AlwaysUndefined(_) | Obstacle::NotReal)) => {
                _ = obstacle.get_or_insert(found)
            }
            Err(found) => return Err(found),
        }
    }
    if let Some(name) = all.added_noalias() {
        let claim =
            format!("B has `noalias` on `{name}`, which A lets another pointer or a callee reach");
        return Ok(Verdict::Differs(Difference::of_flags(claim)));
    }
    coverage.map(Verdict::Same).ok_or_else(|| obstacle.unwrap_or(Obstacle::AlwaysUndefined(0)))
}

/// Says so if a difference is only that a result was not flushed, and prefers one that is more.
fn with_flushing(diff: &Diff<'_>, functions: [&Function; 2]) -> Result<Verdict, Obstacle> {
    let flushes = |it: &&Function| {
        it.kernel().is_ok_and(|it| it.attributes().denormals() != Default::default())
    };
    let difference = match with_flags(diff, functions)? {
        Verdict::Differs(difference) if !diff.optional_flush && functions.iter().any(flushes) => {
            difference
        }
        verdict => return Ok(verdict),
    };
    Ok(Verdict::Differs(match with_flags(&diff.with_optional_flush(true), functions) {
        Ok(Verdict::Same(_)) => difference.noted(
            "LLVM allows this, since it need not flush a result; `--optional-flush` allows it too",
        ),
        Ok(Verdict::Differs(other)) if other.arguments() != difference.arguments() => other,
        _ => difference,
    }))
}

fn with_flags(diff: &Diff<'_>, [a, b]: [&Function; 2]) -> Result<Verdict, Obstacle> {
    let (candidates, rewritten) = ([a.into(), b.into()], a.may_be_rewritten());
    let is_rewritable = rewritten.contains(&true);
    let has_new_promise = !(b.flags() - a.flags() - FastMath::REWRITING).is_empty();
    let exact = plan::compare(
        &Diff { searches_briefly: is_rewritable && !has_new_promise, ..*diff },
        candidates,
        None,
    );
    let is_same = matches!(exact, Ok(Verdict::Same(_)));
    let added = b.flags_added_to(a);
    if !added.is_empty() && (is_same || is_rewritable) && b.may_be_rewritten().contains(&true) {
        let flags = format!("B has `{added}`, which allows rewrites that A does not");
        return Ok(Verdict::Differs(Difference::of_flags(flags)));
    } else if !is_rewritable
        || !matches!(exact, Ok(Verdict::Differs(_)) | Err(Obstacle::Undecided(_)))
    {
        return exact;
    }
    // Other bits may come from a new `nnan`, `ninf` or `nsz`, which real numbers do not show.
    if has_new_promise && matches!(&exact, Ok(Verdict::Differs(it)) if !it.is_beyond_signs()) {
        return exact;
    }

    let rest = Diff {
        is_rewritten: true,
        is_brief: true,
        solver: None,
        samples: Some(diff.samples.unwrap_or(FIRST_SAMPLES)),
        ..*diff
    };
    let plan = Plan::new(&rest, candidates, None)?;
    let mut coverage = match plan.sampled(&rest)? {
        Verdict::Same(coverage) => coverage,
        verdict => return Ok(verdict),
    };
    let plan =
        Plan::new(&Diff { has_trials: false, searches_briefly: true, ..*diff }, candidates, None)?;
    let found = if let Ok(Verdict::Differs(it)) = &exact { Some(it) } else { None };
    let is_its_own = |pair: &&Pair<'_>| {
        found.is_some_and(|it| (it.denormal(), it.vscale()) == (pair.denormal, pair.vscale))
    };
    let pair = plan.pairs.iter().find(is_its_own).unwrap_or(&plan.pairs[0]);
    match reals::compare(pair, diff, rewritten, found.map_or(&[], |it| it.arguments()))? {
        Ok(0) => return Err(Obstacle::NotReal),
        Ok(samples) => coverage.basis = Basis::Flags(a.flags() & FastMath::REWRITING, samples),
        Err(difference) => return Ok(Verdict::Differs(difference)),
    }
    coverage.unproved = diff.solver.map(|_| "the bits differ".into());
    Ok(Verdict::Same(coverage))
}
