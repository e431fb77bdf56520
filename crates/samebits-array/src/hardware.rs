//! What a machine offers to array loops.

use samebits_graph::{Op, OpSet};
use samebits_types::{BOOL, F32, F64, ScalarFloatMode, ScalarIntMode, Type, U32, U64};
use samebits_vector::Registers;

/// The most lanes that C's vectors take.
const MOST_LANES: u32 = 64;

/// What array loops may use. It decides their speed, and never their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Hardware {
    pub(crate) registers: Registers,
    /// What float sums are kept in.
    pub(crate) working: ScalarFloatMode,
    pub(crate) has_fma: bool,
    /// The type of lengths and indices.
    pub(crate) word: ScalarIntMode,
}

impl Hardware {
    /// A machine with these registers, f64, 64-bit integers and no fma.
    pub fn new(registers: Registers) -> Self {
        Self { registers, working: F64, has_fma: false, word: U64 }
    }

    /// Sets the ops on f32, and those on f64 if it has that.
    pub fn with_floats(self, f32: OpSet, f64: Option<OpSet>) -> Self {
        let has_fma = f64.unwrap_or(f32).has(Op::Fma);
        Self { working: if f64.is_some() { F64 } else { F32 }, has_fma, ..self }
    }

    /// Without them, lengths and indices are `u32`.
    pub fn with_64_bit_integers(self, has_them: bool) -> Self {
        Self { word: if has_them { U64 } else { U32 }, ..self }
    }

    /// The type of lengths and indices.
    pub fn word(self) -> ScalarIntMode {
        self.word
    }

    /// A `bool` type with as many lanes as `count` registers have elements of `size` bytes. A scalable type has one
    /// register's, since its loop has no tail to shorten.
    pub(crate) fn lanes(self, size: u32, count: u32) -> Type {
        let vector = match self.registers {
            Registers::Fixed(bits) if bits > 8 * size => {
                Type::fixed(BOOL, (count * bits / (8 * size)).min(MOST_LANES)).ok()
            }
            Registers::Scalable => Type::scalable(BOOL, 16 / size).ok(),
            _ => None,
        };
        vector.unwrap_or(BOOL.into())
    }

    /// Whether it has 32 vector registers and not 16, as far as their width tells.
    pub(crate) fn has_many_registers(self) -> bool {
        matches!(self.registers, Registers::Fixed(512..) | Registers::Scalable)
    }
}
