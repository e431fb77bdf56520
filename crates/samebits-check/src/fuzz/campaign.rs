//! Sharing seeds out among threads and stages.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::compare::{Fault, Verdict, compare};
use super::shrink::shrink;
use super::{Backend, Batch, Failure, Fuzz, FuzzReport, Tally};

/// The kernels that a thread takes at once, and so those of one compilation.
const CHUNK: u64 = 100;

pub(super) struct Entrant<'a> {
    pub name: &'static str,
    pub backend: &'a dyn Backend,
    pub replay: Option<String>,
    pub is_slow: bool,
}

/// Entrants that take the same kernels together. The slow ones each have their own queue, and the
/// queue that has had the least time goes next, so a compiler never starves the quick ones.
struct Queue {
    entrants: Vec<usize>,
    left: Range<u64>,
    spent: Duration,
}

struct State {
    queues: Vec<Queue>,
    tallies: Vec<Tally>,
    /// Each with its seed and its entrant.
    faults: Vec<(u64, usize, Box<Fault>)>,
}

struct Campaign<'a> {
    fuzz: &'a Fuzz<'a>,
    entrants: &'a [Entrant<'a>],
    started: Instant,
    state: Mutex<State>,
}

pub(super) fn run(fuzz: &Fuzz<'_>, entrants: &[Entrant<'_>]) -> FuzzReport {
    let unbounded = if fuzz.time.is_some() { u64::MAX } else { Fuzz::DEFAULT_COUNT };
    let count = if fuzz.only.is_some() { 1 } else { fuzz.count.unwrap_or(unbounded) };
    let (slow, quick): (Vec<usize>, _) = (0..entrants.len()).partition(|&it| entrants[it].is_slow);
    let queues = [quick].into_iter().chain(slow.into_iter().map(|it| vec![it]));
    let queue = |entrants| Queue { entrants, left: 0..count, spent: Duration::ZERO };
    let tally = |entrant: &Entrant<'_>| Tally { stage: entrant.name.into(), ..Tally::default() };
    let state = State {
        queues: queues.filter(|entrants| !entrants.is_empty()).map(queue).collect(),
        tallies: entrants.iter().map(tally).collect(),
        faults: Vec::new(),
    };
    let campaign = Campaign { fuzz, entrants, started: Instant::now(), state: Mutex::new(state) };
    (0..rayon::current_num_threads()).into_par_iter().for_each(|_| campaign.work());

    let State { tallies, mut faults, .. } =
        campaign.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    faults.sort_by_key(|&(seed, entrant, _)| (seed, entrant));
    faults.truncate(fuzz.max_failures);
    let shrunk = |(seed, entrant, fault): (u64, usize, Box<Fault>)| {
        let Entrant { name, backend, replay, .. } = &entrants[entrant];
        Failure::new(name, seed, &shrink(*backend, fault), replay.clone())
    };
    FuzzReport { tallies, failures: faults.into_par_iter().map(shrunk).collect() }
}

impl Campaign<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next queue, its entrants, and the numbers of their kernels.
    fn take(&self) -> Option<(usize, Vec<usize>, Range<u64>)> {
        let mut state = self.state();
        let is_late = self.fuzz.time.is_some_and(|time| self.started.elapsed() >= time);
        if is_late || state.faults.len() >= self.fuzz.max_failures {
            return None;
        }
        let open = state.queues.iter_mut().enumerate().filter(|(_, queue)| !queue.left.is_empty());
        let (index, queue) = open.min_by_key(|(_, queue)| queue.spent)?;
        let chunk = queue.left.start..queue.left.end.min(queue.left.start + CHUNK);
        queue.left.start = chunk.end;
        Some((index, queue.entrants.clone(), chunk))
    }

    fn work(&self) {
        while let Some((queue, entrants, chunk)) = self.take() {
            let started = Instant::now();
            let seeds: Vec<u64> = chunk.map(|number| self.fuzz.seed.wrapping_add(number)).collect();
            let batch = |&seed: &u64| {
                self.fuzz.only.clone().unwrap_or_else(|| self.fuzz.generator.batch(seed))
            };
            let batches: Vec<Batch> = seeds.iter().map(batch).collect();
            for entrant in entrants {
                let verdicts = compare(self.entrants[entrant].backend, &batches);
                let mut state = self.state();
                seeds.iter().zip(verdicts).for_each(|(&seed, it)| state.record(seed, entrant, it));
            }
            let mut state = self.state();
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
