//! Sharing the inputs of a sweep among threads.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use samebits_fpenv::{DenormalMode, Float};
use samebits_types::{F32, ScalarFloatMode};

use super::estimate::BLOCK;
use super::filter::Filter;
use super::inputs::Domain;
use super::pairs::{self, Screen};
use super::report::{Tally, Worst};
use super::{Subject, Sweep};
use crate::Error;

/// The consecutive inputs that one task takes, and the samples.
const RUN_TASK: u64 = 1 << 21;
const SAMPLE_TASK: u64 = 1 << 14;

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
    done: AtomicU64,
}

fn merge(tallies: impl ParallelIterator<Item = Result<Tally, Error>>) -> Result<Tally, Error> {
    tallies.try_reduce(Tally::default, |a, b| Ok(a.merge(b)))
}

fn twice(inputs: impl IntoIterator<Item = u64>) -> Vec<Call> {
    inputs.into_iter().map(|bits| [bits; 2]).collect()
}

impl<'a> Job<'a> {
    pub fn new(
        sweep: Sweep<'a>,
        domains: impl Iterator<Item = Domain>,
        mode: DenormalMode,
    ) -> Self {
        let (domains, [worst, done]) = (Vec::from_iter(domains), [0; 2].map(AtomicU64::new));
        Self { sweep, format: domains[0].format, domains, mode, worst, done }
    }

    /// The number of inputs.
    pub fn size(&self) -> u128 {
        self.domains.iter().map(Domain::size).fold(1, u128::saturating_mul)
    }

    fn samples(&self, seed: u64, count: u64) -> Vec<Call> {
        match &self.domains[..] {
            [bases, exponents] => pairs::samples([bases, exponents], seed, count as usize),
            domains => twice(domains[0].samples(self.sweep.function, seed, count as usize)),
        }
    }

    pub fn sampled(&self, subject: &impl Subject, count: u64) -> Result<Tally, Error> {
        let hard_cases = match &self.domains[..] {
            [bases, exponents] => pairs::hard_cases([bases, exponents]),
            domains => twice(domains[0].hard_cases(self.sweep.function)),
        };
        let total = count.saturating_add(hard_cases.len() as u64);
        let samples = |task: u64| {
            let seed = self.sweep.seed.rotate_left(32) ^ task;
            self.samples(seed, SAMPLE_TASK.min(count - task * SAMPLE_TASK))
        };
        let hard_cases = hard_cases.par_chunks(SAMPLE_TASK as usize).map(<[Call]>::to_vec);
        let batches =
            hard_cases.chain((0..count.div_ceil(SAMPLE_TASK)).into_par_iter().map(samples));
        merge(batches.map_with(subject.clone(), |subject, calls| {
            self.listed(subject, &calls).inspect(|tally| self.advance(tally, total))
        }))
    }

    pub fn exhaustive(&self, subject: &impl Subject) -> Result<Tally, Error> {
        // The filters work best with a good guess at the worst error. The guess is not counted.
        self.listed(&mut subject.clone(), &self.samples(0, SAMPLE_TASK))?;

        let advance = |tally: &Tally| self.advance(tally, self.size() as u64);
        let pieces = |domain: &Domain| -> Vec<RangeInclusive<u64>> {
            domain.runs.iter().flat_map(|run| aligned_pieces(run.clone(), RUN_TASK)).collect()
        };
        // Tasks are handed out in order, so that threads share the cheap and the costly ranges.
        if let [bases, exponents] = &self.domains[..] {
            let (screen, runs) = (Screen::new(self.format, self.mode), pieces(exponents));
            let bases = bases.runs.iter().cloned().flatten();
            let tasks = bases.flat_map(|x| runs.iter().map(move |run| (x, run.clone())));
            return merge(tasks.par_bridge().map_init(
                || subject.clone(),
                |subject, (x, run)| self.row(subject, screen.as_ref(), x, run).inspect(advance),
            ));
        }
        merge(pieces(&self.domains[0]).into_iter().par_bridge().map_init(
            || (subject.clone(), Filter::new(self.sweep.function, self.mode)),
            |(subject, filter), task| self.run(subject, filter, task).inspect(advance),
        ))
    }

