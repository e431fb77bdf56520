//! Sweeps of the functions whose inputs are pairs.

use std::collections::BTreeSet;
use std::f64::consts::SQRT_2;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_fpenv::{DenormalMode, Float};
use samebits_types::{F64, ScalarFloatMode};

use super::inputs::Domain;
use crate::generate::edges;
use crate::oracle::{Function, as_read, scaled};

/// The exponents at which a result leaves the normal range, rounds to zero, and overflows.
fn thresholds(format: ScalarFloatMode) -> [f64; 3] {
    let least = format.min_exponent();
    [least, least - format.significand_bits() as i32, format.max_exponent() + 1].map(f64::from)
}

/// Special values against each other, exact powers, and each base at each end of the range.
pub(super) fn hard_cases([bases, exponents]: [&Domain; 2]) -> Vec<[u64; 2]> {
    let format = bases.format;
    let bits = |value: f64| Float::from_f64(format, value).bits();
    let with_neighbours = |value: f64| {
        (-1..=1).map(move |step| bits(value).wrapping_add_signed(step) & format.bits_type().mask())
    };
    let whole = scaled(1.0, format.fraction_bits() as i32);
    let plain = (1..=32).flat_map(|n| [f64::from(n), f64::from(n * n), f64::from(n) / 32.0]);
    let notable: BTreeSet<u64> = plain
        .chain([whole / 2.0, whole, whole * 2.0, scaled(1.0, 32), scaled(1.0, 64), SQRT_2])
        .flat_map(|value| with_neighbours(value).chain(with_neighbours(-value)))
        .chain(edges(format.into()))
        .chain(bases.ends().chain(exponents.ends()))
        .collect();
    let mut cases: Vec<[u64; 2]> =
        notable.iter().flat_map(|&x| notable.iter().map(move |&y| [x, y])).collect();
    for x in bases.hard_cases(Function::Log2).into_iter().chain(notable) {
        let log = Float::from_bits(format, x).to_f64().abs().log2();
        let ends = thresholds(format).into_iter().flat_map(|end| with_neighbours(end / log));
        cases.extend(ends.map(|y| [x, y]));
    }
    cases.retain(|&[x, y]| bases.contains(x) && exponents.contains(y));
    // Most are in order already, which this sort makes use of.
    cases.sort();
    cases.dedup();
    cases
}

/// Seeded pairs. Most have an exponent that puts the result somewhere in the range, because an error
/// in the logarithm shows most at its ends.
pub(super) fn samples([bases, exponents]: [&Domain; 2], seed: u64, count: usize) -> Vec<[u64; 2]> {
    let (format, mut rng) = (bases.format, Xoshiro256PlusPlus::seed_from_u64(!seed));
    let [_, least, most] = thresholds(format);
    let any = exponents.samples(Function::Tanh, seed.rotate_left(16) ^ 1, count);
    let pair = |(x, any): (u64, u64)| {
        let base = Float::from_bits(format, x).to_f64().abs();
        let y = rng.random_range(least - 2.0..most + 2.0) / base.log2();
        let (x, y) = match rng.random_range(0..8) {
            0 => return [x, any],
            1 => (Some(format.negate(x)).filter(|&x| bases.contains(x)).unwrap_or(x), y.round()),
            2 => (x, scaled(y, -rng.random_range(0..format.significand_bits() as i32))),
            _ => (x, y),
        };
        [
            x,
            Some(Float::from_f64(format, y).bits())
                .filter(|&y| exponents.contains(y))
                .unwrap_or(any),
        ]
    };
    bases.samples(Function::Log2, seed, count).into_iter().zip(any).map(pair).collect()
}

