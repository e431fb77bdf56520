//! Comparing the functions of two files.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use super::{Candidate, Diff, Obstacle, Side, Verdict};

/// A function, and its namesake or else the side that alone has it.
type Pairing<'c> = (Candidate<'c>, Result<Candidate<'c>, Side>);

/// Those that only `b` has come last.
fn paired<'c>(a: Vec<Candidate<'c>>, b: Vec<Candidate<'c>>) -> Vec<Pairing<'c>> {
    // A `.sb` file cannot spell every name that LLVM can.
    let is_mixed = a.iter().chain(&b).any(|function| !function.is_llvm());
    let key = |function: Candidate<'c>| match function.kernel() {
        Ok(kernel) if is_mixed => kernel.name(),
        _ => function.name(),
    };
    let places: HashMap<&str, usize> = b.iter().map(|&b| key(b)).zip(0..).collect();
    let mut unpaired = Vec::from_iter(b.into_iter().map(Some));
    let mut partner = |a| places.get(key(a)).and_then(|&place| unpaired[place].take());
    let mut pairs: Vec<_> = a.into_iter().map(|a| (a, partner(a).ok_or(Side::A))).collect();
    pairs.extend(unpaired.into_iter().flatten().map(|b| (b, Err(Side::B))));
    pairs
}

fn candidates<'c>(functions: impl IntoIterator<Item: Into<Candidate<'c>>>) -> Vec<Candidate<'c>> {
    functions.into_iter().map(Into::into).collect()
}

impl Diff<'_> {
    fn verdict(&self, (function, partner): Pairing<'_>) -> Verdict {
        partner.map_or_else(
            |side| Verdict::NotChecked(Obstacle::Unpaired(side)),
            |it| self.compare(function, it),
        )
    }

    /// Pairs functions by name, and compares each pair when the iterator comes to it. Those that
    /// only `b` has come last.
    pub fn compare_all<'c>(
        self,
        a: impl IntoIterator<Item: Into<Candidate<'c>>>,
        b: impl IntoIterator<Item: Into<Candidate<'c>>>,
    ) -> impl Iterator<Item = (&'c str, Verdict)> {
        paired(candidates(a), candidates(b))
            .into_iter()
            .map(move |pair| (pair.0.name(), self.verdict(pair)))
    }

    /// Like [`compare_all`](Self::compare_all), but with a pair on each core, and one [time budget](Self::with_time_budget)
    /// for them all. `report` gets each name and verdict in order, with the number of pairs.
    pub fn compare_each<'c>(
        &self,
        a: impl IntoIterator<Item: Into<Candidate<'c>>>,
        b: impl IntoIterator<Item: Into<Candidate<'c>>>,
        mut report: impl FnMut(&'c str, Verdict, usize),
    ) {
        let (pairs, started) = (paired(candidates(a), candidates(b)), Instant::now());
        let (threads, next) = (rayon::current_num_threads().min(pairs.len()), AtomicUsize::new(0));
        let (sender, receiver) = mpsc::channel();
        let work = |sender: mpsc::Sender<_>| {
            while let number = next.fetch_add(1, Ordering::Relaxed)
                && let Some(&pair) = pairs.get(number)
            {
                let turns = (pairs.len() - number).div_ceil(threads) as u32;
                let budget = self.budget.map(|all| all.saturating_sub(started.elapsed()) / turns);
                let progress = if threads > 1 { &|_, _| {} } else { self.progress };
                let _ = sender.send((number, Diff { budget, progress, ..*self }.verdict(pair)));
            }
        };
        // These are not rayon's, since one of those could take up a second pair while it waits within the first.
        std::thread::scope(|scope| {
            vec![sender; threads].into_iter().for_each(|sender| drop(scope.spawn(|| work(sender))));
            let (mut early, mut reported) = (BTreeMap::new(), 0);
            for (number, verdict) in receiver {
                early.insert(number, verdict);
                while let Some(verdict) = early.remove(&reported) {
                    report(pairs[reported].0.name(), verdict, pairs.len());
                    reported += 1;
                }
            }
        });
    }
}
