//! Sharing seeds out among threads and stages.

use std::ops::{Range, RangeInclusive};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::compare::{Fault, Verdict, compare};
use super::report::Results;
use super::shrink::shrink;
use super::{Backend, Batch, Failure, Fuzz, Stage, Stages, Tally};
use crate::Error;

/// The kernels that a thread takes at once, and so those of one compilation. It starts with few, so
/// that a short run uses every core and ends on time.
const CHUNK: RangeInclusive<u64> = 8..=64;

pub(super) struct Entrant<'a> {
    pub name: &'static str,
    pub backend: &'a dyn Backend,
    /// Which of the workspace's own stages it is, if it is one.
    pub stage: Option<(Stage, &'a Stages)>,
}

/// Entrants that take the same kernels together. The slow ones each have their own queue, and the
/// queue that has had the least time goes next, so a compiler never starves the quick ones.
struct Queue {
    entrants: Vec<usize>,
    /// Places among this shard's kernels.
    left: Range<u64>,
    done: u64,
    spent: Duration,
}

impl Queue {
    fn take(&mut self, time_left: Option<Duration>) -> Range<u64> {
        let rate = self.done as f64 / self.spent.as_secs_f64().max(1e-3);
        let affordable = time_left.map_or(u64::MAX, |time| (time.as_secs_f64() * rate) as u64);
        let count = self.left.start.min(affordable).clamp(*CHUNK.start(), *CHUNK.end());
        let chunk = self.left.start..self.left.end.min(self.left.start.saturating_add(count));
        self.left.start = chunk.end;
        chunk
    }
}

struct State {
    queues: Vec<Queue>,
    tallies: Vec<Tally>,
    /// Each with its seed and its entrant.
    faults: Vec<(u64, usize, Box<Fault>)>,
}

struct Search<'a> {
    fuzz: &'a Fuzz<'a>,
    entrants: &'a [Entrant<'a>],
    halt: &'a OnceLock<Error>,
    started: Instant,
    state: Mutex<State>,
}

/// It ends early once `halt` is set.
pub(super) fn run(fuzz: &Fuzz<'_>, entrants: &[Entrant<'_>], halt: &OnceLock<Error>) -> Results {
    let count = fuzz.shard.share_of(fuzz.total().unwrap_or(u64::MAX));
    let is_slow = |&index: &usize| entrants[index].stage.is_some_and(|it| it.0.is_compiled());
    let (slow, quick): (Vec<usize>, _) = (0..entrants.len()).partition(is_slow);
    let queues = [quick].into_iter().chain(slow.into_iter().map(|it| vec![it]));
    let queue = |entrants| Queue { entrants, left: 0..count, done: 0, spent: Duration::ZERO };
    let tally = |entrant: &Entrant<'_>| Tally { stage: entrant.name.into(), ..Tally::default() };
    let state = State {
        queues: queues.filter(|entrants| !entrants.is_empty()).map(queue).collect(),
        tallies: entrants.iter().map(tally).collect(),
        faults: Vec::new(),
    };
    let search = Search { fuzz, entrants, halt, started: Instant::now(), state: Mutex::new(state) };
    (0..rayon::current_num_threads()).into_par_iter().for_each(|_| search.work());

    let State { tallies, mut faults, .. } =
        search.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    faults.sort_by_key(|&(seed, entrant, _)| (seed, entrant));
    faults.truncate(fuzz.max_failures);
    let shrunk = |(seed, entrant, fault): (u64, usize, Box<Fault>)| {
        let Entrant { name, backend, stage } = &entrants[entrant];
        let fault = shrink(*backend, fault);
        Failure::new(name, seed, &fault, stage.map(|(it, stages)| stages.replay(it, &fault.batch)))
    };
    Results { tallies, failures: faults.into_par_iter().map(shrunk).collect() }
}

impl Search<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next queue, its entrants, and the places of their kernels.
    fn take(&self) -> Option<(usize, Vec<usize>, Range<u64>)> {
        let mut state = self.state();
        let time_left = self.fuzz.time.map(|time| time.saturating_sub(self.started.elapsed()));
        let has_enough = state.faults.len() >= self.fuzz.max_failures;
        if time_left == Some(Duration::ZERO) || has_enough || self.halt.get().is_some() {
            return None;
        }
        let open = state.queues.iter_mut().enumerate().filter(|(_, queue)| !queue.left.is_empty());
        let (index, queue) = open.min_by_key(|(_, queue)| queue.spent)?;
        Some((index, queue.entrants.clone(), queue.take(time_left)))
    }

    fn work(&self) {
        while let Some((queue, entrants, chunk)) = self.take() {
            let started = Instant::now();
            let seed = |place| self.fuzz.seed.wrapping_add(self.fuzz.shard.task(place));
            let seeds: Vec<u64> = chunk.map(seed).collect();
            // They are compiled together. A replay has its flags on the command line.
            let flags_seed = self.fuzz.only.is_none().then_some(seeds[0]);
            let batch = |&seed: &u64| Batch { flags_seed, ..self.fuzz.batch(seed) };
            let batches: Vec<Batch> = seeds.iter().map(batch).collect();
            for entrant in entrants {
                let verdicts = compare(self.entrants[entrant].backend, &batches);
                let mut state = self.state();
                seeds.iter().zip(verdicts).for_each(|(&seed, it)| state.record(seed, entrant, it));
            }
            let mut state = self.state();
            state.queues[queue].done += seeds.len() as u64;
            state.queues[queue].spent += started.elapsed();
            (self.fuzz.progress)(&state.tallies);
        }
    }
}

impl State {
    fn record(&mut self, seed: u64, entrant: usize, verdict: Verdict) {
        let tally = &mut self.tallies[entrant];
        match verdict {
            Verdict::Same(calls) => {
                tally.same += 1;
                tally.calls += calls as u64;
            }
            Verdict::Skipped => tally.skipped += 1,
            Verdict::Faulty(fault) => {
                tally.failed += 1;
                self.faults.push((seed, entrant, fault));
            }
        }
    }
}
