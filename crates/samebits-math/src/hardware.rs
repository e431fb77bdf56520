//! What a machine offers to correctly rounded math.

use samebits_graph::OpSet;
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::kit::fast::Working;
use crate::kit::primitives::Primitives;

/// What correctly rounded math may use. It decides the speed, and never the result.
///
/// Of the ops that it lists, `fma`, `div` and `lookup` matter. Additions, multiplications, comparisons, selects, casts
/// and integer operations are taken for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Hardware {
    f32: OpSet,
    f64: Option<OpSet>,
    has_table_registers: bool,
}

impl Hardware {
    /// A machine with these ops on f32. A function of f32 or narrower then uses no 64-bit type.
    pub fn new(f32: OpSet) -> Self {
        Self { f32, f64: None, has_table_registers: false }
    }

    /// Sets the ops on f64, if it has that and 64-bit integers.
    pub fn with_f64(self, f64: Option<OpSet>) -> Self {
        Self { f64, ..self }
    }

    /// Says that a table of up to 128 bytes is much quicker to read than a larger one, as it is with AVX-512.
    pub fn with_table_registers(self, has_table_registers: bool) -> Self {
        Self { has_table_registers, ..self }
    }

    /// How a result of `format` is estimated.
    pub(crate) fn working(self, format: ScalarFloatMode, is_general: bool) -> Working {
        let result = if format == F64 { F64 } else { F32 };
        let p = self.f64.map_or(Primitives::of(result, self.f32), |ops| Primitives::of(F64, ops));
        Working { p, result, is_general, has_table_registers: self.has_table_registers }
    }
}
