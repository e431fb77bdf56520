//! A copy of this process.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::hold;

/// A child that is killed when this is dropped, or on an interruption.
#[derive(Debug)]
pub(crate) struct Fork {
    id: libc::pid_t,
    /// `Some` once it is reaped, with its status unless another part of the program took that.
    ended: Option<Option<ExitStatus>>,
    /// The one CPU that it may run on, or -1.
    cpu: libc::c_int,
}

impl Fork {
    /// Does `work` in a child that then exits. The child has only this thread, so `work` must take no
    /// lock but those of C's allocator, loader and streams, which C resets in a child.
    pub fn start(work: impl FnOnce() -> io::Result<()>) -> io::Result<Self> {
        let mut pending = hold();
        // SAFETY: the child never returns or unwinds into the copy of its parent's stack, so it drops
        // nothing of the parent's. The other calls take plain numbers.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            // SAFETY: as above.
            0 => unsafe {
                // It leads a group, so that whatever it starts is killed with it.
                libc::setpgid(0, 0);
                for signal in
                    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGSEGV, libc::SIGBUS]
                {
                    libc::signal(signal, libc::SIG_DFL);
                }
                // Such a group would otherwise be stopped for printing to a terminal with `tostop`.
                libc::signal(libc::SIGTTOU, libc::SIG_IGN);
                let is_fine = catch_unwind(AssertUnwindSafe(work)).is_ok_and(|it| it.is_ok());
                libc::_exit((!is_fine).into())
            },
            id => {
                pending.processes.push(id.cast_unsigned());
                Ok(Self { id, ended: None, cpu: -1 })
            }
        }
    }

    /// Moves it to the CPU of this thread, which is about to wait for it. Taking turns there keeps what
    /// they share in one cache, and wakes no other CPU.
    pub fn keep_near(&mut self) {
        #[cfg(target_os = "linux")]
        // SAFETY: all zeros is an empty set, the CPU is within it, and the id is of a child not yet reaped.
        unsafe {
            let cpu = libc::sched_getcpu();
            if cpu != self.cpu && (0..libc::CPU_SETSIZE).contains(&cpu) && self.ended.is_none() {
                let mut cpus: libc::cpu_set_t = std::mem::zeroed();
                libc::CPU_SET(cpu as usize, &mut cpus);
                libc::sched_setaffinity(self.id, size_of_val(&cpus), &cpus);
                self.cpu = cpu;
            }
        }
    }

    /// How it ended, if it has within `limit`.
    pub fn status(&mut self, limit: Duration) -> Option<ExitStatus> {
        let started = Instant::now();
        while self.ended.is_none() {
            // An id may be reused once it is reaped, so it leaves the list at the same moment.
            let (mut pending, mut status) = (hold(), 0);
            // SAFETY: it writes only `status`.
            match unsafe { libc::waitpid(self.id, &mut status, libc::WNOHANG) } {
                0 if started.elapsed() >= limit => break,
                0 => {
                    drop(pending);
                    std::thread::sleep(Duration::from_micros(100).max(started.elapsed() / 8));
                }
                reaped => {
                    pending.processes.retain(|&id| id != self.id.cast_unsigned());
                    self.ended = Some((reaped > 0).then(|| ExitStatus::from_raw(status)));
                }
            }
        }
        self.ended.flatten()
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        if self.ended.is_none() {
            super::process::kill(self.id.cast_unsigned());
            self.status(Duration::MAX);
        }
    }
}
