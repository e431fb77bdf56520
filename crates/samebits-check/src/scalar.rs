//! Rust's primitive types as lanes, for the closures that sweeps and `diff` take.

use std::convert::identity;

use samebits_types::{BOOL, F32, F64, I8, I16, I32, I64, ScalarMode, U8, U16, U32, U64};

/// A primitive integer, `f32`, `f64` or `bool`.
pub trait Scalar: Copy {
    #[doc(hidden)]
    fn element() -> ScalarMode;
    #[doc(hidden)]
    fn from_word(bits: u64) -> Self;
    #[doc(hidden)]
    fn to_word(self) -> u64;
}

macro_rules! scalars {
    ($($native:ty: $element:expr, $from:expr, $to:expr;)*) => {$(
        impl Scalar for $native {
            fn element() -> ScalarMode {
                $element.into()
            }

            #[inline]
            fn from_word(bits: u64) -> Self {
                $from(bits as _)
            }

            #[inline]
            fn to_word(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

scalars! {
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
    i8: I8, u8::cast_signed, i8::cast_unsigned;
    i16: I16, u16::cast_signed, i16::cast_unsigned;
    i32: I32, u32::cast_signed, i32::cast_unsigned;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    u8: U8, identity::<u8>, identity;
    u16: U16, identity::<u16>, identity;
    u32: U32, identity::<u32>, identity;
    u64: U64, identity::<u64>, identity;
    bool: BOOL, is_set, u8::from;
}

fn is_set(bits: u8) -> bool {
    bits != 0
}
