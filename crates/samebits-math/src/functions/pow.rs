//! x^y = ±e^(y · log|x|), with the logarithm and the product in two parts each.

use samebits_graph::Expr;
use samebits_types::ScalarFloatMode;

use super::{Definition, Subnormals};
use crate::kit::double_word::DoubleWord;
use crate::kit::exponential::{Power, exp_of_double_word};
use crate::kit::logarithm::{precise_log, reduce};
use crate::kit::primitives::{Primitives, power_of_two};

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| pow(p, x[0], x[1]),
    correct: None,
    subnormals: Subnormals::Power,
};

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
    let is_one = y.equals(0.0) | x.equals(1.0) | (size.equals(1.0) & y.abs().equals(infinity));
    is_one.select(1.0, parity.has_no_root(x).select(f64::NAN, signed))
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
