//! What a call did.

use samebits_fpenv::Exceptions;
use samebits_graph::{AccessFlags, Direction};

use crate::Value;

/// The bytes of a buffer after a call. `==` compares bytes, and `{:x}` prints them as hex digits.
#[derive(Clone, Debug, Default, Eq)]
pub struct Buffer {
    pub(crate) bytes: Vec<u8>,
    /// The bits that depend on a machine's choice of NaN. It may be shorter than `bytes`.
    pub(crate) nondet: Vec<u8>,
}

impl Buffer {
    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Like [`Value::admits`].
    pub fn admits(&self, other: &Self) -> bool {
        let nondet = self.nondet.iter().copied().chain(std::iter::repeat(0));
        let fits = |((own, other), nondet): ((&u8, &u8), u8)| (own ^ other) & !nondet == 0;
        self.bytes.len() == other.bytes.len()
            && self.bytes.iter().zip(&other.bytes).zip(nondet).all(fits)
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl std::fmt::LowerHex for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// One access to global memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TracedAccess {
    /// Whether it read or wrote.
    pub direction: Direction,
    /// Which buffer, counting only buffers and from 0.
    pub buffer: usize,
    /// Where lane 0 is in the buffer.
    pub offset: i64,
    /// The size of one lane in bytes.
    pub lane_size: u32,
    /// For each lane, whether it was accessed.
    pub lanes: Vec<bool>,
    /// The alignment that it promised.
    pub alignment: u32,
    /// Its flags.
    pub flags: AccessFlags,
}

/// Everything that a call did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub(crate) results: Vec<Value>,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) raised: Option<Exceptions>,
    pub(crate) trace: Vec<TracedAccess>,
    pub(crate) is_strict: bool,
    /// Whether a machine's choice of NaN steered a branch, a loop, an address or a strict flag.
    pub(crate) is_nondet: bool,
}

/// Prints each result as bits and each buffer as `hex:…`, with spaces between.
impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let results = self.results.iter().map(|value| format!("{value:x}"));
        f.write_str(
            &results
                .chain(self.buffers.iter().map(|buffer| format!("hex:{buffer:x}")))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}

impl Outcome {
    /// What something other than the interpreter did, for the reference engine's outcome to
    /// [admit](Self::admits).
    pub fn new(
        results: Vec<Value>,
        buffers: impl IntoIterator<Item = Vec<u8>>,
        raised: Option<Exceptions>,
    ) -> Self {
        let buffers =
            buffers.into_iter().map(|bytes| Buffer { bytes, nondet: Vec::new() }).collect();
        Self { results, buffers, raised, ..Self::default() }
    }

    /// Whether a machine's choice of NaN decided a branch, a loop, an address or a strict flag. Then
    /// another machine may do anything that the kernel can.
    pub fn is_steered_by_nan(&self) -> bool {
        self.is_nondet
    }

    /// What it returned.
    pub fn results(&self) -> &[Value] {
        &self.results
    }

    /// The final bytes of each buffer, in the order of the arguments.
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    /// The exceptions that it raised, if the reference engine ran it. Math ops raise none.
    pub fn raised(&self) -> Option<Exceptions> {
        self.raised
    }

    /// Its accesses to global memory, if [the machine](crate::Machine::with_trace) records them.
    pub fn trace(&self) -> &[TracedAccess] {
        &self.trace
    }

    /// Whether any of it would differ on hardware that makes NaNs of its own.
    pub fn shows_computed_nan(&self) -> bool {
        self.is_nondet
            || self.results.iter().any(Value::has_nondet)
            || self.buffers.iter().flat_map(|buffer| &buffer.nondet).any(|&bits| bits != 0)
    }

    /// Whether `other` is the one right answer, given that `self` is the reference engine's: every bit
    /// of the results and buffers, and for a strict kernel the same exceptions.
    pub fn matches(&self, other: &Self) -> bool {
        (&self.results, &self.buffers) == (&other.results, &other.buffers)
            && self.has_flags_of(other)
    }

    fn has_flags_of(&self, other: &Self) -> bool {
        !self.is_strict || self.raised == other.raised
    }

    /// Like [`matches`](Self::matches), for code whose arithmetic may give any quiet NaN. It ignores
    /// the bits that depend on which.
    pub fn admits(&self, other: &Self) -> bool {
        fn each<T>(own: &[T], other: &[T], admits: fn(&T, &T) -> bool) -> bool {
            own.len() == other.len() && own.iter().zip(other).all(|(own, other)| admits(own, other))
        }
        self.is_nondet
            || (self.has_flags_of(other)
                && each(&self.results, &other.results, Value::admits)
                && each(&self.buffers, &other.buffers, Buffer::admits))
    }
}
