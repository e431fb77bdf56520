//! `samebits sweep`.

use std::io::Write;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use samebits::check::{Function, NativeFunction, Sweep};
use samebits::graph::Param;

use crate::Verdict;
use crate::options::{EngineName, Running};
use crate::source::Input;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The true function: exp2, log2, sin, cos, exp, log, tanh, sqrt or pow
    #[arg(long, value_name = "FUNC")]
    against: Function,
    /// The greatest error allowed [default: under 1]
    #[arg(long, value_name = "E", value_parser = bound)]
    max_ulp: Option<f64>,
    /// Try hard cases and N seeded inputs [default: every input up to 32 bits, else 10000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    samples: Option<u64>,
    /// Pick other samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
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

pub fn run(options: &Options, out: &mut impl Write) -> Result<Verdict> {
    let source = options.input.read()?;
    let kernel = source.kernel()?;
    let format = Sweep::format_of(kernel)?;
    let mode = kernel.attributes().denormals().of(format).resolve(options.running.denormal);

    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta}")?);
    let progress = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let sweep = Sweep::new(options.against).seed(options.seed).mode(mode).progress(&progress);
    let sweep = options.samples.map_or(sweep, |count| sweep.samples(count));
    let report = if options.engine == EngineName::Native {
        let (emitter, toolchain) = options.running.native(kernel)?;
        let function =
            NativeFunction::build(&emitter, kernel, &toolchain, options.running.denormal)?;
        let bounds: Vec<_> = kernel.params().iter().map(Param::bounds).collect();
        sweep.subject(&function, format, &bounds, mode)
    } else {
        let (kernel, machine) = options.running.prepare(kernel)?;
        sweep.engine(options.engine.interpreted()).kernel(&kernel, &machine)
    };
    bar.finish_and_clear();
    let report = report?;

    let (holds, bound) = match options.max_ulp {
        Some(bound) => (report.max_ulp() <= bound, format!("at most {bound} ulp")),
        None => (report.is_faithful(), "under 1 ulp".into()),
    };
    writeln!(out, "{report}\n{:18} {bound}: {}", "bound:", if holds { "holds" } else { "BROKEN" })?;
    Ok(if holds { Verdict::Fine } else { Verdict::Fault })
}
