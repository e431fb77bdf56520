//! Measuring a function's error on all cores.

mod closure;
pub(crate) mod compiled;
mod estimate;
mod filter;
mod guarded;
mod inputs;
pub(crate) mod isolated;
mod job;
mod library;
mod mode_change;
mod pairs;
mod plot;
mod profile;
mod remote;
mod report;
mod subject;
mod tally;
mod wide;

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Bounds, Kernel, Param};
use samebits_interp::{Bulk, Engine, Machine};
use samebits_types::ScalarFloatMode;

pub use closure::PrimitiveFloat;
pub use library::LibraryFunction;
pub use mode_change::ModeChange;
pub use report::SweepReport;
pub use subject::Subject;
pub use tally::Worst;
use tally::call_text;
pub use wide::WideFunction;

use crate::Error;
use crate::oracle::{Function, Metric, Oracle, Standard};
use crate::shard::json::Number;
use crate::shard::{Shard, digest};
use closure::Closure;
use inputs::Domain;
use job::Job;
use mode_change::ModeLog;
use report::Setup;
use samebits_run::float_mode::in_default_mode;

/// Is told how many inputs are done, and how many there are.
type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// How to measure a function's error. The report does not depend on the number of threads.
///
/// ```
/// use samebits_check::oracle::Function;
/// use samebits_check::sweep::Sweep;
///
/// let log2 = |x: f32| f64::from(x).log2() as f32;
/// let report = Sweep::new(Function::Log2).with_range(0.5..=0.51).unary(log2)?;
/// assert!(report.is_exhaustive() && report.is_faithful());
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Sweep<'a> {
    standard: Standard<'a>,
    metric: Option<&'a dyn Metric>,
    /// The standard again, if it takes many inputs at once.
    wide: Option<&'a WideFunction>,
    bound: Option<f64>,
    /// The bounds on absolute and on relative error.
    other_bounds: [Option<f64>; 2],
    wants_correct: bool,
    ranges: [Option<[f64; 2]>; 2],
    samples: Option<u64>,
    seed: u64,
    shard: Shard,
    label: Option<&'a str>,
    profile: bool,
    engine: Engine,
    mode: Option<DenormalMode>,
    progress: Progress<'a>,
}

impl<'a> Sweep<'a> {
    /// The samples taken of more than 2^32 inputs, unless [`Self::with_samples`] says.
    pub const DEFAULT_SAMPLES: u64 = 10_000_000;

    /// Measures against `function`, on every input if there are at most 2^32.
    pub fn new(function: Function) -> Self {
        Self::with_standard(Standard::Known(function))
    }

    /// Measures against an oracle of your own, which is asked about every input.
    ///
    /// ```
    /// use samebits_check::oracle::Oracle;
    /// use samebits_check::sweep::Sweep;
    ///
    /// struct CubeRoot;
    ///
    /// impl Oracle for CubeRoot {
    ///     fn name(&self) -> &str {
    ///         "cbrt"
    ///     }
    ///
    ///     fn value(&self, arguments: &[f64]) -> f64 {
    ///         arguments[0].cbrt()
    ///     }
    /// }
    ///
    /// let report = Sweep::against(&CubeRoot).with_range(1.0..=1.01).unary(f32::cbrt)?;
    /// assert!(report.is_exhaustive() && report.max_ulp() < 2.0);
    /// # Ok::<(), samebits_check::Error>(())
    /// ```
    pub fn against(oracle: &'a dyn Oracle) -> Self {
        Self::with_standard(Standard::Custom(oracle))
    }

