//! Arithmetic on numbers that have an exponent, and so keep their relative precision.

use std::ops::{Add, Div, Mul, Neg, Sub};

use samebits_graph::Expr;

use super::elementary;
use super::float::{Scaled, Unpacked, bit_length};
use super::multiword::{Fixed, SPARE_LIMBS};

impl<'g> Unpacked<'g> {
    pub fn size(&self) -> Scaled<'g> {
        Scaled::new(self.mantissa.clone(), self.exponent)
    }

    pub fn signed(&self) -> Scaled<'g> {
        Scaled::new(self.mantissa.negated_if(self.is_negative), self.exponent)
    }
}

impl<'g> Scaled<'g> {
    pub fn new(value: Fixed<'g>, exponent: Expr<'g>) -> Self {
        Self { value, exponent, may_tie: false }
    }

    pub fn select(condition: Expr<'g>, a: &Self, b: &Self) -> Self {
        Self::new(
            Fixed::select(condition, &a.value, &b.value),
            condition.select(a.exponent, b.exponent),
        )
    }

    /// It times 2^`count`.
    pub fn doubled(&self, count: i32) -> Self {
        Self::new(self.value.clone(), self.exponent + count)
    }

    /// In fixed point, where it must have a whole part of less than a limb.
    pub fn fixed(&self) -> Fixed<'g> {
        self.value.scaled(self.exponent)
    }

    /// Its magnitude, with a value from 1 to 2. A value that starts after the spare limbs is taken for one that starts
    /// there.
    pub fn normalised(&self) -> Self {
        let (m, size) = (self.value.m, self.value.abs());
        let (mut first, mut places) =
            (m.integer(1), m.integer((SPARE_LIMBS as u32 * m.limb_bits()).into()));
        for (index, &limb) in size.limbs[..=SPARE_LIMBS].iter().enumerate().rev() {
            first = limb.differs(0).select(limb, first);
            places = limb.differs(0).select(index as u32 * m.limb_bits(), places);
        }
        let shift = places + 1 - bit_length(first, m.limb_bits());
        Self::new(size.scaled(shift).with_floor(m.integer(1)), self.exponent - shift)
    }

    /// The square root of its magnitude, by Newton's method for the inverse of that, within 2^8 last places.
    pub fn sqrt(&self) -> Self {
        let (m, Self { value, exponent, .. }) = (self.value.m, self.normalised());
        let d = Fixed::select((exponent & 1).differs(0), &(&value + &value), &value);
        // Five steps give 27 bits, and each one more doubles that.
        let steps = 5 + m.places().div_ceil(27).next_power_of_two().ilog2() as usize;
        let step =
            |y: Fixed<'g>, _| (&y * &(&m.constant(3.0) - &(&d * &(&y * &y)))).shifted_down(1);
        Self::new(&d * &m.repeat(steps, m.constant(0.6), step), exponent >> 1)
    }
}

impl<'g> Add for &Scaled<'g> {
    type Output = Scaled<'g>;

    fn add(self, other: Self) -> Scaled<'g> {
        let is_less = self.exponent.lt(other.exponent);
        let [less, more] =
            [(self, other), (other, self)].map(|(a, b)| Scaled::select(is_less, a, b));
        Scaled::new(&more.value + &less.value.scaled(less.exponent - more.exponent), more.exponent)
    }
}

impl<'g> Neg for &Scaled<'g> {
    type Output = Scaled<'g>;

    fn neg(self) -> Scaled<'g> {
        Scaled::new(-&self.value, self.exponent)
    }
}

impl<'g> Sub for &Scaled<'g> {
    type Output = Scaled<'g>;

    fn sub(self, other: Self) -> Scaled<'g> {
        self + &-other
    }
}

impl<'g> Mul for &Scaled<'g> {
    type Output = Scaled<'g>;

    fn mul(self, other: Self) -> Scaled<'g> {
        Scaled::new(&self.value * &other.value, self.exponent + other.exponent)
    }
}

/// By the magnitude of the divisor.
impl<'g> Div for &Scaled<'g> {
    type Output = Scaled<'g>;

    fn div(self, other: Self) -> Scaled<'g> {
        let Scaled { value, exponent, .. } = other.normalised();
        Scaled::new(
            &self.value * &elementary::reciprocal(value.m, &value),
            self.exponent - exponent,
        )
    }
}
