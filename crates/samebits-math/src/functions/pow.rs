//! x^y = ±e^(y · log|x|), with the logarithm and the product in two parts each.

use std::f64::consts::LN_2;

use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::double_word::DoubleWord;
use crate::kit::faithful::exponential::{Power, exp_of_double_word};
use crate::kit::faithful::logarithm::{precise_log, reduce};
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working, exponential, logarithm};
use crate::kit::primitives::{Primitives, power_of_two};
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| fast(w, x[0], x[1]),
    rows_for_pairs: None,
    slow: |m, x| elementary::exp2(m, &x[1].times(&elementary::log2(m, &x[0].size()))).with_ties(),
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| pow(p, x[0], x[1]), Subnormals::Power),
};

/// The error of the logarithm, times y, joins that of the exponential.
fn fast<'g>(w: Working, x: Argument<'g>, y: Argument<'g>) -> Estimate<'g> {
    let (p, size, y) = (w.p, x.value.abs(), y.value);
    let base = if w.is_general { Argument { value: size, ..x } } else { x };
    let (approximation, scale, z, doubling) = if w.is_single() {
        // z is at most 152 and is off by 2^-48.8 of that, which is 2^-42 of the result.
        let z = y * logarithm::single(w, base, logarithm::Base::TWO, true);
        let (value, scale) = exponential::single(w, z, 1.0);
        (Approximation::Single { value, error: -39 }, scale, z, 1.0)
    } else {
        let (log, log_error) = logarithm::double(w, base, None, None);
        let log = log.normalised();
        let z = p.two_product(y, log.high);
        let mut reduced = exponential::reduce(w, z.high, exponential::rows(w));
        reduced.r.low = reduced.r.low + p.mul_add(y, log.low, z.low);
        // A quarter more covers the roundings of the low part of z.
        let factor = reduced.relative_error(w);
        let share = p.mul_add(y.abs() * log_error.size, 1.25 * log_error.factor / factor, 1.0);
        let error = Bound { size: reduced.entry * share, factor };
        (Approximation::Double { value: reduced.power(w), error }, reduced.scale, z.high, LN_2)
    };
    let unusual = logarithm::unusual(w, x) | exponential::extreme(w, z, doubling);
    let estimate = Estimate { scale: Some(scale), ..Estimate::new(approximation, unusual) };
    if !w.is_general {
        return estimate;
    }
    let (x, parity, infinity) = (x.value, Parity::of(p.format, y), f64::INFINITY);
    let is_far =
        !z.abs().lt(exponential::farthest(w, doubling)) | size.equals(0.0) | size.equals(infinity);
    Estimate { is_short: Some(is_short(w, x, y)), ..estimate }
        .with_sign(parity.is_odd.select(x.to_bits(), 0))
        .with_special(is_far, 0.0)
        .with_special(is_far & (size.gt(1.0) ^ y.lt(0.0)), infinity)
        .with_special(parity.has_no_root(x) | x.differs(x) | y.differs(y), f64::NAN)
        .with_special(is_one(x, y), 1.0)
}

/// Squares, cubes and fourth powers of short numbers are where ties are common.
fn is_short<'g>(w: Working, x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    let has_short_power = |n: u32| {
        let unused = w.precision() - (w.result.significand_bits() + 4) / n;
        y.equals(n) & (x.to_bits() & ((1u64 << unused) - 1)).equals(0)
    };
    has_short_power(2) | has_short_power(3) | has_short_power(4)
}

fn is_one<'g>(x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    y.equals(0.0) | x.equals(1.0) | (x.abs().equals(1.0) & y.abs().equals(f64::INFINITY))
}

fn pow<'g>(p: Primitives, x: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    let (is_unusual, size) = (p.is_unusual(x), x.abs());
    let normalised = p.is_tiny(x).select(p.normalised_bits(size), size.to_bits());
    let log = precise_log(p, reduce(p, is_unusual.select_rare(normalised, x.to_bits())));
    let product = p.two_product(y, log.high);
    let power =
        exp_of_double_word(p, DoubleWord { low: p.mul_add(y, log.low, product.low), ..product });
    (is_unusual | power.is_extreme()).select_rare(special_values(p, x, y, power), power.ordinary())
}

fn special_values<'g>(p: Primitives, x: Expr<'g>, y: Expr<'g>, power: Power<'g>) -> Expr<'g> {
    let (size, parity, infinity) = (x.abs(), Parity::of(p.format, y), f64::INFINITY);
    let of_nonzero = size.lt(infinity).select(power.argument, y * size);
    let power = power.with_argument(x.equals(0.0).select(y * -infinity, of_nonzero));
    let sign = parity.is_odd.select(p.lifted(x).to_bits(), 0);
    let signed = power.in_any_range(|magnitude| p.flipped(magnitude, sign));
    is_one(x, y).select(1.0, parity.has_no_root(x).select(f64::NAN, signed))
}

/// What kind of number an exponent is. An infinity is an even integer.
#[derive(Clone, Copy)]
pub(crate) struct Parity<'g> {
    is_integer: Expr<'g>,
    pub is_odd: Expr<'g>,
}

impl<'g> Parity<'g> {
    pub fn of(format: ScalarFloatMode, y: Expr<'g>) -> Self {
        // From here up to twice as much, the last place is 1.
        let (size, unit) = (y.abs(), power_of_two(format.fraction_bits() as i32));
        let is_large = size.ge(unit);
        let rounded = is_large.select(size, size + unit);
        let is_integer = is_large | (rounded - unit).equals(size);
        let is_odd = is_integer & size.lt(2.0 * unit) & (rounded.to_bits() & 1).differs(0);
        Self { is_integer, is_odd }
    }

    /// Whether `base` to this power is not a real number.
    pub fn has_no_root(self, base: Expr<'g>) -> Expr<'g> {
        base.lt(0.0) & base.gt(f64::NEG_INFINITY) & !self.is_integer
    }
}
