//! What a kernel declares: attributes, parameters and private slots.

use hashbrown::HashSet;
use samebits_fpenv::{DenormalModes, Float};
use samebits_types::{Extent, Layout, Poly, ScalarMode, Type};

use crate::error::require;
use crate::{Error, Literal, MAX_ALIGNMENT};

/// What gives a kernel's operations their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    layout: Layout,
    denormals: DenormalModes,
    strict: bool,
}

impl Attributes {
    /// These attributes with another layout. The default is portable.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// These attributes with other denormal modes. The default is `ieee`.
    #[must_use]
    pub fn with_denormals(self, denormals: impl Into<DenormalModes>) -> Self {
        Self { denormals: denormals.into(), ..self }
    }

    /// These attributes, observing exceptions or not. The default is not to.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// What the kernel assumes about byte order.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How subnormals are flushed.
    pub fn denormals(&self) -> DenormalModes {
        self.denormals
    }

    /// Whether the exceptions raised are part of the result.
    pub fn is_strict(&self) -> bool {
        self.strict
    }
}

/// An inclusive range of numbers of one type. It never holds a NaN, and holds both zeros or neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    element: ScalarMode,
    low: u64,
    high: u64,
}

/// The place of a number on its type's ordered line.
fn rank(element: ScalarMode, bits: u64) -> Option<i128> {
    match element {
        ScalarMode::Int(int) => Some(int.value_of(bits)),
        ScalarMode::Float(format) if !format.is_nan(bits) => Some(format.rank(bits).into()),
        _ => None,
    }
}

impl Bounds {
    /// The bits of the least value.
    pub fn low(self) -> u64 {
        self.low
    }

    /// The bits of the greatest value.
    pub fn high(self) -> u64 {
        self.high
    }

    /// Whether the value with these bits is in the range.
    pub fn contains(self, bits: u64) -> bool {
        let rank = |bits| rank(self.element, bits);
        (rank(self.low)..=rank(self.high)).contains(&rank(bits))
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [low, high] = [self.low, self.high].map(|bits| match self.element {
            ScalarMode::Float(format) => Float::from_bits(format, bits).to_string(),
            other => rank(other, bits).unwrap_or_default().to_string(),
        });
        write!(f, "[{low}, {high}]")
    }
}

/// A kernel's parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    name: String,
    ty: Type,
    bounds: Option<Bounds>,
    uniform: bool,
}

impl Param {
    /// A parameter that takes any value of its type.
    pub fn new(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self { name: name.into(), ty: ty.into(), bounds: None, uniform: false }
    }

    /// This parameter, with the precondition that every lane is from `low` to `high`.
    pub fn with_bounds(
        self,
        low: impl Into<Literal>,
        high: impl Into<Literal>,
    ) -> Result<Self, Error> {
        let element = self.ty.element();
        require!(
            element.is_number(),
            Signature,
            "only a number can have bounds, and `{}` is {element}",
            self.name
        );
        let padding = element.float().map_or(0, |format| format.padding_mask());
        let bounds = Bounds {
            element,
            low: low.into().bits_in(element)? & !padding,
            high: high.into().bits_in(element)? & !padding,
        };
        let (low, high) = (rank(element, bounds.low), rank(element, bounds.high));
        require!(low.is_some() && high.is_some(), Signature, "a bound cannot be NaN");
        require!(
            low <= high,
            Signature,
            "the bounds {bounds} are empty; the lower one comes first"
        );
        Ok(Self { bounds: Some(bounds), ..self })
    }

    /// This parameter, passed by value rather than as an array when the kernel is mapped.
    #[must_use]
    pub fn uniform(self) -> Self {
        Self { uniform: true, ..self }
    }

    /// This parameter with the lanes of `shape`. Its element type and bounds stay.
    #[must_use]
    pub fn with_shape(self, shape: Type) -> Self {
        let is_pointer = self.ty.element().pointer().is_some();
        Self {
            ty: if is_pointer { self.ty } else { shape.with_element(self.ty.element()) },
            ..self
        }
    }

    /// The named lengths of `params`, in order of first use.
    pub fn lengths(params: &[Self]) -> Vec<&'static str> {
        let mut seen = HashSet::new();
        let named = |extent: &Extent| match *extent {
            Extent::Named(name) => seen.insert(name).then_some(name),
            Extent::Fixed(_) => None,
        };
        params.iter().flat_map(|param| param.ty.extents()).filter_map(named).collect()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The precondition on its unflushed argument.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    /// Whether it is passed by value when the kernel is mapped.
    pub fn is_uniform(&self) -> bool {
        self.uniform
    }
}

/// A piece of private memory that lasts for one call, and starts uninitialised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    size: Poly,
    alignment: u32,
}

impl Slot {
    /// A slot of `size` bytes that starts at a multiple of `alignment`.
    pub fn new(size: impl Into<Poly>, alignment: u32) -> Result<Self, Error> {
        let size = size.into();
        let is_valid =
            size.known_gt(0) && size.coefficients().iter().all(|&c| c <= u32::MAX.into());
        require!(is_valid, Signature, "a slot's size must be positive and below 4 GiB, not {size}");
        require!(
            alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            Signature,
            "an alignment is a power of two up to {MAX_ALIGNMENT}, not {alignment}"
        );
        Ok(Self { size, alignment })
    }

    /// A slot for one value of `ty`, aligned for its lanes.
    pub fn for_type(ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        Self { size: ty.size(), alignment: ty.element().size() }
    }

    /// Its size in bytes.
    pub fn size(self) -> Poly {
        self.size
    }

    /// Its alignment in bytes.
    pub fn alignment(self) -> u32 {
        self.alignment
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let is_valid = starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    require!(is_valid, Signature, "{name:?} is not a name; use ASCII letters, digits and `_`");
    Ok(())
}
