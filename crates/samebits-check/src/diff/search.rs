//! Going through the inputs of one stage, on all cores.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use samebits_interp::{Bulk, ErrorKind, Machine, Reference};

use super::arbiter::{Arbiter, Finding};
use super::filter::{Filter, Scratch, has_rejected};
use super::inputs::{Batch, Space, Stage};
use super::memory::Reach;
use super::obstacle::types;
use super::refinement::Compared;
use super::side::Pair;
use super::tally::Tally;
use super::word::Word;
use super::wrap::REJECTED;
use super::{Diff, Obstacle};

/// About the lanes of one batch, which should stay in the cache.
const BATCH_LANES: usize = 1 << 12;
const MAX_CHUNKS_AT_ONCE: u64 = 1024;
/// A slow run of a larger kernel counts as several.
const NODES_PER_RUN: usize = 512;
const MAX_LESSONS_PER_CHUNK: u32 = 16;
/// What a call with long buffers may take for each element, unless the user has set a limit.
const STEPS_PER_ELEMENT: u64 = 1 << 10;
/// A stage ends early once A has accessed this many lanes for each of its inputs, on average.
const LANES_PER_SAMPLE: u64 = 512;
/// It has at least this many, and a stage of long calls has this many more for each element.
const MIN_LANES: u64 = 1 << 20;
const LANES_PER_ELEMENT: u64 = 32;

/// One way of making B's choices. It has no filter if the calls cannot be batched.
#[derive(Clone)]
struct Variant {
    of_b: Vec<bool>,
    filter: Option<Filter>,
}

/// A comparison in one mode and at one vector length.
pub(super) struct Search<'p> {
    pub pair: &'p Pair<'p>,
    pub space: Space,
    variants: Vec<Variant>,
    has_step_limit: bool,
    /// When the stage in hand must end.
    pub deadline: Option<Instant>,
}

impl<'p> Search<'p> {
    pub fn new(pair: &'p Pair<'p>, diff: &Diff<'_>) -> Result<Self, Obstacle> {
        let is_batched = Bulk::supports(pair.a.kernel()) && Bulk::supports(pair.b.kernel());
        let variant = |of_b: Vec<bool>| {
            Ok(Variant { filter: is_batched.then(|| Filter::new(pair, &of_b)).transpose()?, of_b })
        };
        let variants =
            pair.variants_of_b().into_iter().map(variant).collect::<Result<_, Obstacle>>()?;
        Ok(Self {
            pair,
            space: Space::new(pair, diff),
            variants,
            has_step_limit: diff.step_limit.is_some(),
            deadline: None,
        })
    }

    pub fn is_batched(&self) -> bool {
        self.variants[0].filter.is_some()
    }

    /// How many lanes A may access in a stage of `count` inputs.
    fn budget(&self, stage: Stage, count: u64) -> u64 {
        match stage {
            Stage::Long(_) => {
                let elements: u64 = self.space.long_calls().iter().map(|call| call.count).sum();
                MIN_LANES + LANES_PER_ELEMENT * elements
            }
            _ => count.saturating_mul(LANES_PER_SAMPLE).max(MIN_LANES),
        }
    }

