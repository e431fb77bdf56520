//! A sum that is never rounded.

use samebits_types::{F32, F64, ScalarFloatMode};

use crate::round::Exact;
use crate::{Float, FpEnv, Overflow};

/// A limb holds this many bits, and has room for the carries of 2^30 additions.
const WIDTH: u32 = 32;
const MOST_PENDING: u32 = 1 << 29;
/// The exponent of the last place, which is that of a product of two subnormal f64.
const UNIT: i32 = -2148;
/// These hold 2^128 of the greatest product. The others take what merging adds.
const STORED_LIMBS: usize = 136;
const LIMBS: usize = 140;

/// The first byte of the stored form.
const VERSION: u8 = 1;

/// What the terms have been, as bits. A NaN counts as both infinities.
const POSITIVE_INFINITY: u8 = 1;
const NEGATIVE_INFINITY: u8 = 2;
const NAN: u8 = POSITIVE_INFINITY | NEGATIVE_INFINITY;
const NEGATIVE_ZERO: u8 = 4;
const OTHER: u8 = 8;
/// Only the stored form has this.
const BELOW_ZERO: u8 = 16;

/// The exact sum of floats and of products of two, in any formats.
///
/// Nothing is rounded until the end, so threads or machines may split a sum in any way and get the same bits. Those
/// are the bits of a kernel's `sum` or `dot`: the sum of nothing is +0, a sum is -0 only if every term is, and
/// infinities and NaNs act as in IEEE addition. It takes about a kilobyte, and holds 2^128 terms.
///
/// ```
/// use samebits_fpenv::Accumulator;
///
/// let here: Accumulator = [1e30f32, 1.0].into_iter().collect();
/// let elsewhere: Accumulator = [-1e30f32, 0.5].into_iter().collect();
///
/// let mut all = Accumulator::from_bytes(&elsewhere.to_bytes())?;
/// all.merge(&here);
/// assert_eq!(all.to_f32(), 1.5);
/// # Ok::<(), samebits_fpenv::InvalidAccumulator>(())
/// ```
#[derive(Clone)]
pub struct Accumulator {
    limbs: [i64; LIMBS],
    /// The additions since the carries were passed up.
    pending: u32,
    seen: u8,
}

/// Why some bytes are no [`Accumulator`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("these bytes are not a whole accumulator, as `Accumulator::to_bytes` writes one")]
pub struct InvalidAccumulator;

impl Default for Accumulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Accumulator {
    /// The sum of nothing.
    pub const fn new() -> Self {
        Self { limbs: [0; LIMBS], pending: 0, seen: 0 }
    }

    /// Adds an `f32`, an `f64` or a [`Float`].
    #[inline]
    pub fn add(&mut self, term: impl Into<Float>) {
        let term: Float = term.into();
        let (format, bits) = (term.format(), term.bits());
        match () {
            () if format.is_nan(bits) => self.seen |= NAN,
            () if format.is_infinite(bits) => self.add_infinity(format.is_negative(bits)),
            () => self.add_exact(Exact::of(format, bits)),
        }
    }

    /// Adds the exact product of `a` and `b`.
    #[inline]
    pub fn add_product(&mut self, a: impl Into<Float>, b: impl Into<Float>) {
        let both: [Float; 2] = [a.into(), b.into()];
        let any = |test: fn(ScalarFloatMode, u64) -> bool| {
            both.iter().any(|it| test(it.format(), it.bits()))
        };
        let [a, b] = both.map(|it| Exact::of(it.format(), it.bits()));
        let (negative, is_infinite) = (a.negative != b.negative, any(ScalarFloatMode::is_infinite));
        match () {
            () if any(ScalarFloatMode::is_nan)
                || (is_infinite && any(ScalarFloatMode::is_zero)) =>
            {
                self.seen |= NAN
            }
            () if is_infinite => self.add_infinity(negative),
            () => self.add_exact(Exact {
                negative,
                significand: a.significand * b.significand,
                exponent: a.exponent + b.exponent,
            }),
        }
    }

    fn add_infinity(&mut self, is_negative: bool) {
        self.seen |= if is_negative { NEGATIVE_INFINITY } else { POSITIVE_INFINITY };
    }

