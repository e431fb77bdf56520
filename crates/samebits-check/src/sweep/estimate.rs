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

/// The inputs between the values that are interpolated. It is odd, so that no period of a power of two can hide there.
const SPACING: f64 = 509.0;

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
                Addition::Rotation(_) | Addition::Tangent => {
                    (Function::Sin.nearest([x; 2]), Function::Cos.nearest([x; 2]))
                }
                Addition::Product | Addition::Hyperbolic => (self.function.nearest([x; 2]), 0.0),
                Addition::Logarithm(_) | Addition::Root => (x, 0.0),
                Addition::Smooth => (j as f64 / SPACING, 0.0),
            };
        }
    }

    #[inline(always)]
    fn fill(&self, estimates: &mut [f64; BLOCK], formula: impl Fn(f64, f64) -> f64) {
        for (lane, estimate) in estimates.iter_mut().enumerate() {
            *estimate = formula(self.own.0[lane], self.other.0[lane]);
        }
    }

    /// Newton's quartic through five values. It is trusted only if its last term is already too small to matter.
    #[inline(always)]
    fn interpolate(&self, a: f64, estimates: &mut [f64; BLOCK]) -> Estimate {
        let mut d = [0.0, 1.0, 2.0, 3.0, 4.0]
            .map(|node| self.function.nearest([a + node * SPACING * self.step; 2]));
        if !d.iter().all(|it| it.is_normal()) {
            let is_constant =
                d.iter().all(|it| it.to_bits() == d[0].to_bits() || (it.is_nan() && d[0].is_nan()));
            return if is_constant && !d[0].is_subnormal() {
                Estimate::Constant(d[0])
            } else {
                Estimate::Unknown
            };
        }
        let most = d.iter().fold(0.0, |most, it| it.abs().max(most));
        for order in 1..d.len() {
            (order..d.len()).rev().for_each(|at| d[at] = (d[at] - d[at - 1]) / order as f64);
        }
        if d[4].abs() * 24.0 > scaled(most, -42) {
            return Estimate::Unknown;
        }
        self.fill(estimates, |t, _| {
            d[0] + t * (d[1] + (t - 1.0) * (d[2] + (t - 2.0) * (d[3] + (t - 3.0) * d[4])))
        });
        Estimate::Each { least_trusted: most / 4.0 }
    }

    /// Estimates the block that starts at the bits `first`.
    #[inline(always)]
    pub fn estimate(&mut self, first: u32, estimates: &mut [f64; BLOCK]) -> Estimate {
        let a = f64::from(f32::from_bits(first));
        let step = f64::from(f32::from_bits(first + 1)) - a;
        if a == 0.0 || a.is_infinite() {
            return Estimate::Unknown;
        }
        if a.is_nan() {
            return Estimate::Constant(a);
        }
        let Some(addition) = self.function.addition() else { return Estimate::Unknown };
        if step != self.step {
            self.fill_tables(addition, step);
        }
        // Magnitudes grow within a block, so what has overflowed, underflowed or left the domain stays so.
        let at_a = self.function.nearest([a; 2]);
        if !matches!(addition, Addition::Smooth) && (!at_a.is_finite() || (at_a == 0.0 && a < 0.0))
        {
            return Estimate::Constant(at_a);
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
            Addition::Smooth => return self.interpolate(a, estimates),
            Addition::Tangent => {
                let [sine, cosine] = [Function::Sin, Function::Cos].map(|it| it.nearest([a; 2]));
                let reach = (step.abs() * BLOCK as f64).min(1.0);
                let least = [sine, cosine].map(|it| (it.abs() + reach) * 2.0 * LEAST_SHARE);
                self.fill(estimates, |sin, cos| {
                    let (above, below) = (sine * cos + cosine * sin, cosine * cos - sine * sin);
                    if above.abs() < least[0] || below.abs() < least[1] {
                        0.0
                    } else {
                        above / below
                    }
                });
                return Estimate::Each { least_trusted: f64::MIN_POSITIVE };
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
