//! What the benchmarks share.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// The seconds that `work` takes, and what it gives.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    let value = std::hint::black_box(work()?);
    Ok((started.elapsed().as_secs_f64(), value))
}

/// The least of `rounds` measurements of each contender. They take turns, so that a change in the
/// machine's load falls on all of them.
pub fn best_of<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (best, contender) in best.iter_mut().zip(&mut contenders) {
            *best = best.min(contender()?);
        }
    }
    Ok(best)
}

/// What `command` prints. It comes from the Debian package `package`.
pub fn output_of(command: &mut Command, package: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().with_context(|| format!("cannot run `{program}`; install `{package}`"))?;
    ensure!(
        output.status.success(),
        "`{program}`, from `{package}`, failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// The path of a file in `baselines/`.
pub fn baseline(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "baselines", name].iter().collect()
}
