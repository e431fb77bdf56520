//! Measuring a function's error on all cores.

mod estimate;
mod filter;
mod inputs;
mod report;
mod subject;

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use samebits_fpenv::{DenormalMode, Float};
use samebits_graph::{Bounds, Kernel};
use samebits_interp::{Bulk, Engine, Machine};
use samebits_types::{F32, ScalarFloatMode};

pub use report::{Report, Worst};
pub use subject::Subject;

use crate::{Error, Function};
use estimate::BLOCK;
use filter::Filter;
use inputs::Domain;
use report::Tally;

/// The consecutive inputs that one task takes, and the samples.
const RUN_TASK: u64 = 1 << 21;
const SAMPLE_TASK: u64 = 1 << 14;

/// Is told how many inputs are done, and how many there are.
type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// How to measure a function's error. The report does not depend on the number of threads.
#[derive(Clone, Copy)]
#[must_use]
pub struct Sweep<'a> {
    function: Function,
    samples: Option<u64>,
    seed: u64,
    engine: Engine,
    mode: Option<DenormalMode>,
    progress: Progress<'a>,
}

impl<'a> Sweep<'a> {
    /// The samples of a format with more than 32 bits, unless [`samples`](Self::samples) says.
    pub const DEFAULT_SAMPLES: u64 = 10_000_000;

    /// Measures against `function`, on every input of a format with at most 32 bits.
    pub fn new(function: Function) -> Self {
        Self {
            function,
            samples: None,
            seed: 0,
            engine: Engine::Bulk,
            mode: None,
            progress: &|_, _| {},
        }
    }

    /// Tries the function's hard cases and `count` seeded inputs, unless there are no more inputs
    /// than that, or than 2^16.
    pub fn samples(self, count: u64) -> Self {
        Self { samples: Some(count), ..self }
    }

    /// Picks other samples. The default seed is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs kernels on this engine. The default is the bulk engine.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Judges a kernel as if it ran in this concrete mode. That is for one that flushes in software,
    /// whose attributes no longer say so.
    pub fn mode(self, mode: DenormalMode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Tells `progress`, from any thread, how many inputs are done and how many there are.
    pub fn progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    /// Measures a kernel that takes one float and gives one of the same type, within its bounds.
    pub fn kernel(self, kernel: &Kernel, machine: &Machine) -> Result<Report, Error> {
        let format = Self::format_of(kernel)?;
        let (bounds, mode) = (
            kernel.params()[0].bounds(),
            self.mode.unwrap_or(machine.environment(kernel).mode(format)),
        );
        if self.engine == Engine::Bulk && Bulk::supports(kernel) {
            self.subject(&Bulk::new(kernel, machine)?, format, bounds, mode)
        } else {
            self.subject(&subject::OneByOne { kernel, machine }, format, bounds, mode)
        }
    }

    /// The float type that `kernel` takes and gives, if it can be swept.
    pub fn format_of(kernel: &Kernel) -> Result<ScalarFloatMode, Error> {
        let format = match (kernel.params(), kernel.results()) {
            ([param], &[result]) if param.ty() == result && !result.is_vector() => {
                result.element().float()
            }
            _ => None,
        };
        let name = kernel.name();
        format.ok_or_else(|| Error::Signature(format!("`{name}` cannot be swept; it must take one float and give one of the same type, as in `fn {name}(x: f32) -> f32`")))
    }

    /// Measures any function on `format` that runs in the concrete `mode`.
    pub fn subject(
        self,
        subject: &impl Subject,
        format: ScalarFloatMode,
        bounds: Option<Bounds>,
        mode: DenormalMode,
    ) -> Result<Report, Error> {
        let domain = Domain::new(format, bounds);
        let limit = self.samples.map_or(1 << 32, |count| count.max(1 << 16));
        let is_exhaustive = domain.size() <= limit.into();
        let job =
            Job { sweep: self, domain, mode, worst: AtomicU64::new(0), done: AtomicU64::new(0) };
        let tally = if is_exhaustive {
            job.exhaustive(subject)?
        } else {
            job.sampled(subject, self.samples.unwrap_or(Self::DEFAULT_SAMPLES))?
        };
        Ok(Report { function: self.function, format, is_exhaustive, tally })
    }
}

struct Job<'a> {
    sweep: Sweep<'a>,
    domain: Domain,
    mode: DenormalMode,
    /// The bits of the largest error that any thread has seen.
    worst: AtomicU64,
    done: AtomicU64,
}

