//! Stacks of matrix products.

use pyo3::prelude::*;

use crate::buffer::{Bytes, elements, elements_mut, require_length};
use crate::element::{Element, by_size};
use crate::reduce::{LEAST_TERMS, dots_with};
use crate::threads::{each_part, get_num_threads, part_length};

/// With fewer rows than this, packing the other matrix takes longer than reading it once for each.
const FEW_ROWS: usize = 4;

/// The product of each `m` by `k` matrix of `a` and `k` by `n` matrix of `b`. Either may be one matrix for all.
/// With `is_transposed`, each of `b` lies column by column.
#[pyfunction]
pub fn matmul(
    py: Python<'_>,
    size: usize,
    a: Bytes,
    b: Bytes,
    mut out: Bytes,
    shape: [usize; 3],
    is_transposed: bool,
) -> PyResult<()> {
    py.detach(|| by_size!(size, stack(&a, &b, &mut out, shape, is_transposed)))
}

fn stack<T: Element>(
    a: &Bytes,
    b: &Bytes,
    out: &mut Bytes,
    [m, k, n]: [usize; 3],
    is_transposed: bool,
) -> PyResult<()> {
    let (a, b, out) = (elements::<T>(a)?, elements::<T>(b)?, elements_mut::<T>(out)?);
    if out.is_empty() {
        return Ok(());
    }
    let count = out.len() / m.saturating_mul(n).max(1);
    require_length(out.len(), &[count, m, n])?;
    let step = |all: &[T], size: usize| match require_length(all.len(), &[size]) {
        Ok(()) => Ok(0),
        Err(_) => require_length(all.len(), &[count, size]).map(|()| size),
    };
    let (a_step, b_step) = (step(a, m.saturating_mul(k))?, step(b, k.saturating_mul(n))?);
    let matrices = part_length(count, LEAST_TERMS.div_ceil((m * n).saturating_mul(k).max(1)));
    each_part(out, matrices * m * n, |start, out| {
        for (index, out) in (start / (m * n)..).zip(out.chunks_mut(m * n)) {
            product(
                &a[index * a_step..][..m * k],
                &b[index * b_step..][..k * n],
                out,
                [m, k, n],
                is_transposed,
            );
        }
    });
    Ok(())
}

fn product<T: Element>(
    a: &[T],
    b: &[T],
    out: &mut [T],
    [m, k, n]: [usize; 3],
    is_transposed: bool,
) {
    if (is_transposed && m < FEW_ROWS) || n == 1 {
        return match n {
            1 => dots_with(a, b, out),
            _ => out
                .chunks_mut(n)
                .enumerate()
                .for_each(|(row, out)| dots_with(b, &a[row * k..][..k], out)),
        };
    }
    let kernel = if is_transposed { T::MATMUL_TRANSPOSED } else { T::MATMUL };
    // Each part packs all of `b`, so there is only one for each thread.
    let least =
        (8 * LEAST_TERMS).div_ceil((k * n).max(1)).max(m / get_num_threads()).max(2 * FEW_ROWS);
    each_part(out, part_length(m, least) * n, |start, out| {
        let rows = out.len() / n;
        kernel(&a[start / n * k..][..rows * k], b, out, rows, k, n)
    });
}
