//! Scalar and vector types, float formats, machine modes and polynomial sizes.
//!
//! A scalable vector's size is not a number but a polynomial in the run-time vector length, so
//! questions about it come in "maybe" and "known" forms. Scalars have their own types, whose sizes
//! are plain integers.
//!
//! ```
//! use samebits_types::{F32, Mode, Poly, ScalarFloatMode, Type};
//!
//! let vector: Type = "f32x4n".parse()?;
//! assert_eq!(vector.size(), Poly::new([16, 16]));
//! assert!(vector.size().known_ge(16) && vector.size().maybe_gt(64));
//!
//! assert_eq!(vector.element().dyn_cast::<ScalarFloatMode>(), Some(F32));
//! assert_eq!((F32.size(), F32.significand_bits(), F32.exponent_bias()), (4, 24, 127));
//! # Ok::<(), samebits_types::InvalidType>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

mod float;
mod int;
mod layout;
mod mode;
mod poly;
mod scalar;
mod shape;
mod value_type;

pub use float::{ScalarFloatMode, Specials};
pub use int::ScalarIntMode;
pub use layout::{AddressSpace, ByteOrder, Layout, UnknownName};
pub use mode::{ComplexMode, MachineMode, Mode, VectorMode};
pub use poly::{Coefficient, Poly, PolyInt, PolyRange};
pub use scalar::{BOOL, GLOBAL, PRIVATE, ScalarMode};
pub use shape::{Extent, Shape};
pub use value_type::{InvalidType, MAX_LANES, Type};

pub use ScalarFloatMode::{
    BF16, F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0FNU, F16,
    F32, F64,
};
pub use ScalarIntMode::{I8, I16, I32, I64, U8, U16, U32, U64};
