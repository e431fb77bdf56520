//! Scalars, vectors and arrays.

use std::fmt;
use std::sync::Arc;

use samebits_fpenv::Float;
use samebits_types::{ByteOrder, ScalarMode};
use smallvec::SmallVec;

use crate::Error;
use crate::error::require;
use crate::lane::Lane;
use crate::packed::Packed;

/// A scalar, a vector or an array. A vector can be passed for an array of one dimension.
///
/// `==` compares bits and lengths. `{}` prints its elements as numbers and `{:x}` as `0x…` bits, joined by commas. With
/// `{:#}` or `{:#x}`, a `/` ends each row of a matrix but the last. Cloning an array copies none of it.
#[derive(Clone)]
pub struct Value {
    element: ScalarMode,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Lanes(SmallVec<[Lane; 1]>),
    Array(Arc<Packed>, Box<[usize]>),
}

impl Value {
    /// The value whose lanes have these bits. Bits beyond the element's width are dropped.
    pub fn from_bits(element: impl Into<ScalarMode>, lanes: impl IntoIterator<Item = u64>) -> Self {
        let element = element.into();
        Self {
            element,
            data: Data::Lanes(
                lanes.into_iter().map(|bits| Lane::from(bits & element.mask())).collect(),
            ),
        }
    }

    /// The array whose elements are in `bytes`, by rows. It fails unless those are as many as `lengths` need.
    pub fn from_bytes(
        element: impl Into<ScalarMode>,
        lengths: &[usize],
        bytes: &[u8],
        order: ByteOrder,
    ) -> Result<Self, Error> {
        let element = element.into();
        require!(
            bytes.len().is_multiple_of(element.size() as usize),
            Arguments,
            "{} bytes are no whole number of {element}",
            bytes.len()
        );
        Self::from_packed(Packed::from_bytes(element, bytes, order).into(), &[])
            .with_lengths(lengths)
    }

    /// The same elements, by rows, as an array with these `lengths`. It fails unless they are as many as those need.
    pub fn with_lengths(&self, lengths: &[usize]) -> Result<Self, Error> {
        let (count, needed) =
            (self.count(), lengths.iter().fold(1, |all: usize, &it| all.saturating_mul(it)));
        require!(
            count == needed,
            Arguments,
            "an array with the lengths {lengths:?} cannot have {count} elements"
        );
        Ok(Self::from_packed(self.packed(), lengths))
    }

    pub(crate) fn from_lanes(element: ScalarMode, lanes: &[Lane]) -> Self {
        Self { element, data: Data::Lanes(lanes.into()) }
    }

    pub(crate) fn from_packed(packed: Arc<Packed>, lengths: &[usize]) -> Self {
        Self { element: packed.element, data: Data::Array(packed, lengths.into()) }
    }

    pub(crate) fn packed(&self) -> Arc<Packed> {
        if let Data::Array(packed, _) = &self.data {
            return Arc::clone(packed);
        }
        let mut packed = Packed::zeros(self.element, self.count());
        self.lanes().enumerate().for_each(|(index, lane)| packed.set(index, lane));
        packed.into()
    }

    fn count(&self) -> usize {
        match &self.data {
            Data::Lanes(lanes) => lanes.len(),
            Data::Array(packed, _) => packed.len,
        }
    }

    pub(crate) fn lanes(&self) -> impl ExactSizeIterator<Item = Lane> {
        (0..self.count()).map(|index| match &self.data {
            Data::Lanes(lanes) => lanes[index],
            Data::Array(packed, _) => packed.get(index),
        })
    }

    pub(crate) fn has_nondet(&self) -> bool {
        match &self.data {
            Data::Lanes(lanes) => lanes.iter().any(|lane| lane.nondet != 0),
            Data::Array(packed, _) => packed.has_nondet(),
        }
    }

    /// The type of its elements.
    pub fn element(&self) -> ScalarMode {
        self.element
    }

    /// The length of each dimension of an array. For any other value it is the number of lanes.
    pub fn lengths(&self) -> Vec<usize> {
        match &self.data {
            Data::Lanes(lanes) => vec![lanes.len()],
            Data::Array(_, lengths) => lengths.to_vec(),
        }
    }

    /// The bits of each lane, or of each element by rows.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> {
        self.lanes().map(|lane| lane.bits)
    }

    /// Its elements as they lie in the memory of a machine with this byte order.
    pub fn to_bytes(&self, order: ByteOrder) -> Vec<u8> {
        self.packed().to_bytes(order)
    }

    fn is_shaped_like(&self, other: &Self) -> bool {
        let are_vectors = matches!((&self.data, &other.data), (Data::Lanes(_), Data::Lanes(_)));
        self.element == other.element
            && self.count() == other.count()
            && (are_vectors || self.lengths() == other.lengths())
    }

    /// Whether `other` has the same bits, apart from any that depend on a machine's choice of NaN
    /// in `self`. Only the reference engine tracks those.
    pub fn admits(&self, other: &Self) -> bool {
        let fits = |(own, other): (Lane, Lane)| (own.bits ^ other.bits) & !own.nondet == 0;
        self.is_shaped_like(other) && self.lanes().zip(other.lanes()).all(fits)
    }

    fn write_lanes(&self, f: &mut fmt::Formatter<'_>, text: impl Fn(u64) -> String) -> fmt::Result {
        let row = self.lengths().pop().filter(|_| f.alternate()).unwrap_or(usize::MAX);
        let mut all = String::from(if self.count() == 0 { "empty" } else { "" });
        for (index, bits) in self.bits().enumerate() {
            all.extend((index > 0).then(|| if index % row == 0 { '/' } else { ',' }));
            all += &text(bits);
        }
        f.pad(&all)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.is_shaped_like(other) && self.bits().eq(other.bits())
    }
}

impl Eq for Value {}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_lanes(f, |bits| match self.element {
            ScalarMode::Float(format) => Float::from_bits(format, bits).to_string(),
            ScalarMode::Int(int) => int.value_of(bits).to_string(),
            _ => (bits != 0).to_string(),
        })
    }
}

impl fmt::LowerHex for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.element.precision().div_ceil(4) as usize;
        self.write_lanes(f, |bits| format!("0x{bits:0digits$x}"))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self:#x}", self.element)
    }
}

impl From<Float> for Value {
    fn from(value: Float) -> Self {
        Self::from_bits(value.format(), [value.bits()])
    }
}

macro_rules! natives {
    ($($native:ty: $element:ident, $bits:expr;)*) => {$(
        impl From<$native> for Value {
            fn from(value: $native) -> Self {
                Self::from_bits(samebits_types::$element, [$bits(value) as u64])
            }
        }

        /// An array of one dimension.
        impl From<&[$native]> for Value {
            fn from(values: &[$native]) -> Self {
                let mut packed = Packed::zeros(samebits_types::$element.into(), values.len());
                (0..).zip(values).for_each(|(index, &it)| packed.set(index, Lane::from($bits(it) as u64)));
                Self::from_packed(packed.into(), &[values.len()])
            }
        }
    )*};
}

natives! {
    bool: BOOL, u8::from;
    i8: I8, i8::cast_unsigned;
    i16: I16, i16::cast_unsigned;
    i32: I32, i32::cast_unsigned;
    i64: I64, i64::cast_unsigned;
    u8: U8, u8::from;
    u16: U16, u16::from;
    u32: U32, u32::from;
    u64: U64, u64::from;
    f32: F32, f32::to_bits;
    f64: F64, f64::to_bits;
}
