//! Screening a block of f32 results with vector arithmetic.
//!
//! A lane is settled here only if its estimate leaves no doubt about whether it is correctly
//! rounded, and that it is not the worst so far. Every other lane goes to the exact oracle.

use samebits_fpenv::{Denormal, DenormalMode};
use samebits_interp::Simd;

use super::estimate::{BLOCK, Estimate, Estimator, Lanes};
use crate::Error;
use crate::oracle::Function;

/// Distances are fixed-point numbers, in the last place of an f64.
const ULP: i64 = 1 << 29;
/// The most that the distance to a trusted estimate can be off: 2^-38 of the value, and a factor of
/// two for a value just below a power of two.
const MARGIN: i64 = 1 << 16;
/// The distance of a lane that the estimate cannot judge.
const DOUBTFUL: i64 = -1;
/// The distance of a NaN from a number.
const INFINITE: i64 = i64::MAX / 2;

/// The lanes that are settled together if all of them are ordinary.
const PIECE: usize = 256;
const MIN_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const INFINITY_BITS: i64 = 0x7f80_0000;

/// The results that were counted without the oracle.
#[derive(Default)]
pub(super) struct Settled {
    pub correct: u64,
    pub wrong_specials: u64,
}

pub(super) struct Filter {
    function: Function,
    mode: DenormalMode,
    simd: Simd,
    estimator: Estimator,
    estimates: Box<Lanes<f64>>,
    /// The lanes of this block that are not settled, with their distances.
    open: Vec<(usize, i64)>,
}

/// Where a magnitude lies on the line of f32 values.
#[inline(always)]
fn position(magnitude: f64) -> i64 {
    let is_normal = magnitude >= MIN_NORMAL;
    let (lifted, origin) = if is_normal {
        (magnitude, MIN_NORMAL / 2.0)
    } else {
        (magnitude + MIN_NORMAL, MIN_NORMAL)
    };
    let overflow = 2.0 * (1u128 << 127) as f64;
    (if lifted < overflow { lifted } else { overflow }).to_bits() as i64 - origin.to_bits() as i64
}

#[inline(always)]
fn distance(estimate: f64, result: u32, least_trusted: f64, flushes: bool) -> i64 {
    let (magnitude, wanted) = (i64::from(result & !(1 << 31)), position(estimate.abs()));
    let has_right_sign = (estimate.to_bits() ^ u64::from(result) << 32).cast_signed() >= 0;
    let apart = if has_right_sign {
        (magnitude * ULP - wanted).abs()
    } else {
        magnitude * ULP + wanted + ULP
    };
    let may_flush = |position: i64| flushes & (position > ULP / 4) & (position < (ULP << 23) + ULP);
    let is_doubtful = (estimate.abs() < least_trusted)
        | ((apart - ULP / 2).abs() <= MARGIN)
        | may_flush(wanted)
        | may_flush(magnitude * ULP);
    let of_number = if is_doubtful {
        DOUBTFUL
    } else if magnitude > INFINITY_BITS {
        INFINITE
    } else {
        apart
    };
    let of_nan = if magnitude >= INFINITY_BITS | 1 << 22 { 0 } else { INFINITE };
    if estimate.is_nan() { of_nan } else { of_number }
}

#[inline(always)]
fn is_open(distance: i64, threshold: i64) -> bool {
    (distance == DOUBTFUL) | (distance >= threshold)
}

/// How many results are correctly rounded, if every lane is settled and far from the ends of the
/// range. There, a distance is a plain difference of bits.
#[inline(always)]
fn settle_ordinary(
    estimates: &[f64; PIECE],
    results: &[u32; PIECE],
    least_trusted: f64,
    threshold: i64,
) -> Option<u64> {
    // An estimate within two ulps of such a result is trusted, and is far from the ends too.
    let least = ((least_trusted.max(4.0 * MIN_NORMAL) * 1.001) as f32).to_bits();
    let greatest = (f32::MAX / 4.0).to_bits();
    let (mut spread, mut distances) = (0, [0; PIECE]);
    for lane in 0..PIECE {
        let result = f64::from(f32::from_bits(results[lane])).to_bits();
        let apart = result.wrapping_sub(estimates[lane].to_bits());
        spread |= apart.wrapping_add(2 * ULP as u64);
        distances[lane] = apart as i32;
    }
    // Unless the spread says otherwise they fit 32 bits, of which a vector has twice as many.
    let (mut count, mut farthest, mut nearest_to_tie) = (0u32, 0, u32::MAX);
    let (mut smallest, mut largest) = (u32::MAX, 0);
    for lane in 0..PIECE {
        let (apart, magnitude) = (distances[lane].unsigned_abs(), results[lane] & !(1 << 31));
        count += u32::from(apart < (ULP / 2) as u32);
        farthest = farthest.max(apart);
        nearest_to_tie = nearest_to_tie.min(apart.wrapping_sub((ULP / 2 - MARGIN) as u32));
        (smallest, largest) = (smallest.min(magnitude), largest.max(magnitude));
    }
    let is_settled = spread < 4 * ULP as u64
        && i64::from(farthest) < threshold
        && i64::from(nearest_to_tie) > 2 * MARGIN;
    (is_settled && least <= smallest && largest <= greatest).then_some(count.into())
}

