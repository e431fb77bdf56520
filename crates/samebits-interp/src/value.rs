//! Arguments and results.

use std::fmt;

use samebits_fpenv::Float;
use samebits_graph::Param;
use samebits_types::ScalarMode;
use smallvec::SmallVec;

use crate::Error;
use crate::error::require;

/// One lane: its bits, and which of them another machine might have chosen otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lane {
    pub bits: u64,
    pub nondet: u64,
}

impl From<u64> for Lane {
    fn from(bits: u64) -> Self {
        Self { bits, nondet: 0 }
    }
}

/// A scalar or a vector. `==` compares bits. `{}` prints its lanes as numbers and `{:x}` as `0x…`
/// bits, joined by commas.
#[derive(Clone, Eq)]
pub struct Value {
    element: ScalarMode,
    pub(crate) lanes: SmallVec<[Lane; 1]>,
}

impl Value {
    /// The value whose lanes have these bits. Bits beyond the element's width are dropped.
    pub fn from_bits(element: impl Into<ScalarMode>, lanes: impl IntoIterator<Item = u64>) -> Self {
        let element = element.into();
        Self {
            element,
            lanes: lanes.into_iter().map(|bits| Lane::from(bits & element.mask())).collect(),
        }
    }

    pub(crate) fn from_lanes(element: ScalarMode, lanes: &[Lane]) -> Self {
        Self { element, lanes: lanes.into() }
    }

    /// The type of its lanes.
    pub fn element(&self) -> ScalarMode {
        self.element
    }

    /// The bits of each lane.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> {
        self.lanes.iter().map(|lane| lane.bits)
    }

    /// Whether `other` has the same bits, apart from any that depend on a machine's choice of NaN
    /// in `self`. Only the reference engine tracks those.
    pub fn admits(&self, other: &Self) -> bool {
        let fits = |(own, other): (&Lane, &Lane)| (own.bits ^ other.bits) & !own.nondet == 0;
        self.element == other.element
            && self.lanes.len() == other.lanes.len()
            && self.lanes.iter().zip(&other.lanes).all(fits)
    }

    fn write_lanes(&self, f: &mut fmt::Formatter<'_>, text: impl Fn(u64) -> String) -> fmt::Result {
        f.pad(&self.bits().map(text).collect::<Vec<_>>().join(","))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.element == other.element && self.bits().eq(other.bits())
    }
}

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
        write!(f, "{} {self:x}", self.element)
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

/// What is passed for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A number, a `bool` or a vector.
    Value(Value),
    /// A pointer to the start of a new buffer with these bytes. It is 128-byte aligned.
    Buffer(Vec<u8>),
    /// A pointer into a buffer that was passed before it.
    Alias {
        /// Which buffer, counting only buffers and from 0.
        buffer: usize,
        /// How many bytes into it.
        offset: u64,
    },
}

impl<T: Into<Value>> From<T> for Argument {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

/// Prints as on the command line. An alias names its buffer by number.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "{value:x}"),
            Self::Buffer(bytes) => {
                f.write_str("hex:")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Alias { buffer, offset } => write!(f, "alias:{buffer}+{offset}"),
        }
    }
}

impl Argument {
    /// Checks that `arguments` can be passed for `params`.
    pub fn check_all(params: &[Param], arguments: &[Self], vscale: u32) -> Result<(), Error> {
        let (wanted, given) = (params.len(), arguments.len());
        require!(wanted == given, Arguments, "the kernel takes {wanted} arguments, not {given}");
        let mut buffers = Vec::new();
        for (param, argument) in params.iter().zip(arguments) {
            let (name, ty) = (param.name(), param.ty());
            let is_value = matches!(argument, Self::Value(_));
            require!(
                is_value == ty.element().pointer().is_none(),
                Arguments,
                "`{name}` is {ty}, so it takes a {}",
                if is_value { "buffer" } else { "value" }
            );
            match argument {
                Self::Buffer(_) => buffers.push(ty),
                Self::Alias { buffer, .. } => require!(
                    buffers.get(*buffer) == Some(&ty),
                    Arguments,
                    "there is no {ty} buffer {buffer} before `{name}`"
                ),
                Self::Value(value) => {
                    let (lanes, given) = (ty.lanes_at(vscale), value.lanes.len());
                    require!(
                        value.element == ty.element(),
                        Arguments,
                        "`{name}` is {ty}, not {}",
                        value.element
                    );
                    require!(lanes == given, Arguments, "`{name}` has {lanes} lanes, not {given}");
                    value.bits().try_for_each(|bits| check_bounds(param, bits))?;
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn check_bounds(param: &Param, bits: u64) -> Result<(), Error> {
    if let Some(bounds) = param.bounds() {
        let value = Value::from_bits(param.ty().element(), [bits]);
        require!(
            bounds.contains(bits),
            Bounds,
            "`{}` is {value}, which is outside its bounds {bounds}",
            param.name()
        );
    }
    Ok(())
}
