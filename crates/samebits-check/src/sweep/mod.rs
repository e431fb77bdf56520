//! Measuring a function's error on all cores.

mod estimate;
mod filter;
mod inputs;
mod job;
mod pairs;
mod report;
mod subject;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Bounds, Kernel, Param};
use samebits_interp::{Bulk, Engine, Machine};
use samebits_types::ScalarFloatMode;

pub use report::{Report, Worst};
pub use subject::Subject;

use crate::{Error, Function};
use inputs::Domain;
use job::Job;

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
    /// The samples taken of more than 2^32 inputs, unless [`samples`](Self::samples) says.
    pub const DEFAULT_SAMPLES: u64 = 10_000_000;

    /// Measures against `function`, on every input if there are at most 2^32.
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

    /// Measures a kernel whose parameters and one result have one float type, within its bounds.
    pub fn kernel(self, kernel: &Kernel, machine: &Machine) -> Result<Report, Error> {
        let format = Self::format_of(kernel)?;
        let bounds: Vec<_> = kernel.params().iter().map(Param::bounds).collect();
        let mode = self.mode.unwrap_or(machine.environment(kernel).mode(format));
        if self.engine == Engine::Bulk && Bulk::supports(kernel) {
            self.subject(&Bulk::new(kernel, machine)?, format, &bounds, mode)
        } else {
            self.subject(&subject::OneByOne { kernel, machine }, format, &bounds, mode)
        }
    }

    /// The float type that `kernel` takes and gives, if it can be swept.
    pub fn format_of(kernel: &Kernel) -> Result<ScalarFloatMode, Error> {
        let format = match (kernel.params(), kernel.results()) {
            (params @ ([_] | [_, _]), &[result]) if !result.is_vector() => {
                result.element().float().filter(|_| params.iter().all(|param| param.ty() == result))
            }
            _ => None,
        };
        let name = kernel.name();
        format.ok_or_else(|| Error::Signature(format!("`{name}` cannot be swept; it must take one float, or two for `pow`, and give one of the same type, as in `fn {name}(x: f32) -> f32`")))
    }

    /// Measures any function on `format` that runs in the concrete `mode`. `bounds` has an entry for
    /// each of its parameters.
    pub fn subject(
        self,
        subject: &impl Subject,
        format: ScalarFloatMode,
        bounds: &[Option<Bounds>],
        mode: DenormalMode,
    ) -> Result<Report, Error> {
        let (function, wanted, given) = (self.function, self.function.arity(), bounds.len());
        if wanted != given {
            return Err(Error::Signature(format!(
                "a function of {given} cannot be measured against `{function}`, which takes {wanted} arguments"
            )));
        }
        let job = Job::new(self, bounds.iter().map(|&bounds| Domain::new(format, bounds)), mode);
        let limit = self.samples.map_or(1 << 32, |count| count.max(1 << 16));
        let is_exhaustive = job.size() <= limit.into();
        let tally = if is_exhaustive {
            job.exhaustive(subject)?
        } else {
            job.sampled(subject, self.samples.unwrap_or(Self::DEFAULT_SAMPLES))?
        };
        Ok(Report { function, format, is_exhaustive, tally })
    }
}
