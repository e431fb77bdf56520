//! `samebits verify`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::campaign::{Saving, Sharding};
use super::overwrite;
use super::solver::Proving;
use crate::check::campaign::ShardReport;
use crate::check::verify::{Depth, Verification};
use crate::interp::Simd;

#[derive(clap::Args)]
pub struct Options {
    /// Sample f32 and the rules too, and finish in seconds
    #[arg(long, conflicts_with = "all")]
    quick: bool,
    /// Take every f32 of every function and accuracy, flushed too, and every pair of f16 for pow
    #[arg(long)]
    all: bool,
    /// With `--all`, do so under each of the eight flushing modes, not only under `preserve-sign`
    #[arg(long, requires = "all")]
    every_mode: bool,
    /// Check no claims, but prove the optimiser's rules with Bitwuzla, cvc5 or Z3
    #[arg(long, conflicts_with = "all")]
    prove: bool,
    #[command(flatten)]
    proving: Proving,
    /// Only the claims whose name has this in it, such as `tanh f32` or `correct`. With `--prove`, only those rules
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// After the summary, give a row for each target, with its worst input
    #[arg(long)]
    details: bool,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    saving: Saving,
}

impl Options {
    fn depth(&self) -> Depth {
        match self {
            Self { quick: true, .. } => Depth::Quick,
            Self { every_mode: true, .. } => Depth::EveryMode,
            Self { all: true, .. } => Depth::All,
            _ => Depth::Standard,
        }
    }
}

/// A bar shows only on a terminal, so a step that took a while leaves a line.
fn end_step(bar: &ProgressBar) {
    let (step, seconds) = (bar.message(), bar.elapsed().as_secs_f64());
    if seconds >= 1.0 && !step.is_empty() {
        let _ = bar.suspend(|| writeln!(io::stderr(), "{step}: {seconds:.1} s"));
    }
}

/// Says whether every claim holds.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    overwrite::check(None::<&Path>, &[("--json", options.saving.path())])?;
    let (reporter, shard) =
        (options.saving.reporter()?.with_details(options.details), options.sharding.shard);
    let solver = options.proving.solver(options.prove)?;
    let style = ProgressStyle::with_template("{msg:32} {wide_bar} {percent:>3}% {eta}")?;
    let (bar, started) = (ProgressBar::no_length().with_style(style), Instant::now());
    let progress = |step: &str, done, total| {
        if bar.message() != step {
            end_step(&bar);
            bar.reset();
            bar.set_message(step.to_owned());
        }
        bar.set_length(total);
        bar.set_position(done);
    };
    let verification =
        Verification::new(options.depth()).with_shard(shard).with_progress(&progress);
    let verification = solver.as_ref().map_or(verification, |it| verification.proving(it));
    let report = options.only.as_ref().map_or(verification, |text| verification.only(text)).run();
    end_step(&bar);
    bar.finish_and_clear();

    let holds = reporter.publish(&ShardReport::new(shard, report?), out)?;
    let engine = solver.map_or(Simd::best().to_string(), |it| it.to_string());
    let seconds = started.elapsed().as_secs_f64();
    let _ = writeln!(io::stderr(), "It took {seconds:.0} s with {engine}.");
    Ok(holds)
}
