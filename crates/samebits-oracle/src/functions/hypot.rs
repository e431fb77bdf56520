//! √(x² + y²).

use super::Definition;
use crate::double::{Double, scaled, unpacked};
use crate::landmarks;

pub(super) const DEFINITION: Definition = Definition {
    arity: 2,
    nearest: |[x, y]| core_math::hypot(x, y),
    precise: |[x, y]| hypot(x.abs().max(y.abs()), x.abs().min(y.abs())),
    is_singular: |_| false,
    addition: None,
    samples: |draw| [Some(draw.small), Some((draw.unit * 4096.0).round())],
    landmarks: landmarks::of_logarithm,
    everyday: |units| units.map(|unit| 10.0 * unit),
};

fn hypot(greater: f64, lesser: f64) -> (Double, i32) {
    let ((a, scale), (b, below)) = (unpacked(greater), unpacked(lesser));
    let b = scaled(b, (below - scale).max(-200));
    if below - scale < -60 {
        return (Double::sum(a, b * b / (2.0 * a)), scale);
    }
    ((Double::from(a) * a + Double::from(b) * b).sqrt(), scale)
}
