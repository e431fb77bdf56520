//! The fast path: an estimate of a function's value, and a bound on its error.
//!
//! A result of f32 or narrower is estimated by a *single* f64 where there is f64 arithmetic. Otherwise the
//! estimate is a *double word* of the result's own format. In the derivations, u is the unit roundoff of the
//! working format: 2^-53 or 2^-24. Figures in brackets are for a double word of f32.

pub(crate) mod arcsine;
pub(crate) mod arctangent;
pub(crate) mod exponential;
pub(crate) mod gamma;
pub(crate) mod growth;
pub(crate) mod logarithm;
pub(crate) mod pieces;
pub(crate) mod range;
pub(crate) mod sine;
mod table;
pub(crate) mod tangent;
pub(crate) mod wide;

use samebits_graph::{Expr, Op};
use samebits_types::{F32, ScalarFloatMode};

use super::double_word::DoubleWord;
use super::primitives::{Primitives, power_of_two};
use super::real::Real;

/// A subnormal argument is multiplied by 2^this, if it would be subnormal in the working format too.
pub(crate) const LIFT: i32 = 64;

/// What an estimate is computed in, and for.
#[derive(Clone, Copy)]
pub(crate) struct Working {
    /// The working format.
    pub p: Primitives,
    /// The format whose precision and range the estimate is for: f32 or f64.
    pub result: ScalarFloatMode,
    /// Whether it is for every argument, rather than for the usual ones and as quick as can be.
    pub is_general: bool,
    /// The size of the largest table that is read from registers.
    pub table_bytes: u32,
}

impl Working {
    pub fn is_single(self) -> bool {
        self.p.format != self.result
    }

    /// One of two choices, by the working format.
    pub fn pick<T>(self, for_f32: T, for_f64: T) -> T {
        if self.p.format == F32 { for_f32 } else { for_f64 }
    }

    /// Whether a column of so many rows is read from registers.
    pub fn fits_registers(self, rows: u32) -> bool {
        rows * self.p.format.size() <= self.table_bytes
    }

    pub fn precision(self) -> u32 {
        self.p.format.significand_bits()
    }

    /// The unit roundoff.
    pub fn u(self) -> f64 {
        power_of_two(-(self.precision() as i32))
    }

    /// `value` as a double word.
    pub fn parts(self, value: Real) -> [f64; 2] {
        value.parts([self.precision(); 2])
    }

    /// `x - k * step` as a double word, where the high part is exact. `k` is the integer nearest to `x / step`,
    /// or is zero, and has at most `k_bits` bits.
    pub fn remainder<'g>(
        self,
        x: Expr<'g>,
        k: Expr<'g>,
        k_bits: u32,
        step: Real,
    ) -> DoubleWord<'g> {
        let (p, whole, short) = (self.p, self.precision(), self.precision() - k_bits);
        if p.has(Op::Fma) {
            let [first, last] = self.parts(-step);
            return DoubleWord { high: k.fma(first, x), low: k * last };
        }
        // Both products are exact, and neither has a place below those of the difference.
        let [both, last] = (-step).parts([whole.min(2 * short), whole]);
        let first = Real::from(both).rounded(short);
        DoubleWord { high: (x + k * first) + k * (both - first), low: k * last }
    }
}

/// An operand of a function.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'g> {
    /// In the working format.
    pub value: Expr<'g>,
    /// Whether `value` was multiplied by 2^[`LIFT`].
    pub is_lifted: Option<Expr<'g>>,
}

/// A bound on an absolute error: `size` · `factor`.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'g> {
    pub size: Expr<'g>,
    pub factor: f64,
}

/// A number and a bound on its error. The bound covers the rounding of its own sum with the low part.
#[derive(Clone, Copy)]
pub(crate) enum Approximation<'g> {
    /// With a relative error of at most 2^`error`.
    Single {
        value: Expr<'g>,
        error: i32,
    },
    Double {
        value: DoubleWord<'g>,
        error: Bound<'g>,
    },
}

impl<'g> Approximation<'g> {
    /// With a relative `error`.
    pub fn single(value: Expr<'g>, error: f64) -> Self {
        let error = (-50..0).find(|&exponent| power_of_two(exponent) >= error);
        Self::Single { value, error: error.expect("an estimate is near the true value") }
    }

    pub fn as_double(self) -> (DoubleWord<'g>, Bound<'g>) {
        match self {
            Self::Double { value, error } => (value, error),
            Self::Single { value, error } => (
                DoubleWord { high: value, low: value.literal(0.0) },
                Bound { size: value.abs(), factor: power_of_two(error) },
            ),
        }
    }
}

pub(crate) struct Estimate<'g> {
    pub approximation: Approximation<'g>,
    /// A word that is added to the bits of the approximation, to multiply it by a power of two.
    pub scale: Option<Expr<'g>>,
    /// A word whose top bit turns the sign over.
    pub sign: Option<Expr<'g>>,
    /// A word whose top bit says that the arguments need a general estimate. Words are quicker to join than masks.
    pub unusual: Expr<'g>,
    /// Whether the true result is known to have at most four bits more than the result's format, so that it
    /// is a tie if it is near one.
    pub is_short: Option<Expr<'g>>,
    /// Conditions, and the constant that each gives in a general estimate, before `sign` is
    /// applied. The last that holds wins. Where none does, a NaN argument gives NaN.
    pub specials: Vec<(Expr<'g>, Expr<'g>)>,
}

impl<'g> Estimate<'g> {
    pub fn new(approximation: Approximation<'g>, unusual: Expr<'g>) -> Self {
        Self {
            approximation,
            scale: None,
            sign: None,
            unusual,
            is_short: None,
            specials: Vec::new(),
        }
    }

    pub fn with_scale(self, scale: Option<Expr<'g>>) -> Self {
        Self { scale, ..self }
    }

    pub fn with_sign(self, sign: Expr<'g>) -> Self {
        Self { sign: Some(self.sign.map_or(sign, |before| before ^ sign)), ..self }
    }

    pub fn with_special(mut self, condition: Expr<'g>, value: f64) -> Self {
        let (Approximation::Single { value: like, .. }
        | Approximation::Double { value: DoubleWord { high: like, .. }, .. }) = self.approximation;
        self.specials.push((condition, like.literal(value)));
        self
    }
}
