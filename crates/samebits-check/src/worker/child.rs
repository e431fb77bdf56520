//! What a worker does once it is forked.
//!
//! A library records no signatures, so the user's word is all that says the calls here are sound. If it
//! is wrong, only this process suffers.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::io::{self, Read, Write};
use std::mem::{MaybeUninit, transmute};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::ptr;
use std::sync::atomic::Ordering;

use libloading::Library;

use super::shared::{Memory, Reply};
use super::{Callee, Convention, Request};
use crate::float_mode::FloatMode;

/// The one descriptor that a worker keeps, besides the standard three.
const SOCKET: c_int = 3;

type Address = unsafe extern "C" fn();

/// Answers requests until the parent goes.
pub(super) fn serve(callee: &Callee, socket: &UnixStream, memory: &Memory) -> io::Result<()> {
    let mut socket = detach(socket);
    FloatMode::reset();
    let (loaded, mode) = (load(callee), FloatMode::reset().unwrap_or(FloatMode::DEFAULT));
    let text = loaded.as_ref().map_or_else(|why| why.clone().into(), |&address| home_of(address));
    let (has_failed, text_length) = (loaded.is_err().into(), text.len() as u64);
    let reply = Reply { mode, has_failed, text_length, ..Reply::PLAIN };
    socket.write_all(&[bytemuck::bytes_of(&reply), &text].concat())?;
    let Ok(address) = loaded else { return Ok(()) };
    loop {
        let mut request: Request = bytemuck::Zeroable::zeroed();
        socket.read_exact(bytemuck::bytes_of_mut(&mut request))?;
        let reply = Calls { callee, address, memory, reply: Reply::PLAIN }.make(request);
        // SAFETY: a null stream stands for all of them. This process will be killed, so it flushes now.
        unsafe { libc::fflush(ptr::null_mut()) };
        socket.write_all(bytemuck::bytes_of(&reply))?;
    }
}

/// Lets go of the parent's files, and arranges to end when the parent does. What the function prints
/// goes to standard error, so that it cannot mix with a report.
fn detach(socket: &UnixStream) -> UnixStream {
    extern "C" fn end_with_parent(_: *mut c_void) -> *mut c_void {
        // BSD reports a hang-up only with an event that was asked for, and no urgent data is ever sent.
        let mut hang_up = libc::pollfd { fd: SOCKET, events: libc::POLLPRI, revents: 0 };
        // SAFETY: one `pollfd` is passed, and `_exit` runs nothing of this process's.
        unsafe {
            while libc::poll(&mut hang_up, 1, -1) < 0 {}
            libc::_exit(0)
        }
    }
    // SAFETY: this process has one thread, which never returns to the owners of these descriptors. The
    // thread is C's, because Rust's takes locks that another thread of the parent may have held.
    unsafe {
        libc::dup2(socket.as_raw_fd(), SOCKET);
        libc::dup2(libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY), libc::STDIN_FILENO);
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
        close_from(SOCKET + 1);
        let mut thread = MaybeUninit::uninit();
        libc::pthread_create(thread.as_mut_ptr(), ptr::null(), end_with_parent, ptr::null_mut());
        UnixStream::from_raw_fd(SOCKET)
    }
}

/// # Safety
///
/// Nothing may use those descriptors again.
unsafe fn close_from(first: c_int) {
    // SAFETY: the caller gives them up.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, first, c_int::MAX, 0) == 0 {
            return;
        }
        for descriptor in first..libc::getdtablesize().min(1 << 16) {
            libc::close(descriptor);
        }
    }
}

fn load(callee: &Callee) -> Result<Address, String> {
    let cause =
        |error: libloading::Error| std::error::Error::source(&error).unwrap_or(&error).to_string();
    // SAFETY: see the top of this file. The library is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(Library::new(&callee.library).map_err(cause)?));
        Ok(*library.get::<Address>(callee.symbol.as_str()).map_err(cause)?)
    }
}

