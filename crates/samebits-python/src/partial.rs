//! Sums that are not rounded yet, so that they can be merged in any order and on any machine.

use std::num::NonZeroU64;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use samebits_graph::fpenv::{Accumulator, Float};
use samebits_graph::types::ScalarFloatMode;

use crate::buffer::{Bytes, elements, elements_mut, invalid, require_length};
use crate::element::{Element, by_size};
use crate::threads::{each_part, part_length};

const LEAST_TERMS: usize = 1 << 15;

pub fn accumulate<T: Element>(terms: &[T]) -> Accumulator {
    let (length, mut sum) = (part_length(terms.len(), LEAST_TERMS), Accumulator::new());
    if length >= terms.len() {
        samebits_run::float_mode::in_default_mode(|| T::add_all(terms, &mut sum));
        return sum;
    }
    let mut parts = Vec::from_iter(terms.chunks(length).map(|terms| (terms, Accumulator::new())));
    each_part(&mut parts, 1, |_, part| T::add_all(part[0].0, &mut part[0].1));
    parts.iter().for_each(|part| sum.merge(&part.1));
    sum
}

/// The mean of nothing is NaN.
pub fn rounded(sum: &Accumulator, divisor: u64, format: ScalarFloatMode) -> Float {
    NonZeroU64::new(divisor)
        .map_or(Float::from_f64(format, f64::NAN), |it| sum.round_quotient(it, format))
}

/// The exact sum of each of so many `rows` of `x`, as the bytes of an accumulator.
#[pyfunction]
pub fn partials(
    py: Python<'_>,
    size: usize,
    x: Bytes,
    rows: usize,
    length: usize,
) -> PyResult<Vec<Vec<u8>>> {
    fn of<T: Element>(x: &Bytes, rows: usize, length: usize) -> PyResult<Vec<Vec<u8>>> {
        let x = elements::<T>(x)?;
        require_length(x.len(), &[rows, length])?;
        Ok((0..rows).map(|row| accumulate(&x[row * length..][..length]).to_bytes()).collect())
    }
    py.detach(|| by_size!(size, of(&x, rows, length)))
}

fn read(bytes: &[u8]) -> PyResult<Accumulator> {
    Accumulator::from_bytes(bytes).map_err(invalid)
}

/// Merges each run of `length` partial sums.
#[pyfunction]
pub fn merge_partials(
    sums: Vec<PyBackedBytes>,
    length: std::num::NonZeroUsize,
) -> PyResult<Vec<Vec<u8>>> {
    let merge = |run: &[PyBackedBytes]| {
        let mut all = Accumulator::new();
        run.iter().try_for_each(|part| read(part).map(|part| all.merge(&part)))?;
        Ok(all.to_bytes())
    };
    sums.chunks(length.get()).map(merge).collect()
}

/// Rounds each partial sum over `divisor` into `out`.
#[pyfunction]
pub fn round_partials(
    size: usize,
    sums: Vec<PyBackedBytes>,
    divisor: u64,
    mut out: Bytes,
) -> PyResult<()> {
    fn to<T: Element>(sums: &[PyBackedBytes], divisor: u64, out: &mut Bytes) -> PyResult<()> {
        let out = elements_mut::<T>(out)?;
        require_length(out.len(), &[sums.len()])?;
        let round = |(out, sum): (&mut T, &PyBackedBytes)| {
            read(sum).map(|it| *out = T::from_float(rounded(&it, divisor, T::FORMAT)))
        };
        out.iter_mut().zip(sums).try_for_each(round)
    }
    by_size!(size, to(&sums, divisor, &mut out))
}
