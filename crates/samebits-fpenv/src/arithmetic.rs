//! The arithmetic operations. Each settles its special cases, then rounds an exact value once.

use samebits_types::{F32, F64, ScalarFloatMode};

use crate::round::{Exact, shift_right_to_odd};
use crate::{Exceptions, FpEnv, NanRule, Overflow};

/// Evaluates `$body` apart for f32 and f64, so that their widths are constants in it.
macro_rules! specialised {
    ($format:ident, $body:expr) => {
        match $format {
            F32 => {
                let $format = F32;
                $body
            }
            F64 => {
                let $format = F64;
                $body
            }
            _ => $body,
        }
    };
}

#[inline(always)]
fn product(a: Exact, b: Exact) -> Exact {
    Exact {
        negative: a.negative != b.negative,
        significand: a.significand * b.significand,
        exponent: a.exponent + b.exponent,
    }
}

/// `a + b`. `widen` must leave 20 spare bits below each, and keep their exponents in the order of
/// their magnitudes. Then bits fall off only where at most one can cancel.
#[inline(always)]
fn sum(a: Exact, b: Exact, widen: impl Fn(Exact) -> Exact) -> Exact {
    match (a.significand, b.significand) {
        (0, 0) => return Exact { negative: a.negative && b.negative, ..a },
        (0, _) => return b,
        (_, 0) => return a,
        _ => {}
    }
    let (a, b) = (widen(a), widen(b));
    let (large, small) =
        if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
    let aligned = shift_right_to_odd(small.significand, (large.exponent - small.exponent) as u32);
    let significand = if a.negative == b.negative {
        large.significand + aligned
    } else {
        large.significand - aligned
    };
    Exact { negative: large.negative && significand != 0, significand, exponent: large.exponent }
}

fn quotient(a: Exact, b: Exact) -> Exact {
    let (a, b) = (a.with_top_bit(126), b.with_top_bit(63));
    let significand = a.significand / b.significand;
    Exact {
        negative: a.negative != b.negative,
        significand: significand | u128::from(significand * b.significand != a.significand),
        exponent: a.exponent - b.exponent,
    }
}

fn root(a: Exact) -> Exact {
    let a = a.with_top_bit(124);
    let a = a.with_top_bit(124 + (a.exponent & 1) as u32);
    let root = a.significand.isqrt();
    let significand = root | u128::from(root * root != a.significand);
    Exact { negative: false, significand, exponent: a.exponent / 2 }
}

#[inline(always)]
fn is_zero_times_infinity(format: ScalarFloatMode, a: u64, b: u64) -> bool {
    (format.is_zero(a) && format.is_infinite(b)) || (format.is_infinite(a) && format.is_zero(b))
}

/// Whether both are normal and below the top binade, so that no special case and no mode applies.
#[inline(always)]
fn are_ordinary(format: ScalarFloatMode, a: u64, b: u64) -> bool {
    let is_ordinary = |bits: u64| {
        (bits & format.exponent_mask()).wrapping_sub(format.min_normal())
            < format.exponent_mask() - format.min_normal()
    };
    is_ordinary(a) & is_ordinary(b)
}

fn signs_differ(format: ScalarFloatMode, a: u64, b: u64) -> bool {
    format.is_negative(a) != format.is_negative(b)
}

impl FpEnv {
    /// An infinity, or NaN in a format that has none.
    fn infinity(&self, format: ScalarFloatMode, negative: bool) -> u64 {
        self.rules().nan().overflowed(format, Overflow::Plain, negative)
    }

    /// The result of arithmetic whose exact value is `value`.
    #[inline(always)]
    fn rounded(&mut self, format: ScalarFloatMode, value: Exact) -> u64 {
        self.round(format, value, Overflow::Plain)
    }

    /// `a + b`.
    pub fn add(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        specialised!(format, self.add_or_sub(format, a, b, false))
    }

    /// `a - b`.
    pub fn sub(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        specialised!(format, self.add_or_sub(format, a, b, true))
    }

    #[inline(always)]
    fn add_or_sub(&mut self, format: ScalarFloatMode, a: u64, b: u64, subtract: bool) -> u64 {
        if are_ordinary(format, a, b) {
            return self.add_finite(format, a, b, subtract);
        }
        if format.is_nan(a) || format.is_nan(b) {
            return self.nan(format, &[a, b]);
        }
        let (a, b) = (self.read(format, a), self.read(format, b));
        let term = if subtract { format.negate(b) } else { b };
        match (format.is_infinite(a), format.is_infinite(b)) {
            (true, true) if a != term => self.invalid(format),
            (true, _) => a,
            (_, true) => term,
            _ => self.add_finite(format, a, b, subtract),
        }
    }

