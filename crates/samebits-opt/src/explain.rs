//! What the optimiser did, and what it could not do.

use std::collections::HashMap;
use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::Needs;

/// Why a rewrite that matched was held back. It prints as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Obstacle {
    /// The rule needs this of the float environment, and the mode is the second.
    Needs(Needs, DenormalMode),
    /// The modes that this one can turn out to be give different results.
    ModesDisagree(DenormalMode),
    /// The operation raises an exception, and the kernel is `strict`.
    Raises,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs(needs, mode) => write!(f, "it needs {needs}, and the mode is {mode}"),
            Self::ModesDisagree(mode) => {
                write!(f, "the result depends on what {mode} is at run time")
            }
            Self::Raises => f.write_str("it raises an exception, and the kernel is strict"),
        }
    }
}

/// Which rules fired and which were held back, each with a count. It prints a line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Explanation {
    counts: HashMap<(String, Option<Obstacle>), usize>,
}

impl Explanation {
    pub(crate) fn record(&mut self, name: &str, obstacle: Option<Obstacle>) {
        *self.counts.entry((name.into(), obstacle)).or_default() += 1;
    }

    fn sorted(&self) -> Vec<(&str, Option<Obstacle>, usize)> {
        let mut rows: Vec<_> = self
            .counts
            .iter()
            .map(|((name, obstacle), &count)| (name.as_str(), *obstacle, count))
            .collect();
        rows.sort_by_cached_key(|&(name, obstacle, _)| {
            (obstacle.is_some(), name, obstacle.map(|o| o.to_string()))
        });
        rows
    }

    /// The rules that fired, by name.
    pub fn fired(&self) -> impl Iterator<Item = (&str, usize)> {
        self.sorted()
            .into_iter()
            .filter(|row| row.1.is_none())
            .map(|(name, _, count)| (name, count))
    }

    /// The rules that matched a node that nothing else rewrote, and why they did not fire.
    pub fn held_back(&self) -> impl Iterator<Item = (&str, Obstacle, usize)> {
        self.sorted()
            .into_iter()
            .filter_map(|(name, obstacle, count)| Some((name, obstacle?, count)))
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fired().try_for_each(|(name, count)| writeln!(f, "fired {name} ({count})"))?;
        self.held_back().try_for_each(|(name, obstacle, count)| {
            writeln!(f, "held back {name} ({count}): {obstacle}")
        })
    }
}
