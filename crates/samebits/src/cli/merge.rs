//! `samebits merge`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::campaign::{Output, Saving};
use super::overwrite;
use super::source::read_file;
use crate::check::campaign::{Findings, ShardReport, merge};

const MAX_REPORT_SIZE: usize = 1 << 28;

#[derive(clap::Args)]
pub struct Options {
    /// The `--json` report of each shard, in any order
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    saving: Saving,
    /// Draw a sweep's error against its input, as SVG
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// After the summary of `verify`, give a row for each target, with its worst input
    #[arg(long)]
    details: bool,
}

fn read(path: &Path) -> Result<ShardReport> {
    let bytes = read_file(path, MAX_REPORT_SIZE)?;
    ensure!(bytes.len() <= MAX_REPORT_SIZE, "it has more than {} MiB", MAX_REPORT_SIZE >> 20);
    Ok(ShardReport::from_json(&bytes)?)
}

pub fn plot(report: &ShardReport, file: Option<Output<'_>>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let svg = match report.findings() {
        Findings::Sweep(sweep) => sweep.plot(),
        _ => None,
    };
    file.write(&svg.context("`--plot` needs the report of a sweep that kept a profile")?)
}

/// Says whether the whole job found no fault.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    let outputs = [("--json", options.saving.path()), ("--plot", options.plot.as_deref())];
    overwrite::check(&options.reports, &outputs)?;
    let reporter = options.saving.reporter()?.with_details(options.details);
    let picture = options.plot.as_deref().map(Output::open).transpose()?;
    let mut reports = Vec::new();
    for path in &options.reports {
        let report = read(path).with_context(|| format!("cannot read {}", path.display()))?;
        reports.push((path.display(), report));
    }
    let whole = merge(reports)?;
    plot(&whole, picture).and(reporter.publish(&whole, out))
}
