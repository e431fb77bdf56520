//! The angle of the point (x, y). The first argument is y.

use super::Definition;
use crate::double::{Double, scaled, unpacked};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 2,
    nearest: |[x, y]| core_math::atan2(x, y),
    precise: |[y, x]| atan2(y.abs(), x),
    is_singular: |_| false,
    addition: None,
    samples: |draw| [Some(draw.small), None],
    landmarks: landmarks::of_angle,
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn atan2(y: f64, x: f64) -> (Double, i32) {
    let ((rise, above), (run, below)) = (unpacked(y), unpacked(x));
    let kept = (above - below).clamp(-200, 200);
    if kept > -60 || x < 0.0 {
        return (series::angle(scaled(rise, kept).into(), run.into()), 0);
    }
    // The slope may be a tie, and the cubic term then decides.
    let slope = Double::from(scaled(rise, kept)) / run;
    (slope - slope.high * slope.high * slope.high / 3.0, (above - below - kept).max(-1000))
}
