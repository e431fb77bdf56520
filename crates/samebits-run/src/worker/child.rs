//! What a worker does once it is forked.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::ptr;

use libloading::Library;

use super::calls::{Address, Calls};
use super::shared::{Memory, Reply};
use super::{Callee, Request};
use crate::float_mode::FloatMode;

/// The one descriptor that a worker keeps, besides the standard three.
const SOCKET: c_int = 3;

/// Answers requests until the parent goes.
pub(super) fn serve(callee: &Callee, socket: &UnixStream, memory: &Memory) -> io::Result<()> {
    let mut socket = detach(socket);
    memory.keep_from_children();
    FloatMode::reset();
    let (loaded, mode) = (load(callee), FloatMode::reset().unwrap_or(FloatMode::DEFAULT));
    let text = loaded.as_ref().map_or_else(|why| why.clone().into(), |&address| home_of(address));
    let (has_failed, text_length) = (loaded.is_err().into(), text.len() as u64);
    let reply = Reply { mode, has_failed, text_length, ..Reply::PLAIN };
    socket.write_all(&[bytemuck::bytes_of(&reply), &text].concat())?;
    let Ok(address) = loaded else { return Ok(()) };
    let mut calls = Calls::new(callee, address, memory);
    loop {
        let mut request: Request = bytemuck::Zeroable::zeroed();
        socket.read_exact(bytemuck::bytes_of_mut(&mut request))?;
        let reply = calls.make(request);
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
    // SAFETY: whatever its initialisers do, they do to this process alone. It is never unloaded.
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
