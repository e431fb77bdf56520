//! The largest error in each stretch of the first argument, for a plot.

use std::sync::atomic::{AtomicU64, Ordering};

use samebits_fpenv::Float;
use samebits_types::ScalarFloatMode;

use crate::shard::json::Number;

const STRETCHES: usize = 512;

/// Errors of fewer ulps than this are too small to see, and count as 0. Telling them apart would
/// take the exact oracle on nearly every input.
pub(super) const LEAST_VISIBLE_ULPS: f64 = 1.0 / 256.0;

/// Lays the inputs out from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    format: ScalarFloatMode,
    /// By value, or else by encoding, which gives every binade the same width.
    pub is_linear: bool,
    ends: [f64; 2],
}

impl Axis {
    pub fn new(format: ScalarFloatMode, range: Option<[Number; 2]>) -> Self {
        let greatest = Float::from_bits(format, format.max_finite()).to_f64();
        let [low, high] = range
            .map_or([-greatest, greatest], |ends| ends.map(|x| x.0.clamp(-greatest, greatest)));
        let (near, far) = (low.abs().min(high.abs()), low.abs().max(high.abs()));
        let is_modest = if low <= 0.0 && high >= 0.0 { far <= 1e6 } else { far <= near * 1e3 };
        let axis = Self { format, is_linear: range.is_some() && is_modest, ends: [0.0; 2] };
        let ends = [low, high].map(|end| axis.coordinate(Float::from_f64(format, end).bits()));
        Self { ends, ..axis }
    }

    fn coordinate(self, bits: u64) -> f64 {
        match self.is_linear {
            true => Float::from_bits(self.format, bits).to_f64(),
            false => self.format.rank(bits) as f64,
        }
    }

    /// Infinities and NaNs are in the stretches at the ends.
    fn stretch(self, bits: u64) -> usize {
        let [low, high] = self.ends;
        let place = (self.coordinate(bits) - low) / (high - low);
        ((place * STRETCHES as f64) as usize).min(STRETCHES - 1)
    }

    /// The input at `place`.
    pub fn value_at(self, place: f64) -> f64 {
        let coordinate = self.ends[0] * (1.0 - place) + self.ends[1] * place;
        if self.is_linear {
            return coordinate;
        }
        let magnitude = (coordinate.abs() as u64).min(self.format.max_finite());
        Float::from_bits(self.format, magnitude).to_f64().copysign(coordinate)
    }
}

/// What all the threads of a sweep have seen so far.
pub(super) struct Profile {
    axis: Axis,
    /// Errors below this count as 0.
    floor: f64,
    /// One more than the bits of each stretch's error, or 0 if it has had no input.
    stretches: Vec<AtomicU64>,
}

impl Profile {
    pub fn new(axis: Axis, floor: f64) -> Self {
        Self { axis, floor, stretches: (0..STRETCHES).map(|_| AtomicU64::new(0)).collect() }
    }

    fn at(&self, bits: u64) -> &AtomicU64 {
        &self.stretches[self.axis.stretch(bits)]
    }

    pub fn record(&self, bits: u64, error: f64) {
        let stored = if error < self.floor { 1 } else { error.to_bits() + 1 };
        let stretch = self.at(bits);
        // Threads share a cache line more cheaply if they only read it.
        if stored > stretch.load(Ordering::Relaxed) {
            stretch.fetch_max(stored, Ordering::Relaxed);
        }
    }

    /// An error below this would change nothing in the stretch of `bits`.
    pub fn threshold(&self, bits: u64) -> f64 {
        f64::from_bits(self.at(bits).load(Ordering::Relaxed).saturating_sub(1)).max(self.floor)
    }

    pub fn are_together(&self, first: u64, last: u64) -> bool {
        self.axis.stretch(first) == self.axis.stretch(last)
    }

    pub fn finish(self) -> Vec<Option<Number>> {
        let error = |stored: AtomicU64| stored.into_inner().checked_sub(1).map(f64::from_bits);
        self.stretches.into_iter().map(|stored| error(stored).map(Number)).collect()
    }
}
