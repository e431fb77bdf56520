//! A subject that runs in worker processes.

use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use samebits_run::Error as RunError;

use super::mode_change::{ModeChange, ModeLog, locked};
use super::{Subject, call_text};
use crate::Error;
use samebits_run::worker::{CAPACITY, Callee, Convention, Request, SLICE, Stop, Worker};

/// A slice gets this share of the time limit, before its elements are tried one at a time.
pub(crate) const SLICE_SHARE: u32 = 16;

/// What the clones of one subject share.
#[derive(Debug)]
struct Pool {
    callee: Callee,
    idle: Mutex<Vec<Worker>>,
    changes: ModeLog,
    /// Whether calls are made one at a time, because a whole slice could not be finished.
    is_slow: AtomicBool,
    /// The last failure. It ends the waits that had begun before it, so one hang is not waited for twice.
    failure: Mutex<Option<(Instant, String)>>,
}

/// Each clone takes a worker when it first needs one.
#[derive(Debug)]
pub(crate) struct Isolated {
    pool: Arc<Pool>,
    worker: Option<Worker>,
    /// The consecutive inputs whose results the worker holds.
    ready: Range<u64>,
}

impl Clone for Isolated {
    fn clone(&self) -> Self {
        Self { pool: Arc::clone(&self.pool), worker: None, ready: 0..0 }
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        locked(&self.pool.idle).extend(self.worker.take());
    }
}

impl Isolated {
    pub fn new(callee: Callee) -> Self {
        let (idle, changes, is_slow, failure) = Default::default();
        let pool = Arc::new(Pool { callee, idle, changes, is_slow, failure });
        Self { pool, worker: None, ready: 0..0 }
    }

    fn worker(&mut self) -> Result<&mut Worker, Error> {
        let Pool { callee, idle, changes, .. } = &*self.pool;
        let worker = match self.worker.take().or_else(|| locked(idle).pop()) {
            Some(worker) => worker,
            None => {
                let (worker, loaded) = Worker::start(callee).map_err(|why| {
                    RunError::Load(format!("cannot load `{}`: {why}", callee.name))
                })?;
                loaded.changed_mode.into_iter().for_each(|mode| changes.record(&[], mode));
                worker
            }
        };
        Ok(self.worker.insert(worker))
    }

    /// Has a worker make `count` calls, on consecutive inputs from `first` or on `columns`.
    fn call(&mut self, first: u64, count: usize, columns: &[&[u64]]) -> Result<(), Error> {
        let slice = if self.pool.is_slow.load(Ordering::Relaxed) { 1 } else { SLICE as u64 };
        self.ready = 0..0;
        self.ask(Request { count: count as u64, first, slice }, columns)
    }

    /// An error names the input that the function stopped on.
    fn ask(&mut self, request: Request, columns: &[&[u64]]) -> Result<(), Error> {
        let (pool, started) = (Arc::clone(&self.pool), Instant::now());
        let Callee { name, convention, format, arity, time_limit, .. } = &pool.callee;
        let is_sliced = *convention == Convention::Arrays && request.slice > 1;
        let limit = if is_sliced { *time_limit / SLICE_SHARE } else { *time_limit };
        let other_failure = || locked(&pool.failure).clone().filter(|(when, _)| *when > started);
        let worker = self.worker()?;
        for (argument, column) in columns.iter().enumerate() {
            worker.write_column(argument, pool.callee.width(), column);
        }
        let stop = match worker.call(request, limit, || other_failure().is_some()) {
            Ok(changed) => {
                changed.iter().for_each(|(call, mode)| pool.changes.record(&call[..*arity], *mode));
                return Ok(());
            }
            Err(stop) => stop,
        };
        let row = worker.position().min(request.count as usize - 1);
        let was_disturbed = request.slice > 1 && !worker.is_in_default_mode();
        self.worker = None;
        let call = match request.first {
            Request::LISTED => columns.iter().map(|column| column[row]).collect(),
            first => vec![first + row as u64],
        };
        let (input, seconds) = (call_text(*format, &call), time_limit.as_secs());
        let error =
            if matches!(stop, Stop::Stalled) { RunError::TimeLimit } else { RunError::Crash };
        let message = match stop {
            Stop::Abandoned => other_failure().map(|it| it.1).unwrap_or_default(),
            // It may have been slow, or have been stopped by a trap that an earlier call turned on.
            _ if was_disturbed || (is_sliced && matches!(stop, Stop::Stalled)) => {
                pool.is_slow.store(true, Ordering::Relaxed);
                return self.ask(Request { slice: 1, ..request }, columns);
            }
            Stop::Stalled => {
                format!(
                    "`{name}` had not returned after {seconds} s (`--max-seconds`) on the input {input}"
                )
            }
            Stop::Ended(how) if is_sliced => {
                self.ask(Request { slice: 1, ..request }, columns)?;
                format!("`{name}` {how} on an array that starts with the input {input}")
            }
            Stop::Ended(how) => format!("`{name}` {how} on the input {input}"),
        };
        *locked(&pool.failure) = Some((Instant::now(), message.clone()));
        Err(error(message).into())
    }
}

impl Subject for Isolated {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let Callee { format, arity, .. } = self.pool.callee;
        if arguments.len() != arity || arguments.iter().any(|it| it.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        for (results, start) in results.chunks_mut(CAPACITY).zip((0..).step_by(CAPACITY)) {
            let columns: Vec<&[u64]> =
                arguments.iter().map(|it| &it[start..][..results.len()]).collect();
            self.call(Request::LISTED, results.len(), &columns)?;
            let (width, mask) = (self.pool.callee.width(), format.bits_type().mask());
            self.worker()?.read_results(width, results);
            // The rest of a narrow result's register may hold anything.
            if width > format.size() as usize {
                results.iter_mut().for_each(|bits| *bits &= mask);
            }
        }
        Ok(())
    }

    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        mut results: &mut [u32],
    ) -> Result<(), Error> {
        let (mut first, last) = (u64::from(*inputs.start()), u64::from(*inputs.end()));
        let Callee { format, arity, .. } = self.pool.callee;
        if format.size() != 4 || arity != 1 {
            return Err(Error::Signature("the compiled function does not take 32 bits".into()));
        }
        while !results.is_empty() && first <= last {
            if !self.ready.contains(&first) {
                let count = (last + 1 - first).min(CAPACITY as u64);
                self.call(first, count as usize, &[])?;
                self.ready = first..first + count;
            }
            let (row, count) = (
                (first - self.ready.start) as usize,
                results.len().min((self.ready.end - first) as usize),
            );
            let (now, later) = results.split_at_mut(count);
            self.worker()?.read_words(row, now);
            (first, results) = (first + count as u64, later);
        }
        Ok(())
    }

    fn take_mode_change(&self) -> Option<ModeChange> {
        self.pool.changes.take(self.pool.callee.format)
    }
}
