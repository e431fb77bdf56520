//! The ufuncs, and their loops over strided memory.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use bytemuck::Pod;
use pyo3::prelude::*;
use samebits_graph::for_each_math_function;

use crate::numpy::{self, Loop};
use crate::threads::{each_range, part_length};

/// So many elements of a strided array are copied side by side at a time.
const BLOCK: usize = 1024;
/// Fewer elements than this take less time than waking a thread.
const LEAST_PART: usize = 1 << 15;

/// One array of an inner loop.
#[derive(Clone, Copy)]
struct Strided<T> {
    start: *mut T,
    /// In bytes.
    stride: isize,
}

// SAFETY: threads are given ranges that do not meet, of arrays that do not overlap but element for element.
unsafe impl<T> Sync for Strided<T> {}

impl<T: Copy> Strided<T> {
    fn at(self, index: usize) -> *mut T {
        self.start.wrapping_byte_offset(self.stride.wrapping_mul(index as isize))
    }

    fn is_dense(self) -> bool {
        self.stride == size_of::<T>() as isize
    }

    fn overlaps(self, other: Self, count: usize) -> bool {
        let span = |it: Self| {
            let [first, last] = [0, count - 1].map(|index| it.at(index).addr());
            (first.min(last), first.max(last) + size_of::<T>())
        };
        span(self).0 < span(other).1 && span(other).0 < span(self).1
    }
}

/// Computes the elements in `range`, a block at a time.
///
/// # Safety
///
/// Those elements must be there and aligned, and no output among them may be a later input.
unsafe fn run_blocks<T: Pod, const N: usize>(
    inputs: [Strided<T>; N],
    output: Strided<T>,
    range: Range<usize>,
    writes_directly: bool,
    kernel: &impl Fn([&[T]; N], &mut [T]),
) {
    let mut copies = [[MaybeUninit::<T>::uninit(); BLOCK]; N];
    let mut results = [MaybeUninit::<T>::uninit(); BLOCK];
    let is_direct = writes_directly && inputs.iter().all(|it| it.is_dense());
    let length = if is_direct { range.len() } else { BLOCK };
    for start in range.clone().step_by(length) {
        let count = length.min(range.end - start);
        // SAFETY: the caller vouches for the elements. A copy is written before it is read. An output that is also an
        // input is not written directly, so no slice overlaps the mutable one.
        unsafe {
            let mut copies = copies.iter_mut();
            let blocks = inputs.map(|input| match copies.next().filter(|_| !input.is_dense()) {
                Some(copy) => {
                    // A broadcast value is still there from the first block.
                    if input.stride == 0 && start == range.start {
                        copy[..count].fill(MaybeUninit::new(*input.start));
                    } else if input.stride != 0 {
                        (start..)
                            .zip(&mut copy[..count])
                            .for_each(|(index, to)| *to = MaybeUninit::new(*input.at(index)));
                    }
                    slice::from_raw_parts(copy.as_ptr().cast(), count)
                }
                None => slice::from_raw_parts(input.at(start), count),
            });
            if writes_directly {
                kernel(blocks, slice::from_raw_parts_mut(output.at(start), count));
                continue;
            }
            if start == range.start {
                results[..count].fill(MaybeUninit::zeroed());
            }
            let results = slice::from_raw_parts_mut(results.as_mut_ptr().cast(), count);
            kernel(blocks, results);
            if output.is_dense() {
                output.at(start).copy_from_nonoverlapping(results.as_ptr(), count);
            } else {
                (start..).zip(results).for_each(|(index, result)| *output.at(index) = *result);
            }
        }
    }
}

/// # Safety
///
/// The arguments must be those that NumPy gives the inner loop of a ufunc with `N` inputs of `T` and one output.
unsafe fn run<T: Pod, const N: usize>(
    arrays: *const *mut u8,
    count: *const isize,
    strides: *const isize,
    kernel: impl Fn([&[T]; N], &mut [T]) + Sync,
) {
    // SAFETY: there is an address and a stride for each array.
    let array = |index| unsafe {
        Strided { start: (*arrays.add(index)).cast::<T>(), stride: *strides.add(index) }
    };
    // SAFETY: there is one dimension.
    let (inputs, output, count) =
        (std::array::from_fn::<_, N, _>(array), array(N), unsafe { *count } as usize);
    if count == 0 {
        return;
    }
    let overlapping = || inputs.iter().filter(|it| it.overlaps(output, count));
    let writes_directly = output.is_dense() && overlapping().next().is_none();
    // `reduce` and `accumulate` feed each result to a later element.
    let is_chained = output.stride == 0
        || overlapping().any(|it| (it.start, it.stride) != (output.start, output.stride));
    // SAFETY: NumPy's loop has `count` aligned elements, and a chain takes them one at a time.
    let blocks = |range| unsafe { run_blocks(inputs, output, range, writes_directly, &kernel) };
    match is_chained {
        true => each_range(count, count, |all| all.for_each(|index| blocks(index..index + 1))),
        false => each_range(count, part_length(count, LEAST_PART).next_multiple_of(64), blocks),
    }
    numpy::clear_exception_flags();
}

macro_rules! inner_loop {
    ($ty:ty, $kernel:path, $($operand:ident),*) => {{
        unsafe extern "C" fn inner(arrays: *const *mut u8, count: *const isize, strides: *const isize, _: *mut c_void) {
            // SAFETY: only NumPy calls this, as the loop for this type.
            unsafe { run::<$ty, _>(arrays, count, strides, |[$($operand),*], out| $kernel($($operand,)* out)) }
        }
        inner as Loop
    }};
}

macro_rules! ufuncs {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $single:ident($($operand:ident),*);)*) => {
        [$((
            stringify!($name),
            concat!($($doc),*),
            [$(stringify!($operand)),*].len(),
            [
                inner_loop!(u16, crate::halves::$name, $($operand),*),
                inner_loop!(f32, samebits_libm::slices::$single, $($operand),*),
                inner_loop!(f64, samebits_libm::slices::$name, $($operand),*),
            ],
        )),*]
    };
}

pub fn add_ufuncs(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let exact = ufuncs! {
        /// The square root.
        Sqrt sqrt sqrtf(a);
        /// `a` times `b`, plus `c`.
        Fma fma fmaf(a, b, c);
    };
    for (name, doc, arity, loops) in for_each_math_function!(ufuncs).into_iter().chain(exact) {
        // pandas takes any ufunc that is called `pow` or `power` for NumPy's, and would run that instead.
        let own_name = if name == "pow" { "rounded_pow" } else { name };
        let first = if arity == 1 { "`x`" } else { "`x1`" };
        let doc = doc.trim().replace("`a`", first).replace("`b`", "`x2`").replace("`c`", "`x3`");
        let doc = format!(
            "{doc}\n\nIt is the exact result rounded once, so it has the same bits on every machine."
        );
        module.add(own_name, numpy::ufunc(module.py(), own_name, &doc, arity, loops)?)?;
    }
    Ok(())
}
