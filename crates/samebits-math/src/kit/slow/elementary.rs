//! The functions in fixed point that the others are built from. Errors are absolute, in last places, and
//! count 16 for each product.

use samebits_graph::Expr;

use super::float::{Scaled, Unpacked};
use super::multiword::{Fixed, Multiword};
use crate::kit::pi::{inverse_pi_bits, pi};
use crate::kit::primitives::power_of_two;
use crate::kit::real::Real;
use crate::kit::special::atan;

/// `first`, and then each term times what `ratio` makes of the next one's number.
fn terms(first: Real, ratio: impl Fn(f64) -> Real) -> impl Iterator<Item = Real> {
    (1u32..)
        .scan(first, move |term, n| Some(std::mem::replace(term, term.clone() * ratio(n.into()))))
}

/// 1/`d` for `d` from 1 to 3, by Newton's method. The error is that of its last step: under 2^6.
pub(crate) fn reciprocal<'g>(m: Multiword<'g>, d: &Fixed<'g>) -> Fixed<'g> {
    // The first guess is good to one bit, and each step doubles that.
    let steps = m.places().next_power_of_two().ilog2() as usize;
    m.repeat(steps, m.constant(0.5), |y, _| &y * &(&m.constant(2.0) - &(d * &y)))
}

/// 2^`x`, as a value from 1 to 2 and an exponent. The series is within 2^9, and its squarings make that 2^18.
pub(crate) fn exp2<'g>(m: Multiword<'g>, x: &Fixed<'g>) -> Scaled<'g> {
    const SQUARINGS: usize = 8;
    let step = Real::ln_2() / f64::from(1 << SQUARINGS);
    let root = m.series(&x.with_floor(m.integer(0)), 1.0, terms(1.0.into(), |n| step.clone() / n));
    Scaled { value: m.repeat(SQUARINGS, root, |y, _| &y * &y), exponent: x.floor(), may_tie: false }
}

/// log2(`x`) for a normalised `x`, within 2^8. It is exact for a power of two.
///
/// For a mantissa y from 3/4 to 3/2, log(y) = 2 artanh(s), where s = (y - 1) / (y + 1) is at most 1/5.
pub(crate) fn log2<'g>(m: Multiword<'g>, x: &Scaled<'g>) -> Fixed<'g> {
    let (halved, one) = (x.value.half_bit(), m.constant(1.0));
    let y = Fixed::select(halved.differs(0), &x.value.shifted_down(1), &x.value);
    let s = &(&y - &one) * &reciprocal(m, &(&y + &one));
    let coefficients = (0u32..).map(|n| Real::from(2.0) / (Real::ln_2() * f64::from(2 * n + 1)));
    let fraction = &s * &m.series(&(&s * &s), 0.04, coefficients);
    fraction.with_floor(fraction.floor() + x.exponent + halved)
}

/// |`x`| / π, but for a whole number, within 2^2.
pub(crate) fn half_turns<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Fixed<'g> {
    // The entries overlap, so that one of them holds all of any limb. The first is zero.
    let (bits, stride) = (m.limb_bits() as i32, m.word.bit_size() as i32 / 2);
    let entries = (x.format.max_exponent() + m.places() as i32 + bits) / stride + 2;
    let entry = |index: i32| inverse_pi_bits(index * stride - 1, (bits + stride - 1) as u32);
    let table: Vec<u64> = (0..entries).map(entry).collect();
    // The limb of 2^exponent / π that has this index.
    let limb = |index: i32| {
        let place = x.exponent + (index * bits + stride);
        let place = place.lt(0).select(0, place);
        m.lookup(place >> stride.ilog2(), &table) >> (!place & (stride - 1)) & m.limb_mask()
    };
    let column = |weight: i32| {
        let product = |index: usize| x.mantissa.limbs[index] * limb(weight - index as i32);
        limb(weight) + product(1) + product(2)
    };
    m.carried([m.integer(0)].into_iter().chain((1..=m.limbs as i32 + 1).map(column)).collect())
}

