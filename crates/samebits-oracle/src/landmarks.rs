//! The inputs at which a family of functions changes its behaviour, or an implementation is likely to.

use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

use num_bigint::BigUint;
use samebits_types::ScalarFloatMode;

use crate::constants::two_over_pi;
use crate::double::scaled;

fn least_exponent(format: ScalarFloatMode) -> i32 {
    format.min_exponent() - format.significand_bits() as i32
}

/// Each half of an integer, up to past the end of the range of `exp2`.
pub(crate) fn halves(format: ScalarFloatMode) -> Vec<f64> {
    (0..=2 * (2 - least_exponent(format))).map(|half| f64::from(half) / 2.0).collect()
}

pub(crate) fn of_exponential(format: ScalarFloatMode) -> Vec<f64> {
    halves(format).into_iter().flat_map(|half| [half * LN_2, half * LN_2 / 2.0]).collect()
}

pub(crate) fn of_logarithm(format: ScalarFloatMode) -> Vec<f64> {
    let rows = (16..64).map(|row| f64::from(row) / 32.0);
    let exponents = least_exponent(format)..=format.max_exponent();
    exponents.map(|exponent| scaled(SQRT_2, exponent)).chain(rows).collect()
}

pub(crate) fn of_sine(format: ScalarFloatMode) -> Vec<f64> {
    let eighths = (1..4096).map(|eighth| f64::from(eighth) * FRAC_PI_2 / 2.0);
    let binades = 0..=format.max_exponent();
    eighths.chain(binades.flat_map(|binade| nearest_to_quarter_turns(format, binade))).collect()
}

/// The values below 2^(`binade` + 1) that come nearest to a multiple of π/2, among the multiples of
/// that binade's last place. Their mantissas are denominators of a continued fraction.
fn nearest_to_quarter_turns(format: ScalarFloatMode, binade: i32) -> Vec<f64> {
    let last_place = binade - format.fraction_bits() as i32;
    let one = BigUint::from(1u8) << 254u32;
    let fraction = two_over_pi(last_place)
        .iter()
        .rev()
        .fold(BigUint::ZERO, |higher, &word| (higher << 64) + word)
        % &one;
    let (mut rests, mut denominators) = ([one, fraction], vec![0, 1]);
    while let Some(&[before, last]) = denominators.last_chunk() {
        let Ok(next) = u64::try_from(&rests[0] / &rests[1] * last + before) else { break };
        if next >> format.significand_bits() != 0 {
            break;
        }
        denominators.push(next);
        rests = [rests[1].clone(), &rests[0] % &rests[1]];
    }
    denominators.iter().rev().take(3).map(|&mantissa| scaled(mantissa as f64, last_place)).collect()
}

/// Each 512th up to `most`, where a table is likely to change its row.
pub(crate) fn steps(most: u32) -> Vec<f64> {
    (1..=512 * most).map(|step| f64::from(step) / 512.0).collect()
}

/// Where an argument or its inverse is such a step, and where a sine and a cosine are equal.
pub(crate) fn of_angle(_: ScalarFloatMode) -> Vec<f64> {
    steps(1).into_iter().flat_map(|it| [it, 1.0 / it, it / (1.0 + it * it).sqrt()]).collect()
}

/// The steps of a table, and each half of an integer up to past the end of the range.
pub(crate) fn of_gamma(format: ScalarFloatMode) -> Vec<f64> {
    let small = (1..=12 * 16).map(|step| f64::from(step) / 16.0);
    small
        .chain((1..=400).map(|half| f64::from(half) / 2.0))
        .chain(zeros_of_log_gamma())
        .chain([
            // The logarithm overflows near here.
            scaled(1.0, format.max_exponent())
                / (f64::from(format.max_exponent() - 10) * LN_2 / 2.0),
        ])
        .collect()
}

/// The magnitudes of the negative arguments at which |Γ| is 1, by bisection.
fn zeros_of_log_gamma() -> impl Iterator<Item = f64> {
    (4..36).map(|half: u32| {
        let (mut pole, mut middle) = (f64::from(half / 2 + half % 2), f64::from(half / 2) + 0.5);
        for _ in 0..60 {
            let next = (pole + middle) / 2.0;
            *(if core_math::lgamma(-next) > 0.0 { &mut pole } else { &mut middle }) = next;
        }
        middle
    })
}
