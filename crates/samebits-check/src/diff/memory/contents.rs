//! What buffers hold.
//!
//! One NaN or infinity hides every other term of a sum, so most recipes have none.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use samebits_types::{ByteOrder, ScalarMode};

use super::usage::Format;
use crate::generate::Inputs;

/// How all the buffers of one call are filled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recipe {
    /// Numbers of either sign, none of which a sum or a product can lose.
    Ordinary,
    /// Positive ones, and an outlier, for a minimum or a maximum to find.
    Positive,
    /// One value throughout, and an outlier, for a search to find or a narrow sum to keep.
    Flat,
    /// Zeros, subnormals, infinities, NaNs and the kernels' constants.
    Edges,
}

impl Recipe {
    /// The recipe of the call with this number.
    pub fn nth(number: u64) -> Self {
        use Recipe::{Edges, Flat, Ordinary, Positive};
        [Ordinary, Positive, Flat, Ordinary, Flat, Edges, Flat, Positive][(number % 8) as usize]
    }

    pub fn has_outlier(self) -> bool {
        matches!(self, Self::Positive | Self::Flat)
    }
}

/// A float of magnitude from 0.5 to 2, or an odd integer.
pub fn ordinary(element: ScalarMode, random: u64) -> u64 {
    match element.float() {
        Some(format) => {
            let magnitude = format.one() - format.min_normal() + random % (2 * format.min_normal());
            format.with_sign(magnitude, random >> 63 == 1)
        }
        None => (random | 1) & element.mask(),
    }
}

/// The elements of one buffer.
#[derive(Clone)]
pub struct Contents {
    pub format: Format,
    /// The edges of the element, with the kernels' constants.
    pub edges: Vec<u64>,
}

impl Format {
    pub fn size(self) -> usize {
        self.element.size() as usize
    }

    /// Writes `bits` to the bytes of one element.
    pub fn write(self, bits: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(&bits.to_le_bytes()[..self.size()]);
        if self.order == ByteOrder::Big {
            bytes.reverse();
        }
    }

    fn fill(self, bytes: &mut [u8], mut next: impl FnMut() -> u64) {
        bytes.chunks_exact_mut(self.size()).for_each(|element| self.write(next(), element));
    }

    /// Puts indices below `count` in `bytes`, at random or in order, or else `count` at the start.
    pub fn put_indices(self, bytes: &mut [u8], count: u64, rng: &mut Xoshiro256PlusPlus) {
        let greatest = self.element.int().map_or(0, |int| int.max_value() as u64);
        let mut ascending = (0..).map(|index: u64| index.min(greatest));
        match rng.random_range(0..4) {
            0 => self.fill(bytes, || ascending.next().unwrap_or(0)),
            1 => self.write(count.min(greatest), &mut bytes[..self.size()]),
            2 => self.fill(&mut bytes[..2 * self.size()], || count.min(greatest)),
            _ => self.fill(bytes, || rng.random_range(0..count.clamp(1, greatest))),
        }
    }
}

impl Contents {
    fn edge(&self, rng: &mut Xoshiro256PlusPlus) -> u64 {
        self.edges.choose(rng).copied().unwrap_or(0)
    }

    fn one(&self) -> u64 {
        self.format.element.float().map_or(1, |format| format.one())
    }

    pub fn bytes(&self, recipe: Recipe, size: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
        let (format, element, mut bytes) = (self.format, self.format.element, vec![0; size]);
        match recipe {
            Recipe::Ordinary => format.fill(&mut bytes, || ordinary(element, rng.next_u64())),
            Recipe::Positive => format.fill(&mut bytes, || match element.float() {
                Some(_) => ordinary(element, rng.next_u64() >> 1),
                None => rng.random_range(2..100),
            }),
            Recipe::Flat => {
                let values = [0, 0, self.one(), ordinary(element, rng.next_u64()), self.edge(rng)];
                let value = values[rng.random_range(0..values.len())];
                format.fill(&mut bytes, || value)
            }
            Recipe::Edges => {
                let mut inputs = Inputs::new(rng.next_u64());
                format.fill(&mut bytes, || match rng.random_ratio(1, 4) {
                    true => self.edge(rng),
                    false => inputs.bits(element),
                })
            }
        }
        bytes
    }

    /// A value that stands out. `keys` are the call's scalars of this type, which it may search for.
    pub fn outlier(&self, keys: &[u64], rng: &mut Xoshiro256PlusPlus) -> u64 {
        let [large, negative, extreme] = match self.format.element.float() {
            Some(format) => [
                format.one() + 3 * format.min_normal(),
                format.negate(format.one()),
                format.quiet_nan(),
            ],
            None => [127, self.format.element.mask(), self.format.element.mask() / 2],
        };
        let key = keys.choose(rng).copied().unwrap_or(large);
        let values = [large, negative, extreme, 0, key, key, self.edge(rng)];
        values[rng.random_range(0..values.len())]
    }
}
