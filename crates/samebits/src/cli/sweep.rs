//! `samebits sweep`.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::against::Against;
use super::campaign::{Output, Saving, Sharding};
use super::merge::plot;
use super::options::{EngineName, Running};
use super::source::Input;
use super::{overwrite, survey};
use crate::check::arguments::parse_scalar;
use crate::check::campaign::{ShardReport, digest};
use crate::check::native::NativeFunction;
use crate::check::oracle::Function;
use crate::check::sweep::{LibraryFunction, Sweep, SweepReport};
use crate::fpenv::Float;
use crate::graph::{Kernel, Param};
use crate::types::{F32, F64, ScalarFloatMode, Type};

/// The arguments that mean nothing for a library's function.
const FOR_KERNELS: [&str; 15] = [
    "file",
    "function",
    "engine",
    "target",
    "denormal",
    "vscale",
    "host_order",
    "software_flush",
    "fix_nans",
    "accuracy",
    "sqrt_by_xpow",
    "via",
    "cflags",
    "max_steps",
    "max_memory",
];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("signature").multiple(true))]
pub struct Options {
    #[command(flatten)]
    input: Option<Input>,
    /// Measure this C function of a shared library instead. With `--all`, give only the PATH
    #[arg(long, value_name = "PATH:SYMBOL", requires = "signature", conflicts_with_all = FOR_KERNELS)]
    lib: Option<String>,
    /// Measure every math function that the library has, in one table [default: 1000000 samples of f32 and f64]
    #[arg(long, group = "signature", requires = "lib", conflicts_with_all = ["against", "range", "json", "plot", "shard"])]
    all: bool,
    /// With `--all`, try every input where there are at most 2^32
    #[arg(long, requires = "all", conflicts_with = "samples")]
    exhaustive: bool,
    /// The type that the library's function takes and gives: f32, f64, f16 or bf16
    #[arg(long = "type", value_name = "T", group = "signature", conflicts_with = "file", requires = "lib", value_parser = format)]
    format: Option<ScalarFloatMode>,
    #[arg(long, value_name = "FUNC", required_unless_present = "all", help = format!("The true function: a wider one of your own as FILE.sb:NAME, one of doubles as LIBRARY:SYMBOL, or {}", Function::names()))]
    against: Option<Against>,
    /// The greatest error allowed [default: under 1]
    #[arg(long, value_name = "E", value_parser = bound)]
    max_ulp: Option<f64>,
    /// The greatest absolute error allowed
    #[arg(long, value_name = "E", value_parser = bound, conflicts_with = "all")]
    max_absolute: Option<f64>,
    /// The greatest relative error allowed, where the true value is a normal number
    #[arg(long, value_name = "E", value_parser = bound, conflicts_with = "all")]
    max_relative: Option<f64>,
    /// Allow only correctly rounded results
    #[arg(long)]
    correctly_rounded: bool,
    /// Only the inputs from LO to HI, as numbers or bits. A second one is for a second argument
    #[arg(long, value_name = "LO,HI", allow_hyphen_values = true)]
    range: Vec<String>,
    /// Try hard cases and N seeded inputs [default: every input up to 32 bits, else 10000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    samples: Option<u64>,
    /// Pick other samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    saving: Saving,
    /// Draw the error against the input, as SVG
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// What runs the kernel
    #[arg(long, default_value = "bulk")]
    engine: EngineName,
    #[command(flatten)]
    running: Running,
}

fn bound(text: &str) -> Result<f64> {
    let ulps: f64 = text.trim().parse()?;
    ensure!(ulps >= 0.0, "a bound is a number from 0 up");
    Ok(ulps)
}

fn symbol(text: &str) -> Result<(PathBuf, String)> {
    match text.rsplit_once(':') {
        Some((path, symbol)) if !path.is_empty() && !symbol.is_empty() => {
            Ok((path.into(), symbol.into()))
        }
        _ => bail!("write the library and the function, as in `libm.so.6:log2f`, or give `--all`"),
    }
}

fn format(text: &str) -> Result<ScalarFloatMode> {
    let ty: Type = text.parse()?;
    ty.element().float().filter(|_| !ty.is_vector()).context("it must be a scalar float")
}

fn range(text: &str, format: ScalarFloatMode) -> Result<RangeInclusive<f64>> {
    let end = |word: &str| -> Result<f64> {
        Ok(Float::from_bits(format, parse_scalar(format.into(), word)?).to_f64())
    };
    let (low, high) = text.split_once(',').context("write it as LO,HI")?;
    Ok(end(low.trim())?..=end(high.trim())?)
}

impl Options {
    fn outputs(&self) -> [(&str, Option<&Path>); 2] {
        [("--json", self.saving.path()), ("--plot", self.plot.as_deref())]
    }

    /// The sources, the target's files, and each file that a library may turn out to be.
    fn inputs(&self) -> Vec<PathBuf> {
        let library = self.lib.as_deref().and_then(|it| symbol(it).ok()).map(|it| it.0);
        let standard =
            if let Some(Against::Own(path, _)) = &self.against { Some(path.clone()) } else { None };
        let loaded = library.into_iter().chain(standard).flat_map(|it| self.places_of(it));
        let source = self.input.iter().map(|input| input.path().into());
        source.chain(self.running.files().iter().cloned()).chain(loaded).collect()
    }

