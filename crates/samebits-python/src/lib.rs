//! The native part of the Python package. The package checks shapes and types, and hands over plain bytes.

#![cfg(feature = "extension")]

mod buffer;
mod call;
mod element;
mod elementwise;
mod kernel;
mod matmul;
mod numpy;
mod partial;
mod reduce;
mod sweep;
mod threads;

use pyo3::prelude::*;

mod halves {
    include!(concat!(env!("OUT_DIR"), "/halves.rs"));
}

mod reductions {
    include!(concat!(env!("OUT_DIR"), "/reductions.rs"));
}

/// Keeps later calls to vectors of at most so many bits, and gives the width that is then in use.
#[pyfunction]
fn limit_simd(bits: u32) -> u32 {
    halves::simd::limit(bits);
    reductions::simd::limit(bits);
    samebits_libm::simd::limit(bits);
    simd_bits()
}

#[pyfunction]
fn simd_bits() -> u32 {
    samebits_libm::simd::bits()
}

/// Calls `function` with flushing off, for the casts that NumPy does.
#[pyfunction]
fn in_default_mode<'py>(function: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    samebits_run::float_mode::in_default_mode(|| function.call0())
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        in_default_mode,
        kernel::{Kernel, parse, round_numbers},
        limit_simd,
        matmul::matmul,
        partial::{merge_partials, partials, round_partials},
        reduce::{dots, sums},
        simd_bits,
        sweep::sweep,
        threads::{get_num_threads, set_num_threads},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("version", env!("CARGO_PKG_VERSION"))?;
        crate::elementwise::add_ufuncs(module)
    }
}
