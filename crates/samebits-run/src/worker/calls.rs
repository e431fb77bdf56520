//! The loop in which a worker calls the function.
//!
//! A library records no signatures, so the user's word is all that says these calls are sound. If it is
//! wrong, only the worker suffers.
#![allow(unsafe_code)]

use std::mem::transmute;
use std::slice;
use std::sync::atomic::{Ordering, compiler_fence};

use samebits_interp::Simd;

use super::shared::{Memory, Reply};
use super::{Callee, Convention, Request, SLICE};
use crate::float_mode::{FloatMode, Glance};

/// A function, whose real signature its [`Callee`] has.
pub(super) type Address = unsafe extern "C" fn();

/// The first and second arguments, and the results. A function of one argument has it twice.
type Arrays = [*mut u8; 3];

pub(super) struct Calls<'a> {
    callee: &'a Callee,
    address: Address,
    memory: &'a Memory,
    modes: &'a mut [Glance],
    simd: Simd,
}

impl<'a> Calls<'a> {
    pub fn new(callee: &'a Callee, address: Address, memory: &'a Memory) -> Self {
        // SAFETY: the memory has room for a slice of modes, and nothing else in this process uses it.
        let modes = unsafe { slice::from_raw_parts_mut(memory.modes(), SLICE) };
        modes.fill(Glance::NONE);
        Self { callee, address, memory, modes, simd: Simd::best() }
    }

    pub fn make(&mut self, request: Request) -> Reply {
        let (count, slice) = (request.count as usize, request.slice as usize);
        let (width, last, mut reply) = (self.callee.width(), self.callee.arity - 1, Reply::PLAIN);
        for start in (0..count).step_by(slice) {
            let (length, is_listed) = (slice.min(count - start), request.first == Request::LISTED);
            let offset = if is_listed { start * width } else { 0 };
            let [x, y] = [0, last].map(|it| self.memory.column(it).wrapping_add(offset));
            let arrays = [x, y, self.memory.results().wrapping_add(start * width)];
            // SAFETY: the parent asks for no more values than the aligned regions have room for.
            unsafe {
                if !is_listed {
                    let first = (request.first + start as u64) as u32;
                    self.count_from(first, slice::from_raw_parts_mut(x.cast(), length));
                }
                let is_steady = self.on_slice(arrays, start, length);
                let left = FloatMode::reset();
                if is_steady && left.is_none() {
                    continue;
                }
                // Some call may have run in another mode, so each is made again by itself.
                for index in 0..length {
                    let arrays = arrays.map(|array| array.add(index * width));
                    self.on_slice(arrays, start + index, 1);
                    FloatMode::reset().into_iter().for_each(|it| self.note(arrays, it, &mut reply));
                }
                // Code that sets a mode up once does so in its first call.
                if let Some(mode) = left.filter(|_| reply.mode == FloatMode::DEFAULT) {
                    self.note(arrays, mode, &mut reply);
                }
            }
        }
        reply
    }

    fn count_from(&self, first: u32, inputs: &mut [u32]) {
        self.simd.vectorize(
            #[inline(always)]
            || inputs.iter_mut().enumerate().for_each(|(lane, it)| *it = first + lane as u32),
        );
    }

    /// Says whether each scalar call returned in the default mode.
    ///
    /// # Safety
    ///
    /// Each array has `length` values.
    unsafe fn on_slice(
        &mut self,
        arrays @ [x, y, out]: Arrays,
        start: usize,
        length: usize,
    ) -> bool {
        type OnArrays = unsafe extern "C" fn(*const u8, *const u8, *mut u8, usize);
        self.memory.position().store(start, Ordering::Relaxed);
        let (address, modes) = (self.address, &mut self.modes[..length]);
        // SAFETY: each arm has the signature of its convention, format and arity.
        unsafe {
            match (self.callee.convention, self.callee.width(), self.callee.arity) {
                (Convention::Arrays, ..) => {
                    transmute::<Address, OnArrays>(address)(x, y, out, length);
                    return true;
                }
                (_, 8, 1) => on_scalars::<f64, 1>(address, arrays, modes),
                (_, 8, _) => on_scalars::<f64, 2>(address, arrays, modes),
                (_, _, 1) => on_scalars::<f32, 1>(address, arrays, modes),
                _ => on_scalars::<f32, 2>(address, arrays, modes),
            }
        }
        self.simd.vectorize(
            #[inline(always)]
            || {
                modes
                    .iter_mut()
                    .fold(true, |all, it| all & std::mem::replace(it, Glance::NONE).is_default())
            },
        )
    }

    /// Keeps the call on the first values of `arrays` in `reply`, if it is the lowest so far.
    ///
    /// # Safety
    ///
    /// Each array has a value.
    #[cold]
    unsafe fn note(&self, [x, y, _]: Arrays, mode: FloatMode, reply: &mut Reply) {
        // SAFETY: a value has this width, and is aligned.
        let arguments = [x, y].map(|at| unsafe {
            match self.callee.width() {
                1 => u64::from(*at),
                2 => u64::from(*at.cast::<u16>()),
                4 => u64::from(*at.cast::<u32>()),
                _ => *at.cast::<u64>(),
            }
        });
        if arguments <= reply.arguments {
            *reply = Reply { mode, arguments, ..*reply };
        }
    }
}

/// # Safety
///
/// Each array has a value of `T` for each of `modes`, and the function takes `ARITY` of them.
#[inline(never)]
unsafe fn on_scalars<T: Copy, const ARITY: usize>(
    address: Address,
    arrays: Arrays,
    modes: &mut [Glance],
) {
    let [x, y, out] = arrays.map(<*mut u8>::cast::<T>);
    // SAFETY: only the signature that `ARITY` picks is called.
    unsafe {
        let unary = transmute::<Address, unsafe extern "C" fn(T) -> T>(address);
        let binary = transmute::<Address, unsafe extern "C" fn(T, T) -> T>(address);
        for (row, mode) in modes.iter_mut().enumerate() {
            *out.add(row) =
                if ARITY == 1 { unary(*x.add(row)) } else { binary(*x.add(row), *y.add(row)) };
            mode.take();
            // The parent may look at it during the next call.
            compiler_fence(Ordering::SeqCst);
        }
    }
}