    /// Measures against a function of your own in a format that is at least as wide. The report has the largest absolute
    /// and relative errors too.
    ///
    /// ```
    /// use samebits_check::sweep::{Sweep, WideFunction};
    ///
    /// let module = samebits_check::text::parse("fn cube(x: f64) -> f64 { return x * x * x }")?;
    /// let cube = WideFunction::kernel(&module.kernels()[0])?;
    /// let report = Sweep::against_wide(&cube).with_range(1.0..=1.1).unary(|x: f32| x * x * x)?;
    /// assert!(report.max_relative().is_some_and(|error| error < 2e-7));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn against_wide(function: &'a WideFunction) -> Self {
        Self { wide: Some(function), ..Self::against(function) }
    }

    fn with_standard(standard: Standard<'a>) -> Self {
        Self {
            standard,
            metric: None,
            wide: None,
            bound: None,
            other_bounds: [None; 2],
            wants_correct: false,
            ranges: [None; 2],
            samples: None,
            seed: 0,
            shard: Shard::WHOLE,
            label: None,
            profile: false,
            engine: Engine::Bulk,
            mode: None,
            progress: &|_, _| {},
        }
    }

    /// Ranks errors by `metric`, which is asked about every input, rather than in ulps.
    ///
    /// ```
    /// use samebits_check::oracle::{Comparison, Function, Metric};
    /// use samebits_check::sweep::Sweep;
    ///
    /// struct Absolute;
    ///
    /// impl Metric for Absolute {
    ///     fn unit(&self) -> &str {
    ///         "absolute"
    ///     }
    ///
    ///     fn error(&self, comparison: &Comparison) -> f64 {
    ///         comparison.result().to_f64() - comparison.true_value()
    ///     }
    /// }
    ///
    /// let sweep = Sweep::new(Function::Sin).with_range(-0.5..=0.5).with_samples(10_000);
    /// let report = sweep.with_metric(&Absolute).with_bound(3e-4).unary(|x: f32| x - x * x * x / 6.0)?;
    /// assert!(report.holds() && !report.is_faithful());
    /// # Ok::<(), samebits_check::Error>(())
    /// ```
    pub fn with_metric(self, metric: &'a dyn Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// Sets the greatest error with which the report [holds](SweepReport::holds).
    pub fn with_bound(self, error: f64) -> Self {
        Self { bound: Some(error), ..self }
    }

    /// Makes the report hold only if no absolute error is greater than this. Every input then goes to the oracle.
    pub fn with_absolute_bound(self, error: f64) -> Self {
        Self { other_bounds: [Some(error), self.other_bounds[1]], ..self }
    }

    /// The same for relative errors, where the true value is a normal number of the format.
    pub fn with_relative_bound(self, error: f64) -> Self {
        Self { other_bounds: [self.other_bounds[0], Some(error)], ..self }
    }

    /// Makes the report hold only if every result is correctly rounded.
    pub fn with_correct_rounding(self, wants_correct: bool) -> Self {
        Self { wants_correct, ..self }
    }

    fn has_other_errors(self) -> bool {
        self.wide.is_some() || self.other_bounds != [None; 2]
    }

    /// Keeps the first argument in `range`, whose ends are rounded to its type.
    pub fn with_range(self, range: RangeInclusive<f64>) -> Self {
        Self { ranges: [Some(range.into_inner().into()), self.ranges[1]], ..self }
    }

    /// The same for the second argument.
    pub fn with_second_range(self, range: RangeInclusive<f64>) -> Self {
        Self { ranges: [self.ranges[0], Some(range.into_inner().into())], ..self }
    }

    /// Tries the function's hard cases and `count` seeded inputs, unless there are no more inputs
    /// than that, or than 2^16.
    pub fn with_samples(self, count: u64) -> Self {
        Self { samples: Some(count), ..self }
    }

    /// Picks other samples. The default seed is 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tries only this share of the inputs. [`merge`](crate::campaign::merge) joins the shares.
    pub fn with_shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Names what is measured. Shards are merged only if their labels are equal. A kernel and a
    /// library function have their name and a [`digest`] by default, and anything else has none.
    pub fn with_label(self, label: &'a str) -> Self {
        Self { label: Some(label), ..self }
    }

    /// Keeps the largest error of each stretch of inputs, for [`SweepReport::plot`].
    pub fn with_profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Runs kernels on this engine. The default is the bulk engine.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Judges a function as if it ran in this concrete mode. That is for one that flushes in
    /// software, and so has no attributes that say so.
    pub fn with_denormal(self, mode: DenormalMode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Tells `progress`, from any thread, how many inputs are done and how many there are.
    pub fn with_progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    /// Measures a kernel whose parameters and one result have one float type, within its bounds.
    pub fn kernel(self, kernel: &Kernel, machine: &Machine) -> Result<SweepReport, Error> {
        let format = Self::format_of(kernel)?;
        let bounds: Vec<_> = kernel.params().iter().map(Param::bounds).collect();
        let mode = self.mode.unwrap_or(machine.environment(kernel).mode(format));
        let identity = format!("{}{machine:?}", samebits_text::print_kernel(kernel));
        let label = format!("{} {}", kernel.name(), digest(identity));
        let sweep = Sweep { label: self.label.or(Some(&label)), ..self };
        if self.engine == Engine::Bulk && Bulk::supports(kernel) {
            sweep.subject(&Bulk::new(kernel, machine)?, format, &bounds, mode)
        } else {
            sweep.subject(&subject::OneByOne { kernel, machine }, format, &bounds, mode)
        }
    }

    /// Measures a closure of one `f32` or `f64`.
    pub fn unary<T: PrimitiveFloat>(self, f: impl Fn(T) -> T + Sync) -> Result<SweepReport, Error> {
        self.closure(|x, _| f(x), 1)
    }

    /// Measures a closure of two.
    pub fn binary<T: PrimitiveFloat>(
        self,
        f: impl Fn(T, T) -> T + Sync,
    ) -> Result<SweepReport, Error> {
        self.closure(&f, 2)
    }

    fn closure<T: PrimitiveFloat>(
        self,
        function: impl Fn(T, T) -> T + Clone + Send + Sync,
        arity: usize,
    ) -> Result<SweepReport, Error> {
        let closure = Closure { function, changes: &ModeLog::default(), float: PhantomData };
        self.unbounded(&closure, T::FORMAT, arity)
    }

    /// Measures a function of a shared library. It fails if a call crashes, exits or outlasts its limit.
    pub fn library(self, function: &LibraryFunction) -> Result<SweepReport, Error> {
        let sweep = Sweep { label: self.label.or(Some(&function.label)), ..self };
        sweep.unbounded(&function.isolated(), function.callee.format, function.callee.arity)
    }

    fn unbounded(
        self,
        subject: &impl Subject,
        format: ScalarFloatMode,
        arity: usize,
    ) -> Result<SweepReport, Error> {
        self.subject(subject, format, &vec![None; arity], self.mode.unwrap_or_default())
    }

    /// The float type that `kernel` takes and gives, if it can be swept.
    pub fn format_of(kernel: &Kernel) -> Result<ScalarFloatMode, Error> {
        subject::format_of(kernel)
    }

    /// Checks that it can measure a function of `given` arguments.
    fn check(self, given: usize, format: ScalarFloatMode) -> Result<(), Error> {
        let (name, wanted) = (self.standard.name(), self.standard.arity());
        let fault = match () {
            () if !matches!(wanted, 1 | 2) => format!("`{name}` must take one argument or two"),
            () if wanted != given => format!(
                "the function takes {}, but `{name}` takes {wanted}",
                samebits_graph::syntax::counted(given, "argument")
            ),
            () if wanted == 1 && self.ranges[1].is_some() => {
                format!("`{name}` takes one argument, so it has no second range")
            }
            () if self.wide.is_some_and(|it| {
                it.format != format && it.format.size() <= format.size().max(2)
            }) =>
            {
                format!("`{name}` must be on a wider format than {format}, such as f64")
            }
            () if self.other_bounds.iter().chain([&self.bound]).flatten().any(|it| it.is_nan()) => {
                "a bound cannot be NaN".into()
            }
            () => return Ok(()),
        };
        Err(Error::Signature(fault))
    }

    /// Measures any function on `format` that runs in the concrete `mode`. `bounds` has an entry for
    /// each of its parameters.
    pub fn subject(
        self,
        subject: &impl Subject,
        format: ScalarFloatMode,
        bounds: &[Option<Bounds>],
        mode: DenormalMode,
    ) -> Result<SweepReport, Error> {
        in_default_mode(|| {
            self.check(bounds.len(), format)?;
            let domain = |(&bounds, range)| Domain::new(format, bounds).within(range);
            let domains: Vec<Domain> =
                bounds.iter().zip(self.ranges).map(domain).collect::<Result<_, _>>()?;
            let ranges = domains.iter().map(|domain| Some(domain.range()?.map(Number))).collect();
            let job = Job::new(self, domains, mode);
            let limit = self.samples.map_or(1 << 32, |count| count.max(1 << 16));
            let samples =
                (job.size() > limit.into()).then(|| self.samples.unwrap_or(Self::DEFAULT_SAMPLES));
            let (tally, total_inputs) = match samples {
                None => (job.exhaustive(subject)?, job.size() as u64),
                Some(count) => job.sampled(subject, count)?,
            };
            let setup = Setup {
                subject: self.label.unwrap_or_default().into(),
                against: self.standard.name().into(),
                format,
                mode,
                ranges,
                samples,
                seed: if samples.is_some() { self.seed } else { 0 },
                total_inputs,
                metric: self.metric.map(|metric| metric.unit().into()),
                bound: self.bound.map(Number),
                standard: self.wide.map(|it| it.label.clone()),
                absolute_bound: self.other_bounds[0].map(Number),
                relative_bound: self.other_bounds[1].map(Number),
                wants_correct: self.wants_correct,
                profile: self.profile,
            };
            Ok(SweepReport { job: setup, results: job.finish(tally, subject) })
        })
    }
}
