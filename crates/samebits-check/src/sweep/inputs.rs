//! Which inputs a sweep tries.

use std::ops::RangeInclusive;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::Float;
use samebits_graph::Bounds;
use samebits_types::ScalarFloatMode;

use crate::Error;
use crate::oracle::{Draw, Function, scaled};

/// The inputs that a kernel admits, as runs of consecutive bits.
pub(super) struct Domain {
    pub format: ScalarFloatMode,
    pub runs: Vec<RangeInclusive<u64>>,
    /// The bits of the least and the greatest, unless it has every encoding.
    limits: Option<[u64; 2]>,
}

impl Domain {
    pub fn new(format: ScalarFloatMode, bounds: Option<Bounds>) -> Self {
        match bounds {
            Some(bounds) => Self::between(format, [bounds.low(), bounds.high()]),
            None => Self {
                format,
                runs: vec![0..=u64::MAX >> (64 - format.encoded_bits())],
                limits: None,
            },
        }
    }

    fn between(format: ScalarFloatMode, limits: [u64; 2]) -> Self {
        let ([low, high], sign) = (limits.map(|bits| format.rank(bits)), format.sign_mask());
        let least_negative = if format.has_negative_zero() { 0 } else { 1 };
        let sides = [(0, low.max(0), high), (sign, (-high).max(least_negative), -low)];
        let runs = sides
            .into_iter()
            .filter(|(_, from, to)| from <= to)
            .map(|(sign, from, to)| sign | from as u64..=sign | to as u64);
        Self { format, runs: runs.collect(), limits: Some(limits) }
    }

    /// Its part in `range`, whose ends are rounded to the format. It is an error if there is none.
    pub fn within(self, range: Option<[f64; 2]>) -> Result<Self, Error> {
        let Some([low, high]) = range else { return Ok(self) };
        let format = self.format;
        let [least, greatest] = self.range().unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        if !(low <= high && low <= greatest && high >= least) {
            let bounds = self.limits.map(|_| format!(" within [{least:?}, {greatest:?}]"));
            let bounds = bounds.unwrap_or_default();
            return Err(Error::Signature(format!("no input{bounds} is from {low:?} to {high:?}")));
        }
        let rounded = |end: f64| match Float::from_f64(format, end).bits() {
            // This is what a format without infinities overflows to.
            bits if format.is_nan(bits) => format.with_sign(format.max_finite(), end < 0.0),
            bits => bits,
        };
        Ok(Self::between(format, [low.max(least), high.min(greatest)].map(rounded)))
    }

    /// The least and the greatest, unless it has every encoding.
    pub fn range(&self) -> Option<[f64; 2]> {
        Some(self.limits?.map(|bits| Float::from_bits(self.format, bits).to_f64()))
    }

    pub fn size(&self) -> u128 {
        self.runs.iter().map(|run| u128::from(run.end() - run.start()) + 1).sum()
    }

    pub fn ends(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().flat_map(|run| [*run.start(), *run.end()])
    }

    pub fn contains(&self, bits: u64) -> bool {
        self.runs.iter().any(|run| run.contains(&bits))
    }

    /// The inputs at which a function is most likely to go wrong, each with its neighbours.
    pub fn hard_cases(&self, function: Function) -> Vec<u64> {
        let format = self.format;
        let binades = (0..1 << format.exponent_bits()).map(|field| field << format.fraction_bits());
        let subnormal_binades = (0..format.fraction_bits()).map(|place| 1 << place);
        let ends = self.ends().chain([format.quiet_nan()]);
        let own = function
            .landmarks(format)
            .into_iter()
            .map(|value| Float::from_f64(format, value).bits());
        let centres = binades.chain(subnormal_binades).chain(ends).chain(own);
        let around = centres.flat_map(|centre| {
            (-2..=2).map(move |step| centre.wrapping_add_signed(step) & (format.sign_mask() - 1))
        });
        let mut cases: Vec<u64> = around
            .flat_map(|bits| [bits, bits | format.sign_mask()])
            .filter(|&bits| self.contains(bits))
            .collect();
        cases.sort_unstable();
        cases.dedup();
        cases
    }

    /// Seeded inputs. A third are spread evenly over the encodings, and so over every binade. The
    /// rest are where the function does its real work.
    pub fn samples(&self, function: Function, seed: u64, count: usize) -> Vec<u64> {
        let (format, mut rng) = (self.format, Xoshiro256PlusPlus::seed_from_u64(seed));
        let binades = f64::from(format.significand_bits() as i32 - format.min_exponent() + 2);
        let mut sample = |index: usize| {
            let unit: f64 = rng.random_range(-1.0..1.0);
            let small = scaled(unit, -rng.random_range(0..format.significand_bits() as i32));
            let value = (index % 3).checked_sub(1).map(|kind| {
                let own = function.samples(Draw { unit, small, binades })[kind];
                own.unwrap_or_else(|| scaled(unit, rng.random_range(-2..6)))
            });
            let bits = value
                .map(|value| Float::from_f64(format, value).bits())
                .filter(|&bits| self.contains(bits));
            bits.unwrap_or_else(|| {
                let run = &self.runs[rng.random_range(0..self.runs.len())];
                rng.random_range(run.clone())
            })
        };
        (0..count).map(&mut sample).collect()
    }
}

#[cfg(test)]
mod tests {
    use samebits_types::F64;

    use super::*;

    #[test]
    fn the_hard_cases_of_the_sine_hold_the_double_that_is_known_to_be_the_hardest() {
        let hardest = scaled(6381956970095103.0, 797);
        assert!(Domain::new(F64, None).hard_cases(Function::Sin).contains(&hardest.to_bits()));
    }
}