fn merge(tallies: impl ParallelIterator<Item = Result<Tally, Error>>) -> Result<Tally, Error> {
    tallies.try_reduce(Tally::default, |a, b| Ok(a.merge(b)))
}

impl Job<'_> {
    fn sampled(&self, subject: &impl Subject, count: u64) -> Result<Tally, Error> {
        let Sweep { function, seed, .. } = self.sweep;
        let hard_cases = self.domain.hard_cases(function);
        let total = count.saturating_add(hard_cases.len() as u64);
        let samples = |task: u64| {
            self.domain.samples(
                function,
                seed.rotate_left(32) ^ task,
                SAMPLE_TASK.min(count - task * SAMPLE_TASK) as usize,
            )
        };
        let hard_cases = hard_cases.par_chunks(SAMPLE_TASK as usize).map(<[u64]>::to_vec);
        let batches =
            hard_cases.chain((0..count.div_ceil(SAMPLE_TASK)).into_par_iter().map(samples));
        merge(batches.map_with(subject.clone(), |subject, inputs| {
            self.listed(subject, &inputs).inspect(|tally| self.advance(tally, total))
        }))
    }

    fn exhaustive(&self, subject: &impl Subject) -> Result<Tally, Error> {
        // The filter works best with a good guess at the worst error. The guess is not counted.
        let guess = self.domain.samples(self.sweep.function, 0, SAMPLE_TASK as usize);
        self.listed(&mut subject.clone(), &guess)?;

        let tasks = self.domain.runs.iter().flat_map(|run| aligned_pieces(run.clone(), RUN_TASK));
        // Tasks are handed out in order, so that threads share the cheap and the costly ranges.
        merge(tasks.par_bridge().map_init(
            || (subject.clone(), Filter::new(self.sweep.function, self.mode)),
            |(subject, filter), task| {
                self.run(subject, filter, task)
                    .inspect(|tally| self.advance(tally, self.domain.size() as u64))
            },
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
            if self.domain.format != F32 || block.end() - block.start() + 1 < BLOCK as u64 {
                tally = tally.merge(self.listed(subject, &block.collect::<Vec<_>>())?);
                continue;
            }
            let first = *block.start() as u32;
            inputs.iter_mut().enumerate().for_each(|(lane, input)| *input = first + lane as u32);
            subject.run_32(&inputs, &mut results)?;
            let worst = f64::from_bits(self.worst.load(Ordering::Relaxed));
            let settled = filter.screen(first, &results, worst, |lane| {
                self.judge(&mut tally, inputs[lane].into(), results[lane].into())
            })?;
            tally = tally.merge(Tally { inputs: BLOCK as u64, correct: settled, worst: None });
        }
        Ok(tally)
    }

    fn listed(&self, subject: &mut impl Subject, inputs: &[u64]) -> Result<Tally, Error> {
        let (mut tally, mut results) =
            (Tally { inputs: inputs.len() as u64, ..Tally::default() }, vec![0; inputs.len()]);
        subject.run(inputs, &mut results)?;
        for (&input, result) in inputs.iter().zip(results) {
            self.judge(&mut tally, input, result)?;
        }
        Ok(tally)
    }

    /// Asks the exact oracle, and gives the largest error so far.
    fn judge(&self, tally: &mut Tally, input: u64, result: u64) -> Result<f64, Error> {
        let [input, result] =
            [input, result].map(|bits| Float::from_bits(self.domain.format, bits));
        let error = self.sweep.function.error(input, result.bits(), self.mode)?;
        tally.correct += u64::from(error.is_correct());
        tally.consider(Worst { input, result, error });
        let worst = f64::from_bits(self.worst.load(Ordering::Relaxed));
        if error.ulps() > worst {
            self.worst.fetch_max(error.ulps().to_bits(), Ordering::Relaxed);
        }
        Ok(worst.max(error.ulps()))
    }

    fn advance(&self, tally: &Tally, total: u64) {
        (self.sweep.progress)(
            self.done.fetch_add(tally.inputs, Ordering::Relaxed) + tally.inputs,
            total,
        );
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
