//! The elements of an array, in the patterns that make a sum hard to round.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use samebits_fpenv::Float;
use samebits_types::{ScalarFloatMode, ScalarMode};

use super::bits;

fn finite(rng: &mut Xoshiro256PlusPlus, format: ScalarFloatMode) -> u64 {
    let is_finite = |&bits: &u64| !format.is_nan(bits) && !format.is_infinite(bits);
    std::iter::repeat_with(|| bits(rng, format.into())).find(is_finite).expect("it never ends")
}

pub(super) fn elements(
    rng: &mut Xoshiro256PlusPlus,
    element: ScalarMode,
    count: usize,
) -> Vec<u64> {
    let pattern = rng.random_range(0..10);
    let Some(format) = element.float() else {
        let small = |rng: &mut Xoshiro256PlusPlus| {
            rng.random_range(-2..count as i64 + 2) as u64 & element.mask()
        };
        return (0..count)
            .map(|_| if pattern < 4 { small(rng) } else { bits(rng, element) })
            .collect();
    };
    let number = |value: f64| Float::from_f64(format, value).bits();
    let (half_ulp, same) = ((-f64::from(format.significand_bits())).exp2(), bits(rng, element));
    let mut all = Vec::with_capacity(count);
    while all.len() < count {
        let next = match pattern {
            0 => bits(rng, element),
            1 => finite(rng, format),
            // All but the last few cancel.
            2 if all.len() % 2 == 1 && all.len() + 2 < count => {
                let last: u64 = all[all.len() - 1];
                format.with_sign(last & !format.sign_mask(), !format.is_negative(last))
            }
            2 => finite(rng, format),
            3 => number(rng.random_range(-3..=3).into()),
            // A tie, or one that a tiny term breaks.
            4 => match all.len() {
                0 => number(1.0 + f64::from(rng.random_range(0..2)) * 2.0 * half_ulp),
                1 => number(half_ulp),
                2 => format.with_sign(rng.random_range(0..2), rng.random()),
                _ => format.with_sign(0, rng.random()),
            },
            5 => same,
            6 => format.with_sign(rng.random_range(0..2 << format.fraction_bits()), rng.random()),
            _ => number(rng.random_range(-1.0..1.0) * f64::from(rng.random_range(-2..=2)).exp2()),
        };
        all.push(next);
    }
    all.shuffle(rng);
    all
}