    /// The machine for these inputs of a stage.
    fn machine(&self, stage: Stage, inputs: &Range<u64>) -> Machine {
        let machine = self.pair.machine.clone();
        match stage {
            Stage::Long(_) if !self.has_step_limit && self.pair.has_loop => {
                let longest = self.space.long_calls()[inputs.end as usize - 1].count;
                machine.with_step_limit(Diff::DEFAULT_STEP_LIMIT.max(longest * STEPS_PER_ELEMENT))
            }
            _ => machine,
        }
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
            _ if matches!(stage, Stage::Long(_)) => (4, 1),
            true if matches!(stage, Stage::Everything(_)) => (rows, 256),
            true => (rows, 4),
            false => (64, 8),
        };
        let is_wide = types(self.pair.a.plain).concat().iter().any(|ty| ty.element().size() > 4);
        let (length, budget) = (rows as u64 * batches, self.budget(stage, count));
        let mut tally = Tally::with_budget(budget, self.deadline);
        // Waves of a fixed size make the outcome the same for any number of threads.
        let (mut next, mut wave, chunks) = (0, 1, count.div_ceil(length));
        while next < chunks && !tally.should_stop() && (next == 0 || !tally.is_late()) {
            let first_to_stop = AtomicU64::new(u64::MAX);
            let chunk = |number: u64| {
                if first_to_stop.load(Ordering::Relaxed) < number || (number > 0 && tally.is_late())
                {
                    return None;
                }
                let inputs = number * length..count.min((number * length).saturating_add(length));
                let run = if is_wide { Self::chunk::<u64> } else { Self::chunk::<u32> };
                let result = run(self, stage, inputs.clone(), rows, budget);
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
        budget: u64,
    ) -> Result<(Tally, Vec<Variant>), Obstacle> {
        let machine = self.machine(stage, &inputs);
        let probe = |_| Reference::new(self.pair.a.plain, &machine.clone().with_trace(true));
        let mut worker = Worker::<W> {
            search: self,
            arbiter: Arbiter::new(self.pair, &machine).map_err(Obstacle::cannot_run)?,
            probe: self
                .space
                .buffers
                .as_ref()
                .map(probe)
                .transpose()
                .map_err(Obstacle::cannot_run)?,
            first_long_call: None,
            batch: Batch::default(),
            scratch: Scratch::default(),
            tally: Tally::with_budget(budget, self.deadline),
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
            worker.first_long_call = matches!(stage, Stage::Long(_)).then_some(first as usize);
            worker.batch(&mut variants)?;
            if worker.tally.should_stop() || (worker.tally.is_late() && stage != Stage::Edges) {
                break;
            }
        }
        Ok((worker.tally, variants))
    }
}

struct Worker<'s, 'p, W> {
    search: &'s Search<'p>,
    arbiter: Arbiter<'p>,
    /// A with a trace, if it takes a pointer.
    probe: Option<Reference<'p>>,
    /// The number of the batch's first row, if it has long calls.
    first_long_call: Option<usize>,
    batch: Batch<W>,
    scratch: Scratch<W>,
    tally: Tally,
    lessons: u32,
    /// The rows of the batch that were not compared.
    left_out: Vec<usize>,
}

impl<W: Word> Worker<'_, '_, W> {
    fn batch(&mut self, variants: &mut [Variant]) -> Result<(), Obstacle> {
        let mut counts = None;
        self.left_out.clear();
        for variant in variants {
            match &mut variant.filter {
                Some(filter) => filter.run(&self.batch, self.search.pair, &mut self.scratch),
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
            counts.get_or_insert_with(|| {
                [Compared::Part, Compared::Nothing].map(|compared| {
                    let codes = self.scratch.codes.iter();
                    codes.map(|&code| u32::from(code == compared as u32)).sum::<u32>()
                })
            });
        }
        self.left_out.sort_unstable();
        self.left_out.dedup();
        self.tally.calls += (self.batch.rows - self.left_out.len()) as u64;
        let [partial, vacuous] = counts.unwrap_or_default();
        self.tally.partial += u64::from(partial);
        self.tally.vacuous += u64::from(vacuous);
        Ok(())
    }

    /// Asks the arbiter about a row that the filter rejected.
    fn settle(
        &mut self,
        row: usize,
        Variant { of_b, filter }: &mut Variant,
    ) -> Result<(), Obstacle> {
        let (pair, tally) = (self.search.pair, &mut self.tally);
        let (space, runs) = (&self.search.space, self.arbiter.runs);
        let (mut arguments, seed) = space.arguments(&self.batch, row);
        let long = self.first_long_call.map(|first| space.long_calls()[first + row]);
        let reach = match (&space.buffers, &mut self.probe) {
            (Some(buffers), Some(probe)) => buffers.supply(&mut arguments, long, seed, probe),
            _ => Ok(Reach::default()),
        };
        let of_a = filter
            .as_ref()
            .map_or_else(|| pair.likely_match(of_b), |filter| filter.favourite().to_vec());
        let finding = reach.and_then(|it| Ok((self.arbiter.examine(&arguments, &of_a, of_b)?, it)));
        let weight = pair.a.kernel().nodes().len().div_ceil(NODES_PER_RUN) as u64;
        tally.slow_runs +=
            weight * (self.arbiter.runs - runs).saturating_sub(filter.is_none().into());
        match finding {
            Ok((Finding::Same { compared, choices }, reach)) => {
                tally.add_reach(reach);
                let has_news = |filter: &&mut Filter| {
                    self.lessons < MAX_LESSONS_PER_CHUNK && !filter.knows(&choices)
                };
                if let Some(filter) = filter.as_mut().filter(has_news) {
                    self.lessons += 1;
                    filter.learn(pair, choices)?;
                    filter.run(&self.batch, pair, &mut self.scratch);
                }
                self.scratch.codes[row] = compared as u32;
                return Ok(());
            }
            Ok((Finding::Differs(difference), _)) => {
                tally.difference = Some(self.arbiter.shrink(arguments, difference, &of_a, of_b))
            }
            Err(error) => {
                if error.kind() == ErrorKind::Limit {
                    tally.over_limit += 1;
                    tally.unanswered += 1;
                } else {
                    tally.refused += 1;
                    tally.fruitless += u64::from(long.is_some());
                }
                tally.excuse.get_or_insert_with(|| error.to_string());
            }
            Ok((Finding::Undecided, _)) => {
                tally.unanswered += 1;
                let words: Vec<String> = arguments.iter().map(ToString::to_string).collect();
                tally.undecided.get_or_insert(words.join(" "));
            }
        }
        self.left_out.push(row);
        Ok(())
    }
}
