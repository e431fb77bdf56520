//! A function at many consecutive f32 inputs, to about 50 bits and with vector arithmetic.
//!
//! The inputs are a + j·h, for a last place h. An addition formula joins CORE-MATH's value at a with
//! its values at j·h, which are the same throughout a binade.

use crate::oracle::{Addition, Function, scaled};

/// The inputs that are estimated together.
pub(super) const BLOCK: usize = 2048;

/// An estimate that is at least this share of the terms that it sums is within 2^-38 of the true
/// value, relatively, because each term is within 2^-51.
const LEAST_SHARE: f64 = 1.0 / 4096.0;

/// A value for each input of a block. It starts a cache line, so that no vector access spans two.
#[repr(align(64))]
pub(super) struct Lanes<T>(pub [T; BLOCK]);

/// What is known of a block.
#[derive(Clone, Copy)]
pub(super) enum Estimate {
    /// Nothing.
    Unknown,
    /// The nearest f64 is this zero, infinity or NaN throughout.
    Constant(f64),
    /// Each lane has an estimate, which is not to be trusted below this magnitude.
    Each { least_trusted: f64 },
}

pub(super) struct Estimator {
    function: Function,
    /// The h that the tables were filled for.
    step: f64,
    /// The function at j·h, and for the sine and cosine the other one of them.
    own: Box<Lanes<f64>>,
    other: Box<Lanes<f64>>,
}

impl Estimator {
    pub fn new(function: Function) -> Self {
        Self {
            function,
            step: 0.0,
            own: Box::new(Lanes([0.0; BLOCK])),
            other: Box::new(Lanes([0.0; BLOCK])),
        }
    }

    fn fill_tables(&mut self, addition: Addition, step: f64) {
        self.step = step;
        for j in 0..BLOCK {
            let x = j as f64 * step;
            (self.own.0[j], self.other.0[j]) = match addition {
                Addition::Rotation(_) => {
                    (Function::Sin.nearest([x; 2]), Function::Cos.nearest([x; 2]))
                }
                Addition::Product | Addition::Hyperbolic => (self.function.nearest([x; 2]), 0.0),
                Addition::Logarithm(_) | Addition::Root => (x, 0.0),
            };
        }
    }

    #[inline(always)]
    fn fill(&self, estimates: &mut [f64; BLOCK], formula: impl Fn(f64, f64) -> f64) {
        for (lane, estimate) in estimates.iter_mut().enumerate() {
            *estimate = formula(self.own.0[lane], self.other.0[lane]);
        }
    }

    /// Estimates the block that starts at the bits `first`.
    #[inline(always)]
    pub fn estimate(&mut self, first: u32, estimates: &mut [f64; BLOCK]) -> Estimate {
        let a = f64::from(f32::from_bits(first));
        let step = f64::from(f32::from_bits(first + 1)) - a;
        if a == 0.0 || a.is_infinite() {
            return Estimate::Unknown;
        }
        // Magnitudes grow within a block, so what has overflowed, underflowed or left the domain stays so.
        let at_a = self.function.nearest([a; 2]);
        if !at_a.is_finite() || (at_a == 0.0 && a < 0.0) {
            return Estimate::Constant(at_a);
        }
        let Some(addition) = self.function.addition() else { return Estimate::Unknown };
        if step != self.step {
            self.fill_tables(addition, step);
        }

        let terms = match addition {
            Addition::Product => {
                self.fill(estimates, |power, _| at_a * power);
                0.0
            }
            Addition::Rotation(derivative) => {
                let slope = derivative(a);
                self.fill(estimates, |sin, cos| at_a * cos + slope * sin);
                at_a.abs() + (step.abs() * BLOCK as f64).min(1.0)
            }
            Addition::Hyperbolic => {
                self.fill(estimates, |tanh, _| (at_a + tanh) / (1.0 + at_a * tanh));
                0.0
            }
            Addition::Root => {
                self.fill(estimates, |offset, _| (a + offset).sqrt());
                0.0
            }
            // Among the subnormals the series would need more terms.
            Addition::Logarithm(_) if a < scaled(1.0, -126) => return Estimate::Unknown,
            Addition::Logarithm(base) => {
                let inverse = 1.0 / a;
                let log1p = |t: f64| t * (1.0 + t * (-0.5 + t * (1.0 / 3.0 + t * -0.25)));
                self.fill(estimates, |offset, _| at_a + base * log1p(offset * inverse));
                at_a.abs() * 4.0
            }
        };
        Estimate::Each { least_trusted: terms * LEAST_SHARE }
    }
}
