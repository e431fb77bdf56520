//! log|Γ(x)|. Its error is absolute, and so counts for more next to the zeros between the negative integers.

use super::{Definition, Faithful};
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working, gamma, logarithm};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;
use crate::kit::slow::special;

pub(super) const DEFINITION: Definition = Definition {
    faithful: Faithful::Correct,
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (p, gamma::LogGamma { log, scale, is_pole, .. }) = (w.p, gamma::log_gamma(w, x));
    let approximation = if w.is_single() && !w.is_general {
        // The table is off by 2^-41, and nothing else cancels by more than half.
        Approximation::Single { value: log.value.high, error: -40 }
    } else {
        Approximation::Double {
            value: log.value.parts(),
            error: Bound { size: log.error, factor: 1.02 },
        }
    };
    let unusual =
        logarithm::unusual(w, x) | p.excess(x.value, power_of_two(gamma::huge_exponent(w)));
    Estimate::new(approximation, unusual)
        .with_scale(scale)
        .with_special(x.value.equals(1.0) | x.value.equals(2.0), 0.0)
        .with_special(is_pole | x.value.abs().equals(f64::INFINITY), f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    special::log_gamma(m, x)
}
