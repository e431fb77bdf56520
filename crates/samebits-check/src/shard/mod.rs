//! One machine's share of a check.

pub(crate) mod json;

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::Error;

/// One of N shares of a check, written `I/N`.
///
/// Schedulers count from 0 or from 1, and so may I: `0/N` is another name for `N/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    /// From 1 to `count`.
    index: u32,
    count: u32,
}

impl Shard {
    /// All of a check.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// It is an error if `count` is 0, or less than `index`.
    pub fn new(index: u32, count: u32) -> Result<Self, Error> {
        match index {
            _ if count == 0 || index > count => Err(not_a_shard(&format!("{index}/{count}"))),
            0 => Ok(Self { index: count, count }),
            _ => Ok(Self { index, count }),
        }
    }

    /// Which share it is, from 1 to [`count`](Self::count).
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shares there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether the task with this number is its own. Tasks are dealt in turn, so that every shard
    /// gets some of the cheap ones and some of the costly.
    pub fn owns(self, task: u64) -> bool {
        task % u64::from(self.count) == u64::from(self.index - 1)
    }

    /// The number of its task at `place` among its own.
    pub(crate) fn task(self, place: u64) -> u64 {
        place.wrapping_mul(self.count.into()).wrapping_add((self.index - 1).into())
    }

    /// How many of the first `count` tasks are its own.
    pub(crate) fn share_of(self, count: u64) -> u64 {
        count.saturating_sub((self.index - 1).into()).div_ceil(self.count.into())
    }

    /// Its own among the first `count` tasks, in order.
    pub fn tasks(self, count: u64) -> impl Iterator<Item = u64> + Clone + Send {
        (u64::from(self.index - 1)..count).step_by(self.count as usize)
    }
}

fn not_a_shard(text: &str) -> Error {
    Error::Input(format!("`{text}` is not a shard; write I/N, with I from 1 to N or 0 to N - 1"))
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(not_a_shard(text)),
        }
    }
}

/// What a kind of report needs so that its shards can be merged.
///
/// It is stored as two fields. `job` has all that decides what is tried, and must be equal in every
/// shard. `results` has what was found, and no times.
pub(crate) trait Part: fmt::Display {
    /// Adds the results of another shard of the same job. The order must not matter.
    fn absorb(&mut self, other: Self)
    where
        Self: Sized;

    /// Whether it has the results of the whole job, each once.
    fn is_complete(&self) -> bool;

    /// Whether no fault was found.
    fn holds(&self) -> bool;
}

/// A short name for `bytes`, by which shards can tell that they checked the same thing. It is how
/// their SHA-256 begins.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