    fn places_of(&self, library: PathBuf) -> Vec<PathBuf> {
        if library.exists() {
            return vec![library];
        }
        // Only the loader knows all its folders, so the folder of an output counts as one.
        let searched = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let outputs = self.outputs().map(|(_, path)| fs::canonicalize(path?).ok());
        let beside_outputs = outputs.iter().flatten().filter_map(|path| path.parent());
        let folders = env::split_paths(&searched).chain(beside_outputs.map(Into::into));
        folders.map(|folder| folder.join(&library)).collect()
    }

    /// `sweep` within the ranges, whose ends are values of `format`.
    fn narrowed<'a>(&self, mut sweep: Sweep<'a>, format: ScalarFloatMode) -> Result<Sweep<'a>> {
        ensure!(self.range.len() <= 2, "there can be only one `--range` for each argument");
        for (text, narrow) in self.range.iter().zip([Sweep::with_range, Sweep::with_second_range]) {
            let range = range(text, format).with_context(|| format!("bad range `{}`", text.trim()));
            sweep = narrow(sweep, range?);
        }
        Ok(sweep)
    }

    fn configured<'a>(&self, sweep: Sweep<'a>) -> Sweep<'a> {
        let samples = self.samples.or((self.all && !self.exhaustive).then_some(1_000_000));
        let sweep = samples.into_iter().fold(sweep.with_seed(self.seed), Sweep::with_samples);
        let sweep = self.max_absolute.into_iter().fold(sweep, Sweep::with_absolute_bound);
        let sweep = self.max_relative.into_iter().fold(sweep, Sweep::with_relative_bound);
        self.max_ulp
            .into_iter()
            .fold(sweep, Sweep::with_bound)
            .with_correct_rounding(self.correctly_rounded)
    }

    fn measure(
        &self,
        against: &Against,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<SweepReport> {
        let (limit, shard) = (self.running.time_limit(), self.sharding.shard);
        // A saved report has the profile too, so that it can be plotted later.
        let profile = self.plot.is_some() || self.saving.json.is_some();
        let measured = |arity: usize, measure: &dyn Fn(Sweep<'_>) -> Result<SweepReport>| {
            let standard = against.load(arity, limit)?;
            measure(
                self.configured(standard.sweep())
                    .with_shard(shard)
                    .with_profile(profile)
                    .with_progress(progress),
            )
        };
        let (Some(named), Some(format)) = (&self.lib, self.format) else {
            let source = self.input.as_ref().context("give a FILE or `--lib`")?.read()?;
            // Of a file's two functions, the one to measure is the one that is not the standard.
            let kernel = match (source.module.kernels(), against) {
                ([own, other], Against::Own(_, name)) | ([other, own], Against::Own(_, name))
                    if other.name() == name =>
                {
                    own
                }
                _ => source.kernel()?,
            };
            let measure = |sweep: Sweep<'_>| {
                self.measure_kernel(kernel, sweep).map_err(|error| source.locate(error))
            };
            return measured(kernel.params().len(), &measure);
        };
        let ((path, symbol), arity) = (symbol(named)?, against.arity()?.unwrap_or(1));
        let function = LibraryFunction::load_with_time_limit(path, &symbol, format, arity, limit)?;
        measured(arity, &|sweep| Ok(self.narrowed(sweep, format)?.library(&function)?))
    }

    fn measure_kernel(&self, kernel: &Kernel, sweep: Sweep<'_>) -> Result<SweepReport> {
        let format = Sweep::format_of(kernel)?;
        let mode = kernel.attributes().denormals().of(format).resolve(self.running.denormal);
        let sweep = self.narrowed(sweep, format)?.with_denormal(mode);
        if self.engine != EngineName::Native {
            let (kernel, machine) = self.running.prepare(kernel)?;
            return Ok(sweep.with_engine(self.engine.interpreted()).kernel(&kernel, &machine)?);
        }
        let (emitter, toolchain) = self.running.native(kernel)?;
        let function = NativeFunction::build(&emitter, kernel, &toolchain, self.running.denormal)?;
        let code = emitter.emit(std::slice::from_ref(kernel))?;
        let label = format!("{} {}", kernel.name(), digest(code.source()));
        let bounds: Vec<_> = kernel.params().iter().map(Param::bounds).collect();
        Ok(sweep.with_label(&label).subject(&function, format, &bounds, mode)?)
    }
}

/// Says whether the bound holds.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    let Some(against) = &options.against else {
        let library = Path::new(options.lib.as_deref().context("`--all` needs `--lib`")?);
        let formats = options.format.map_or(vec![F32, F64], |it| vec![it]);
        return survey::run(
            library,
            &formats,
            options.running.time_limit(),
            |it| options.configured(Sweep::new(it)),
            out,
        );
    };
    overwrite::check(options.inputs(), &options.outputs())?;
    let (reporter, shard) = (options.saving.reporter()?, options.sharding.shard);
    let picture = options.plot.as_deref().map(Output::open).transpose()?;
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta}")?);
    let progress = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let report = options.measure(against, &progress);
    bar.finish_and_clear();

    let report = ShardReport::new(shard, report?);
    plot(&report, picture).and(reporter.publish(&report, out))
}
