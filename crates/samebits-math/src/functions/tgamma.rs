//! Γ(x) = ±e^log|Γ(x)|. The absolute error of the logarithm joins the relative one of the exponential.
//! A factorial can be a tie in a narrow format.

use std::f64::consts::LN_2;

use super::Definition;
use crate::kit::fast::{Approximation, Argument, Bound, Estimate, Working, exponential, gamma};
use crate::kit::primitives::power_of_two;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;
use crate::kit::slow::{elementary, special};

pub(super) const DEFINITION: Definition =
    Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]));

fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (p, gamma::LogGamma { log, sign, is_pole, .. }) = (w.p, gamma::log_gamma(w, x));
    let (power, scale) = exponential::of_wide(w, log.value);
    let approximation = if w.is_single() && !w.is_general {
        // The table is off by 2^-41 of at most 15.
        Approximation::Single { value: power.high, error: -36 }
    } else {
        let size = p.mul_add(power.high, log.error, power.high * power.error);
        Approximation::Double { value: power.parts(), error: Bound { size, factor: 1.02 } }
    };
    // Every argument from `most` on overflows, and so does that of the least normal number.
    let (most, far) =
        (if w.result.size() == 4 { 35.0 } else { 171.0 }, exponential::farthest(w, LN_2));
    let unusual = x.value.to_bits()
        | p.excess(x.value, most)
        | p.shortfall(x.value, power_of_two(w.least_exponent()));
    let (is_zero, is_far) = (x.value.equals(0.0), x.value.abs().gt(200.0));
    let estimate = Estimate::new(approximation, unusual).with_scale(Some(scale));
    Estimate { sign: sign.map(|it| is_zero.select(x.value.to_bits(), it)), ..estimate }
        .with_special(is_far | log.value.high.le(-far), 0.0)
        .with_special((is_far & x.value.gt(0.0)) | log.value.high.ge(far), f64::INFINITY)
        .with_special(is_pole, f64::NAN)
        .with_special(is_zero, f64::INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::exp(m, &special::log_gamma(m, x).fixed()).with_ties()
}
