//! The bits of π, computed when they are first needed.

use std::sync::LazyLock;

use ibig::IBig;

use crate::kit::primitives::power_of_two;
use crate::kit::real::{Real, bit_length};

/// The binary places that are kept: enough to reduce the greatest f64, and some to spare for the
/// rounding errors of the series.
const PLACES: usize = 1536;

/// arctan(1/`n`) in fixed point.
fn arctan_of_inverse(n: u32) -> IBig {
    let powers =
        std::iter::successors(Some((IBig::from(1) << PLACES) / n), |power| Some(-power / (n * n)));
    let terms = powers.take_while(|power| bit_length(power) > 0).zip((1u32..).step_by(2));
    terms.map(|(power, odd)| power / odd).fold(IBig::from(0), |sum, term| sum + term)
}

/// π/2 by Machin's formula.
static HALF_PI: LazyLock<IBig> =
    LazyLock::new(|| 8 * arctan_of_inverse(5) - 2 * arctan_of_inverse(239));

static INVERSE_TWO_PI: LazyLock<IBig> =
    LazyLock::new(|| (IBig::from(1) << (2 * PLACES - 2)) / &*HALF_PI);

pub(crate) fn pi() -> Real {
    Real::from_fixed_point(&HALF_PI, PLACES - 1)
}

/// The `count` bits of 1/π that end with the one of weight 2^-`place`.
pub(crate) fn inverse_pi_bits(place: i32, count: u32) -> u64 {
    let bits = &*INVERSE_TWO_PI >> (PLACES as i32 - 1 - place) as usize;
    u64::try_from(bits & IBig::from(u64::MAX >> (64 - count))).expect("it was masked")
}

/// π/2 as a sum of parts, each with the given number of significant bits and nearest to the rest.
pub(crate) fn half_pi_parts(widths: impl IntoIterator<Item = u32>) -> impl Iterator<Item = f64> {
    widths.into_iter().scan(HALF_PI.clone(), |rest, width| {
        let dropped = bit_length(rest) - width as usize;
        let kept: IBig = ((&*rest >> (dropped - 1)) + 1) >> 1usize;
        *rest -= &kept << dropped;
        Some(i64::try_from(kept).ok()? as f64 * power_of_two(dropped as i32 - PLACES as i32))
    })
}

/// The first `count` words after the point of 2^-`zeros` / (2π), each `width` bits.
pub(crate) fn inverse_two_pi_words(zeros: u32, width: u32, count: u32) -> Vec<u64> {
    let word = |index: u32| inverse_pi_bits((index * width) as i32 - zeros as i32 - 1, width);
    (1..=count).map(word).collect()
}
