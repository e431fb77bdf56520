//! What some inputs showed, and when a stage has gone on long enough.

use std::time::Instant;

use super::Difference;
use super::memory::Reach;
use super::side::Trial;

/// A stage ends early after this many inputs with no answer, since each takes long.
const MAX_UNANSWERED: u64 = 4;
/// A stage ends early after the arbiter has made this many runs that the bulk engine should have.
const MAX_SLOW_RUNS: u64 = 1 << 20;
/// Once its time is up, it does so after this many.
const LATE_SLOW_RUNS: u64 = 1 << 10;
/// A stage ends early once A has made a bad access in this many long calls in a row.
const MAX_FRUITLESS: u64 = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub calls: u64,
    /// The calls in which only a part of the result was compared, and those in which none was.
    pub partial: u64,
    pub vacuous: u64,
    pub refused: u64,
    pub over_limit: u64,
    /// The longest of each, and the sum of the lanes.
    pub reach: Reach,
    /// The most elements of an array in a call that was compared.
    pub longest_array: usize,
    pub difference: Option<Box<Difference>>,
    /// The first input that was left undecided, and why the first was left out that was.
    pub undecided: Option<String>,
    pub excuse: Option<String>,
    pub unanswered: u64,
    pub slow_runs: u64,
    pub fruitless: u64,
    /// The most lanes that A may access.
    budget: Option<u64>,
    deadline: Option<Instant>,
}

impl Tally {
    pub fn with_budget(lanes: u64, deadline: Option<Instant>) -> Self {
        Self { budget: Some(lanes), deadline, ..Self::default() }
    }

    pub fn add_reach(&mut self, other: Reach) {
        self.reach.count = self.reach.count.max(other.count);
        self.reach.elements = self.reach.elements.max(other.elements);
        self.reach.lanes += other.lanes;
    }

    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.partial += other.partial;
        self.vacuous += other.vacuous;
        self.refused += other.refused;
        self.over_limit += other.over_limit;
        self.add_reach(other.reach);
        self.longest_array = self.longest_array.max(other.longest_array);
        self.unanswered += other.unanswered;
        self.slow_runs += other.slow_runs;
        self.fruitless = if other.calls > 0 { 0 } else { self.fruitless + other.fruitless };
        self.difference = self.difference.take().or(other.difference);
        self.undecided = self.undecided.take().or(other.undecided);
        self.excuse = self.excuse.take().or(other.excuse);
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    pub fn should_stop(&self) -> bool {
        self.difference.is_some()
            || self.unanswered >= MAX_UNANSWERED
            || self.slow_runs >= MAX_SLOW_RUNS
            || (self.slow_runs >= LATE_SLOW_RUNS && self.is_late())
            || self.fruitless >= MAX_FRUITLESS
            || self.budget.is_some_and(|budget| self.reach.lanes >= budget)
    }
}

/// What all the stages of a comparison showed.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    /// It also has the difference, or the undecided input, that a trial found.
    pub calls: Tally,
    pub is_exhaustive: bool,
    pub draw_trials: u64,
    pub argument_trials: u64,
    /// Those of them in which A left some or all of the result open.
    pub open_trials: u64,
}

impl Findings {
    pub fn add(&mut self, trial: Option<Trial>, found: Tally) {
        match trial {
            None => return self.calls.add(found),
            Some(Trial::Draws) => self.draw_trials += found.calls,
            Some(Trial::Arguments) => {
                self.argument_trials += found.calls;
                self.open_trials += found.partial + found.vacuous;
            }
        }
        self.calls.difference = found.difference;
        self.calls.undecided = self.calls.undecided.take().or(found.undecided);
    }
}
