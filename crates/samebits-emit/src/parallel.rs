//! Sharing work among threads, for a build script, which Cargo does not optimise.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// `f` of each of `items`, in order, on this thread and `threads - 1` others.
pub(crate) fn map<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    f: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (next, results) =
        (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| f(&items[index]));
        }
    };
    std::thread::scope(|scope| {
        // Where a thread cannot start, the others do its share.
        let builder = || std::thread::Builder::new().stack_size(8 << 20);
        (1..threads.min(items.len())).for_each(|_| drop(builder().spawn_scoped(scope, work)));
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