    fn run(
        &self,
        subject: &mut impl Subject,
        filter: &mut Filter,
        run: RangeInclusive<u64>,
    ) -> Result<Tally, Error> {
        let (mut tally, mut inputs, mut results) = (Tally::default(), [0; BLOCK], [0; BLOCK]);
        for block in aligned_pieces(run, BLOCK as u64) {
            if self.format != F32 || block.end() - block.start() + 1 < BLOCK as u64 {
                tally = tally.merge(self.listed(subject, &twice(block))?);
                continue;
            }
            let first = *block.start() as u32;
            inputs.iter_mut().enumerate().for_each(|(lane, input)| *input = first + lane as u32);
            subject.run_32(&inputs, &mut results)?;
            let settled = filter.screen(first, &results, self.worst(), |lane| {
                self.judge(&mut tally, [inputs[lane].into(); 2], results[lane].into())
            })?;
            tally = tally.merge(Tally { inputs: BLOCK as u64, correct: settled, worst: None });
        }
        Ok(tally)
    }

    /// One base against a run of exponents.
    fn row(
        &self,
        subject: &mut impl Subject,
        screen: Option<&Screen>,
        x: u64,
        run: RangeInclusive<u64>,
    ) -> Result<Tally, Error> {
        let (mut tally, bases, mut results) = (Tally::default(), [x; BLOCK], [0; BLOCK]);
        for block in aligned_pieces(run, BLOCK as u64) {
            let exponents: Vec<u64> = block.collect();
            let (count, is_settled) =
                (exponents.len(), screen.map(|it| it.for_base(x, self.worst())));
            subject.run(&[&bases[..count], &exponents], &mut results[..count])?;
            tally.inputs += count as u64;
            for (&y, &result) in exponents.iter().zip(&results) {
                if is_settled.as_ref().is_some_and(|is_settled| is_settled(y, result)) {
                    tally.correct += 1;
                } else {
                    self.judge(&mut tally, [x, y], result)?;
                }
            }
        }
        Ok(tally)
    }

    fn listed(&self, subject: &mut impl Subject, calls: &[Call]) -> Result<Tally, Error> {
        let mut tally = Tally { inputs: calls.len() as u64, ..Tally::default() };
        let [x, y] = [0, 1].map(|column| Vec::from_iter(calls.iter().map(|call| call[column])));
        let mut results = vec![0; calls.len()];
        subject.run(&[&x[..], &y][..self.domains.len()], &mut results)?;
        for (&call, result) in calls.iter().zip(results) {
            self.judge(&mut tally, call, result)?;
        }
        Ok(tally)
    }

    fn worst(&self) -> f64 {
        f64::from_bits(self.worst.load(Ordering::Relaxed))
    }

    /// Asks the exact oracle, and gives the largest error so far.
    fn judge(&self, tally: &mut Tally, call: Call, result: u64) -> Result<f64, Error> {
        let float = |bits: u64| Float::from_bits(self.format, bits);
        let (arguments, arity, result) = (call.map(float), self.domains.len(), float(result));
        let error = self.sweep.function.error(&arguments[..arity], result.bits(), self.mode)?;
        tally.correct += u64::from(error.is_correct());
        tally.consider(Worst { arguments, arity, result, error });
        let worst = self.worst();
        if error.ulps() > worst {
            self.worst.fetch_max(error.ulps().to_bits(), Ordering::Relaxed);
        }
        Ok(worst.max(error.ulps()))
    }

    fn advance(&self, tally: &Tally, total: u64) {
        let done = self.done.fetch_add(tally.inputs, Ordering::Relaxed) + tally.inputs;
        (self.sweep.progress)(done, total);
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
