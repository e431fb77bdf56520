//! Noting that the code under test left the float mode changed.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use samebits_fpenv::Float;
use samebits_types::ScalarFloatMode;
use serde::{Deserialize, Serialize};

use super::tally::hex;
use samebits_run::float_mode::FloatMode;

/// A call that returned in another float mode than it was made in. Of several, a report keeps the one
/// whose input has the lowest bits. The mode was reset before anything else ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModeChange {
    /// None if it was a library's initialiser.
    arguments: Vec<String>,
    left: String,
}

impl fmt::Display for ModeChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.arguments[..] {
            [] => write!(f, "loading the library left {}", self.left)?,
            arguments => write!(f, "the call on {} left {}", arguments.join(" "), self.left)?,
        }
        f.write_str("; every call began in the default mode")
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The lowest input that any thread has seen change the mode.
#[derive(Debug, Default)]
pub(crate) struct ModeLog(Mutex<Option<(Vec<u64>, FloatMode)>>);

impl ModeLog {
    #[cold]
    pub fn record(&self, arguments: &[u64], mode: FloatMode) {
        let mut lowest = locked(&self.0);
        if lowest.as_ref().is_none_or(|(lowest, _)| arguments < &lowest[..]) {
            *lowest = Some((arguments.into(), mode));
        }
    }

    pub fn take(&self, format: ScalarFloatMode) -> Option<ModeChange> {
        let (arguments, mode) = locked(&self.0).take()?;
        let arguments = arguments.iter().map(|&bits| hex(Float::from_bits(format, bits))).collect();
        Some(ModeChange { arguments, left: mode.difference() })
    }
}
