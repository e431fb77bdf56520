//! `samebits fuzz`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use samebits::check::{Batch, Fuzz, FuzzReport, Generator, Stage, Stages, Tally};
use samebits::target::Target;

use crate::Verdict;
use crate::options::Compiling;

#[derive(clap::Args)]
pub struct Options {
    /// The target to lower and compile for
    #[arg(long, value_name = "T", default_value = "host")]
    target: Target,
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
    /// Stop at this many failures
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    max_failures: u16,
    /// Try only the calls in this file, as a failure left it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["count", "time", "seed", "size"])]
    replay: Option<PathBuf>,
    /// The folder that each failure's file is written to
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    out: PathBuf,
    #[command(flatten)]
    compiling: Compiling,
}

fn stages(name: &str) -> Result<Vec<Stage>> {
    let passes = Stage::ALL.iter().copied().filter(|stage| !stage.is_compiled());
    Ok(if name == "passes" { passes.collect() } else { vec![name.parse()?] })
}

impl Options {
    fn stages(&self) -> Stages {
        let all = Stages::new(&self.target)
            .with_language(self.compiling.language(&self.target))
            .with_toolchain(self.compiling.toolchain());
        if self.stage.is_empty() { all } else { all.only(&self.stage.concat()) }
    }

    fn fuzz<'a>(&self) -> Result<Fuzz<'a>> {
        let mut fuzz = Fuzz::default()
            .generator(Generator::default().with_size(self.size))
            .seed(self.seed)
            .max_failures(self.max_failures.into());
        if let Some(path) = &self.replay {
            let read = || -> Result<Batch> { Ok(crate::source::read_text(path)?.parse()?) };
            fuzz = fuzz.only(read().with_context(|| format!("cannot replay {}", path.display()))?);
        }
        fuzz = self.count.into_iter().fold(fuzz, Fuzz::count);
        Ok(self
            .time
            .map(|time| Duration::from_secs(time.into()))
            .into_iter()
            .fold(fuzz, Fuzz::time))
    }

    /// A replay leaves the file that it was given as it is.
    fn save_failures(&self, report: &FuzzReport) -> Result<()> {
        for failure in report.failures().iter().filter(|_| self.replay.is_none()) {
            let path = self.out.join(failure.file_name());
            std::fs::write(&path, failure.to_string())
                .with_context(|| format!("cannot write {}", path.display()))?;
            eprintln!("wrote {}", path.display());
        }
        Ok(())
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<Verdict> {
    ensure!(options.out.is_dir(), "{} is not a folder", options.out.display());
    let bar = ProgressBar::new_spinner();
    let progress = |tallies: &[Tally]| {
        let counts: Vec<String> =
            tallies.iter().map(|it| format!("{} {}", it.stage, it.same)).collect();
        bar.set_message(format!("{} s: {}", bar.elapsed().as_secs(), counts.join(", ")));
    };
    let report = options.fuzz()?.progress(&progress).stages(&options.stages());
    bar.finish_and_clear();
    let report = report?;
    writeln!(out, "{report}")?;
    options.save_failures(&report)?;
    ensure!(report.is_same() || !report.failures().is_empty(), "no kernel was checked");
    Ok(if report.is_same() { Verdict::Fine } else { Verdict::Fault })
}
