//! An exact sum, in a long accumulator of fixed point.
//!
//! A limb is a signed word that holds half a word of bits. The other half lets carries wait for the end of a block.

use samebits_graph::exact::as_result;
use samebits_graph::{Error, Expr};
use samebits_types::{ScalarFloatMode, ScalarIntMode};

use super::estimate::Estimator;
use super::{Terms, as_read};
use crate::loops::{Chunk, Loops, Values, converted, load, store};

/// What the terms have been, as bits. A NaN counts as both infinities.
const POSITIVE_INFINITY: u32 = 1;
const NEGATIVE_INFINITY: u32 = 2;
const NAN: u32 = POSITIVE_INFINITY | NEGATIVE_INFINITY;
const NOT_NEGATIVE_ZERO: u32 = 4;

/// The exponent of the last place of a subnormal.
fn least_place(format: ScalarFloatMode) -> i32 {
    format.min_exponent() - format.fraction_bits() as i32
}

/// A float or a product: the sum of its `pieces`, each with its place, moved up by `place`.
struct Term<'g> {
    pieces: Vec<(Expr<'g>, u32)>,
    place: Expr<'g>,
    is_negative: Expr<'g>,
    is_zero: Expr<'g>,
    is_infinite: Expr<'g>,
    is_nan: Expr<'g>,
}

impl<'g> Term<'g> {
    fn new(format: ScalarFloatMode, word: ScalarIntMode, x: Expr<'g>) -> Self {
        let bits = as_read(x).to_bits();
        let size = (bits & (format.sign_mask() - 1)).cast(word);
        let place = (size >> format.fraction_bits()).max(1) - 1;
        // The product of two pieces must fit a word.
        let (significand, width) =
            (size - (place << format.fraction_bits()), word.bit_size() / 2 - 4);
        let piece = |place| (significand >> place & ((1u32 << width) - 1), place);
        Self {
            pieces: (0..format.significand_bits()).step_by(width as usize).map(piece).collect(),
            place,
            is_negative: (bits & format.sign_mask()).differs(0),
            is_zero: size.equals(0),
            is_infinite: size.gt(format.max_finite()),
            is_nan: x.differs(x),
        }
    }

    fn times(self, other: Self) -> Self {
        let products = |&(a, first): &(Expr<'g>, u32)| {
            other.pieces.iter().map(move |&(b, second)| (a * b, first + second))
        };
        let is_invalid = (self.is_infinite & other.is_zero) | (self.is_zero & other.is_infinite);
        Self {
            pieces: self.pieces.iter().flat_map(products).collect(),
            place: self.place + other.place,
            is_negative: self.is_negative ^ other.is_negative,
            is_zero: self.is_zero | other.is_zero,
            is_infinite: self.is_infinite | other.is_infinite,
            is_nan: self.is_nan | other.is_nan | is_invalid,
        }
    }

    fn flags(&self) -> Expr<'g> {
        let infinity =
            self.is_negative.select(self.place.literal(NEGATIVE_INFINITY), POSITIVE_INFINITY);
        let finite =
            (self.is_negative & self.is_zero).select(self.place.literal(0), NOT_NEGATIVE_ZERO);
        self.is_nan.select(NAN, self.is_infinite.select(infinity, finite))
    }
}

struct Limbs<'l, 'g> {
    loops: &'l Loops<'g>,
    slot: Expr<'g>,
    word: ScalarIntMode,
    count: u32,
    /// The bits that each holds.
    width: u32,
}

