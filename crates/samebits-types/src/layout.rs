//! Byte orders, module layouts and address spaces.

use core::{fmt, str::FromStr};

/// A word that is not one of the accepted spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct UnknownName(&'static str);

/// The order of a number's bytes in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// The least significant byte is at the lowest address.
    Little,
    /// The most significant byte is at the lowest address.
    Big,
}

impl ByteOrder {
    /// The order of the machine that this was compiled for.
    pub const HOST: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// The other order.
    pub const fn opposite(self) -> Self {
        match self {
            Self::Little => Self::Big,
            Self::Big => Self::Little,
        }
    }
}

impl fmt::Display for ByteOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Little => "little",
            Self::Big => "big",
        })
    }
}

impl FromStr for ByteOrder {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "little" => Ok(Self::Little),
            "big" => Ok(Self::Big),
            _ => Err(UnknownName("`little` or `big`")),
        }
    }
}

/// What a module assumes about the machine's byte order.
///
/// It reads from its name or from its data layout letter, and `{:#}` prints the letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Nothing: each access to global memory states its own order. The letter is `p`.
    #[default]
    Portable,
    /// Accesses use this order, which is the machine's. The letters are `e` and `E`.
    Native(ByteOrder),
}

impl Layout {
    /// The letter in an LLVM data layout string.
    pub const fn letter(self) -> char {
        match self {
            Self::Portable => 'p',
            Self::Native(ByteOrder::Little) => 'e',
            Self::Native(ByteOrder::Big) => 'E',
        }
    }

    /// The byte order that the machine must have, if any.
    pub const fn byte_order(self) -> Option<ByteOrder> {
        match self {
            Self::Portable => None,
            Self::Native(order) => Some(order),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            _ if f.alternate() => self.letter().fmt(f),
            Self::Portable => f.pad("portable"),
            Self::Native(order) => order.fmt(f),
        }
    }
}

impl FromStr for Layout {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "portable" | "p" => Ok(Self::Portable),
            "little" | "e" => Ok(Self::Native(ByteOrder::Little)),
            "big" | "E" => Ok(Self::Native(ByteOrder::Big)),
            _ => Err(UnknownName("`portable`, `little` or `big`, or the letter `p`, `e` or `E`")),
        }
    }
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressSpace {
    /// Memory that only one call sees.
    Private,
    /// Memory that every thread and the host can see.
    Global,
}
