//! Any type with one lane.

use core::fmt;

use crate::{AddressSpace, ScalarFloatMode, ScalarIntMode};

/// The truth values, stored as 0 and 1.
pub const BOOL: ScalarMode = ScalarMode::Bool;
/// A pointer to global memory.
pub const GLOBAL: ScalarMode = ScalarMode::Pointer(AddressSpace::Global);
/// A pointer to private memory.
pub const PRIVATE: ScalarMode = ScalarMode::Pointer(AddressSpace::Private);

/// A scalar type, or the type of a vector's lanes. Its size is a plain number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarMode {
    /// A truth value.
    Bool,
    /// An integer.
    Int(ScalarIntMode),
    /// A float.
    Float(ScalarFloatMode),
    /// A pointer, whose offsets are 64 bits wide.
    Pointer(AddressSpace),
}

impl ScalarMode {
    /// Every scalar type but the pointers.
    pub fn data_types() -> impl Iterator<Item = Self> + Clone {
        let ints = ScalarIntMode::ALL.iter().copied().map(Self::Int);
        let floats = ScalarFloatMode::ALL.iter().copied().map(Self::Float);
        [BOOL].into_iter().chain(ints).chain(floats)
    }

    /// The type with this name in the text format.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::data_types().chain([GLOBAL, PRIVATE]).find(|mode| mode.name() == name)
    }

    /// The name in the text format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int(int) => int.name(),
            Self::Float(format) => format.name(),
            Self::Pointer(AddressSpace::Global) => "global",
            Self::Pointer(AddressSpace::Private) => "private",
        }
    }

    /// The number of bits that carry the value: 1 for `bool`, else all of them.
    #[inline]
    pub const fn precision(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(int) => int.bit_size(),
            Self::Float(format) => format.bit_size(),
            Self::Pointer(_) => 64,
        }
    }

    /// The number of bytes that it occupies.
    #[inline]
    pub const fn size(self) -> u32 {
        self.precision().div_ceil(8)
    }

    /// The number of bits that it occupies.
    #[inline]
    pub const fn bit_size(self) -> u32 {
        self.size() * 8
    }

    /// The bits that carry the value, all set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.precision())
    }

    /// The unsigned integer type of the same size.
    pub const fn bits_type(self) -> ScalarIntMode {
        ScalarIntMode::unsigned_of_width(self.bit_size()).expect("scalars fill an integer type")
    }

    /// The integer type, if it is one.
    #[inline]
    pub const fn int(self) -> Option<ScalarIntMode> {
        if let Self::Int(int) = self { Some(int) } else { None }
    }

    /// The float format, if it is one.
    #[inline]
    pub const fn float(self) -> Option<ScalarFloatMode> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// The address space, if it is a pointer.
    #[inline]
    pub const fn pointer(self) -> Option<AddressSpace> {
        if let Self::Pointer(space) = self { Some(space) } else { None }
    }

    /// Whether it is an integer or a float.
    #[inline]
    pub const fn is_number(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }
}

impl From<ScalarIntMode> for ScalarMode {
    fn from(int: ScalarIntMode) -> Self {
        Self::Int(int)
    }
}

impl From<ScalarFloatMode> for ScalarMode {
    fn from(format: ScalarFloatMode) -> Self {
        Self::Float(format)
    }
}

impl fmt::Display for ScalarMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
