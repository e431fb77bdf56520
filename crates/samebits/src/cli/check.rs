//! `samebits check`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::options::{Choices, TimeLimit};
use super::source::Input;
use crate::check::Error;
use crate::check::cross::{CrossReport, Platform, Suite};
use crate::graph::Kernel;
use crate::target::{Accuracy, Lowering, Target};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// Only these built-in targets or target files [default: all that are built in]
    #[arg(long, value_name = "T,…", value_delimiter = ',', value_parser = super::options::target)]
    target: Vec<Target>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    limit: TimeLimit,
}

type Run<'a> = (&'a Platform, Result<CrossReport, Error>);

impl Options {
    fn targets(&self) -> Vec<Target> {
        if !self.target.is_empty() {
            return self.target.clone();
        }
        let (host, others): (Vec<Target>, Vec<Target>) =
            Target::all().partition(|it| it.name() == "host");
        let is_new =
            |host: &Target| others.iter().all(|it| it.architecture() != host.architecture());
        host.into_iter().filter(is_new).chain(others.clone()).collect()
    }
}

/// Says whether every run gave the interpreter's bits.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    let (source, lowering) = (options.input.read()?, options.choices.lowering());
    let (kernels, suite) = (source.module.kernels(), Suite::new(source.specimens()?));
    ensure!(!kernels.is_empty(), "there is no function to check");
    let all_for = |target: &Target| Platform::all_for(target, lowering, &options.limit.toolchain());
    let platforms: Vec<Platform> = options.targets().iter().flat_map(all_for).collect();

    let mut differences = suite.length_dependences()?;
    let runs = run_all(&platforms, &suite)?;
    for runs in runs.chunk_by(|a, b| a.0.target() == b.0.target()) {
        write_target(runs, out)?;
    }
    let reports = || runs.iter().filter_map(|run| run.1.as_ref().ok());
    // One input for each function is enough. The table says where else it differs.
    let mut named = HashSet::new();
    let name = |difference: &str| difference.split('`').nth(1).map(str::to_owned);
    differences.extend(
        reports().flat_map(|it| &it.differences).filter(|it| named.insert(name(it))).cloned(),
    );
    differences.iter().try_for_each(|difference| writeln!(out, "\n{difference}"))?;
    if kernels
        .iter()
        .any(|it| named.contains(&Some(it.name().into())) && has_faithful_math(it, lowering))
    {
        writeln!(
            out,
            "\nFaithful math may differ in the last place. The default, `correct`, does not."
        )?;
    }
    if !differences.is_empty() {
        writeln!(out, "\ndiffers")?;
        return Ok(false);
    }

    source.check_complete()?;
    let is_unchecked =
        |kernel: &&Kernel| reports().all(|it| !it.kernels.iter().any(|name| name == kernel.name()));
    let unchecked: Vec<&str> = kernels.iter().filter(is_unchecked).map(Kernel::name).collect();
    ensure!(unchecked.is_empty(), "not checked: nothing could run `{}`", unchecked.join("`, `"));
    let failed =
        runs.iter().filter(|run| run.1.as_ref().is_err_and(|error| !is_missing(error))).count();
    ensure!(failed == 0, "not checked: {failed} of the builds failed");
    let count = reports().filter(|report| report.calls > 0).count();
    writeln!(out, "\nsame (sampled) on {count} of {} platforms", platforms.len())?;
    Ok(true)
}

fn has_faithful_math(kernel: &Kernel, lowering: Lowering) -> bool {
    kernel
        .nodes()
        .any(|(_, it)| it.op().is_math() && lowering.math().accuracy(it.op()) == Accuracy::Faithful)
}

/// Whether `error` only says that this machine lacks something.
fn is_missing(error: &Error) -> bool {
    matches!(error, Error::Run(error) if error.is_missing())
}

fn run_all<'a>(platforms: &'a [Platform], suite: &Suite) -> Result<Vec<Run<'a>>> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let bar = ProgressBar::new(platforms.len() as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_millis(200));
    let run = |(index, platform): (usize, &'a Platform)| {
        bar.set_message(platform.to_string());
        let report = platform.run(suite);
        bar.inc(1);
        // Only a terminal shows the bar, so a log gets a line now and then.
        if bar.is_hidden() && bar.position().is_multiple_of(10) {
            let _ = writeln!(io::stderr(), "{} of {} platforms", bar.position(), platforms.len());
        }
        (index, (platform, report))
    };
    // OpenCL is last and slowest, so it starts first.
    let mut runs: Vec<_> = platforms.iter().enumerate().rev().par_bridge().map(run).collect();
    bar.finish_and_clear();
    runs.sort_by_key(|run| run.0);
    Ok(runs.into_iter().map(|run| run.1).collect())
}

/// One line for the platforms of a target that fared alike.
fn write_target(runs: &[Run<'_>], out: &mut impl Write) -> io::Result<()> {
    let mut lines: Vec<(&str, String, Vec<&str>)> = Vec::new();
    for (platform, report) in runs {
        let findings = match report {
            Err(error) => {
                vec![(if is_missing(error) { "not run" } else { "FAILED" }, format!(": {error}"))]
            }
            Ok(report) => {
                let verdict = if report.differences.is_empty() { "same" } else { "DIFFERS" };
                let refusals = report.refusals.iter().map(|why| ("not run", format!(": {why}")));
                (report.calls > 0)
                    .then(|| (verdict, String::new()))
                    .into_iter()
                    .chain(refusals)
                    .collect()
            }
        };
        for (verdict, why) in findings {
            match lines.iter_mut().find(|line| (line.0, &line.1) == (verdict, &why)) {
                Some(line) => line.2.push(platform.label()),
                None => lines.push((verdict, why, vec![platform.label()])),
            }
        }
    }
    for (verdict, why, labels) in lines {
        writeln!(
            out,
            "{:12} {verdict:8} {}{why}",
            runs[0].0.target().name(),
            by_language(&labels)
        )?;
    }
    Ok(())
}

/// Such as `C (cc, clang), LLVM IR (clang)`, from labels such as `C, cc`.
fn by_language(labels: &[&str]) -> String {
    let parts: Vec<(&str, &str)> =
        labels.iter().map(|it| it.split_once(", ").unwrap_or((it, ""))).collect();
    let language = |same: &[(&str, &str)]| match same
        .iter()
        .map(|it| it.1)
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
    {
        compilers if compilers.is_empty() => same[0].0.to_owned(),
        compilers => format!("{} ({compilers})", same[0].0),
    };
    parts.chunk_by(|a, b| a.0 == b.0).map(language).collect::<Vec<_>>().join(", ")
}
