//! Running LLVM's `opt` for `diff --opt`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The plain name comes last, since it is often an old release.
const NAMES: [&str; 6] = ["opt-23", "opt-22", "opt-21", "opt-20", "opt-19", "opt"];

/// One pipeline on one module.
pub struct Opt<'a> {
    program: PathBuf,
    passes: String,
    source: &'a str,
}

impl<'a> Opt<'a> {
    /// `passes` is what follows `-passes=`, or a level such as `O2`.
    pub fn new(passes: &str, source: &'a str) -> Result<Self> {
        let program = match std::env::var("SAMEBITS_OPT") {
            Ok(name) => which::which(&name).with_context(|| format!("`{name}` was not found"))?,
            Err(_) => NAMES
                .iter()
                .find_map(|name| which::which(name).ok())
                .context("LLVM's `opt` was not found; install llvm, or set SAMEBITS_OPT")?,
        };
        let passes = match passes.trim_start_matches('-') {
            level @ ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz") => format!("default<{level}>"),
            other => other.strip_prefix("passes=").unwrap_or(other).into(),
        };
        Ok(Self { program, passes, source })
    }

    /// The module after the first `limit` runs of a pass, or after all, and the name of the pass in each run.
    pub fn run(&self, limit: Option<usize>) -> Result<(String, Vec<String>)> {
        let mut command = Command::new(&self.program);
        command.arg("-S").arg(format!("-passes={}", self.passes));
        command.arg(format!("-opt-bisect-limit={}", limit.map_or(-1, |it| it as i64)));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let input = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If it stops reading, its status says why.
            scope.spawn(|| input.map(|mut input| input.write_all(self.source.as_bytes())));
            child.wait_with_output()
        })?;
        let log = String::from_utf8_lossy(&output.stderr);
        let said = Vec::from_iter(log.lines().filter(|line| !line.starts_with("BISECT:")).take(20));
        ensure!(
            output.status.success(),
            "`{}` failed ({})\n{}",
            self.program.display(),
            output.status,
            said.join("\n")
        );
        let name = |line: &str| {
            Some(
                line.strip_prefix("BISECT: running pass (")?
                    .split_once(") ")?
                    .1
                    .split(" on ")
                    .next()?
                    .into(),
            )
        };
        Ok((String::from_utf8_lossy(&output.stdout).into(), log.lines().filter_map(name).collect()))
    }

    /// The number of the run, from 1, after which the module `is_broken`, and before which it is not. It is 0 if the
    /// module is broken by the passes that cannot be skipped.
    pub fn bisect(&self, runs: usize, is_broken: impl Fn(String) -> Result<bool>) -> Result<usize> {
        let (mut low, mut high) = (0, runs);
        while low < high {
            let middle = low.midpoint(high);
            if is_broken(self.run(Some(middle))?.0)? { high = middle } else { low = middle + 1 }
        }
        Ok(high)
    }
}
