//! Other programs.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus};
use std::time::{Duration, Instant};

use super::hold;

/// A program that is killed when this is dropped, or on an interruption.
#[derive(Debug)]
pub(crate) struct Process(Child);

/// Kills a process, and the group that it leads. An error only says that there is none.
#[cfg(unix)]
pub(super) fn kill(id: u32) {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    if let Some(pid) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        let _ = (kill_process_group(pid, Signal::KILL), kill_process(pid, Signal::KILL));
    }
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut pending = hold();
        let child = command.spawn()?;
        pending.processes.push(child.id());
        Ok(Self(child))
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.0.stdin.take().zip(self.0.stdout.take())
    }

    /// `None` if it is still running after `limit`.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            // An id may be reused once it is reaped, so it leaves the list at the same moment.
            let mut pending = hold();
            if let Some(status) = self.0.try_wait()? {
                pending.processes.retain(|&id| id != self.0.id());
                return Ok(Some(status));
            } else if started.elapsed() >= limit {
                return Ok(None);
            }
            drop(pending);
            std::thread::sleep(Duration::from_millis(1).max(started.elapsed() / 50));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(None) = self.wait(Duration::ZERO) {
            #[cfg(unix)]
            kill(self.0.id());
            let _ = (self.0.kill(), self.wait(Duration::MAX));
        }
    }
}
