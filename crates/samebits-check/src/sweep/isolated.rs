//! A subject that runs in worker processes.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use samebits_types::{ByteOrder, ScalarMode, U32};

use super::mode_change::{ModeChange, ModeLog};
use super::{Subject, call_text};
use crate::Error;
use crate::native::{from_bytes, to_bytes};
use crate::worker::{CAPACITY, Callee, Convention, Request, Stop, Worker};

/// The elements of one call of a function on arrays. They stay in the first-level cache.
const SLICE: u64 = 1024;
/// A slice gets this share of the time limit, before its elements are tried one at a time.
pub(crate) const SLICE_SHARE: u32 = 16;

/// What the clones of one subject share.
#[derive(Debug)]
struct Pool {
    callee: Callee,
    idle: Mutex<Vec<Worker>>,
    changes: ModeLog,
    /// Whether a slice has outlasted its share of the time limit.
    is_slow: AtomicBool,
    /// The last failure. It ends the waits that had begun before it, so one hang is not waited for twice.
    failure: Mutex<Option<(Instant, String)>>,
}

/// Each clone takes a worker when it first needs one.
#[derive(Debug)]
pub(crate) struct Isolated {
    pool: Arc<Pool>,
    worker: Option<Worker>,
    /// Consecutive inputs whose results are in one buffer, and those that are on their way to the other.
    ready: Option<Request>,
    pending: Option<Request>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Clone for Isolated {
    fn clone(&self) -> Self {
        Self { pool: Arc::clone(&self.pool), worker: None, ready: None, pending: None }
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        let idle = self.worker.take().filter(|_| self.pending.is_none());
        locked(&self.pool.idle).extend(idle);
    }
}

impl Isolated {
    pub fn new(callee: Callee) -> Self {
        let (idle, changes, is_slow, failure) = Default::default();
        let pool = Arc::new(Pool { callee, idle, changes, is_slow, failure });
        Self { pool, worker: None, ready: None, pending: None }
    }

    fn worker(&mut self) -> Result<&mut Worker, Error> {
        let Pool { callee, idle, changes, .. } = &*self.pool;
        let worker = match self.worker.take().or_else(|| locked(idle).pop()) {
            Some(worker) => worker,
            None => {
                let (worker, loaded) = Worker::start(callee)
                    .map_err(|why| Error::Tool(format!("cannot load `{}`: {why}", callee.name)))?;
                loaded.changed_mode.into_iter().for_each(|mode| changes.record(&[], mode));
                worker
            }
        };
        Ok(self.worker.insert(worker))
    }

    /// How a value lies in shared memory.
    fn element(&self) -> ScalarMode {
        let callee = &self.pool.callee;
        if callee.width() == 4 { U32.into() } else { callee.format.into() }
    }

    fn request(&self, buffer: u64, first: u64, count: usize) -> Request {
        let slice = if self.pool.is_slow.load(Ordering::Relaxed) { 1 } else { SLICE };
        Request { buffer, count: count as u64, first, slice }
    }

    /// `columns` has the arguments of a listed request.
    fn send(&mut self, request: Request, columns: &[&[u64]]) -> Result<(), Error> {
        let element = self.element();
        let worker = self.worker()?;
        for (argument, column) in columns.iter().enumerate() {
            worker.write_column(
                argument,
                &to_bytes(element, column.iter().copied(), ByteOrder::HOST),
            );
        }
        worker.send(request);
        Ok(())
    }

