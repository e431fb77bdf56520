//! log(1 + x).

use super::{Addition, Definition};
use crate::{landmarks, series};

pub(super) const DEFINITION: Definition = Definition {
    arity: 1,
    nearest: |[x, _]| core_math::log1p(x),
    precise: |[x, _]| {
        let (x, lift) = series::lifted(x);
        (series::log1p(x.into()), -lift)
    },
    is_singular: |x| x == -1.0,
    addition: Some(Addition::Smooth),
    samples: |draw| [Some(draw.small), Some(draw.small.abs() - 1.0)],
    landmarks: |format| [landmarks::of_logarithm(format), landmarks::steps(1)].concat(),
    everyday: |units| units.map(|unit| 4.5 + 5.0 * unit),
};