/// The path of the file that holds `address`, or nothing.
fn home_of(address: Address) -> Vec<u8> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills `found` unless it returns 0. The name is a C string.
    unsafe {
        (libc::dladdr(address as *const c_void, found.as_mut_ptr()) != 0)
            .then(|| found.assume_init().dli_fname)
            .filter(|name| !name.is_null())
            .map_or(Vec::new(), |name| CStr::from_ptr(name).to_bytes().into())
    }
}

/// The calls of one request.
struct Calls<'a> {
    callee: &'a Callee,
    address: Address,
    memory: &'a Memory,
    reply: Reply,
}

impl Calls<'_> {
    fn make(mut self, request: Request) -> Reply {
        let (count, slice) = (request.count as usize, request.slice as usize);
        let (width, last) = (self.callee.width(), self.callee.arity - 1);
        for start in (0..count).step_by(slice) {
            let (length, is_listed) = (slice.min(count - start), request.first == Request::LISTED);
            let offset = if is_listed { start * width } else { 0 };
            let [x, y] = [0, last].map(|it| self.memory.column(it).wrapping_add(offset));
            let out = self.memory.results(request.buffer).wrapping_add(start * width);
            // SAFETY: the parent asks for no more values than the aligned regions have room for. For the
            // calls, see the top of this file.
            unsafe {
                if !is_listed {
                    let first = (request.first + start as u64) as u32;
                    let inputs = std::slice::from_raw_parts_mut(x.cast::<u32>(), length);
                    inputs.iter_mut().enumerate().for_each(|(lane, it)| *it = first + lane as u32);
                }
                match (self.callee.convention, width) {
                    (Convention::Arrays, _) => self.on_arrays([x, y, out], start, length),
                    (Convention::Scalars, 8) => self.on_scalars::<f64>([x, y, out], start, length),
                    (Convention::Scalars, _) => self.on_scalars::<f32>([x, y, out], start, length),
                }
            }
        }
        self.reply
    }

    /// # Safety
    ///
    /// Each array has `length` values.
    unsafe fn on_arrays(&mut self, [x, y, out]: [*mut u8; 3], start: usize, length: usize) {
        type OnArrays = unsafe extern "C" fn(*const u8, *const u8, *mut u8, usize);
        self.memory.position().store(start, Ordering::Relaxed);
        // SAFETY: that is the signature of this convention.
        unsafe {
            transmute::<Address, OnArrays>(self.address)(x, y, out, length);
            FloatMode::reset().into_iter().for_each(|mode| self.note([x, y], mode));
        }
    }

    /// # Safety
    ///
    /// Each array has `length` values of `T`, which is how the format is passed.
    unsafe fn on_scalars<T: Copy>(&mut self, arrays: [*mut u8; 3], start: usize, length: usize) {
        let [x, y, out] = arrays.map(<*mut u8>::cast::<T>);
        let (position, is_unary) = (self.memory.position(), self.callee.arity == 1);
        // SAFETY: the callee has the one of these signatures that its arity says.
        unsafe {
            let unary = transmute::<Address, unsafe extern "C" fn(T) -> T>(self.address);
            let binary = transmute::<Address, unsafe extern "C" fn(T, T) -> T>(self.address);
            for index in 0..length {
                let (x, y) = (x.add(index), y.add(index));
                position.store(start + index, Ordering::Relaxed);
                *out.add(index) = if is_unary { unary(*x) } else { binary(*x, *y) };
                if let Some(mode) = FloatMode::reset() {
                    self.note([x.cast(), y.cast()], mode);
                }
            }
        }
    }

    /// # Safety
    ///
    /// Each pointer is to an aligned value.
    #[cold]
    unsafe fn note(&mut self, arguments: [*mut u8; 2], mode: FloatMode) {
        // SAFETY: a value has this width.
        let arguments = arguments.map(|at| unsafe {
            match self.callee.width() {
                1 => u64::from(*at),
                2 => u64::from(*at.cast::<u16>()),
                4 => u64::from(*at.cast::<u32>()),
                _ => *at.cast::<u64>(),
            }
        });
        if arguments <= self.reply.arguments {
            self.reply = Reply { mode, arguments, ..self.reply };
        }
    }
}