    /// Waits for the request that was sent. An error names the input that the function stopped on.
    fn finish(&mut self, request: Request, columns: &[&[u64]]) -> Result<(), Error> {
        let (pool, started) = (Arc::clone(&self.pool), Instant::now());
        let Callee { name, convention, format, arity, time_limit, .. } = &pool.callee;
        let is_sliced = *convention == Convention::Arrays && request.slice > 1;
        let limit = if is_sliced { *time_limit / SLICE_SHARE } else { *time_limit };
        let other_failure = || locked(&pool.failure).clone().filter(|(when, _)| *when > started);
        let worker = self.worker()?;
        let stop = match worker.wait(limit, || other_failure().is_some()) {
            Ok(changed) => {
                changed.iter().for_each(|(call, mode)| pool.changes.record(&call[..*arity], *mode));
                return Ok(());
            }
            Err(stop) => stop,
        };
        let row = worker.position().min(request.count as usize - 1);
        self.worker = None;
        let call = match request.first {
            Request::LISTED => columns.iter().map(|column| column[row]).collect(),
            first => vec![first + row as u64],
        };
        let (input, seconds) = (call_text(*format, &call), time_limit.as_secs());
        let error = if matches!(stop, Stop::Stalled) { Error::TimeLimit } else { Error::Tool };
        let message = match stop {
            Stop::Abandoned => other_failure().map(|it| it.1).unwrap_or_default(),
            Stop::Stalled if is_sliced => {
                pool.is_slow.store(true, Ordering::Relaxed);
                return self.one_by_one(request, columns);
            }
            Stop::Stalled => {
                format!(
                    "`{name}` had not returned after {seconds} s (`--max-seconds`) on the input {input}"
                )
            }
            Stop::Ended(how) if is_sliced => {
                self.one_by_one(request, columns)?;
                format!("`{name}` {how} on an array that starts with the input {input}")
            }
            Stop::Ended(how) => format!("`{name}` {how} on the input {input}"),
        };
        *locked(&pool.failure) = Some((Instant::now(), message.clone()));
        Err(error(message))
    }

    /// Makes the calls of `request` again, in a new worker.
    fn one_by_one(&mut self, request: Request, columns: &[&[u64]]) -> Result<(), Error> {
        let request = Request { slice: 1, ..request };
        self.send(request, columns)?;
        self.finish(request, columns)
    }

    /// Makes the results from `first` on ready, and asks for the next ones up to `last`.
    fn advance(&mut self, first: u64, last: u64) -> Result<Request, Error> {
        let length = |first: u64| ((last + 1 - first) as usize).min(CAPACITY);
        self.ready = None;
        let ready = match self.pending.take_if(|it| it.first == first) {
            Some(request) => request,
            None => {
                self.drop_work_ahead()?;
                let request = self.request(0, first, length(first));
                self.send(request, &[])?;
                request
            }
        };
        self.finish(ready, &[])?;
        let next = first + ready.count;
        if next <= last {
            let request = self.request(1 - ready.buffer, next, length(next));
            self.send(request, &[])?;
            self.pending = Some(request);
        }
        Ok(*self.ready.insert(ready))
    }

    fn drop_work_ahead(&mut self) -> Result<(), Error> {
        self.ready = None;
        self.pending.take().map_or(Ok(()), |request| self.finish(request, &[]))
    }
}

impl Subject for Isolated {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        self.drop_work_ahead()?;
        let Callee { format, arity, .. } = self.pool.callee;
        if arguments.len() != arity || arguments.iter().any(|it| it.len() != results.len()) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        for (results, start) in results.chunks_mut(CAPACITY).zip((0..).step_by(CAPACITY)) {
            let columns: Vec<&[u64]> =
                arguments.iter().map(|it| &it[start..][..results.len()]).collect();
            let request = self.request(0, Request::LISTED, results.len());
            self.send(request, &columns)?;
            self.finish(request, &columns)?;
            let mut bytes = vec![0; results.len() * self.pool.callee.width()];
            self.worker()?.read_results(0, 0, &mut bytes);
            // The rest of a narrow result's register may hold anything.
            let mask = format.bits_type().mask();
            let lanes = from_bytes(self.element(), &bytes, ByteOrder::HOST);
            results.iter_mut().zip(lanes).for_each(|(result, bits)| *result = bits & mask);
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
            let ready =
                match self.ready.filter(|it| (it.first..it.first + it.count).contains(&first)) {
                    Some(ready) => ready,
                    None => self.advance(first, last)?,
                };
            let skipped = (first - ready.first) as usize;
            let count = results.len().min(ready.count as usize - skipped);
            let (now, later) = results.split_at_mut(count);
            self.worker()?.read_results(ready.buffer, 4 * skipped, bytemuck::cast_slice_mut(now));
            (first, results) = (first + count as u64, later);
        }
        Ok(())
    }

    fn take_mode_change(&self) -> Option<ModeChange> {
        self.pool.changes.take(self.pool.callee.format)
    }
}