/// Seeded points of the plane. Most have coordinates so near in size that both matter.
pub(super) fn points(
    [xs, ys]: [&Domain; 2],
    function: Function,
    seed: u64,
    count: usize,
) -> Vec<[u64; 2]> {
    let (format, mut rng) = (xs.format, Xoshiro256PlusPlus::seed_from_u64(!seed));
    let point = |(x, any): (u64, u64)| {
        let reach = [0, 2, 2, format.significand_bits() as i32 + 4][rng.random_range(0..4)];
        let ratio = scaled(rng.random_range(-2.0..2.0), rng.random_range(-reach..=reach));
        let y = Float::from_f64(format, Float::from_bits(format, x).to_f64() * ratio).bits();
        [x, if reach > 0 && ys.contains(y) { y } else { any }]
    };
    xs.samples(function, seed, count)
        .into_iter()
        .zip(ys.samples(function, !seed, count))
        .map(point)
        .collect()
}

/// What some bits are as a result.
#[derive(Clone, Copy, PartialEq)]
enum ResultKind {
    Number,
    QuietNan,
    /// A signalling NaN, or a value that the mode flushes.
    Wrong,
}

/// Settles most results of a narrow format from a plain formula in f64, which is within 2^-40.
pub(super) struct Screen {
    function: Function,
    format: ScalarFloatMode,
    /// Each value of the format as the mode reads it, and whether it is an integer and an odd one.
    values: Vec<(f64, bool, bool)>,
    results: Vec<ResultKind>,
}

impl Screen {
    /// Far more than an estimate can be off, in last places.
    const MARGIN: f64 = 1e-6;

    /// `None` for a format that is too wide for it.
    pub fn new(function: Function, format: ScalarFloatMode, mode: DenormalMode) -> Option<Self> {
        let value = |bits: u64| {
            let value = as_read(Float::from_bits(format, bits), mode);
            (value, value.fract() == 0.0, value.abs() % 2.0 == 1.0)
        };
        let kind = |bits: u64| match format.is_nan(bits) {
            true if !format.is_signalling(bits) => ResultKind::QuietNan,
            false if mode.output.flush(format, bits) == bits => ResultKind::Number,
            _ => ResultKind::Wrong,
        };
        let all = || 0..=format.bits_type().mask();
        (format.size() < 4).then(|| Self {
            function,
            format,
            values: all().map(value).collect(),
            results: all().map(kind).collect(),
        })
    }

    /// For the base `x`, a test of whether the result for an exponent is surely the correctly rounded
    /// one, and surely nearer than `worst`.
    pub fn for_base(&self, x: u64, worst: f64) -> impl Fn(u64, u64) -> bool {
        let (format, base) = (self.format, self.values[x as usize].0);
        let (log, limit) = (base.abs().log2(), worst.min(0.5) - Self::MARGIN);
        let (least, unit) = (scaled(1.0, format.min_exponent()), format.min_normal() as f64);
        let per_bit = scaled(unit, -(F64.fraction_bits() as i32));
        let (sign, infinity) = (format.sign_mask(), (format.max_finite() + 1) as f64);
        move |y, result| {
            let (exponent, is_integer, is_odd) = self.values[y as usize];
            let value = match self.function {
                Function::Pow if base.is_nan() || exponent.is_nan() => base.powf(exponent),
                Function::Pow if !log.is_finite() || !exponent.is_finite() => return false,
                Function::Pow if base < 0.0 && !is_integer => f64::NAN,
                Function::Pow => (exponent * log).clamp(-300.0, 300.0).exp2().copysign(if is_odd {
                    base
                } else {
                    1.0
                }),
                Function::Hypot if base.is_infinite() || exponent.is_infinite() => return false,
                Function::Hypot => (base * base + exponent * exponent).sqrt(),
                function => function.nearest([base, exponent]),
            };
            let (kind, power) = (self.results[result as usize], value.abs());
            if value.is_nan() || kind != ResultKind::Number {
                return value.is_nan() && kind == ResultKind::QuietNan;
            }
            let position = match power.to_bits().checked_sub(least.to_bits()) {
                Some(above) => (unit + above as i64 as f64 * per_bit).min(infinity),
                None => power * (unit / least),
            };
            (result & sign != 0) == value.is_sign_negative()
                && ((result & !sign) as i64 as f64 - position).abs() < limit
        }
    }
}
