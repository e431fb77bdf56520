//! `samebits fuzz`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::campaign::{Output, Saving, Sharding};
use super::options::Compiling;
use super::overwrite;
use super::source::read_file;
use crate::check::campaign::ShardReport;
use crate::check::fuzz::{Fuzz, FuzzReport, Stage, Stages, Tally};
use crate::check::generate::Generator;
use crate::target::Target;
use crate::text::{MAX_SOURCE_SIZE, decode};

/// The time between two lines of progress in a log.
const LOG_SECONDS: u64 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// The target to lower and compile for [default: host, or cuda with `--via cuda`]
    #[arg(long, value_name = "T|FILE.toml", value_parser = super::options::target)]
    target: Option<Target>,
    /// Only these of opt, lower, soft, raise, map, bulk, native and native-map; `passes` is the six
    /// that need no compiler
    #[arg(long, value_name = "STAGE,…", value_delimiter = ',', value_parser = stages)]
    stage: Vec<Vec<Stage>>,
    /// Stop after this many kernels [default: 1000, or no bound with `--time`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Start no more kernels after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    time: Option<u32>,
    /// The seed of the first kernel
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most operations in a kernel's outermost block
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    size: u32,
    /// Give one kernel in N arrays and reductions, or none with 0
    #[arg(long, value_name = "N", default_value_t = 16)]
    arrays: u64,
    /// Stop at this many failures
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    max_failures: u16,
    /// Try only the calls in this file, as a failure left it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["count", "time", "seed", "size", "shard"])]
    replay: Option<PathBuf>,
    /// The folder that each failure's file is written to
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    out: PathBuf,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    saving: Saving,
}

fn stages(name: &str) -> Result<Vec<Stage>> {
    let passes = Stage::ALL.iter().copied().filter(|stage| !stage.is_compiled());
    Ok(if name == "passes" { passes.collect() } else { vec![name.parse()?] })
}

impl Options {
    fn stages(&self) -> Stages {
        let target = self.target.clone().unwrap_or_else(|| self.compiling.default_target());
        self.compiling.warn_of_host_build(&target);
        let all = Stages::new(&target)
            .with_language(self.compiling.language(&target))
            .with_toolchain(self.compiling.toolchain());
        if self.stage.is_empty() { all } else { all.only(&self.stage.concat()) }
    }

    fn fuzz<'a>(&self) -> Result<Fuzz<'a>> {
        let mut fuzz = Fuzz::default()
            .with_generator(Generator::default().with_size(self.size).with_arrays(self.arrays))
            .with_seed(self.seed)
            .with_shard(self.sharding.shard)
            .with_max_failures(self.max_failures.into());
        if let Some(path) = &self.replay {
            let read = || anyhow::Ok(decode(&read_file(path, MAX_SOURCE_SIZE)?)?.parse()?);
            fuzz = fuzz.only(read().with_context(|| format!("cannot replay {}", path.display()))?);
        }
        fuzz = self.count.into_iter().fold(fuzz, Fuzz::with_count);
        Ok(self
            .time
            .into_iter()
            .fold(fuzz, |it, time| it.with_time(Duration::from_secs(time.into()))))
    }

    /// A replay leaves the file that it was given as it is.
    fn save_failures(&self, report: &FuzzReport) -> Result<()> {
        for failure in report.failures().iter().filter(|_| self.replay.is_none()) {
            let path = self.out.join(failure.file_name());
            let outputs = [("--json", self.saving.path()), ("--out", Some(&*path))];
            overwrite::check(&self.replay, &outputs)?;
            Output::open(&path)?.write(failure.to_string())?;
            let _ = writeln!(io::stderr(), "wrote {}", path.display());
        }
        Ok(())
    }
}

/// Says whether every kernel gave the interpreter's bits.
pub fn run(options: &Options, out: &mut impl Write) -> Result<bool> {
    ensure!(options.out.is_dir(), "{} is not a folder", options.out.display());
    overwrite::check(
        options.target.iter().flat_map(Target::files).chain(&options.replay),
        &[("--json", options.saving.path())],
    )?;
    let (reporter, shard) = (options.saving.reporter()?, options.sharding.shard);
    let (bar, periods) = (ProgressBar::new_spinner(), AtomicU64::new(0));
    let progress = |tallies: &[Tally]| {
        let counts: Vec<String> =
            tallies.iter().map(|it| format!("{} {}", it.stage, it.same)).collect();
        let seconds = bar.elapsed().as_secs();
        let message = format!("{seconds} s: {}", counts.join(", "));
        // Only a terminal shows the spinner, so a log gets a line now and then.
        let period = seconds / LOG_SECONDS;
        if bar.is_hidden() && periods.fetch_max(period, Ordering::Relaxed) < period {
            let _ = writeln!(io::stderr(), "{message}");
        }
        bar.set_message(message);
    };
    let report = options.fuzz()?.with_progress(&progress).stages(&options.stages());
    bar.finish_and_clear();
    let report = report?;
    let saved = options.save_failures(&report);
    let holds = reporter.publish(&ShardReport::new(shard, report), out);
    saved.and(holds)
}
