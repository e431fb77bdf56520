//! What a worker and its parent share.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicUsize;
use std::{io, ptr};

use super::{CAPACITY, SLICE};
use crate::float_mode::{FloatMode, Glance};

/// The bytes of a column. The last cache line keeps them in different cache sets.
const REGION: usize = CAPACITY * 8 + 64;
const HEADER: usize = 64 + SLICE * size_of::<Glance>();
const SIZE: usize = HEADER + 3 * REGION;

/// The answer to a request, and to loading. A text of `text_length` bytes follows it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Reply {
    /// The default, unless a call left another. `arguments` is then the lowest such call.
    pub mode: FloatMode,
    pub arguments: [u64; 2],
    /// If this is not 0, the text says why loading failed. Otherwise it is the library's path.
    pub has_failed: u64,
    pub text_length: u64,
}

impl Reply {
    pub const PLAIN: Self =
        Self { mode: FloatMode::DEFAULT, arguments: [u64::MAX; 2], has_failed: 0, text_length: 0 };
}

/// Two argument columns, the results, and how far the worker has got. The parent
/// only ever copies in and out, since the code under test may write anywhere here.
#[derive(Debug)]
pub(super) struct Memory(*mut u8);

// SAFETY: the mapping belongs to no thread, and `&self` gives only raw pointers and an atomic.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn new() -> io::Result<Self> {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
        // SAFETY: a new anonymous mapping at an address of the system's choice overlaps nothing.
        match unsafe { libc::mmap(ptr::null_mut(), SIZE, access, kind, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self(start.cast())),
        }
    }

    /// Leaves it out of any process that this one forks. If the code under test forks and both return,
    /// the copy then crashes before it can give an answer.
    pub fn keep_from_children(&self) {
        #[cfg(target_os = "linux")]
        // SAFETY: this is the whole mapping, and the advice changes nothing in this process.
        unsafe {
            libc::madvise(self.0.cast(), SIZE, libc::MADV_DONTFORK);
        }
    }

    /// The row at which the current slice starts.
    pub fn position(&self) -> &AtomicUsize {
        // SAFETY: the mapping is aligned, starts with zeros, and lasts as long as `self`.
        unsafe { AtomicUsize::from_ptr(self.0.cast()) }
    }

    /// The mode after each scalar call of the current slice, and [`Glance::NONE`] for those to come. One
    /// store after each call thus shows both a change of mode and the call that has not returned.
    pub fn modes(&self) -> *mut Glance {
        self.0.wrapping_add(64).cast()
    }

    pub fn modes_so_far(&self) -> impl Iterator<Item = Glance> {
        // SAFETY: the header has room for a slice, and any bits are valid.
        let mode = |row| unsafe { self.modes().add(row).read_volatile() };
        (0..SLICE).map(mode).take_while(|&mode| mode != Glance::NONE)
    }

    /// Room for [`CAPACITY`] values of argument 0 or 1.
    pub fn column(&self, argument: usize) -> *mut u8 {
        self.0.wrapping_add(HEADER + argument.min(1) * REGION)
    }

    /// Room for [`CAPACITY`] results.
    pub fn results(&self) -> *mut u8 {
        self.0.wrapping_add(HEADER + 2 * REGION)
    }

    /// Stores the low `width` bytes of each of `values`.
    pub fn write_column(&mut self, argument: usize, width: usize, values: &[u64]) {
        assert!(values.len() <= CAPACITY);
        let (to, values) = (self.column(argument), values.iter().copied().enumerate());
        // SAFETY: the region is aligned and has room, and no reference points into it.
        unsafe {
            match width {
                1 => values.for_each(|(row, bits)| *to.add(row) = bits as u8),
                2 => values.for_each(|(row, bits)| *to.cast::<u16>().add(row) = bits as u16),
                4 => values.for_each(|(row, bits)| *to.cast::<u32>().add(row) = bits as u32),
                _ => values.for_each(|(row, bits)| *to.cast::<u64>().add(row) = bits),
            }
        }
    }

    /// Reads results of `width` bytes each.
    pub fn read_results(&self, width: usize, results: &mut [u64]) {
        assert!(results.len() <= CAPACITY);
        let (from, results) = (self.results(), results.iter_mut().enumerate());
        // SAFETY: the values are aligned and within the region, and any bits are valid.
        unsafe {
            match width {
                1 => results.for_each(|(row, it)| *it = (*from.add(row)).into()),
                2 => results.for_each(|(row, it)| *it = (*from.cast::<u16>().add(row)).into()),
                4 => results.for_each(|(row, it)| *it = (*from.cast::<u32>().add(row)).into()),
                _ => results.for_each(|(row, it)| *it = *from.cast::<u64>().add(row)),
            }
        }
    }

    /// Reads results of 32 bits, from the one at `row` on.
    pub fn read_words(&self, row: usize, results: &mut [u32]) {
        assert!(row <= CAPACITY && results.len() <= CAPACITY - row);
        let from = self.results().cast::<u32>().wrapping_add(row);
        // SAFETY: as in `read_results`.
        unsafe { ptr::copy_nonoverlapping(from, results.as_mut_ptr(), results.len()) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it now.
        unsafe { libc::munmap(self.0.cast(), SIZE) };
    }
}
