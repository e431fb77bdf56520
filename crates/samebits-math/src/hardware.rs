//! What a machine offers to correctly rounded math.

use samebits_graph::{Op, OpSet};
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::kit::fast::Working;
use crate::kit::primitives::{Primitives, power_of_two};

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
    /// The correct bits of `rsqrt_estimate` on f32 and on f64.
    root_estimates: [Option<u8>; 2],
}

impl Hardware {
    /// A machine with these ops on f32. A function of f32 or narrower then uses no 64-bit type.
    pub fn new(f32: OpSet) -> Self {
        Self { f32, f64: None, table_bytes: 0, root_estimates: [None; 2] }
    }

    /// Sets the ops on f64, if it has that and 64-bit integers.
    pub fn with_f64(self, f64: Option<OpSet>) -> Self {
        Self { f64, ..self }
    }

    /// Sets the size of the largest table that one instruction reads from registers: 128 with AVX-512, and 32 with AVX2.
    pub fn with_table_bytes(self, table_bytes: u32) -> Self {
        Self { table_bytes, ..self }
    }

    /// Sets the greatest relative error of its `rsqrt_estimate` on f32 or f64, for arguments from 1 to 4. A square root
    /// starts from that if the error is at most 1/16, and is right for any estimate within the bound.
    pub fn with_root_estimate(mut self, format: ScalarFloatMode, error: Option<f64>) -> Self {
        let bits = |error: f64| (4..64).rev().find(|&bits| error <= power_of_two(-i32::from(bits)));
        self.root_estimates[usize::from(format == F64)] = error.and_then(bits);
        self
    }

    /// A bound on the error that [`with_root_estimate`](Self::with_root_estimate) was given.
    pub(crate) fn root_estimate(self, format: ScalarFloatMode) -> Option<f64> {
        self.root_estimates[usize::from(format == F64)].map(|bits| power_of_two(-i32::from(bits)))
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
