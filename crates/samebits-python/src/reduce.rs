//! Sums, means and dot products of rows.

use pyo3::prelude::*;
use samebits_graph::fpenv::Float;
use samebits_graph::types::F64;

use crate::buffer::{Bytes, elements, elements_mut, require_length};
use crate::element::{Element, by_size};
use crate::partial::{accumulate, rounded};
use crate::threads::{each_part, get_num_threads, part_length};

/// A part with fewer terms than this takes less time than waking a thread.
pub const LEAST_TERMS: usize = 1 << 17;
/// An accumulator takes several times as long as a kernel, so it takes so many threads to gain by splitting one row.
const THREADS_FOR_A_ROW: usize = 8;

/// Gives `work` some of the rows of `length` terms, and room for their results.
fn by_rows<T: Send>(
    out: &mut [T],
    length: usize,
    work: impl Fn(std::ops::Range<usize>, &mut [T]) + Sync,
) {
    let rows = part_length(out.len(), LEAST_TERMS.div_ceil(length.max(1)));
    each_part(out, rows, |start, out| work(start * length..(start + out.len()) * length, out));
}

/// The sum of each row of `x`, or with `is_mean` its mean.
#[pyfunction]
pub fn sums(
    py: Python<'_>,
    size: usize,
    x: Bytes,
    mut out: Bytes,
    length: usize,
    is_mean: bool,
) -> PyResult<()> {
    py.detach(|| by_size!(size, sums_of(&x, &mut out, length, is_mean)))
}

fn sums_of<T: Element>(x: &Bytes, out: &mut Bytes, length: usize, is_mean: bool) -> PyResult<()> {
    let (x, out) = (elements::<T>(x)?, elements_mut::<T>(out)?);
    require_length(x.len(), &[out.len(), length])?;
    let divisor = if is_mean { length as u64 } else { 1 };
    match out {
        [only]
            if (is_mean && T::FORMAT == F64)
                || (length >= 8 * LEAST_TERMS && get_num_threads() >= THREADS_FOR_A_ROW) =>
        {
            *only = T::from_float(rounded(&accumulate(x), divisor, T::FORMAT))
        }
        _ if is_mean => by_rows(out, length, |terms, out| means(&x[terms], out, length)),
        _ => by_rows(out, length, |terms, out| T::SUMS(&x[terms], out, length)),
    }
    Ok(())
}

/// An f64 estimate settles nearly every narrower mean. The rest come from the exact sum.
fn means<T: Element>(x: &[T], out: &mut [T], length: usize) {
    const BLOCK: usize = 256;
    let is_estimated = T::FORMAT != F64 && length > 0;
    for (number, out) in out.chunks_mut(BLOCK).enumerate() {
        let (x, sums) =
            (&x[number * BLOCK * length..][..out.len() * length], &mut [0.0; BLOCK][..out.len()]);
        if is_estimated {
            T::WIDE_SUMS(x, sums, length);
        }
        for (row, (out, sum)) in out.iter_mut().zip(sums).enumerate() {
            // The sum, the quotient and this product each err by at most 2^-53.
            let [low, high] = [-4.0, 4.0].map(|it| {
                Float::from_f64(T::FORMAT, *sum / length as f64 * (1.0 + it * f64::EPSILON))
            });
            *out =
                T::from_float(match is_estimated && !sum.is_nan() && low.bits() == high.bits() {
                    true => low,
                    false => {
                        rounded(&accumulate(&x[row * length..][..length]), length as u64, T::FORMAT)
                    }
                });
        }
    }
}

/// The dot product of each row of `a` with that of `b`, or with its only row.
#[pyfunction]
pub fn dots(
    py: Python<'_>,
    size: usize,
    a: Bytes,
    b: Bytes,
    mut out: Bytes,
    length: usize,
) -> PyResult<()> {
    py.detach(|| by_size!(size, dots_of(&a, &b, &mut out, length)))
}

fn dots_of<T: Element>(a: &Bytes, b: &Bytes, out: &mut Bytes, length: usize) -> PyResult<()> {
    let (a, b, out) = (elements::<T>(a)?, elements::<T>(b)?, elements_mut::<T>(out)?);
    require_length(a.len(), &[out.len(), length])?;
    if b.len() == length {
        dots_with(a, b, out);
    } else {
        require_length(b.len(), &[a.len()])?;
        by_rows(out, length, |terms, out| T::DOTS(&a[terms.clone()], &b[terms], out, length));
    }
    Ok(())
}

pub fn dots_with<T: Element>(rows: &[T], row: &[T], out: &mut [T]) {
    by_rows(out, row.len(), |terms, out| T::DOTS_WITH(&rows[terms], row, out));
}