/// ±sin(π · `t`), within 2^10.
pub(crate) fn sin_pi<'g>(m: Multiword<'g>, t: &Fixed<'g>) -> Fixed<'g> {
    let nearest = t.with_floor(-t.half_bit());
    let (quarter_turns, half_pi) = (&nearest + &nearest, pi() / 2.0);
    let ratio = |n: f64| -(half_pi.clone() * half_pi.clone()) / (2.0 * n * (2.0 * n + 1.0));
    &quarter_turns
        * &m.series(&(&quarter_turns * &quarter_turns), 1.0, terms(half_pi.clone(), ratio))
}

/// e^`x`.
pub(crate) fn exp<'g>(m: Multiword<'g>, x: &Fixed<'g>) -> Scaled<'g> {
    exp2(m, &(x * &m.constant(Real::ln_2().inverse())))
}

/// log|`x`|.
pub(crate) fn log<'g>(m: Multiword<'g>, x: &Scaled<'g>) -> Fixed<'g> {
    &log2(m, &x.normalised()) * &m.constant(Real::ln_2())
}

/// |`x`| times 2^-`exponent` in place of its own exponent, but for a whole number.
pub(crate) fn fraction<'g>(m: Multiword<'g>, x: &Unpacked<'g>, exponent: Expr<'g>) -> Fixed<'g> {
    // From here on it is whole.
    let most = 2 * m.limb_bits();
    x.mantissa.scaled(exponent.lt(most).select(exponent, most))
}

/// ±sin(π · `x`). A tiny argument is raised to where the cubic term is about as small as the last places, and both
/// cost a third of the precision.
pub(crate) fn sin_pi_of<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let least = -(m.places() as i32 - 10) / 3;
    let kept = x.exponent.lt(least).select(least, x.exponent);
    Scaled::new(sin_pi(m, &fraction(m, x, kept)), x.exponent - kept)
}

/// The angle of (±|`run`|, |`rise`|), to four fifths of the places.
///
/// For a slope t of at most 1, atan(t) = atan(c) + atan(s), where c is the nearest eighth and s = (t - c) / (1 + c·t).
pub(crate) fn angle<'g>(
    m: Multiword<'g>,
    rise: &Scaled<'g>,
    run: &Scaled<'g>,
    is_backward: Expr<'g>,
) -> Scaled<'g> {
    let (rise, run) = (rise.normalised(), run.normalised());
    let is_steep = (&run - &rise).value.floor().lt(0);
    let slope = &Scaled::select(is_steep, &run, &rise) / &Scaled::select(is_steep, &rise, &run);
    let t = slope.fixed();
    let k = ((t.floor() << 4 | t.limbs[1] >> (m.limb_bits() - 4)) + 1) >> 1;
    let c = m.of_limbs([k]).shifted_down(3);
    let s = &(&t - &c) * &reciprocal(m, &(&m.constant(1.0) + &(&c * &t)));
    // A tiny slope may be a tie, and its arctangent is then still below that.
    let square = &(&s * &s) + &m.constant(power_of_two(-(m.places() as i32) * 4 / 5));
    let odd = (0i32..).map(|n| Real::from(f64::from(1 - n % 2 * 2)) / f64::from(2 * n + 1));
    let ratio = m.series(&square, 0.004, odd);

    let table = Vec::from_iter((0..=8).map(|k| atan((f64::from(k) / 8.0).into())));
    let octant = (&m.entry(k, &table) + &(&s * &ratio)).negated_if(is_steep ^ is_backward);
    let turns = is_steep.select(1, is_backward.select(m.integer(2), 0));
    let whole = &(&m.of_limbs([turns]) * &m.constant(pi() / 2.0)) + &octant;
    Scaled::select((turns | k).equals(0), &(&slope * &ratio.into()), &whole.into())
}
