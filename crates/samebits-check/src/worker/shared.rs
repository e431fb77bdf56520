//! What a worker and its parent share.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicUsize;
use std::{io, ptr};

use super::CAPACITY;
use crate::float_mode::FloatMode;

/// The bytes of a column or a result buffer. The last cache line keeps them in different cache sets.
const REGION: usize = CAPACITY * 8 + 64;
const HEADER: usize = 64;
const SIZE: usize = HEADER + 4 * REGION;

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

/// Two argument columns, two result buffers, and the place of the call that is being made. The parent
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

    pub fn position(&self) -> &AtomicUsize {
        // SAFETY: the mapping is aligned, starts with zeros, and lasts as long as `self`.
        unsafe { AtomicUsize::from_ptr(self.0.cast()) }
    }

    /// Room for [`CAPACITY`] values of argument 0 or 1.
    pub fn column(&self, argument: usize) -> *mut u8 {
        self.0.wrapping_add(HEADER + argument.min(1) * REGION)
    }

    /// Room for [`CAPACITY`] results.
    pub fn results(&self, buffer: u64) -> *mut u8 {
        self.0.wrapping_add(HEADER + (2 + buffer.min(1) as usize) * REGION)
    }

    pub fn write_column(&mut self, argument: usize, bytes: &[u8]) {
        assert!(bytes.len() <= REGION);
        // SAFETY: the region has room, and no reference points into it.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.column(argument), bytes.len()) }
    }

    pub fn read_results(&self, buffer: u64, offset: usize, bytes: &mut [u8]) {
        assert!(offset <= REGION && bytes.len() <= REGION - offset);
        let from = self.results(buffer).wrapping_add(offset);
        // SAFETY: the bytes are within the region, and any bytes are valid.
        unsafe { ptr::copy_nonoverlapping(from, bytes.as_mut_ptr(), bytes.len()) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it now.
        unsafe { libc::munmap(self.0.cast(), SIZE) };
    }
}
