//! Sharing the inputs of a sweep among shards and threads.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use samebits_fpenv::{DenormalMode, Float};
use samebits_types::{F32, ScalarFloatMode};

use super::estimate::{BLOCK, Lanes};
use super::filter::{Filter, Settled};
use super::guarded::Guarded;
use super::inputs::Domain;
use super::mode_change::ModeLog;
use super::pairs::{self, Screen};
use super::profile::{Axis, LEAST_VISIBLE_ULPS, Profile};
use super::report::Results;
use super::tally::{Tally, Worst};
use super::{Subject, Sweep, WideFunction};
use crate::Error;
use crate::oracle::{Comparison, Function, as_read};
use crate::shard::Shard;
use crate::shard::json::Number;
use samebits_run::float_mode::in_default_mode;

/// The most consecutive inputs that one task takes, and the samples.
const RUN_TASK: u64 = 1 << 21;
const SAMPLE_TASK: u64 = 1 << 14;
/// The exponents that a subject is given at once.
const ROW_BATCH: u64 = 1 << 15;
/// Fewer inputs are cut into shorter runs, to make about this many tasks.
const TASKS: u64 = 1 << 11;
/// With no shards to deal to, this many for each thread will do. Long tasks suit a worker process.
const TASKS_PER_THREAD: u64 = 32;

/// Its samples and hard cases cover every size, so they serve for a function that we do not know.
const GENERIC: Function = Function::Tanh;

/// The arguments of one call. A function of one has it twice.
type Call = [u64; 2];

pub(super) struct Job<'a> {
    sweep: Sweep<'a>,
    format: ScalarFloatMode,
    /// One for each parameter.
    domains: Vec<Domain>,
    mode: DenormalMode,
    /// The bits of the largest error that any thread has seen.
    worst: AtomicU64,
    profile: Option<Profile>,
    done: AtomicU64,
    changes: ModeLog,
}

fn merge(tallies: impl ParallelIterator<Item = Result<Tally, Error>>) -> Result<Tally, Error> {
    tallies.try_reduce(Tally::default, |a, b| Ok(a.merge(b)))
}

fn twice(inputs: impl IntoIterator<Item = u64>) -> Vec<Call> {
    inputs.into_iter().map(|bits| [bits; 2]).collect()
}

impl<'a> Job<'a> {
    pub fn new(sweep: Sweep<'a>, domains: Vec<Domain>, mode: DenormalMode) -> Self {
        let (format, [worst, done]) = (domains[0].format, [0; 2].map(AtomicU64::new));
        let axis = Axis::new(format, domains[0].range().map(|ends| ends.map(Number)));
        let floor = if sweep.metric.is_none() { LEAST_VISIBLE_ULPS } else { 0.0 };
        let profile = sweep.profile.then(|| Profile::new(axis, floor));
        Self { sweep, format, domains, mode, worst, profile, done, changes: ModeLog::default() }
    }

    pub fn finish(self, tally: Tally, subject: &impl Subject) -> Results {
        let changes = [self.changes.take(self.format), subject.take_mode_change()];
        let profile = self.profile.map_or(Vec::new(), Profile::finish);
        Results { tally, profile, mode_change: changes.into_iter().flatten().min() }
    }

    /// Does one of the tasks that make up `total` inputs, and reports the progress.
    fn task(
        &self,
        total: u64,
        work: impl FnOnce() -> Result<Tally, Error>,
    ) -> Result<Tally, Error> {
        let tally = in_default_mode(work)?;
        let done = self.done.fetch_add(tally.inputs, Ordering::Relaxed) + tally.inputs;
        // `total` counts the inputs of all shards, of which this one has about its share.
        (self.sweep.progress)(done, done.max(total / u64::from(self.sweep.shard.count())));
        Ok(tally)
    }

