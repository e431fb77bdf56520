//! Random kernels through a pass or a back end, against the interpreter.

mod backend;
mod compare;
mod failure;
mod report;
mod search;
mod shrink;
mod stages;

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use samebits_graph::Kernel;

pub use crate::batch::Batch;
pub use backend::{Answer, Backend, Refusal};
pub use failure::Failure;
pub use report::{FuzzReport, Tally};
pub use stages::{Stage, Stages};

use crate::Error;
use crate::generate::Generator;
use crate::shard::{Shard, digest};
use report::Setup;
use search::Entrant;

/// A search on all cores for a kernel and an input on which something differs from the interpreter.
///
/// ```
/// use samebits_check::fuzz::Fuzz;
/// use samebits_graph::{Kernel, Matcher, rule, rules};
///
/// // This loses the quieting of a signalling NaN, and any flushing.
/// let unsound = Matcher::new(rules![rule("mul-one", |[x]| x * 1.0, |[x]| x)]);
/// let report = Fuzz::default().with_count(100_000).pass(|kernel: &Kernel| kernel.rewrite(&unsound));
///
/// let failure = &report.failures()[0];
/// assert_eq!(failure.batch()?.kernel().nodes().len(), 3, "{failure}");
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Fuzz<'a> {
    generator: Generator,
    only: Option<Batch>,
    seed: u64,
    count: Option<u64>,
    time: Option<Duration>,
    max_failures: usize,
    shard: Shard,
    label: &'a str,
    progress: &'a (dyn Fn(&[Tally]) + Sync),
}

impl Default for Fuzz<'_> {
    fn default() -> Self {
        Self {
            generator: Generator::default(),
            only: None,
            seed: 0,
            count: None,
            time: None,
            max_failures: 1,
            shard: Shard::WHOLE,
            label: "",
            progress: &|_| {},
        }
    }
}

impl<'a> Fuzz<'a> {
    /// The kernels that are tried if there is no other bound.
    pub const DEFAULT_COUNT: u64 = 1000;

    /// Takes its kernels from `generator`.
    pub fn with_generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Tries only `batch`, such as one that was parsed from a failure's file.
    pub fn only(self, batch: Batch) -> Self {
        Self { only: Some(batch), ..self }
    }

    /// Starts at this seed rather than 0. Each kernel has the next.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stops after this many kernels.
    pub fn with_count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Starts no more kernels after this long.
    pub fn with_time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Stops at this many failures rather than the first.
    pub fn with_max_failures(self, count: usize) -> Self {
        Self { max_failures: count.max(1), ..self }
    }

    /// Tries only this share of the seeds. [`merge`](crate::campaign::merge) joins the shares.
    pub fn with_shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Names a pass or a back end in the report, so that shards of another are not merged with it.
    pub fn with_label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Tells `progress` the counts so far, from any thread.
    pub fn with_progress(self, progress: &'a (dyn Fn(&[Tally]) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Checks that `pass` keeps the meaning of each kernel. An error or a panic in it is a failure.
    pub fn pass<E: fmt::Display>(
        &self,
        pass: impl Fn(&Kernel) -> Result<Kernel, E> + Sync,
    ) -> FuzzReport {
        self.own("pass", &backend::Pass(pass))
    }

    /// Checks that `backend` gives the interpreter's bits.
    pub fn backend(&self, backend: &impl Backend) -> FuzzReport {
        self.own("back end", backend)
    }

    /// Checks this workspace's own passes, engines and emitters. It is an error, and no finding, if a tool
    /// is missing or broken, or there is no room for temporary files.
    pub fn stages(&self, stages: &Stages) -> Result<FuzzReport, Error> {
        let halt = OnceLock::new();
        let backends: Vec<_> =
            stages.chosen.iter().map(|&it| stages.backend(it, &halt)).collect::<Result<_, _>>()?;
        let entrants = stages.chosen.iter().zip(&backends).map(|(&stage, backend)| Entrant {
            name: stage.name(),
            backend: &**backend,
            stage: Some((stage, stages)),
        });
        let fuzz = self.clone().with_generator(self.generator.clone().running_on(&stages.target));
        let report = fuzz.run(stages.subject(), &entrants.collect::<Vec<_>>(), &halt);
        drop(backends);
        // A failure that was found before the fault is still worth having.
        halt.into_inner().filter(|_| report.failures().is_empty()).map_or(Ok(report), Err)
    }

    fn own(&self, name: &'static str, backend: &dyn Backend) -> FuzzReport {
        self.run(self.label.into(), &[Entrant { name, backend, stage: None }], &OnceLock::new())
    }

    fn run(&self, subject: String, entrants: &[Entrant<'_>], halt: &OnceLock<Error>) -> FuzzReport {
        let first: Vec<Batch> =
            self.generator.telling_seeds().map(|seed| self.batch(seed)).collect();
        let job = Setup {
            subject,
            stages: entrants.iter().map(|entrant| entrant.name.into()).collect(),
            generator: digest(format!("{first:?}")),
            seed: self.seed,
            count: self.total(),
            seconds: self.time.map(|time| time.as_secs_f64()),
        };
        FuzzReport { job, results: search::run(self, entrants, halt) }
    }

    /// The kernels of all shards together, unless only time bounds them.
    fn total(&self) -> Option<u64> {
        match self.only {
            Some(_) => Some(1),
            None => self.count.or(self.time.is_none().then_some(Self::DEFAULT_COUNT)),
        }
    }

    fn batch(&self, seed: u64) -> Batch {
        self.only.clone().unwrap_or_else(|| self.generator.batch(seed))
    }
}
