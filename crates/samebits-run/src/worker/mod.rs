//! A child process that calls a function of a shared library, so that the function cannot touch us.
//!
//! The child is forked, which needs no compiler and no second program. Inputs and results go through
//! shared memory, and a socket says when they are ready.

#[cfg(unix)]
mod calls;
#[cfg(unix)]
mod child;
#[cfg(unix)]
mod parent;
#[cfg(unix)]
mod shared;

use std::path::PathBuf;
use std::time::Duration;

use samebits_types::ScalarFloatMode;

#[cfg(unix)]
pub use parent::Worker;
#[cfg(not(unix))]
pub use unsupported::Worker;

use crate::float_mode::FloatMode;

/// The most calls in one [`Request`].
pub const CAPACITY: usize = 1 << 18;

/// The most inputs in one slice of a request. They stay in the first-level cache.
pub const SLICE: usize = 1024;

/// How a function takes its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// `T f(T)` or `T f(T, T)`. A narrow format is passed as the low bits of a `float`.
    Scalars,
    /// `void f(const T *x, const T *y, T *out, size_t n)`, which may ignore `y`.
    Arrays,
}

/// The function that a worker calls.
#[derive(Clone, Debug)]
pub struct Callee {
    /// What an error calls it.
    pub name: String,
    /// The file to load.
    pub library: PathBuf,
    /// The function in it.
    pub symbol: String,
    /// How it takes its inputs.
    pub convention: Convention,
    /// The type of its inputs and its result.
    pub format: ScalarFloatMode,
    /// The number of its inputs.
    pub arity: usize,
    /// For loading, and for each call.
    pub time_limit: Duration,
}

impl Callee {
    /// The bytes of one value in shared memory.
    pub fn width(&self) -> usize {
        let size = self.format.size() as usize;
        if self.convention == Convention::Scalars { size.max(4) } else { size }
    }
}

/// What loading a library showed.
pub struct Loaded {
    /// The file that has the function.
    pub home: Option<PathBuf>,
    /// The float mode that loading left, unless that is the default.
    pub changed_mode: Option<FloatMode>,
}

/// Calls to make. Each field is a word, so that the whole is plain bytes.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Request {
    /// How many calls.
    pub count: u64,
    /// The first of consecutive 32-bit inputs, or [`Self::LISTED`].
    pub first: u64,
    /// The inputs between two checks of the mode, and in one call of a function on arrays.
    pub slice: u64,
}

impl Request {
    /// The inputs are in the argument columns.
    pub const LISTED: u64 = u64::MAX;
}

/// The lowest input of a request that changed the mode, and that mode.
pub type Changed = Option<([u64; 2], FloatMode)>;

/// Why a worker gave no answer. It is of no use after that.
pub enum Stop {
    /// It crashed or exited, as this says.
    Ended(String),
    /// One call outlasted the limit.
    Stalled,
    /// The caller stopped waiting.
    Abandoned,
}

#[cfg(not(unix))]
#[allow(missing_docs)]
mod unsupported {
    use super::*;

    #[derive(Debug)]
    pub enum Worker {}

    impl Worker {
        pub fn start(_: &Callee) -> Result<(Self, Loaded), String> {
            Err("running it in a process of its own needs Unix".into())
        }

        pub fn write_column(&mut self, _: usize, _: usize, _: &[u64]) {}

        pub fn read_results(&self, _: usize, _: &mut [u64]) {}

        pub fn read_words(&self, _: usize, _: &mut [u32]) {}

        pub fn call(
            &mut self,
            _: Request,
            _: Duration,
            _: impl Fn() -> bool,
        ) -> Result<Changed, Stop> {
            match *self {}
        }

        pub fn is_in_default_mode(&self) -> bool {
            match *self {}
        }

        pub fn position(&self) -> usize {
            match *self {}
        }
    }
}
