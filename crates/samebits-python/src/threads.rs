//! Sharing a call among threads. Each part runs in the default float mode, whatever another library has set.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use samebits_run::float_mode::in_default_mode;

/// With more parts than threads, a thread that is slow to start holds up less.
const PARTS_PER_THREAD: usize = 4;
const MOST_THREADS: usize = 1024;

struct State {
    /// It is 0 until it is set or needed.
    threads: usize,
    /// With the process that started it. A forked child has none of its parent's threads.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

static STATE: Mutex<State> = Mutex::new(State { threads: 0, pool: None });

#[pyfunction]
pub fn get_num_threads() -> usize {
    let mut state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
    if state.threads == 0 {
        state.threads = std::thread::available_parallelism().map_or(1, usize::from);
    }
    state.threads
}

#[pyfunction]
pub fn set_num_threads(threads: i64) -> PyResult<()> {
    let message = format!("the number of threads must be from 1 to {MOST_THREADS}, not {threads}");
    crate::buffer::require((1..=MOST_THREADS as i64).contains(&threads), &message)?;
    STATE.lock().unwrap_or_else(PoisonError::into_inner).threads = threads as usize;
    Ok(())
}

/// The pool, unless no thread can be started.
fn pool() -> Option<Arc<ThreadPool>> {
    let (threads, process) = (get_num_threads(), std::process::id());
    let mut state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
    match state.pool.take() {
        Some((owner, pool)) if owner != process => std::mem::forget(pool),
        other => state.pool = other.filter(|it| it.1.current_num_threads() == threads),
    }
    if state.pool.is_none() {
        state.pool =
            Some((process, ThreadPoolBuilder::new().num_threads(threads).build().ok()?.into()));
    }
    state.pool.as_ref().map(|it| Arc::clone(&it.1))
}

/// How many of `count` items go in each part, if a part is worth a thread only with `least` of them.
pub fn part_length(count: usize, least: usize) -> usize {
    let threads = if count / 2 < least.max(1) { 1 } else { get_num_threads() };
    if threads == 1 {
        count.max(1)
    } else {
        count.div_ceil((count / least.max(1)).min(threads * PARTS_PER_THREAD))
    }
}

/// Gives `work` each run of `length` elements of `out`, and the index at which it starts.
pub fn each_part<T: Send>(out: &mut [T], length: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    let length = length.max(1);
    let run = |(number, part): (usize, &mut [T])| in_default_mode(|| work(number * length, part));
    match (out.len() > length && get_num_threads() > 1).then(pool).flatten() {
        Some(pool) => pool.install(|| out.par_chunks_mut(length).enumerate().for_each(run)),
        None => out.chunks_mut(length).enumerate().for_each(run),
    }
}

/// Gives `work` each range of `length` indices below `count`.
pub fn each_range(count: usize, length: usize, work: impl Fn(std::ops::Range<usize>) + Sync) {
    // A vector of units has no memory.
    each_part(&mut vec![(); count], length, |start, part| work(start..start + part.len()));
}
