//! The type of a value: a scalar, a fixed vector, a scalable vector or an array.

use core::{fmt, str::FromStr};

use crate::{Extent, Poly, ScalarFloatMode, ScalarIntMode, ScalarMode, Shape};

/// The most lanes that a vector may have at vscale 1.
pub const MAX_LANES: u32 = 4096;

/// Why there is no such type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidType {
    /// The text names no type.
    #[error("not a type; types look like `f32`, `u8x16` and `f32x4n`")]
    UnknownName,
    /// The lane count is out of range.
    #[error("a vector has from 1 to {MAX_LANES} lanes at vscale 1")]
    LaneCount,
    /// The lanes would be pointers.
    #[error("there are no vectors or arrays of pointers")]
    PointerLanes,
}

/// The type of a value: `f32`, `f32x4`, `f32x4n` with 4 × vscale lanes, or the array `f32[m, n]`.
///
/// Its sizes are polynomials in X = vscale - 1. For plain numbers, ask its
/// [`element`](Self::element). Those of an array are those of one element.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    element: ScalarMode,
    /// At vscale 1. A scalar has 0, which tells it from a vector of one lane.
    lanes: u16,
    scalable: bool,
    array: Option<&'static Shape>,
}

impl Type {
    /// A scalar.
    pub const fn scalar(element: ScalarMode) -> Self {
        Self { element, lanes: 0, scalable: false, array: None }
    }

    /// A vector of `lanes` lanes.
    pub fn fixed(element: impl Into<ScalarMode>, lanes: u32) -> Result<Self, InvalidType> {
        let element = element.into();
        match lanes {
            _ if element.pointer().is_some() => Err(InvalidType::PointerLanes),
            1..=MAX_LANES => {
                Ok(Self { element, lanes: lanes as u16, scalable: false, array: None })
            }
            _ => Err(InvalidType::LaneCount),
        }
    }

    /// A vector of `lanes` × vscale lanes.
    pub fn scalable(element: impl Into<ScalarMode>, lanes: u32) -> Result<Self, InvalidType> {
        Ok(Self { scalable: true, ..Self::fixed(element, lanes)? })
    }

    /// An array. `samebits_graph::array::of` makes one from lengths.
    pub fn array(
        element: impl Into<ScalarMode>,
        shape: &'static Shape,
    ) -> Result<Self, InvalidType> {
        Ok(Self { lanes: 0, array: Some(shape), ..Self::fixed(element, 1)? })
    }

    /// The type of one lane.
    #[inline]
    pub const fn element(self) -> ScalarMode {
        self.element
    }

    /// The same shape with other lanes.
    ///
    /// # Panics
    /// If that would make a vector or an array of pointers.
    #[track_caller]
    pub fn with_element(self, element: impl Into<ScalarMode>) -> Self {
        let element = element.into();
        assert!(self.is_scalar() || element.pointer().is_none(), "{}", InvalidType::PointerLanes);
        Self { element, ..self }
    }

    /// Whether the two differ at most in their element.
    #[inline]
    pub fn same_shape(self, other: Self) -> bool {
        (self.lanes, self.scalable, self.array) == (other.lanes, other.scalable, other.array)
    }

    /// Whether it is neither a vector nor an array.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        !self.is_vector() && !self.is_array()
    }

    /// Whether it is an array.
    #[inline]
    pub const fn is_array(self) -> bool {
        self.array.is_some()
    }

    /// The length of each dimension of an array. Anything else has none.
    pub const fn extents(self) -> &'static [Extent] {
        match self.array {
            Some(shape) => shape.extents(),
            None => &[],
        }
    }

    /// Those lengths, where `named` gives the value of each name.
    pub fn lengths(
        self,
        named: impl Fn(&'static str) -> usize,
    ) -> impl DoubleEndedIterator<Item = usize> {
        self.extents().iter().map(move |extent| match *extent {
            Extent::Fixed(length) => length as usize,
            Extent::Named(name) => named(name),
        })
    }

    /// Whether it is a vector, fixed or scalable.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether its length depends on vscale.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.scalable
    }

    /// The number of lanes. A scalar has one.
    pub const fn lanes(self) -> Poly {
        let lanes = self.lanes_at(1) as i64;
        Poly::new([lanes, if self.scalable { lanes } else { 0 }])
    }

    /// The number of lanes at one vscale.
    #[inline]
    pub const fn lanes_at(self, vscale: u32) -> usize {
        match self.lanes as usize {
            0 => 1,
            lanes if self.scalable => lanes * vscale as usize,
            lanes => lanes,
        }
    }

    /// The number of bytes that it occupies.
    pub fn size(self) -> Poly {
        self.lanes() * i64::from(self.element.size())
    }

    /// The number of bits that it occupies.
    pub fn bit_size(self) -> Poly {
        self.size() * 8
    }
}

impl From<ScalarMode> for Type {
    fn from(element: ScalarMode) -> Self {
        Self::scalar(element)
    }
}

impl From<ScalarIntMode> for Type {
    fn from(int: ScalarIntMode) -> Self {
        Self::scalar(int.into())
    }
}

impl From<ScalarFloatMode> for Type {
    fn from(format: ScalarFloatMode) -> Self {
        Self::scalar(format.into())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.scalable) {
            (0, _) => match self.array {
                Some(shape) => write!(f, "{}{shape}", self.element),
                None => self.element.fmt(f),
            },
            (lanes, false) => write!(f, "{}x{lanes}", self.element),
            (lanes, true) => write!(f, "{}x{lanes}n", self.element),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Type {
    type Err = InvalidType;

    fn from_str(name: &str) -> Result<Self, InvalidType> {
        let scalar = |name| ScalarMode::from_name(name).ok_or(InvalidType::UnknownName);
        let Some((element, shape)) = name.split_once('x') else {
            return scalar(name).map(Self::scalar);
        };
        let element = scalar(element)?;
        let digits = shape.strip_suffix('n').unwrap_or(shape);
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(InvalidType::UnknownName);
        }
        let lanes = digits.parse().map_err(|_| InvalidType::LaneCount)?;
        if digits == shape { Self::fixed(element, lanes) } else { Self::scalable(element, lanes) }
    }
}