    fn guarded<S: Subject>(&self, subject: &S) -> Guarded<'_, S> {
        Guarded(subject.clone(), &self.changes)
    }

    /// The number of inputs, in all shards.
    pub fn size(&self) -> u128 {
        self.domains.iter().map(Domain::size).fold(1, u128::saturating_mul)
    }

    /// The function, if results can be screened by their distance in ulps from estimates of it.
    fn screened(&self) -> Option<Function> {
        self.sweep
            .standard
            .function()
            .filter(|_| self.sweep.metric.is_none() && !self.sweep.has_other_errors())
    }

    fn samples(&self, seed: u64, count: u64) -> Vec<Call> {
        let (function, count) = (self.sweep.standard.function(), count as usize);
        match &self.domains[..] {
            [bases, exponents] if function == Some(Function::Pow) => {
                pairs::samples([bases, exponents], seed, count)
            }
            [x, y] if function.is_some() => {
                pairs::points([x, y], function.unwrap_or(GENERIC), seed, count)
            }
            [x, y] => {
                // Samples take turns by kind, and each kind should meet the others.
                let mut second = y.samples(GENERIC, !seed, count);
                second[..count / 2].reverse();
                x.samples(GENERIC, seed, count).into_iter().zip(second).map(Call::from).collect()
            }
            domains => twice(domains[0].samples(function.unwrap_or(GENERIC), seed, count)),
        }
    }

    /// What this shard found, and the number of inputs in all shards.
    pub fn sampled(&self, subject: &impl Subject, count: u64) -> Result<(Tally, u64), Error> {
        let (shard, function) = (self.sweep.shard, self.sweep.standard.function());
        let hard_cases = match &self.domains[..] {
            [bases, exponents] => pairs::hard_cases([bases, exponents]),
            domains => twice(domains[0].hard_cases(function.unwrap_or(GENERIC))),
        };
        let total = count.saturating_add(hard_cases.len() as u64);
        let own: Vec<Call> =
            shard.tasks(hard_cases.len() as u64).map(|case| hard_cases[case as usize]).collect();
        let samples = |task: u64| {
            let seed = self.sweep.seed.rotate_left(32) ^ task;
            in_default_mode(|| self.samples(seed, SAMPLE_TASK.min(count - task * SAMPLE_TASK)))
        };
        let hard_cases = own.par_chunks(SAMPLE_TASK as usize).map(<[Call]>::to_vec);
        let tasks = shard.tasks(count.div_ceil(SAMPLE_TASK)).par_bridge();
        let listed =
            |subject: &mut _, calls: Vec<Call>| self.task(total, || self.listed(subject, &calls));
        let tallies = hard_cases.chain(tasks.map(samples)).map_with(self.guarded(subject), listed);
        Ok((merge(tallies)?, total))
    }

    pub fn exhaustive(&self, subject: &impl Subject) -> Result<Tally, Error> {
        // A task is a run of inputs, or one base with a run of exponents.
        let tasks = match self.sweep.shard {
            Shard::WHOLE => TASKS.min(TASKS_PER_THREAD * rayon::current_num_threads() as u64),
            _ => TASKS,
        };
        let length = (self.size() as u64 / tasks).next_power_of_two().clamp(BLOCK as u64, RUN_TASK);
        let is_own = |first: u64| {
            self.sweep.shard.owns(if self.domains.len() == 1 { first / length } else { first })
        };
        // The filters work best with a good guess at the worst error. The guess is not counted, and
        // it must come from this shard, whose own worst case it would otherwise hide.
        let mut guesses = self.samples(0, SAMPLE_TASK.min(self.size() as u64 / 64));
        guesses.retain(|call| is_own(call[0]));
        if !guesses.is_empty() {
            self.listed(&mut self.guarded(subject), &guesses)?;
        }

        let total = self.size() as u64;
        let pieces = |domain: &Domain| -> Vec<RangeInclusive<u64>> {
            domain.runs.iter().flat_map(|run| aligned_pieces(run.clone(), length)).collect()
        };
        // Tasks are handed out in order, so that threads share the cheap and the costly ranges.
        if let [bases, exponents] = &self.domains[..] {
            let screen = self.screened().and_then(|it| Screen::new(it, self.format, self.mode));
            let runs = pieces(exponents);
            let bases = bases.runs.iter().cloned().flatten().filter(|&x| is_own(x));
            let tasks = bases.flat_map(|x| runs.iter().map(move |run| (x, run.clone())));
            return merge(tasks.par_bridge().map_init(
                || (self.guarded(subject), [0; 3].map(|_| vec![0; ROW_BATCH as usize])),
                |(subject, columns), (x, run)| {
                    self.task(total, || self.row(subject, columns, screen.as_ref(), x, run))
                },
            ));
        }
        let filtered = self.screened().filter(|_| self.format == F32);
        let tasks = pieces(&self.domains[0]).into_iter().filter(|run| is_own(*run.start()));
        let filter = || filtered.map(|it| in_default_mode(|| Filter::new(it, self.mode)));
        merge(tasks.par_bridge().map_init(
            || (self.guarded(subject), filter()),
            |(subject, filter), run| self.task(total, || self.run(subject, filter.as_mut(), run)),
        ))
    }

    /// A run of inputs. If they are f32, `filter` may settle most.
    fn run(
        &self,
        subject: &mut Guarded<'_, impl Subject>,
        filter: Option<&mut Filter>,
        run: RangeInclusive<u64>,
    ) -> Result<Tally, Error> {
        let Some(filter) = filter else {
            let add = |all: Tally, piece| Ok(all.merge(self.listed(subject, &twice(piece))?));
            return aligned_pieces(run, SAMPLE_TASK).try_fold(Tally::default(), add);
        };
        let (mut tally, last) = (Tally::default(), *run.end() as u32);
        let Lanes(results) = &mut Lanes([0; BLOCK]);
        for block in aligned_pieces(run, BLOCK as u64) {
            let (start, end) = (*block.start(), *block.end());
            let count = (end - start + 1) as usize;
            subject.run_consecutive(start as u32..=last, &mut results[..count])?;
            let mut judge = |lane: usize| {
                self.judge(&mut tally, [start + lane as u64; 2], results[lane].into())
            };
            let has_one_threshold =
                self.profile.as_ref().is_none_or(|it| it.are_together(start, end));
            let settled = if count == BLOCK && has_one_threshold {
                filter.screen(start as u32, results, self.enter(start), |lane| {
                    judge(lane).map(|()| self.threshold(start))
                })?
            } else {
                (0..count).try_for_each(judge).map(|()| Settled::default())?
            };
            tally.inputs += count as u64;
            tally.correct += settled.correct;
            tally.wrong_specials += settled.wrong_specials;
        }
        Ok(tally)
    }

    /// One base against a run of exponents. `columns` is room for the arguments and results.
    fn row(
        &self,
        subject: &mut Guarded<'_, impl Subject>,
        columns: &mut [Vec<u64>; 3],
        screen: Option<&Screen>,
        x: u64,
        run: RangeInclusive<u64>,
    ) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        for piece in aligned_pieces(run, ROW_BATCH) {
            if self.sweep.wide.is_some() {
                tally = tally.merge(self.listed(subject, &Vec::from_iter(piece.map(|y| [x, y])))?);
                continue;
            }
            let count = (piece.end() - piece.start() + 1) as usize;
            let [bases, exponents, results] = columns.each_mut().map(|it| &mut it[..count]);
            bases.fill(x);
            exponents
                .iter_mut()
                .zip(*piece.start()..)
                .for_each(|(exponent, bits)| *exponent = bits);
            subject.run(&[bases, exponents], results)?;
            tally.inputs += count as u64;
            for (exponents, results) in exponents.chunks(BLOCK).zip(results.chunks(BLOCK)) {
                let is_settled = screen.map(|it| it.for_base(x, self.enter(x)));
                for (&y, &result) in exponents.iter().zip(results) {
                    if is_settled.as_ref().is_some_and(|is_settled| is_settled(y, result)) {
                        tally.correct += 1;
                    } else {
                        self.judge(&mut tally, [x, y], result)?;
                    }
                }
            }
        }
        Ok(tally)
    }

    fn listed(
        &self,
        subject: &mut Guarded<'_, impl Subject>,
        calls: &[Call],
    ) -> Result<Tally, Error> {
        let mut tally = Tally { inputs: calls.len() as u64, ..Tally::default() };
        let [x, y] = [0, 1].map(|column| Vec::from_iter(calls.iter().map(|call| call[column])));
        let mut results = vec![0; calls.len()];
        subject.run(&[&x[..], &y][..self.domains.len()], &mut results)?;
        let Some(wide) = self.sweep.wide else {
            calls
                .iter()
                .zip(results)
                .try_for_each(|(&call, result)| self.judge(&mut tally, call, result))?;
            return Ok(tally);
        };
        // With a constant format, the masks and shifts of each step are constants too.
        match self.format {
            F32 => self.compare_wide(F32, wide, calls, &results, &mut tally),
            format => self.compare_wide(format, wide, calls, &results, &mut tally),
        }?;
        Ok(tally)
    }

    #[inline(always)]
    fn compare_wide(
        &self,
        format: ScalarFloatMode,
        wide: &WideFunction,
        calls: &[Call],
        results: &[u64],
        tally: &mut Tally,
    ) -> Result<(), Error> {
        let mut rows = vec![[0.0; 2]; calls.len()];
        for (row, &[x, y]) in rows.iter_mut().zip(calls) {
            let first = as_read(Float::from_bits(format, x), self.mode);
            *row = [
                first,
                if x == y { first } else { as_read(Float::from_bits(format, y), self.mode) },
            ];
        }
        let values = wide.values(&rows)?;
        for (((&call, &result), x), value) in calls.iter().zip(results).zip(rows).zip(values) {
            let result = Float::from_bits(format, result);
            self.record(tally, call, &Comparison::with_exact(result, value, x, self.mode)?);
        }
        Ok(())
    }

    fn worst(&self) -> f64 {
        f64::from_bits(self.worst.load(Ordering::Relaxed))
    }

    /// An error below this, at the first argument `x`, would change nothing in the report.
    fn threshold(&self, x: u64) -> f64 {
        self.profile
            .as_ref()
            .map_or(f64::INFINITY, |profile| profile.threshold(x))
            .min(self.worst())
    }

    /// Notes that `x` was tried, even if no result there comes to be judged, and gives its threshold.
    fn enter(&self, x: u64) -> f64 {
        self.profile.iter().for_each(|profile| profile.record(x, 0.0));
        self.threshold(x)
    }

    /// Asks the exact oracle, unless the result is plainly correct and not the worst.
    fn judge(&self, tally: &mut Tally, call: Call, result: u64) -> Result<(), Error> {
        let arguments = call.map(|bits| Float::from_bits(self.format, bits));
        let point = self.sweep.standard.at(arguments, self.mode);
        // IEEE 754 gives a NaN for a signalling one even in `pow(1, x)`, and C23 allows either.
        let signals =
            call[..self.domains.len()].iter().any(|&bits| self.format.is_signalling(bits));
        let is_quieted = self.domains.len() == 2
            && signals
            && self.format.is_nan(result)
            && !self.format.is_signalling(result);
        if is_quieted || (self.screened().is_some() && point.settles(result, self.enter(call[0]))) {
            tally.correct += 1;
            return Ok(());
        }
        self.record(tally, call, &point.compare(result)?);
        Ok(())
    }

    #[inline(always)]
    fn record(&self, tally: &mut Tally, call: Call, comparison: &Comparison) {
        let (result, error) = (comparison.result(), comparison.error());
        let measure = self.sweep.metric.map_or(error.ulps(), |it| comparison.measured_by(it));
        tally.correct += u64::from(error.is_correct());
        let arguments = call.map(|bits| Float::from_bits(result.format(), bits));
        let case = Worst { arguments, arity: self.domains.len(), result, error, measure };
        tally.consider(case);
        if self.sweep.has_other_errors() {
            tally.consider_others(case, comparison.true_value());
        }
        self.profile.iter().for_each(|profile| profile.record(call[0], measure));
        tally.wrong_specials += u64::from(error.ulps().is_infinite());
        // An infinite error must not hide the largest finite one.
        if measure > self.worst() && measure.is_finite() {
            self.worst.fetch_max(measure.to_bits(), Ordering::Relaxed);
        }
    }
}

/// `run` cut at the multiples of `size`.
fn aligned_pieces(
    run: RangeInclusive<u64>,
    size: u64,
) -> impl Iterator<Item = RangeInclusive<u64>> {
    let (first, last) = run.into_inner();
    (first / size..=last / size)
        .map(move |piece| first.max(piece * size)..=last.min(piece * size + (size - 1)))
}
