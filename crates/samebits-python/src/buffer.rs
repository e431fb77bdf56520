//! The memory of NumPy arrays, which the package passes as flat arrays of bytes.

use bytemuck::Pod;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Bytes = PyBuffer<u8>;

pub fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn require(holds: bool, message: &str) -> PyResult<()> {
    if holds { Ok(()) } else { Err(invalid(message)) }
}

/// Fails unless `length` is the product of `dimensions`.
pub fn require_length(length: usize, dimensions: &[usize]) -> PyResult<()> {
    let product = dimensions.iter().fold(1, |product: usize, &it| product.saturating_mul(it));
    require(length == product, "an array does not have the elements that its shape needs")
}

fn is_usable<T>(buffer: &Bytes) -> bool {
    buffer.is_c_contiguous()
        && buffer.buf_ptr().cast::<T>().is_aligned()
        && buffer.len_bytes().is_multiple_of(size_of::<T>())
}

#[allow(unsafe_code)]
pub fn elements<T: Pod>(buffer: &Bytes) -> PyResult<&[T]> {
    if buffer.len_bytes() == 0 {
        return Ok(&[]);
    }
    require(is_usable::<T>(buffer), "an array is not contiguous and aligned")?;
    // SAFETY: the buffer keeps that much aligned memory alive. As with NumPy's own functions, a program must not write
    // to an array from one thread while another computes with it.
    Ok(unsafe {
        std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes() / size_of::<T>())
    })
}

#[allow(unsafe_code)]
pub fn elements_mut<T: Pod>(buffer: &mut Bytes) -> PyResult<&mut [T]> {
    if buffer.len_bytes() == 0 {
        return Ok(&mut []);
    }
    require(
        is_usable::<T>(buffer) && !buffer.readonly(),
        "an output is not contiguous, aligned and writable",
    )?;
    // SAFETY: as above. The package passes as an output only an array that it has just made, so nothing overlaps it.
    Ok(unsafe {
        std::slice::from_raw_parts_mut(buffer.buf_ptr().cast(), buffer.len_bytes() / size_of::<T>())
    })
}
