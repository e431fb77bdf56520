//! Finding and running outside programs. None of them is given to a shell.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Error;
use crate::cleanup::Process;

/// The end of a tool's messages that an error shows.
const LOG_BYTES: usize = 4000;

/// What follows this in a crash of clang says nothing, and differs from run to run.
const BARE_ADDRESSES: &str = "Stack dump without symbol names";

/// The first of `names` that is a program on the `PATH`, or a path to one.
pub(crate) fn find(names: &[&str], package: &str) -> Result<PathBuf, Error> {
    // A tool runs in a temporary folder, so a relative path would not lead to it.
    let found = names.iter().find_map(|name| std::path::absolute(which::which(name).ok()?).ok());
    found.ok_or_else(|| Error::MissingTool { tool: names[0].into(), package: package.into() })
}

pub(crate) fn log_tail(path: &Path) -> String {
    let log = fs::read(path).unwrap_or_default();
    // The first error and a crash's summary are at opposite ends.
    let (head, tail) = log.split_at(log.len().min(LOG_BYTES / 2));
    let gap = tail.len().saturating_sub(LOG_BYTES / 2);
    format!(
        "{}{}{}",
        String::from_utf8_lossy(head),
        if gap > 0 { "\n…\n" } else { "" },
        String::from_utf8_lossy(&tail[gap..])
    )
    .trim_end()
    .into()
}

/// Runs `command` in `folder`. If it outlasts `limit`, it and whatever it started are killed.
pub(crate) fn run(mut command: Command, folder: &Path, limit: Duration) -> Result<(), Error> {
    let (log_path, program) = (folder.join("tool.log"), command.get_program().to_owned());
    let log = File::create(&log_path)?;
    // A compiler's temporary files and crash reports then go with the folder.
    command
        .current_dir(folder)
        .env("TMPDIR", folder)
        // Naming the frames of a crash takes a second, and shrinking brings on hundreds.
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let failed = |how: String| {
        let log = log_tail(&log_path);
        let said = log.split(BARE_ADDRESSES).next().unwrap_or_default();
        Error::Build(format!("`{}` {how}\n{said}", program.display()).trim_end().into())
    };
    let mut process = Process::start(&mut command)
        .map_err(|error| failed(format!("cannot be started: {error}")))?;
    match process.wait(limit)? {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(failed(format!("failed ({status})"))),
        None => Err(Error::TimeLimit(
            failed(format!("was stopped after {} s (`--max-seconds`)", limit.as_secs()))
                .to_string(),
        )),
    }
}
