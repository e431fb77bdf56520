//! `samebits sweep`.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::campaign::{Output, Saving, Sharding};
use super::merge::plot;
use super::options::{EngineName, Running};
use super::source::{Input, Source};
use super::{overwrite, survey};
use crate::check::arguments::parse_scalar;
use crate::check::campaign::{ShardReport, digest};
use crate::check::native::NativeFunction;
use crate::check::oracle::Function;
use crate::check::sweep::{LibraryFunction, Sweep, SweepReport};
use crate::fpenv::Float;
use crate::graph::Param;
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
    #[arg(long, value_name = "FUNC", required_unless_present = "all", help = format!("The true function: {}", Function::names()))]
    against: Option<Function>,
    /// The greatest error allowed [default: under 1]
    #[arg(long, value_name = "E", value_parser = bound)]
    max_ulp: Option<f64>,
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

    /// The source, or each file that the library may turn out to be.
    fn inputs(&self) -> Vec<PathBuf> {
        let Some(Ok((library, _))) = self.lib.as_deref().map(symbol) else {
            return self.input.iter().map(|input| input.path().into()).collect();
        };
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

    fn sweep<'a>(&self, against: Function) -> Sweep<'a> {
        let samples = self.samples.or((self.all && !self.exhaustive).then_some(1_000_000));
        let sweep =
            samples.into_iter().fold(Sweep::new(against).with_seed(self.seed), Sweep::with_samples);
        self.max_ulp.into_iter().fold(sweep, Sweep::with_bound)
    }

    fn measure(&self, against: Function, sweep: Sweep<'_>) -> Result<SweepReport> {
        let (Some(named), Some(format)) = (&self.lib, self.format) else {
            let source = self.input.as_ref().context("give a FILE or `--lib`")?.read()?;
            return self.measure_kernel(&source, sweep).map_err(|error| source.locate(error));
        };
        let ((path, symbol), sweep) = (symbol(named)?, self.narrowed(sweep, format)?);
        let (arity, limit) = (against.arity(), self.running.time_limit());
        Ok(sweep.library(&LibraryFunction::load_with_time_limit(
            path, &symbol, format, arity, limit,
        )?)?)
    }

    fn measure_kernel(&self, source: &Source, sweep: Sweep<'_>) -> Result<SweepReport> {
        let kernel = source.kernel()?;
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
    let Some(against) = options.against else {
        let library = Path::new(options.lib.as_deref().context("`--all` needs `--lib`")?);
        let formats = options.format.map_or(vec![F32, F64], |it| vec![it]);
        return survey::run(
            library,
            &formats,
            options.running.time_limit(),
            |it| options.sweep(it),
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
    // A saved report has the profile too, so that it can be plotted later.
    let profile = picture.is_some() || options.saving.json.is_some();
    let sweep =
        options.sweep(against).with_shard(shard).with_profile(profile).with_progress(&progress);
    let report = options.measure(against, sweep);
    bar.finish_and_clear();

    let report = ShardReport::new(shard, report?);
    plot(&report, picture).and(reporter.publish(&report, out))
}
