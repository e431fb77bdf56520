//! Real numbers to about 100 bits, each with a bound on its error.

use std::cmp::Ordering;
use std::ops::Neg;

use crate::Function;
use crate::double::{Double, scaled};

/// What one operation may lose, and one math function, relative to its operands.
const ROUNDING: f64 = 1.0 / (1u128 << 98) as f64;
const SERIES: f64 = 1.0 / (1u128 << 80) as f64;
/// Beyond these a double-double loses its low part.
const RANGE: std::ops::Range<f64> = 1e-280..1e280;

/// A real number that is within some radius of a centre. An operation gives `None` if its result is out of range, or if
/// the radius leaves it in doubt.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    centre: Double,
    radius: f64,
}

impl Ball {
    /// A number within `radius` of `centre`.
    pub fn new(centre: f64, radius: f64) -> Option<Self> {
        Self::checked(centre.into(), radius)
    }

    /// Exactly this integer of up to 64 bits.
    pub fn of_integer(value: i128) -> Self {
        Self { centre: Double::of_integer(value), radius: 0.0 }
    }

    fn checked(centre: Double, radius: f64) -> Option<Self> {
        let is_in_range = centre.high == 0.0 || RANGE.contains(&centre.high.abs());
        (is_in_range && radius.is_finite()).then_some(Self { centre, radius })
    }

    /// The f64 that is nearest to its centre.
    pub fn nearest(self) -> f64 {
        self.centre.high
    }

    fn size(self) -> f64 {
        self.centre.high.abs()
    }

    /// What a sum or a product with `other` loses of `size`. That of two f64 is exact.
    fn loss(self, other: Self, size: f64) -> f64 {
        if self.centre.low == 0.0 && other.centre.low == 0.0 { 0.0 } else { size * ROUNDING }
    }

    /// The sum.
    pub fn plus(self, other: Self) -> Option<Self> {
        let radius = self.radius + other.radius + self.loss(other, self.size() + other.size());
        Self::checked(self.centre + other.centre, radius)
    }

    /// The product.
    pub fn times(self, other: Self) -> Option<Self> {
        let (product, size) = (self.centre * other.centre, self.size() * other.size());
        let radius = self.radius * (other.size() + other.radius) + other.radius * self.size();
        let has_vanished = size == 0.0 && self.size() != 0.0 && other.size() != 0.0;
        Self::checked(product, radius + self.loss(other, size)).filter(|_| !has_vanished)
    }

    /// The quotient.
    pub fn over(self, other: Self) -> Option<Self> {
        let (quotient, least) = (self.centre / other.centre, other.size() - other.radius);
        let size = quotient.high.abs();
        let is_sound = least > 0.0 && (size != 0.0 || self.size() == 0.0);
        Self::checked(quotient, (self.radius + size * other.radius) / least + size * ROUNDING)
            .filter(|_| is_sound)
    }

    /// The magnitude.
    #[must_use]
    pub fn abs(self) -> Self {
        Self { centre: self.centre.abs(), ..self }
    }

    /// The greatest integer that is not above it.
    pub fn floor(self) -> Option<Self> {
        let mut whole =
            Self::new(self.centre.high.floor(), 0.0).filter(|it| it.size() < scaled(1.0, 52))?;
        if self.compare(whole)?.is_lt() {
            whole.centre.high -= 1.0;
        }
        self.compare(Self::new(whole.centre.high + 1.0, 0.0)?).map(|_| whole)
    }

    /// How it compares with `other`.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        let Self { centre, radius } = self.plus(-other)?;
        centre.high.partial_cmp(&0.0).filter(|_| radius == 0.0 || centre.high.abs() > radius)
    }

    /// Whether the two may be one number.
    pub fn meets(self, other: Self) -> bool {
        self.compare(other).is_none_or(Ordering::is_eq)
    }

    /// `function` of `arguments`. A function of one is given it twice.
    pub fn apply(function: Function, arguments: [Self; 2]) -> Option<Self> {
        let at = |x: [f64; 2]| {
            let x = if function.arity() == 1 { [x[0]; 2] } else { x };
            match function.precise(x) {
                Some(([high, low], exponent)) => Some(Double { high, low }.scaled(exponent)),
                // At a zero argument the f64 is exact, or is a multiple of π/4.
                None => Some(function.nearest(x))
                    .filter(|it| x.contains(&0.0) && it.fract() == 0.0)
                    .map(Double::from),
            }
        };
        let x = arguments.map(Self::nearest);
        let middle = at(x)?;
        let (mut centre, mut radius) = (middle, middle.high.abs() * SERIES);
        for (index, argument) in arguments.into_iter().enumerate().take(function.arity()) {
            if argument.centre.low == 0.0 && argument.radius == 0.0 {
                continue;
            }
            // The slopes to each side of the ball bound those within it, unless it is too wide for that.
            let step = (4.0 * argument.radius).max(argument.size() * 4.0 * f64::EPSILON);
            let slope = |step: f64| {
                let mut moved = x;
                moved[index] += step;
                Some((at(moved)? - middle) / Double::sum(moved[index], -x[index]))
                    .filter(|_| step.abs() < 0.1)
            };
            let (up, down) = (slope(step)?, slope(-step)?);
            let (bend, steepest) =
                ((up - down).high.abs() * step, up.high.abs().max(down.high.abs()));
            // So sharp a bend may hide a pole.
            if 16.0 * bend > middle.high.abs() + steepest * step {
                return None;
            }
            centre = centre + up * argument.centre.low;
            radius += bend + steepest * argument.radius;
        }
        Self::checked(centre, radius).filter(|it| it.size() != 0.0 || x.contains(&0.0))
    }
}

impl Neg for Ball {
    type Output = Self;

    fn neg(self) -> Self {
        Self { centre: -self.centre, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identities_of_real_numbers_hold_and_one_bit_in_sixty_shows() {
        for step in 1..200 {
            let [x, y] = [0.173 * f64::from(step), 1.0 / 3.0].map(|it| Ball::new(it, 0.0).unwrap());
            let of = |function, x| Ball::apply(function, [x; 2]).unwrap();
            let product = of(Function::Exp, x).times(of(Function::Exp, y)).unwrap();
            assert!(product.meets(of(Function::Exp, x.plus(y).unwrap())), "{x:?}");
            let tangent =
                of(Function::Sin, x.over(y).unwrap()).over(of(Function::Cos, x.over(y).unwrap()));
            assert!(tangent.unwrap().meets(of(Function::Tan, x.over(y).unwrap())), "{x:?}");
            let nudged = x.plus(y).and_then(|it| it.plus(Ball::new(scaled(1.0, -60), 0.0)?));
            assert!(!product.meets(of(Function::Exp, nudged.unwrap())), "{x:?}");
        }
    }
}
