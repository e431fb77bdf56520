//! What fuzzing checked and found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::shard::Part;

/// How much of one stage was checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// The stage's name, or `pass` or `back end` for a user's own.
    pub stage: String,
    /// The kernels that gave the interpreter's bits.
    pub same: u64,
    /// The calls that were made of those.
    pub calls: u64,
    /// The kernels that it does not apply to, or that are refused with a reason.
    pub skipped: u64,
    /// The kernels that went wrong.
    pub failed: u64,
}

/// What a [`Fuzz`](super::Fuzz) run checked and found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct FuzzReport {
    pub(super) job: Setup,
    pub(super) results: Results,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    pub subject: String,
    pub stages: Vec<String>,
    /// A digest of its first kernels.
    pub generator: String,
    pub seed: u64,
    pub count: Option<u64>,
    pub seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Results {
    pub tallies: Vec<Tally>,
    pub failures: Vec<Failure>,
}

impl FuzzReport {
    /// Whether some kernel was checked, and none went wrong.
    pub fn holds(&self) -> bool {
        !self.is_idle() && !self.has_failed()
    }

    /// Whether no kernel was checked, because each was skipped or the shard had none.
    pub fn is_idle(&self) -> bool {
        self.tallies().iter().all(|tally| tally.same == 0 && tally.failed == 0)
    }

    /// The counts of each stage.
    pub fn tallies(&self) -> &[Tally] {
        &self.results.tallies
    }

    /// The failures that were shrunk, in the order of their seeds.
    pub fn failures(&self) -> &[Failure] {
        &self.results.failures
    }

    fn has_failed(&self) -> bool {
        self.tallies().iter().any(|tally| tally.failed > 0) || !self.failures().is_empty()
    }
}

impl Part for FuzzReport {
    fn absorb(&mut self, other: Self) {
        let Results { tallies, failures } = &mut self.results;
        for tally in other.results.tallies {
            let Some(own) = tallies.iter_mut().find(|own| own.stage == tally.stage) else {
                tallies.push(tally);
                continue;
            };
            own.same = own.same.saturating_add(tally.same);
            own.calls = own.calls.saturating_add(tally.calls);
            own.skipped = own.skipped.saturating_add(tally.skipped);
            own.failed = own.failed.saturating_add(tally.failed);
        }
        failures.extend(other.results.failures);
        failures.sort_by(|a, b| (a.seed(), a.stage()).cmp(&(b.seed(), b.stage())));
    }

    /// A shard stops early at a failure, or when its time is up.
    fn is_complete(&self) -> bool {
        let may_be_short = self.job.seconds.is_some() || self.has_failed();
        let adds_up = |tally: &Tally| {
            let tried = tally.same.saturating_add(tally.skipped).saturating_add(tally.failed);
            self.job.count.is_none_or(|count| tried == count || (tried < count && may_be_short))
        };
        self.tallies().iter().map(|tally| &tally.stage).eq(&self.job.stages)
            && self.tallies().iter().all(adds_up)
    }

    fn holds(&self) -> bool {
        self.holds()
    }
}

impl fmt::Display for FuzzReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failures().iter().try_for_each(|failure| writeln!(f, "{failure}"))?;
        writeln!(f, "stage            same       calls    skipped  failed")?;
        for Tally { stage, same, calls, skipped, failed } in self.tallies() {
            writeln!(f, "{stage:10} {same:>10} {calls:>11} {skipped:>10} {failed:>7}")?;
        }
        f.write_str(match (self.has_failed(), self.is_idle()) {
            (true, _) => "differs",
            _ if self.tallies().iter().all(|it| it.same + it.skipped == 0) => {
                "not checked: there was no kernel to try"
            }
            (_, true) => "not checked: every kernel was skipped",
            _ => "same (sampled)",
        })
    }
}