    #[inline]
    fn add_exact(&mut self, Exact { negative, significand, exponent }: Exact) {
        self.seen |= if negative && significand == 0 { NEGATIVE_ZERO } else { OTHER };
        let (place, sign) = ((exponent - UNIT) as u32, 1 - 2 * i64::from(negative));
        let limbs = &mut self.limbs[(place / WIDTH) as usize..][..5];
        let (mut digit, mut rest) =
            (significand << (place % WIDTH), significand >> (WIDTH - place % WIDTH));
        for limb in limbs {
            *limb += sign * i64::from(digit as u32);
            (digit, rest) = (rest, rest >> WIDTH);
            if digit == 0 {
                break;
            }
        }
        self.pending += 1;
        if self.pending >= MOST_PENDING {
            self.carry();
        }
    }

    /// Adds every term, several times as fast as [`add`](Self::add) unless their sizes are far apart. It uses the CPU's
    /// own floats, in Rust's default environment.
    #[inline(always)]
    pub fn add_slice<T: Copy + Into<f64>>(&mut self, terms: &[T]) {
        const BLOCK_BITS: u64 = 9;
        const LANES: usize = 16;
        const MOST_ROUNDS: usize = 4;
        for terms in terms.chunks(1 << BLOCK_BITS) {
            let mut block = [-0.0; 1 << BLOCK_BITS];
            block.iter_mut().zip(terms).for_each(|(to, &term)| *to = term.into());
            let block = &mut block[..terms.len().next_multiple_of(LANES)];
            let is_negative_zero = |all: bool, it: &f64| all & (it.to_bits() == F64.sign_mask());
            self.seen |=
                if block.iter().fold(true, is_negative_zero) { NEGATIVE_ZERO } else { OTHER };
            // Each round takes the upper bits of every term, at a place so high that their sum is exact.
            for round in 0.. {
                let top = block.iter().fold(0, |top, it| top.max(it.abs().to_bits() as i64)) as u64;
                let field = (top >> F64.fraction_bits()) + BLOCK_BITS + 2;
                if top == 0 {
                    break;
                } else if round == MOST_ROUNDS
                    || field >= F64.exponent_mask() >> F64.fraction_bits()
                {
                    block.iter().filter(|&&it| it != 0.0).for_each(|&it| self.add(it));
                    break;
                }
                let (bias, mut sums) =
                    (1.5 * f64::from_bits(field << F64.fraction_bits()), [0.0; LANES]);
                for lanes in block.as_chunks_mut::<LANES>().0 {
                    for (term, sum) in lanes.iter_mut().zip(&mut sums) {
                        let upper = (*term + bias) - bias;
                        (*sum, *term) = (*sum + upper, *term - upper);
                    }
                }
                self.add(sums.iter().sum::<f64>());
            }
        }
    }

    /// Adds all that `other` has been given.
    pub fn merge(&mut self, other: &Self) {
        self.limbs
            .iter_mut()
            .zip(other.limbs)
            .for_each(|(own, other)| *own = own.wrapping_add(other));
        self.seen |= other.seen;
        self.carry();
    }

    /// The last limb then has the sign, and no other is negative.
    fn carry(&mut self) {
        let (mut carry, [limbs @ .., last]) = (0, &mut self.limbs);
        for limb in limbs {
            (*limb, carry) = (i64::from((*limb + carry) as u32), (*limb + carry) >> WIDTH);
        }
        (*last, self.pending) = (last.wrapping_add(carry), 0);
    }

    /// Whether the finite terms come to less than zero, and the limbs of the magnitude.
    fn magnitude(&self) -> (bool, [i64; LIMBS]) {
        let mut sum = self.clone();
        sum.carry();
        let is_negative = sum.limbs[LIMBS - 1] < 0;
        if is_negative {
            sum.limbs = sum.limbs.map(i64::wrapping_neg);
            sum.carry();
        }
        (is_negative, sum.limbs)
    }

    /// The sum, rounded once to `format`.
    pub fn round(&self, format: ScalarFloatMode) -> Float {
        Float::from_bits(format, FpEnv::default().round_sum(format, self))
    }

