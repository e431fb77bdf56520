//! Machine modes, and checked conversions between their general and specific types.

use core::fmt;

use crate::{Poly, ScalarFloatMode, ScalarIntMode, ScalarMode, Type};

/// A pair of floats, real part first. Its size is a plain number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComplexMode(ScalarFloatMode);

impl ComplexMode {
    /// A pair of `f16`.
    pub const F16: Self = Self(ScalarFloatMode::F16);
    /// A pair of `f32`.
    pub const F32: Self = Self(ScalarFloatMode::F32);
    /// A pair of `f64`.
    pub const F64: Self = Self(ScalarFloatMode::F64);

    /// A pair of `part`.
    pub const fn new(part: ScalarFloatMode) -> Self {
        Self(part)
    }

    /// The type of the real and the imaginary part.
    pub const fn part(self) -> ScalarFloatMode {
        self.0
    }

    /// The width in bytes.
    pub const fn size(self) -> u32 {
        2 * self.0.size()
    }

    /// The width in bits.
    pub const fn bit_size(self) -> u32 {
        2 * self.0.bit_size()
    }
}

/// A [`Type`] that is known to be a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorMode(Type);

impl From<VectorMode> for Type {
    fn from(vector: VectorMode) -> Self {
        vector.0
    }
}

/// Anything that a register can hold. It may be a scalable vector, so its sizes are polynomials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MachineMode {
    /// One value.
    Scalar(ScalarMode),
    /// A complex number, which counts as two lanes.
    Complex(ComplexMode),
    /// A fixed or scalable vector.
    Vector(VectorMode),
}

impl MachineMode {
    /// The type of one lane or part.
    pub const fn element(self) -> ScalarMode {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Complex(complex) => ScalarMode::Float(complex.part()),
            Self::Vector(vector) => vector.0.element(),
        }
    }

    /// The number of lanes or parts.
    pub fn lanes(self) -> Poly {
        match self {
            Self::Scalar(_) => 1.into(),
            Self::Complex(_) => 2.into(),
            Self::Vector(vector) => vector.0.lanes(),
        }
    }

    /// The number of bytes that it occupies.
    pub fn size(self) -> Poly {
        self.lanes() * i64::from(self.element().size())
    }

    /// The number of bits that it occupies.
    pub fn bit_size(self) -> Poly {
        self.size() * 8
    }

    /// The number of bits that carry the value.
    pub fn precision(self) -> Poly {
        self.lanes() * i64::from(self.element().precision())
    }
}

impl fmt::Display for MachineMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Complex(complex) => write!(f, "complex {}", complex.part()),
            Self::Vector(vector) => vector.0.fmt(f),
        }
    }
}

/// A class of machine modes. Any mode converts to any class, with a check.
///
/// ```
/// use samebits_types::{I64, Mode, ScalarIntMode, ScalarMode, Type};
///
/// let vector = Type::fixed(I64, 2)?;
/// assert!(!vector.is_a::<ScalarMode>());
/// assert_eq!(vector.element().as_a::<ScalarIntMode>().bit_size(), 64);
/// # Ok::<(), samebits_types::InvalidType>(())
/// ```
pub trait Mode: Copy + Into<MachineMode> {
    /// `mode` as a member of this class, if it is one.
    fn from_machine_mode(mode: MachineMode) -> Option<Self>;

    /// This mode as a `T`, if it is one.
    fn dyn_cast<T: Mode>(self) -> Option<T> {
        T::from_machine_mode(self.into())
    }

    /// Whether this mode is a `T`.
    fn is_a<T: Mode>(self) -> bool {
        self.dyn_cast::<T>().is_some()
    }

    /// This mode as a `T`.
    ///
    /// # Panics
    /// If it is not one. [`dyn_cast`](Self::dyn_cast) is the checked form.
    #[track_caller]
    fn as_a<T: Mode>(self) -> T {
        match self.dyn_cast() {
            Some(mode) => mode,
            None => panic!("{} is not a {}", self.into(), core::any::type_name::<T>()),
        }
    }
}

impl Mode for MachineMode {
    fn from_machine_mode(mode: MachineMode) -> Option<Self> {
        Some(mode)
    }
}

/// Makes `$class` the class of the machine modes that look like `$shape`.
macro_rules! mode_class {
    ($class:ty, $mode:ident => $($shape:tt)*) => {
        impl From<$class> for MachineMode {
            fn from($mode: $class) -> Self {
                $($shape)*
            }
        }

        impl Mode for $class {
            fn from_machine_mode(general: MachineMode) -> Option<Self> {
                if let $($shape)* = general { Some($mode) } else { None }
            }
        }
    };
}

mode_class!(ScalarMode, mode => MachineMode::Scalar(mode));
mode_class!(ScalarIntMode, mode => MachineMode::Scalar(ScalarMode::Int(mode)));
mode_class!(ScalarFloatMode, mode => MachineMode::Scalar(ScalarMode::Float(mode)));
mode_class!(ComplexMode, mode => MachineMode::Complex(mode));
mode_class!(VectorMode, mode => MachineMode::Vector(mode));

impl From<Type> for MachineMode {
    fn from(ty: Type) -> Self {
        if ty.is_vector() { Self::Vector(VectorMode(ty)) } else { Self::Scalar(ty.element()) }
    }
}

impl Mode for Type {
    fn from_machine_mode(mode: MachineMode) -> Option<Self> {
        match mode {
            MachineMode::Scalar(scalar) => Some(scalar.into()),
            MachineMode::Vector(vector) => Some(vector.into()),
            MachineMode::Complex(_) => None,
        }
    }
}
