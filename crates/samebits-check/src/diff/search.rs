//! Going through the inputs of one stage, on all cores.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use samebits_interp::Bulk;

use super::arbiter::{Arbiter, Finding};
use super::filter::{Filter, Scratch, has_rejected};
use super::inputs::{Batch, Space, Stage, Word};
use super::side::Pair;
use super::wrap::{ADMITTED, OPEN, REJECTED};
use super::{Difference, Obstacle};

/// About the lanes of one batch, which should stay in the cache.
const BATCH_LANES: usize = 1 << 12;
const MAX_CHUNKS_AT_ONCE: u64 = 1024;
/// A chunk ends early after this many inputs with no answer, since each takes long.
const MAX_UNANSWERED: u64 = 4;
/// A stage ends early after the arbiter has made this many runs that the bulk engine should have.
const MAX_SLOW_RUNS: u64 = 1 << 20;
const MAX_LESSONS_PER_CHUNK: u32 = 16;

/// What some inputs showed.
#[derive(Default)]
pub(super) struct Tally {
    pub calls: u64,
    pub open: u64,
    pub refused: u64,
    pub over_limit: u64,
    pub difference: Option<Box<Difference>>,
    /// The first input that was left undecided, and why the first was left out that was.
    pub undecided: Option<String>,
    pub excuse: Option<String>,
    unanswered: u64,
    slow_runs: u64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.open += other.open;
        self.refused += other.refused;
        self.over_limit += other.over_limit;
        self.unanswered += other.unanswered;
        self.slow_runs += other.slow_runs;
        self.difference = self.difference.take().or(other.difference);
        self.undecided = self.undecided.take().or(other.undecided);
        self.excuse = self.excuse.take().or(other.excuse);
    }

    fn should_stop(&self) -> bool {
        self.difference.is_some()
            || self.unanswered >= MAX_UNANSWERED
            || self.slow_runs >= MAX_SLOW_RUNS
    }
}

/// One way of making B's choices. It has no filter if the calls cannot be batched.
#[derive(Clone)]
struct Variant {
    of_b: Vec<bool>,
    filter: Option<Filter>,
}

/// A comparison in one mode and at one vector length.
pub(super) struct Search<'p> {
    pair: &'p Pair<'p>,
    pub space: Space,
    variants: Vec<Variant>,
}

impl<'p> Search<'p> {
    pub fn new(pair: &'p Pair<'p>, seed: u64) -> Result<Self, Obstacle> {
        let is_batched = Bulk::supports(pair.a.kernel()) && Bulk::supports(pair.b.kernel());
        let variant = |of_b: Vec<bool>| {
            Ok(Variant { filter: is_batched.then(|| Filter::new(pair, &of_b)).transpose()?, of_b })
        };
        let variants =
            pair.variants_of_b().into_iter().map(variant).collect::<Result<_, Obstacle>>()?;
        Ok(Self { pair, space: Space::new(pair, seed), variants })
    }

    pub fn is_batched(&self) -> bool {
        self.variants[0].filter.is_some()
    }

    /// Tries the first `count` inputs of `stage`, and reports each stretch that is done.
    pub fn run(
        &mut self,
        stage: Stage,
        count: u64,
        done: &(dyn Fn(u64) + Sync),
    ) -> Result<Tally, Obstacle> {
        let rows = (BATCH_LANES / self.space.lanes().max(1)).max(64);
        let (rows, batches) = match self.is_batched() {
            true if stage == Stage::Everything => (rows, 256),
            true => (rows, 4),
            false => (64, 8),
        };
        let plain = self.pair.a.plain;
        let mut types =
            plain.params().iter().map(|param| param.ty()).chain(plain.results().iter().copied());
        let is_wide = types.any(|ty| ty.element().size() > 4);
        let (length, mut tally) = (rows as u64 * batches, Tally::default());
        // Waves of a fixed size make the outcome the same for any number of threads.
        let (mut next, mut wave, chunks) = (0, 1, count.div_ceil(length));
        while next < chunks && !tally.should_stop() {
            let first_to_stop = AtomicU64::new(u64::MAX);
            let chunk = |number: u64| {
                if first_to_stop.load(Ordering::Relaxed) < number {
                    return None;
                }
                let inputs = number * length..count.min((number * length).saturating_add(length));
                let run = if is_wide { Self::chunk::<u64> } else { Self::chunk::<u32> };
                let result = run(self, stage, inputs.clone(), rows);
                if !result.as_ref().is_ok_and(|(tally, _)| !tally.should_stop()) {
                    first_to_stop.fetch_min(number, Ordering::Relaxed);
                }
                done(inputs.end - inputs.start);
                // Only the last chunk's lessons are kept.
                Some(result.map(|(tally, variants)| {
                    (tally, (number + 1 == next + wave).then_some(variants))
                }))
            };
            let results: Vec<_> =
                (next..chunks.min(next + wave)).into_par_iter().map(chunk).collect();
            for result in results.into_iter().flatten() {
                let (found, variants) = result?;
                tally.add(found);
                if tally.should_stop() {
                    break;
                } else if let Some(variants) = variants {
                    self.variants = variants;
                }
            }
            (next, wave) = (next + wave, (wave * 4).min(MAX_CHUNKS_AT_ONCE));
        }
        Ok(tally)
    }