    #[inline(always)]
    fn add_finite(&mut self, format: ScalarFloatMode, a: u64, b: u64, subtract: bool) -> u64 {
        let widen =
            |x: Exact| Exact { significand: x.significand << 32, exponent: x.exponent - 32, ..x };
        let b = Exact::of(format, b);
        let b = Exact { negative: b.negative != subtract, ..b };
        self.rounded(format, sum(Exact::of(format, a), b, widen))
    }

    /// `a * b`.
    pub fn mul(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        specialised!(format, self.multiply(format, a, b))
    }

    #[inline(always)]
    fn multiply(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        if are_ordinary(format, a, b) {
            return self.rounded(format, product(Exact::of(format, a), Exact::of(format, b)));
        }
        let (a, b) = (self.read(format, a), self.read(format, b));
        if format.is_nan(a) || format.is_nan(b) || is_zero_times_infinity(format, a, b) {
            self.nan(format, &[a, b])
        } else if format.is_infinite(a) || format.is_infinite(b) {
            self.infinity(format, signs_differ(format, a, b))
        } else {
            self.rounded(format, product(Exact::of(format, a), Exact::of(format, b)))
        }
    }

    /// `a / b`. In a format with no infinities, dividing by zero gives what an overflow does.
    pub fn div(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        let (a, b) = (self.read(format, a), self.read(format, b));
        let both = |is: fn(ScalarFloatMode, u64) -> bool| is(format, a) && is(format, b);
        let is_invalid = both(ScalarFloatMode::is_zero) || both(ScalarFloatMode::is_infinite);
        if format.is_nan(a) || format.is_nan(b) || is_invalid {
            self.nan(format, &[a, b])
        } else if format.is_infinite(a) || format.is_zero(b) {
            self.raise_if(!format.is_infinite(a), Exceptions::DIVIDE_BY_ZERO);
            self.infinity(format, signs_differ(format, a, b))
        } else if format.is_zero(a) || format.is_infinite(b) {
            format.with_sign(0, signs_differ(format, a, b))
        } else {
            self.rounded(format, quotient(Exact::of(format, a), Exact::of(format, b)))
        }
    }

    /// `a * b + c`, rounded once.
    pub fn fma(&mut self, format: ScalarFloatMode, a: u64, b: u64, c: u64) -> u64 {
        let [a, b, c] = [a, b, c].map(|bits| self.read(format, bits));
        if [a, b, c].iter().any(|&bits| format.is_nan(bits)) || is_zero_times_infinity(format, a, b)
        {
            self.fma_nan(format, a, b, c)
        } else if format.is_infinite(a) || format.is_infinite(b) {
            self.add(format, self.infinity(format, signs_differ(format, a, b)), c)
        } else if format.is_infinite(c) {
            c
        } else {
            let exact = product(Exact::of(format, a), Exact::of(format, b));
            self.rounded(format, sum(exact, Exact::of(format, c), |x| x.with_top_bit(126)))
        }
    }

    fn fma_nan(&mut self, format: ScalarFloatMode, a: u64, b: u64, c: u64) -> u64 {
        let bad_product = is_zero_times_infinity(format, a, b);
        match self.rules().nan() {
            NanRule::Fixed | NanRule::FirstOperand | NanRule::X86 => self.nan(format, &[a, b, c]),
            NanRule::Arm if bad_product && !format.is_signalling(c) => self.invalid(format),
            NanRule::Arm => self.nan(format, &[c, a, b]),
            NanRule::S390x | NanRule::DefaultNan => {
                self.raise_if(bad_product, Exceptions::INVALID);
                self.nan(format, &[a, b, c])
            }
        }
    }

    /// The square root of `a`.
    pub fn sqrt(&mut self, format: ScalarFloatMode, a: u64) -> u64 {
        let a = self.read(format, a);
        if format.is_nan(a) || (format.is_negative(a) && !format.is_zero(a)) {
            self.nan(format, &[a])
        } else if format.is_zero(a) || format.is_infinite(a) {
            a
        } else {
            self.rounded(format, root(Exact::of(format, a)))
        }
    }

    /// The canonical encoding of `a`, which is `a * 1.0`. A signalling NaN is quieted and raises
    /// invalid, and a subnormal is flushed as the mode says. Nothing else changes, except that a
    /// machine with one default NaN gives that for every NaN.
    pub fn canonicalize(&mut self, format: ScalarFloatMode, a: u64) -> u64 {
        if format.is_nan(a) {
            self.nan(format, &[a])
        } else {
            self.write(format, self.read(format, a))
        }
    }
}
