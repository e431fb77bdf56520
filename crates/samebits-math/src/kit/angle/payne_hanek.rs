//! Multiplying the whole mantissa by just those bits of 1/(2π) that matter at its exponent.
//!
//! All of it is done in words of the float's own width. Three words of 1/(2π) give two words of the
//! fraction of a turn. Of those 64 or 128 bits, at most 32 or 64 cancel, for any f32 or f64.

use samebits_graph::{Expr, OpSet};
use samebits_types::I32;

use super::Reduced;
use crate::Error;
use crate::kit::double_word::DoubleWord;
use crate::kit::pi::{half_pi_parts, inverse_two_pi_words};
use crate::kit::primitives::{Primitives, power_of_two};

/// `(r, q)` with `d` = `q` · π/2 + `r` modulo 2π and |`r`| ≤ π/4, for a finite f32 or f64 with
/// `d` ≥ 1. `r` is within an ulp of the exact remainder, and `q` is an `i32` from 0 to 3.
pub fn payne_hanek_reduction(d: Expr<'_>, ops: OpSet) -> Result<(Expr<'_>, Expr<'_>), Error> {
    let Reduced { r, q } = payne_hanek(Primitives::new("payne_hanek_reduction", d, ops)?, d);
    Ok((r.rounded(), q.cast(I32)))
}

pub(crate) fn payne_hanek(p: Primitives, d: Expr<'_>) -> Reduced<'_> {
    let (format, width, bits) = (p.format, p.format.bit_size(), d.to_bits());
    let mantissa = bits & format.fraction_mask() | format.min_normal();
    let [top, bottom] = multiply(mantissa, window(p, bits >> format.fraction_bits()), width);
    let half_pi: Vec<f64> = half_pi_parts([format.significand_bits(); 2]).collect();
    let r = p.multiply(quarter_turns(p, top, bottom), DoubleWord::literal(d, &half_pi));
    Reduced { r, q: (top + (1u64 << (width - 3))) >> (width - 2) }
}

/// The first three words after the point of u/(2π), where u is the last place of a float with this
/// exponent field. The bits before them only add whole turns.
fn window(p: Primitives, field: Expr<'_>) -> [Expr<'_>; 3] {
    let (format, width) = (p.format, p.format.bit_size());
    // The rows start at the binade of 1, so that those of f64 fill two AVX-512 registers.
    let (offset, rows) =
        (field - format.exponent_bias(), (format.max_exponent() as u32 + 1) / width);
    let table = inverse_two_pi_words(format.fraction_bits(), width, rows + 3);
    let row = offset >> width.ilog2() & (rows - 1);
    let words = [0, 1, 2, 3].map(|column| p.lookup(row, &table[column..][..rows as usize]));
    // Shift counts wrap, so `!offset` is one less than the rest of the width.
    [0, 1, 2].map(|i| words[i] << offset | (words[i + 1] >> 1) >> !offset)
}

/// The first two words after the point of `mantissa` times `window`.
fn multiply<'g>(mantissa: Expr<'g>, window: [Expr<'g>; 3], width: u32) -> [Expr<'g>; 2] {
    let middle = mantissa * window[1];
    let bottom = middle + high_product(mantissa, window[2], width);
    let top = mantissa * window[0] + high_product(mantissa, window[1], width);
    [bottom.lt(middle).select(top + 1, top), bottom]
}

/// The high word of `a * b`, from half words.
fn high_product<'g>(a: Expr<'g>, b: Expr<'g>, width: u32) -> Expr<'g> {
    let (half, mask) = (width / 2, (1u64 << (width / 2)) - 1);
    let ([a1, a0], [b1, b0]) = ([a >> half, a & mask], [b >> half, b & mask]);
    let first = a1 * b0 + ((a0 * b0) >> half);
    let second = a0 * b1 + (first & mask);
    a1 * b1 + (first >> half) + (second >> half)
}

/// The signed distance from the nearest quarter turn, in quarter turns. The bits are converted in
/// three pieces, each short enough to be exact.
fn quarter_turns<'g>(p: Primitives, top: Expr<'g>, bottom: Expr<'g>) -> DoubleWord<'g> {
    let width = p.format.bit_size();
    let piece = 2 * width / 3;
    let from_bottom = 2 * piece + 2 - width;
    let low_bits = |word: Expr<'g>, count: u32| word & ((1u64 << count) - 1);

    let second =
        low_bits(top, piece - from_bottom) << from_bottom | bottom >> (width - from_bottom);
    let third = low_bits(bottom, width - from_bottom);

    let weight = |places: u32| power_of_two(-(places as i32));
    let sum = DoubleWord::fast_two_sum(
        p.float_of_top(top << 2, piece) * weight(piece),
        p.float_of(second) * weight(2 * piece),
    );
    DoubleWord { high: sum.high, low: p.mul_add(p.float_of(third), weight(2 * width - 2), sum.low) }
}
