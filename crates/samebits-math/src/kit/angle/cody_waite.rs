//! Subtracting q · π/2 in parts whose products with q are exact.

use std::f64::consts::FRAC_2_PI;

use samebits_fpenv::Float;
use samebits_graph::{Expr, OpSet};
use samebits_types::{F32, I32};

use super::Reduced;
use crate::Error;
use crate::error::MAX_CODY_WAITE;
use crate::kit::double_word::DoubleWord;
use crate::kit::pi::half_pi_parts;
use crate::kit::primitives::{Primitives, power_of_two};

/// `(r, q)` with `d` = `q` · π/2 + `r` and |`r`| at most about π/4, for an f32 or f64 with
/// |`d`| ≤ 39800. `r` is within an ulp of the exact remainder, and `q` is an `i32`.
pub fn cody_waite_reduction(d: Expr<'_>, ops: OpSet) -> Result<(Expr<'_>, Expr<'_>), Error> {
    let p = Primitives::new("cody_waite_reduction", d, ops)?;
    let Reduced { r, q } = cody_waite(p, d, MAX_CODY_WAITE);
    Ok((r.rounded(), (q - Float::from_f64(p.format, p.rounding_bias()).bits()).cast(I32)))
}

/// Reduces an angle whose magnitude is at most `limit`. A smaller limit takes fewer steps.
pub(crate) fn cody_waite(p: Primitives, d: Expr<'_>, limit: f64) -> Reduced<'_> {
    let q = p.nearest(d, FRAC_2_PI);
    let (exact_parts, last_part) = split_half_pi(p, limit);
    // The first difference cancels its leading bits, so it is exact.
    let mut high = p.mul_add(q.value, -exact_parts[0], d);
    let errors = exact_parts[1..].iter().map(|&part| {
        let before = high;
        high = p.mul_add(q.value, -part, before);
        p.mul_add(q.value, -part, before - high)
    });
    let low = match errors.reduce(|a, b| a + b) {
        Some(error) => p.mul_add(q.value, -last_part, error),
        None => q.value * -last_part,
    };
    Reduced { r: DoubleWord { high, low }, q: q.low_bits }
}

/// Short parts of π/2, and a last one of full precision. Even the greatest multiple of the last is
/// small beside the least remainder, so its rounding error never shows.
fn split_half_pi(p: Primitives, limit: f64) -> (Vec<f64>, f64) {
    // No angle up to the greatest limit is nearer than this to a nonzero multiple of π/2.
    let least_remainder = power_of_two(if p.format == F32 { -28 } else { -61 });
    let (greatest_q, precision) = ((limit * FRAC_2_PI) as u32 + 1, p.format.significand_bits());
    let width = precision - 1 - greatest_q.ilog2();
    let is_significant = |part: &f64| part.abs() * f64::from(greatest_q) > least_remainder / 16.0;
    let exact: Vec<f64> =
        half_pi_parts(std::iter::repeat(width)).take_while(is_significant).collect();
    let last = half_pi_parts(exact.iter().map(|_| width).chain([precision])).last();
    (exact, last.unwrap_or_default())
}
