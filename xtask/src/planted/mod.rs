//! Shows that `samebits fuzz` finds faults, by planting some in a copy of the workspace, and that the
//! other checks do not pass wrong code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use samebits::check::campaign::{Findings, ShardReport};

use false_passes::{CASES, Case};
use faults::{FAULTS, Fault};

mod false_passes;
mod faults;

const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_NODES: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Only the faults whose name has this in it
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
}

impl Fault {
    /// `source` with this fault behind a switch, so that one build serves them all.
    fn planted_in(&self, source: &str) -> Result<String> {
        let Self { name, file, right, wrong, .. } = self;
        ensure!(source.matches(right).count() == 1, "{file} must have `{right}` once");
        let is_on =
            format!("std::env::var_os(\"SAMEBITS_FAULT\").is_some_and(|on| on == {name:?})");
        Ok(source.replace(right, &format!("(if {is_on} {{ {wrong} }} else {{ {right} }})")))
    }

    /// Prints how long it takes to find and shrink, and says whether that is good enough.
    fn hunt(&self, command: &Path, folder: &Path) -> Result<bool> {
        let started = Instant::now();
        let output = Command::new(command)
            .args(["fuzz", "--time", &MAX_TIME.as_secs().to_string(), "--json"])
            .args(self.options.split_whitespace())
            .env("SAMEBITS_FAULT", self.name)
            .current_dir(folder)
            .output()?;
        let (time, errors) = (started.elapsed(), String::from_utf8_lossy(&output.stderr));
        let report = ShardReport::from_json(&output.stdout).context(errors.into_owned())?;
        let failure = match report.findings() {
            Findings::Fuzz(report) => report.failures().first(),
            _ => None,
        };
        let Some(failure) = failure else {
            say!("{:44} NOT FOUND", self.name);
            return Ok(false);
        };
        let (nodes, seconds) = (failure.batch()?.kernel().nodes().len(), time.as_secs_f64());
        say!("{:44} {:10} {seconds:5.1} s {nodes:3} nodes", self.name, failure.stage());
        Ok(time <= MAX_TIME && nodes <= MAX_NODES)
    }
}

/// Copies a file or a folder, and leaves alone what is the same so that it is not built again.
fn copy(path: &Path, folder: &Path) -> Result<()> {
    let (from, to) = (crate::workspace().join(path), folder.join(path));
    if path.ends_with("tests/fuzz") {
        // It is no part of the workspace, and may hold a build and a corpus.
        return Ok(());
    }
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?
            .try_for_each(|entry| copy(&path.join(entry?.file_name()), folder));
    }
    let mut bytes = fs::read(from)?;
    for fault in FAULTS.iter().filter(|fault| Path::new("crates").join(fault.file) == path) {
        bytes = fault.planted_in(&String::from_utf8(bytes)?)?.into();
    }
    if fs::read(&to).ok().as_ref() != Some(&bytes) {
        fs::write(to, bytes)?;
    }
    Ok(())
}

fn build(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for path in ["Cargo.toml", "Cargo.lock", "benches", "crates", "tests", "xtask"] {
        copy(Path::new(path), folder)?;
    }
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--package", "samebits", "--target-dir", "target"])
        .envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "1"), ("CARGO_PROFILE_DEV_DEBUG", "false")])
        .env("RUSTFLAGS", "--cap-lints allow")
        .current_dir(folder)
        .status()?;
    ensure!(status.success(), "the copy in {} cannot be built", folder.display());
    Ok(folder.join("target/debug/samebits"))
}

pub fn run(options: &Options) -> Result<bool> {
    let faults: Vec<&Fault> = FAULTS.iter().filter(|it| it.name.contains(&options.only)).collect();
    let cases: Vec<&Case> = CASES.iter().filter(|it| it.name.contains(&options.only)).collect();
    ensure!(faults.len() + cases.len() > 0, "no fault has `{}` in its name", options.only);
    let folder = crate::workspace().join("target/planted");
    let (command, mut found) = (build(&folder)?, 0);
    for fault in &faults {
        found += usize::from(fault.hunt(&command, &folder)?);
    }
    let mut caught = 0;
    for case in &cases {
        caught += usize::from(case.is_caught(&command)?);
    }
    say!(
        "\n{found} of {} faults were found within {} s and shrunk to at most {MAX_NODES} nodes.",
        faults.len(),
        MAX_TIME.as_secs()
    );
    say!("{caught} of {} would-be false passes were caught.", cases.len());
    Ok(found == faults.len() && caught == cases.len())
}

#[test]
fn every_fault_still_has_its_place() {
    for fault in FAULTS {
        let path = crate::workspace().join("crates").join(fault.file);
        let source = fs::read_to_string(path).unwrap();
        assert!(fault.planted_in(&source).unwrap().contains(fault.wrong));
    }
}
