//! NumPy's three float types, and the reductions of each.

use std::sync::LazyLock;

use bytemuck::Pod;
use pyo3::PyResult;
use pyo3::exceptions::PyTypeError;
use samebits_graph::fpenv::{Accumulator, Float};
use samebits_graph::types::{F16, F32, F64, ScalarFloatMode, ScalarMode};
use samebits_run::interp::Simd;

use crate::reductions::*;

/// An f16 is its bits.
pub trait Element: Pod + Send + Sync {
    const FORMAT: ScalarFloatMode;
    const SUMS: fn(&[Self], &mut [Self], usize);
    const WIDE_SUMS: fn(&[Self], &mut [f64], usize);
    const DOTS: fn(&[Self], &[Self], &mut [Self], usize);
    const DOTS_WITH: fn(&[Self], &[Self], &mut [Self]);
    const MATMUL: Product<Self>;
    const MATMUL_TRANSPOSED: Product<Self>;

    fn from_float(x: Float) -> Self;

    fn add_all(terms: &[Self], sum: &mut Accumulator);
}

pub type Product<T> = fn(&[T], &[T], &mut [T], usize, usize, usize);

macro_rules! elements {
    ($($ty:ident $format:ident $bits:ident |$terms:ident, $sum:ident| $add:expr,
        $sums:ident $wide:ident $dots:ident $with:ident $matmul:ident $transposed:ident;)*) => {$(
        impl Element for $ty {
            const FORMAT: ScalarFloatMode = $format;
            const SUMS: fn(&[Self], &mut [Self], usize) = $sums;
            const WIDE_SUMS: fn(&[Self], &mut [f64], usize) = $wide;
            const DOTS: fn(&[Self], &[Self], &mut [Self], usize) = $dots;
            const DOTS_WITH: fn(&[Self], &[Self], &mut [Self]) = $with;
            const MATMUL: Product<Self> = $matmul;
            const MATMUL_TRANSPOSED: Product<Self> = $transposed;

            fn from_float(x: Float) -> Self {
                bytemuck::cast(x.bits() as $bits)
            }

            fn add_all($terms: &[Self], $sum: &mut Accumulator) {
                $add
            }
        }
    )*};
}

fn add_slice<T: Copy + Into<f64>>(terms: &[T], sum: &mut Accumulator) {
    static BEST: LazyLock<Simd> = LazyLock::new(Simd::best);
    match samebits_libm::simd::bits() {
        ..256 => sum.add_slice(terms),
        _ => BEST.vectorize(
            #[inline(always)]
            || sum.add_slice(terms),
        ),
    }
}

elements! {
    u16 F16 u16 |terms, sum| sum.extend(terms.iter().map(|&it| Float::from_bits(F16, it.into()))),
        sums_f16 wide_sums_f16 dots_f16 dots_with_f16 matmul_f16 matmul_transposed_f16;
    f32 F32 u32 |terms, sum| add_slice(terms, sum), sums_f32 wide_sums_f32 dots_f32 dots_with_f32 matmul_f32 matmul_transposed_f32;
    f64 F64 u64 |terms, sum| add_slice(terms, sum), sums_f64 wide_sums_f64 dots_f64 dots_with_f64 matmul_f64 matmul_transposed_f64;
}

/// Calls the generic `$function` for the element that has so many bytes.
macro_rules! by_size {
    ($size:expr, $function:ident $arguments:tt) => {
        match $size {
            2 => $function::<u16> $arguments,
            4 => $function::<f32> $arguments,
            _ => $function::<f64> $arguments,
        }
    };
}
pub(crate) use by_size;

/// The float format that the text format calls `name`.
pub fn format_named(name: &str) -> PyResult<ScalarFloatMode> {
    let format = ScalarMode::from_name(name).and_then(ScalarMode::float);
    format.ok_or_else(|| PyTypeError::new_err(format!("{name} is no float type")))
}
