//! Screening a block of f32 results with vector arithmetic.
//!
//! A lane is settled here only if its estimate leaves no doubt about whether it is correctly
//! rounded, and that it is not the worst so far. Every other lane goes to the exact oracle.

use fearless_simd::{Level, dispatch};
use samebits_fpenv::{Denormal, DenormalMode};

use super::estimate::{BLOCK, Estimator};
use crate::{Error, Function};

/// Distances are fixed-point numbers, in the last place of an f64.
const ULP: i64 = 1 << 29;
/// The most that the distance to a trusted estimate can be off: 2^-38 of the value, and a factor of
/// two for a value just below a power of two.
const MARGIN: i64 = 1 << 16;
/// The distance of a lane that the estimate cannot judge.
const DOUBTFUL: i64 = -1;
/// The distance of a NaN from a number.
const INFINITE: i64 = i64::MAX / 2;

const MIN_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const INFINITY_BITS: i64 = 0x7f80_0000;

pub(super) struct Filter {
    function: Function,
    mode: DenormalMode,
    level: Level,
    estimator: Estimator,
    estimates: Box<[f64; BLOCK]>,
    distances: Box<[i64; BLOCK]>,
}

/// The lanes that were settled as correctly rounded, and those that were left open.
#[derive(Clone, Copy, Default)]
struct Counts {
    correct: i64,
    open: i64,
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
fn distance<const FLUSHES: bool>(estimate: f64, result: u32, least_trusted: f64) -> i64 {
    let (magnitude, wanted) = (i64::from(result & !(1 << 31)), position(estimate.abs()));
    let has_right_sign = (estimate.to_bits() ^ u64::from(result) << 32).cast_signed() >= 0;
    let apart = if has_right_sign {
        (magnitude * ULP - wanted).abs()
    } else {
        magnitude * ULP + wanted + ULP
    };
    let may_flush = |position: i64| FLUSHES & (position > ULP / 4) & (position < (ULP << 23) + ULP);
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

impl Filter {
    pub fn new(function: Function, mode: DenormalMode) -> Self {
        let (estimates, distances) = (Box::new([0.0; BLOCK]), Box::new([0; BLOCK]));
        Self {
            function,
            mode,
            level: Level::new(),
            estimator: Estimator::new(function),
            estimates,
            distances,
        }
    }

    #[inline(always)]
    fn measure<const FLUSHES: bool>(
        &mut self,
        results: &[u32; BLOCK],
        least_trusted: f64,
        threshold: i64,
    ) -> Counts {
        let mut counts = Counts::default();
        for ((slot, &estimate), &result) in
            self.distances.iter_mut().zip(self.estimates.iter()).zip(results)
        {
            *slot = distance::<FLUSHES>(estimate, result, least_trusted);
            counts.open += i64::from(is_open(*slot, threshold));
            counts.correct += i64::from(!is_open(*slot, threshold) & (*slot < ULP / 2));
        }
        counts
    }

    /// Screens the results of the block of inputs that starts at the bits `first`, and gives how many
    /// it settled as correctly rounded. `judge` takes each of the other lanes that could matter, and
    /// gives the largest error so far, which starts as `worst`.
    pub fn screen(
        &mut self,
        first: u32,
        results: &[u32; BLOCK],
        mut worst: f64,
        mut judge: impl FnMut(usize) -> Result<f64, Error>,
    ) -> Result<u64, Error> {
        let threshold = |worst: f64| ((worst * ULP as f64) as i64).min(INFINITE) - MARGIN;
        let (at_first, is_flushed) = (
            threshold(worst),
            self.mode.input != Denormal::Ieee && !f32::from_bits(first).is_normal(),
        );
        let screened = dispatch!(self.level, _ => match self.estimator.estimate(first, &mut self.estimates).filter(|_| !is_flushed) {
            Some(least) if self.mode.output == Denormal::Ieee => Some((least, self.measure::<false>(results, least, at_first))),
            Some(least) => Some((least, self.measure::<true>(results, least, at_first))),
            None => None,
        });
        let Some((least_trusted, counts)) = screened else {
            return (0..BLOCK).try_for_each(|lane| judge(lane).map(drop)).map(|()| 0);
        };
        self.spot_check(first, least_trusted)?;

        let mut open = self
            .distances
            .iter()
            .enumerate()
            .filter(|(_, distance)| is_open(**distance, at_first))
            .take(counts.open as usize);
        if counts.open < 16 {
            open.try_for_each(|(lane, _)| judge(lane).map(drop))?;
            return Ok(counts.correct as u64);
        }
        // Where errors grow from lane to lane, taking the greatest first spares the others.
        let mut open: Vec<(usize, i64)> = open.map(|(lane, &distance)| (lane, distance)).collect();
        let greatest = (0..open.len()).rev().max_by_key(|&i| open[i].1).unwrap_or(0);
        open.swap(0, greatest);
        let mut correct = counts.correct as u64;
        for (index, (lane, distance)) in open.into_iter().enumerate() {
            if is_open(distance, threshold(worst)) && (index == 0 || distance != INFINITE) {
                worst = judge(lane)?;
            } else {
                correct += u64::from(distance < ULP / 2);
            }
        }
        Ok(correct)
    }

    /// Checks one estimate of each block against CORE-MATH, to a quarter of the margin.
    fn spot_check(&self, first: u32, least_trusted: f64) -> Result<(), Error> {
        let lane = (first as usize / BLOCK).wrapping_mul(1237) % BLOCK;
        let (input, estimate) =
            (f64::from(f32::from_bits(first + lane as u32)), self.estimates[lane]);
        let wanted = self.function.nearest(input);
        let is_close = (position(estimate.abs()) - position(wanted.abs())).abs() <= MARGIN / 4
            && estimate.is_sign_negative() == wanted.is_sign_negative();
        let agrees = if wanted.is_nan() {
            estimate.is_nan()
        } else {
            !estimate.is_nan() && (is_close || estimate.abs() < least_trusted)
        };
        if agrees { Ok(()) } else { Err(Error::Oracle { function: self.function, input }) }
    }
}
