//! Seeded operands that are rich in subnormals, ties and special values.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_types::ScalarFloatMode;

pub struct Operands(pub Xoshiro256PlusPlus);

impl Operands {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn next(&mut self, format: ScalarFloatMode) -> u64 {
        let rng = &mut self.0;
        let (top, bias) = ((1u64 << format.exponent_bits()) - 1, format.exponent_bias() as u64);
        let field = match rng.random_range(0..10) {
            0 | 1 => 0,
            2 => rng.random_range(1..4),
            3 | 4 => bias - rng.random_range(0..3),
            5 => top - rng.random_range(0..3),
            6 => (bias + rng.random_range(0..66)).min(top),
            7 => (bias + 3).saturating_sub(rng.random_range(0..155)),
            _ => rng.random_range(0..=top),
        };
        let fraction = match rng.random_range(0..6) {
            0 => 0,
            1 => rng.random_range(0..4),
            2 => !rng.random_range(0..4u64),
            3 => rng.random::<u64>() << rng.random_range(0..format.fraction_bits()),
            _ => rng.random(),
        };
        let sign = rng.random::<u64>() & format.sign_mask();
        sign | field << format.fraction_bits() | fraction & format.fraction_mask()
    }
}
