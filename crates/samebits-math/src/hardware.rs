//! What a machine offers to correctly rounded math.

use samebits_graph::{Op, OpSet};
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::kit::fast::Working;
use crate::kit::primitives::Primitives;

/// What correctly rounded math may use. It decides the speed, and never the result.
///
/// Of the ops that it lists, `fma`, `div`, `sqrt` and `lookup` matter. Additions, multiplications, comparisons, selects, casts
/// and integer operations are taken for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Hardware {
    f32: OpSet,
    f64: Option<OpSet>,
    table_bytes: u32,
}

impl Hardware {
    /// A machine with these ops on f32. A function of f32 or narrower then uses no 64-bit type.
    pub fn new(f32: OpSet) -> Self {
        Self { f32, f64: None, table_bytes: 0 }
    }

    /// Sets the ops on f64, if it has that and 64-bit integers.
    pub fn with_f64(self, f64: Option<OpSet>) -> Self {
        Self { f64, ..self }
    }

    /// Sets the size of the largest table that one instruction reads from registers: 128 with AVX-512, and 32 with AVX2.
    pub fn with_table_bytes(self, table_bytes: u32) -> Self {
        Self { table_bytes, ..self }
    }

    /// How a result of `format` is estimated.
    pub(crate) fn working(self, format: ScalarFloatMode, is_general: bool) -> Working {
        let result = if format == F64 { F64 } else { F32 };
        let p = self.f64.map_or(Primitives::of(result, self.f32), |ops| Primitives::of(F64, ops));
        Working { p, result, is_general, table_bytes: self.table_bytes }
    }

    /// It without f64, if it has fma and reads a table of so many `rows` of f32 from registers.
    pub(crate) fn preferring_pairs(self, rows: u32) -> Self {
        let has_quick_pairs = self.table_bytes >= rows * F32.size() && self.f32.has(Op::Fma);
        Self { f64: self.f64.filter(|_| !has_quick_pairs), ..self }
    }
}
