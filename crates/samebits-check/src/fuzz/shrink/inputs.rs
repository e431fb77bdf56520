//! Fewer and simpler calls.

use samebits_interp::{Argument, Value};
use samebits_types::Extent;

use crate::batch::Batch;

/// These bits, in the shape of `value`.
pub(super) fn like(value: &Value, bits: impl IntoIterator<Item = u64>) -> Value {
    let flat = Value::from_bits(value.element(), bits);
    flat.with_lengths(&value.lengths()).unwrap_or(flat)
}

/// Each way to drop the first or the last part of one named length, in every call at once.
pub(super) fn shorter_arrays(batch: &Batch) -> Vec<Batch> {
    let shorten = |(name, way): (&'static str, usize)| {
        let kept = |length: usize| {
            [0..length / 2, length / 2..length, 0..length.saturating_sub(1), length.min(1)..length]
                [way]
                .clone()
        };
        let mut other = batch.clone();
        for (argument, param) in
            other.calls.iter_mut().flat_map(|call| call.iter_mut().zip(batch.kernel.params()))
        {
            let (Argument::Value(value), true) = (argument, param.ty().is_array()) else {
                continue;
            };
            let range = |(&extent, length): (&Extent, usize)| {
                if extent == name.into() { kept(length) } else { 0..length }
            };
            let (lengths, ranges) = (
                value.lengths(),
                Vec::from_iter(param.ty().extents().iter().zip(value.lengths()).map(range)),
            );
            let is_kept = |&(index, _): &(usize, u64)| match ranges[..] {
                [ref rows, ref columns] => {
                    rows.contains(&(index / lengths[1])) && columns.contains(&(index % lengths[1]))
                }
                _ => ranges.iter().all(|it| it.contains(&index)),
            };
            let flat = Value::from_bits(
                value.element(),
                value.bits().enumerate().filter(is_kept).map(|it| it.1),
            );
            *value = flat
                .with_lengths(&Vec::from_iter(ranges.iter().map(ExactSizeIterator::len)))
                .unwrap_or(flat);
        }
        other
    };
    batch
        .kernel
        .lengths()
        .into_iter()
        .flat_map(|name| (0..4).map(move |way| (name, way)))
        .map(shorten)
        .collect()
}

/// Zeros weigh little, and so do short arrays and buffers.
pub(super) fn weight(argument: &Argument) -> usize {
    match argument {
        Argument::Value(value) => value.bits().map(|bits| 1 + bits.count_ones() as usize).sum(),
        Argument::Buffer(bytes) => bytes.iter().map(|&byte| 1 + usize::from(byte != 0)).sum(),
        _ => 0,
    }
}

/// Each call alone, then parts of the list. A mapped kernel may need many to fill a register.
pub(super) fn fewer_calls(batch: &Batch) -> Vec<Batch> {
    let (calls, count) = (&batch.calls, batch.calls.len());
    let parts = [..count / 2, ..count * 3 / 4, ..count.saturating_sub(1)].map(|part| &calls[part]);
    let parts = calls.chunks(1).chain(parts).chain([&calls[count / 2..], &calls[count.min(1)..]]);
    parts
        .filter(|part| (1..count).contains(&part.len()))
        .map(|part| Batch { kernel: batch.kernel.clone(), calls: part.to_vec(), ..*batch })
        .collect()
}

/// Each way to simplify one argument, in every call at once.
pub(super) fn simpler_arguments(batch: &Batch) -> Vec<Batch> {
    let Some(first) = batch.calls.first() else { return Vec::new() };
    let mut batches = Vec::new();
    for (index, argument) in first.iter().enumerate() {
        let versions: Vec<_> = batch.calls.iter().map(|call| simpler(&call[index])).collect();
        for way in 0..simpler(argument).len() {
            let mut other = batch.clone();
            for (call, versions) in other.calls.iter_mut().zip(&versions) {
                versions.get(way).into_iter().for_each(|version| call[index] = version.clone());
            }
            batches.push(other);
        }
    }
    batches
}

fn simpler(argument: &Argument) -> Vec<Argument> {
    match argument {
        Argument::Value(value) => {
            let (element, lanes) = (value.element(), Vec::from_iter(value.bits()));
            let width = element.float().map_or(element.precision(), |it| it.fraction_bits());
            let cleared =
                [width, width * 3 / 4, width / 2].map(|count| u64::MAX.unbounded_shl(count));
            let masked = |mask: u64| lanes.iter().map(|bits| bits & mask).collect();
            let masks = cleared.into_iter().chain([element.mask() >> 1, 1]);
            let versions = with_zeros(&lanes).into_iter().chain(masks.map(masked));
            versions.map(|lanes: Vec<u64>| like(value, lanes).into()).collect()
        }
        Argument::Buffer(bytes) => {
            let size = bytes.len();
            let shorter = [size / 8, size / 2, size * 3 / 4, size.saturating_sub(1)];
            let shorter = shorter.map(|size| bytes[..size].to_vec());
            shorter.into_iter().chain(with_zeros(bytes)).map(Argument::Buffer).collect()
        }
        _ => Vec::new(),
    }
}

/// `items` with all of them zero, and with each half, quarter or eighth of them.
fn with_zeros<T: Copy + Default>(items: &[T]) -> Vec<Vec<T>> {
    let sizes = [1, 2, 4, 8].into_iter().filter(|&parts| parts < 2 * items.len());
    let mut versions = Vec::new();
    for size in sizes.map(|parts| items.len().div_ceil(parts)) {
        for start in (0..items.len()).step_by(size) {
            let mut version = items.to_vec();
            version[start..items.len().min(start + size)].fill(T::default());
            versions.push(version);
        }
    }
    versions
}