    fn chunk<W: Word>(
        &self,
        stage: Stage,
        inputs: Range<u64>,
        rows: usize,
    ) -> Result<(Tally, Vec<Variant>), Obstacle> {
        let mut worker = Worker::<W> {
            search: self,
            arbiter: Arbiter::new(self.pair).map_err(Obstacle::cannot_run)?,
            batch: Batch::default(),
            scratch: Scratch::default(),
            tally: Tally::default(),
            lessons: 0,
            left_out: Vec::new(),
        };
        let mut variants = self.variants.clone();
        for first in inputs.clone().step_by(rows) {
            self.space.fill(
                stage,
                first,
                (inputs.end - first).min(rows as u64) as usize,
                &mut worker.batch,
            );
            worker.batch(&mut variants)?;
            if worker.tally.should_stop() {
                break;
            }
        }
        Ok((worker.tally, variants))
    }
}

struct Worker<'s, 'p, W> {
    search: &'s Search<'p>,
    arbiter: Arbiter<'p>,
    batch: Batch<W>,
    scratch: Scratch<W>,
    tally: Tally,
    lessons: u32,
    /// The rows of the batch that were not compared.
    left_out: Vec<usize>,
}

impl<W: Word> Worker<'_, '_, W> {
    fn batch(&mut self, variants: &mut [Variant]) -> Result<(), Obstacle> {
        let mut open = None;
        self.left_out.clear();
        for variant in variants {
            match &mut variant.filter {
                Some(filter) => {
                    filter.run(&self.batch, self.search.pair.machine.vscale(), &mut self.scratch)
                }
                None => self.scratch.codes = vec![REJECTED; self.batch.rows],
            }
            for row in 0..if has_rejected(&self.scratch.codes) { self.batch.rows } else { 0 } {
                if self.scratch.codes[row] != REJECTED {
                    continue;
                } else if self.tally.should_stop() {
                    self.left_out.push(row);
                } else {
                    self.settle(row, variant)?;
                }
            }
            open.get_or_insert_with(|| {
                self.scratch.codes.iter().map(|&code| u32::from(code == OPEN)).sum::<u32>()
            });
        }
        self.left_out.sort_unstable();
        self.left_out.dedup();
        self.tally.calls += (self.batch.rows - self.left_out.len()) as u64;
        self.tally.open += u64::from(open.unwrap_or(0));
        Ok(())
    }

    /// Asks the arbiter about a row that the filter rejected.
    fn settle(
        &mut self,
        row: usize,
        Variant { of_b, filter }: &mut Variant,
    ) -> Result<(), Obstacle> {
        let (pair, tally) = (self.search.pair, &mut self.tally);
        let (arguments, runs) = (self.search.space.arguments(&self.batch, row), self.arbiter.runs);
        let of_a = filter
            .as_ref()
            .map_or_else(|| pair.likely_match(of_b), |filter| filter.favourite().to_vec());
        let finding = self.arbiter.examine(&arguments, &of_a, of_b);
        tally.slow_runs += self.arbiter.runs - runs - u64::from(filter.is_none());
        match finding {
            Finding::Same { is_open, choices } => {
                let has_news = |filter: &&mut Filter| {
                    self.lessons < MAX_LESSONS_PER_CHUNK && !filter.knows(&choices)
                };
                if let Some(filter) = filter.as_mut().filter(has_news) {
                    self.lessons += 1;
                    filter.learn(pair, choices)?;
                    filter.run(&self.batch, pair.machine.vscale(), &mut self.scratch);
                }
                self.scratch.codes[row] = if is_open { OPEN } else { ADMITTED };
                return Ok(());
            }
            Finding::Differs(difference) => {
                tally.difference = Some(self.arbiter.shrink(difference, &of_a, of_b))
            }
            Finding::Refused(error) => {
                tally.refused += 1;
                tally.excuse.get_or_insert_with(|| error.to_string());
            }
            Finding::OverLimit(error) => {
                (tally.over_limit, tally.unanswered) = (tally.over_limit + 1, tally.unanswered + 1);
                tally.excuse.get_or_insert_with(|| error.to_string());
            }
            Finding::Undecided => {
                tally.unanswered += 1;
                let words: Vec<String> = arguments.iter().map(ToString::to_string).collect();
                tally.undecided.get_or_insert(words.join(" "));
            }
        }
        self.left_out.push(row);
        Ok(())
    }
}
