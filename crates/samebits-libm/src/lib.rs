//! The functions of the `libm` crate, correctly rounded. So they give the same bits on every machine, with or without
//! SIMD, and in every release. A NaN that they compute is always the positive quiet one.
//!
//! ```
//! assert_eq!(samebits_libm::atan2f(1.0, 1.0), std::f32::consts::FRAC_PI_4);
//!
//! let (angles, mut sines) = ([0.0, 0.5, 1e30], [0.0; 3]);
//! samebits_libm::slices::sinf(&angles, &mut sines);
//! assert_eq!(sines, angles.map(samebits_libm::sinf));
//!
//! assert_eq!(samebits_libm::sum(&[1e100, 1.0, -1e100]), 1.0);
//! ```
//!
//! It is `no_std`, and has no C and no dependency at run time. On x86-64 it asks the CPU for AVX2, FMA and AVX-512 when
//! it is first called. On WebAssembly it uses SIMD under `-C target-feature=+simd128`.
//!
//! Of `libm`, it lacks the Bessel functions (`j0`, `j1`, `jn`, `y0`, `y1`, `yn` and their f32 forms), the helper type
//! `Libm`, and the unstable functions of `f16` and `f128`. It adds `rsqrt`, `sinpi`, `cospi`, `sum` and `dot`.

#![no_std]

#[cfg(feature = "c")]
extern crate std;

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

pub use kernels::simd;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/how-to/use-it-from-rust.md")]
mod manual {}

/// The same functions on each element of slices, with SIMD. The results go to the last arguments.
pub mod slices {
    pub use crate::kernels::slices::*;
    pub use crate::kernels::{dot, dotf, sum, sumf};
}