impl Filter {
    pub fn new(function: Function, mode: DenormalMode) -> Self {
        let (estimator, estimates) = (Estimator::new(function), Box::new(Lanes([0.0; BLOCK])));
        Self { function, mode, simd: Simd::best(), estimator, estimates, open: Vec::new() }
    }

    /// Lists the open lanes, and gives how many of the others are correctly rounded.
    #[inline(always)]
    fn measure(&mut self, estimate: Estimate, results: &[u32; BLOCK], threshold: i64) -> u64 {
        let flushes = self.mode.output != Denormal::Ieee;
        let least_trusted = match estimate {
            Estimate::Unknown => {
                self.open.extend((0..BLOCK).map(|lane| (lane, DOUBTFUL)));
                return 0;
            }
            Estimate::Constant(value) => {
                let distance = distance(value, results[0], 0.0, flushes);
                let differences = results.iter().fold(0, |any, result| any | (result ^ results[0]));
                if differences == 0 && distance == 0 && !is_open(distance, threshold) {
                    return BLOCK as u64;
                }
                self.estimates.0.fill(value);
                0.0
            }
            Estimate::Each { least_trusted } => least_trusted,
        };
        let (pieces, mut correct) =
            (self.estimates.0.as_chunks().0.iter().zip(results.as_chunks().0), 0);
        for (piece, (estimates, results)) in pieces.enumerate() {
            if let Some(count) = settle_ordinary(estimates, results, least_trusted, threshold) {
                correct += count;
                continue;
            }
            let (mut distances, mut any_open) = ([0; PIECE], false);
            for lane in 0..PIECE {
                distances[lane] = distance(estimates[lane], results[lane], least_trusted, flushes);
                any_open |= is_open(distances[lane], threshold);
                correct +=
                    u64::from(!is_open(distances[lane], threshold) & (distances[lane] < ULP / 2));
            }
            if any_open {
                self.open.extend(
                    (piece * PIECE..).zip(distances).filter(|lane| is_open(lane.1, threshold)),
                );
            }
        }
        correct
    }

    /// Screens the results of the block of inputs that starts at the bits `first`, and counts those
    /// that it settles. `judge` takes each of the other lanes that could matter, and
    /// gives the largest error so far, which starts as `worst`.
    pub fn screen(
        &mut self,
        first: u32,
        results: &[u32; BLOCK],
        mut worst: f64,
        mut judge: impl FnMut(usize) -> Result<f64, Error>,
    ) -> Result<Settled, Error> {
        let threshold = |worst: f64| ((worst * ULP as f64) as i64).min(INFINITE) - MARGIN;
        let is_flushed =
            self.mode.input != Denormal::Ieee && first & !(1 << 31) < f32::MIN_POSITIVE.to_bits();
        self.open.clear();
        let (estimate, mut correct) = self.simd.vectorize(
            #[inline(always)]
            || {
                let estimate = match is_flushed {
                    true => Estimate::Unknown,
                    false => self.estimator.estimate(first, &mut self.estimates.0),
                };
                (estimate, self.measure(estimate, results, threshold(worst)))
            },
        );
        self.spot_check(first, estimate)?;
        // Where errors grow from lane to lane, taking the greatest first spares the others.
        if let Some(greatest) = (0..self.open.len()).rev().max_by_key(|&i| self.open[i].1) {
            self.open.swap(0, greatest);
        }
        let mut wrong_specials = 0;
        for (index, &(lane, distance)) in self.open.iter().enumerate() {
            if is_open(distance, threshold(worst)) && (index == 0 || distance != INFINITE) {
                worst = judge(lane)?;
            } else {
                correct += u64::from(distance < ULP / 2);
                wrong_specials += u64::from(distance == INFINITE);
            }
        }
        Ok(Settled { correct, wrong_specials })
    }

    /// Checks one estimate of each block against CORE-MATH, to a quarter of the margin.
    fn spot_check(&self, first: u32, estimate: Estimate) -> Result<(), Error> {
        let lane = (first as usize / BLOCK).wrapping_mul(1237) % BLOCK;
        let (estimate, least_trusted) = match estimate {
            Estimate::Unknown => return Ok(()),
            Estimate::Constant(value) => (value, 0.0),
            Estimate::Each { least_trusted } => (self.estimates.0[lane], least_trusted),
        };
        let input = f64::from(f32::from_bits(first + lane as u32));
        let wanted = self.function.nearest([input; 2]);
        let is_close = (position(estimate.abs()) - position(wanted.abs())).abs() <= MARGIN / 4
            && estimate.is_sign_negative() == wanted.is_sign_negative();
        let agrees = if wanted.is_nan() {
            estimate.is_nan()
        } else {
            !estimate.is_nan() && (is_close || estimate.abs() < least_trusted)
        };
        if agrees {
            Ok(())
        } else {
            Err(crate::oracle::Error::Disagreement(self.function, vec![input]).into())
        }
    }
}
