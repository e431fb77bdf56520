//! Starting a worker, and waiting for it.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::shared::{Memory, Reply};
use super::{Callee, Changed, Loaded, Request, Stop, child};
use crate::cleanup::Fork;
use crate::float_mode::{FloatMode, Glance};

/// How often a worker that has not answered is looked at. Counting these, and not the clock, leaves out
/// the time for which a job was suspended.
const TICK: Duration = Duration::from_millis(50);
const MAX_TEXT: u64 = 1 << 16;

/// A process that has loaded a [`Callee`]. It is killed when this is dropped.
#[derive(Debug)]
pub struct Worker {
    process: Fork,
    socket: UnixStream,
    memory: Memory,
}

impl Worker {
    /// An error says why the function could not be loaded.
    pub fn start(callee: &Callee) -> Result<(Self, Loaded), String> {
        let mut worker =
            Self::fork(callee).map_err(|error| format!("no process can be started: {error}"))?;
        let stopped = |stop| match stop {
            Stop::Ended(how) => format!("the library {how} as it loaded"),
            _ => format!(
                "it had not loaded after {} s (`--max-seconds`)",
                callee.time_limit.as_secs()
            ),
        };
        let reply = worker.reply(callee.time_limit, || false).map_err(stopped)?;
        let mut text = vec![0; reply.text_length.min(MAX_TEXT) as usize];
        worker.receive(&mut text, callee.time_limit, || false).map_err(stopped)?;
        if reply.has_failed != 0 {
            return Err(String::from_utf8_lossy(&text).into());
        }
        let home = (!text.is_empty()).then(|| OsString::from_vec(text).into());
        let changed_mode = Some(reply.mode).filter(|&mode| mode != FloatMode::DEFAULT);
        Ok((worker, Loaded { home, changed_mode }))
    }

    fn fork(callee: &Callee) -> io::Result<Self> {
        let ((socket, other_end), memory) = (UnixStream::pair()?, Memory::new()?);
        socket.set_read_timeout(Some(TICK))?;
        let process = Fork::start(|| child::serve(callee, &other_end, &memory))?;
        Ok(Self { process, socket, memory })
    }

    /// Gives the next request the low `width` bytes of each value, as this argument.
    pub fn write_column(&mut self, argument: usize, width: usize, values: &[u64]) {
        self.memory.write_column(argument, width, values);
    }

    /// Reads the results of the last request, which have `width` bytes each.
    pub fn read_results(&self, width: usize, results: &mut [u64]) {
        self.memory.read_results(width, results);
    }

    /// Reads results of 32 bits, from the one at `row` on.
    pub fn read_words(&self, row: usize, results: &mut [u32]) {
        self.memory.read_words(row, results);
    }

    /// Waits until `request` is done, one call has taken `limit`, or `gives_up` says so.
    pub fn call(
        &mut self,
        request: Request,
        limit: Duration,
        gives_up: impl Fn() -> bool,
    ) -> Result<Changed, Stop> {
        self.memory.position().store(0, Ordering::Relaxed);
        self.process.keep_near();
        // If it has ended, the wait says how.
        let _ = self.socket.write_all(bytemuck::bytes_of(&request));
        let Reply { mode, arguments, .. } = self.reply(limit, gives_up)?;
        Ok((mode != FloatMode::DEFAULT).then_some((arguments, mode)))
    }

    /// The place in the request of the call or slice that it began last.
    pub fn position(&self) -> usize {
        self.memory
            .position()
            .load(Ordering::Relaxed)
            .saturating_add(self.memory.modes_so_far().count())
    }

    /// Whether that call began in the default mode.
    pub fn is_in_default_mode(&self) -> bool {
        self.memory.modes_so_far().all(Glance::is_default)
    }

    fn reply(&mut self, limit: Duration, gives_up: impl Fn() -> bool) -> Result<Reply, Stop> {
        let mut reply = Reply::PLAIN;
        self.receive(bytemuck::bytes_of_mut(&mut reply), limit, gives_up)?;
        Ok(reply)
    }

    fn receive(
        &mut self,
        mut bytes: &mut [u8],
        limit: Duration,
        gives_up: impl Fn() -> bool,
    ) -> Result<(), Stop> {
        let (mut position, mut stalled) = (0, Duration::ZERO);
        while !bytes.is_empty() {
            match self.socket.read(bytes).map_err(|error| error.kind()) {
                Ok(count @ 1..) => bytes = &mut bytes[count..],
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    // A process that it started may be what keeps the socket open.
                    if self.process.status(Duration::ZERO).is_some() {
                        return Err(self.ending());
                    }
                    let last = std::mem::replace(&mut position, self.position());
                    stalled = if position == last { stalled + TICK } else { Duration::ZERO };
                    if stalled >= limit {
                        return Err(Stop::Stalled);
                    } else if gives_up() {
                        return Err(Stop::Abandoned);
                    }
                }
                Ok(0) | Err(_) => return Err(self.ending()),
            }
        }
        Ok(())
    }

    fn ending(&mut self) -> Stop {
        Stop::Ended(match self.process.status(10 * TICK).map(|it| (it, it.code())) {
            Some((_, Some(code))) => format!("exited with status {code}"),
            Some((status, None)) => format!("crashed ({status})"),
            None => "stopped answering".into(),
        })
    }
}