    /// The exact sum over `divisor`, rounded once to `format`. That makes a mean.
    pub fn round_quotient(&self, divisor: std::num::NonZeroU64, format: ScalarFloatMode) -> Float {
        let ((is_negative, mut limbs), divisor, mut rest) =
            (self.magnitude(), u128::from(divisor.get()), 0);
        let length = limbs.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1);
        // Six limbs leave more bits than any format has, and those below them only say whether it is exact.
        let (low, high) = limbs[..length].split_at_mut(length.saturating_sub(6));
        for limb in high.iter_mut().rev() {
            let both = (rest << WIDTH) + *limb as u128;
            (*limb, rest) = ((both / divisor) as i64, both % divisor);
        }
        let is_inexact = rest != 0 || low.iter().any(|&it| it != 0);
        low.fill(0);
        limbs[0] |= i64::from(is_inexact);
        Self { limbs: if is_negative { limbs.map(i64::wrapping_neg) } else { limbs }, ..*self }
            .round(format)
    }

    /// The sum, rounded once.
    pub fn to_f32(&self) -> f32 {
        f32::from_bits(self.round(F32).bits() as u32)
    }

    /// The sum, rounded once.
    pub fn to_f64(&self) -> f64 {
        self.round(F64).to_f64()
    }

    /// A form that any machine and any later release reads. Equal accumulators have equal bytes.
    ///
    /// It is a version, a byte of flags, the number of the first limb and the count of limbs, and then the magnitude in
    /// little-endian limbs of 32 bits. Limb 0 starts at 2^-2148.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (is_negative, limbs) = self.magnitude();
        let (seen, limbs) = match self.seen {
            seen if seen & NAN != 0 => (seen & NAN, &[][..]),
            seen if seen & OTHER != 0 => {
                (if is_negative { OTHER | BELOW_ZERO } else { OTHER }, &limbs[..])
            }
            seen => (seen, &[][..]),
        };
        let limbs = &limbs[..limbs.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1)];
        let first = limbs.iter().position(|&it| it != 0).unwrap_or(0);
        let digits = limbs[first..].iter().flat_map(|&limb| (limb as u32).to_le_bytes());
        [VERSION, seen, first as u8, (limbs.len() - first) as u8]
            .into_iter()
            .chain(digits)
            .collect()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, InvalidAccumulator> {
        let &[VERSION, seen, first, _, ref digits @ ..] = bytes else {
            return Err(InvalidAccumulator);
        };
        let (mut sum, sign) = (
            Self { seen: seen & (BELOW_ZERO - 1), ..Self::new() },
            if seen & BELOW_ZERO != 0 { -1 } else { 1 },
        );
        for (limb, &digit) in
            sum.limbs[..STORED_LIMBS].iter_mut().skip(first.into()).zip(digits.as_chunks().0)
        {
            *limb = sign * i64::from(u32::from_le_bytes(digit));
        }
        if sum.to_bytes() == bytes { Ok(sum) } else { Err(InvalidAccumulator) }
    }
}

impl FpEnv {
    /// `sum` rounded once to `format`, through the output mode.
    pub fn round_sum(&mut self, format: ScalarFloatMode, sum: &Accumulator) -> u64 {
        match sum.seen & NAN {
            0 => {}
            NAN => return self.invalid(format),
            infinity => {
                return self.rules().nan().overflowed(
                    format,
                    Overflow::Plain,
                    infinity == NEGATIVE_INFINITY,
                );
            }
        }
        let (is_negative, limbs) = sum.magnitude();
        let first = limbs.iter().rposition(|&it| it != 0).unwrap_or(0).saturating_sub(2);
        let upper = limbs[first..first + 3]
            .iter()
            .rev()
            .fold(0, |upper, &limb| upper << WIDTH | u128::from(limb as u64));
        let significand = upper | u128::from(limbs[..first].iter().any(|&it| it != 0));
        let (negative, exponent) =
            (is_negative || sum.seen == NEGATIVE_ZERO, UNIT + first as i32 * WIDTH as i32);
        self.round(format, Exact { negative, significand, exponent }, Overflow::Plain)
    }
}

impl PartialEq for Accumulator {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl Eq for Accumulator {}

impl std::fmt::Debug for Accumulator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Accumulator(about {:?})", self.to_f64())
    }
}

impl<T: Into<Float>> Extend<T> for Accumulator {
    fn extend<I: IntoIterator<Item = T>>(&mut self, terms: I) {
        terms.into_iter().for_each(|term| self.add(term));
    }
}

impl<T: Into<Float>> FromIterator<T> for Accumulator {
    fn from_iter<I: IntoIterator<Item = T>>(terms: I) -> Self {
        let mut sum = Self::new();
        sum.extend(terms);
        sum
    }
}