impl<'g> Limbs<'_, 'g> {
    fn number(&self, value: impl Into<i64>) -> Expr<'g> {
        self.loops.graph.constant(self.word, value.into())
    }

    fn get(&self, index: Expr<'g>) -> Result<Expr<'g>, Error> {
        load(self.slot, self.word.into(), Chunk::single(index))
    }

    fn set(&self, index: Expr<'g>, value: Expr<'g>) -> Result<(), Error> {
        store(self.slot, value, Chunk::single(index))
    }

    fn low(&self, x: Expr<'g>) -> Expr<'g> {
        x & ((1u64 << self.width) - 1)
    }

    /// The limb that has the bit at `place`, and that bit's place in it.
    fn locate(&self, place: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        (place >> self.width.ilog2(), place & (self.width - 1))
    }

    fn add(&self, value: Expr<'g>, place: Expr<'g>) -> Result<(), Error> {
        let (index, shift) = self.locate(place);
        let rest = value >> (self.number(self.width) - shift);
        let parts = [self.low(value << shift), self.low(rest), rest >> self.width];
        (0..)
            .zip(parts)
            .try_for_each(|(at, part): (i32, _)| self.set(index + at, self.get(index + at)? + part))
    }

    /// Passes the carries up, after negating the number if `negates`. The last limb then has the sign. It gives the
    /// highest and the lowest of the others that are not zero, or else 0 and the count.
    fn carry(&self, negates: Expr<'g>) -> Result<Values<'g>, Error> {
        let (zero, last) = (self.number(0), self.number(self.count - 1));
        let signed = |index| self.get(index).map(|limb| negates.select(-limb, limb));
        let state = self.loops.range(
            [zero, last, self.number(1)],
            &[zero, zero, self.number(self.count)],
            |index, state| {
                let sum = signed(index)? + state[0];
                self.set(index, self.low(sum))?;
                let is_zero = self.low(sum).equals(0);
                Ok(vec![
                    sum >> self.width,
                    is_zero.select(state[1], index),
                    is_zero.select(state[2], state[2].min(index)),
                ])
            },
        )?;
        self.set(last, signed(last)? + state[0]).map(|()| state[1..].to_vec())
    }

    /// The bits of the magnitude in `format`, or greater bits than any if it overflows. The format's subnormals have
    /// their last place at `least`, which is not 0.
    fn rounded(
        &self,
        format: ScalarFloatMode,
        least: u32,
        ends: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let halve = |(top, length): (Expr<'g>, Expr<'g>), bit: u32| {
            let is_longer = (top >> (1u32 << bit)).differs(0);
            (
                is_longer.select(top >> (1u32 << bit), top),
                is_longer.select(length + (1u32 << bit), length),
            )
        };
        let (top, length) =
            (0..self.width.ilog2()).rev().fold((self.get(ends[0])?, ends[0] * self.width), halve);
        let last_place = (length + top - format.significand_bits()).max(least);

        let (index, shift) = self.locate(last_place - 1);
        let (first, upper) =
            (self.get(index)?, self.get(index + 1)? | self.get(index + 2)? << self.width);
        let halves = first >> shift | upper << (self.number(self.width) - shift);
        let is_beyond = ends[1].lt(index) | (first >> shift << shift).differs(first);
        let significand = (halves + is_beyond.select(1, halves >> 1 & 1)) >> 1;
        let binades = (last_place - least).min(format.max_finite() >> format.fraction_bits());
        Ok((binades.to_bits() << format.fraction_bits()) + significand.to_bits())
    }
}

/// The sum of `length` terms, each of which is the product of `arity` operands, rounded once.
pub(super) fn sum<'g>(
    loops: &Loops<'g>,
    Estimator { from, to, working, .. }: Estimator,
    arity: usize,
    length: Expr<'g>,
    terms: Terms<'_, 'g>,
) -> Result<Expr<'g>, Error> {
    // A limb must hold the bits of a float. Lowering refuses the kernel later if the machine has no such integer.
    let is_wide = from.size().max(to.size()) > 4;
    let word = if is_wide { ScalarIntMode::I64 } else { loops.hardware.word.signed() };
    let factors = arity as i32;
    let unit = (factors * least_place(from)).min(least_place(to) - 1);
    let (width, top) = (word.bit_size() / 2, factors * (from.max_exponent() + 2) + 64);
    let count = (top - unit) as u32 / width + 5;
    let limbs = Limbs { loops, slot: loops.slot("limbs", word.into(), count)?, word, count, width };
    loops.each(loops.word(i64::from(count)), 1, |index| limbs.set(index, limbs.number(0)))?;

    let (block, never) =
        (loops.word(1 << (width - 5)), loops.graph.constant(samebits_types::BOOL, false));
    let flags =
        loops.range([loops.word(0), length, block], &[limbs.number(0)], |start, flags| {
            let flags = loops.range(
                [start, start + (length - start).min(block), loops.word(1)],
                flags,
                |index, flags| {
                    let operands =
                        terms(Chunk::single(index))?.into_iter().map(|x| Term::new(from, word, x));
                    let term = operands.reduce(Term::times).expect("it has an operand");
                    for &(piece, place) in &term.pieces {
                        let place =
                            term.place + (place as i32 + factors * least_place(from) - unit);
                        limbs.add(term.is_negative.select(-piece, piece), place)?;
                    }
                    Ok(vec![flags[0] | term.flags()])
                },
            )?;
            limbs.carry(never).map(|_| flags)
        })?[0];

    let is_below = limbs.get(limbs.number(count - 1))?.lt(0);
    let size = limbs.rounded(to, (least_place(to) - unit) as u32, &limbs.carry(is_below)?)?;
    let (infinities, is_huge) = (flags & NAN, size.gt(to.max_finite()));
    let is_negative_zero = flags.equals(0) & length.differs(0);
    let is_negative = infinities
        .equals(0)
        .select(is_below | is_negative_zero, infinities.equals(NEGATIVE_INFINITY));

    // Zeros, infinities and NaNs are cast, since not every format has them all.
    let is_infinite = infinities.differs(0) | is_huge;
    let extreme = is_infinite.select(loops.graph.constant(working, f64::INFINITY), 0.0);
    let extreme = infinities.equals(NAN).select(f64::NAN, is_negative.select(-extreme, extreme));
    let bits = converted(size, to.bits_type());
    let ordinary = as_result(to, is_negative.select(bits | to.sign_mask(), bits));
    Ok((is_infinite | size.equals(0)).select(converted(extreme, to), ordinary))
}
