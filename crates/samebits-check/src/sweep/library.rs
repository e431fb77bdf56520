//! A function of a shared library as the subject of a sweep.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libloading::Library;
use samebits_types::{BF16, F16, F32, F64, ScalarFloatMode};

use super::Subject;
use super::closure::{Closure, Sealed};
use crate::Error;
use crate::campaign::digest;

/// Whether `_Float16` and `__bf16` are passed in the low bits of the register that a `float` is.
const HAS_NARROW_FLOATS: bool =
    cfg!(all(unix, target_endian = "little", any(target_arch = "x86_64", target_arch = "aarch64")));

/// A C function such as `float log2f(float)`, loaded into this process. [`Sweep::library`] measures
/// it.
///
/// [`Sweep::library`]: super::Sweep::library
#[derive(Clone, Debug)]
pub struct LibraryFunction {
    /// Its real type has `arity` parameters of `format`.
    address: unsafe extern "C" fn(),
    pub(super) format: ScalarFloatMode,
    pub(super) arity: usize,
    /// The symbol, and a digest of the library.
    pub(super) label: String,
    _keeps_it_loaded: Arc<Library>,
}

/// The file that holds the code at `address`.
#[cfg(unix)]
fn home_of(address: *const c_void) -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    let mut found = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills `found` unless it returns 0. The name is a C
    // string that lasts while the library is loaded, and it is copied at once.
    unsafe {
        let name = (libc::dladdr(address, found.as_mut_ptr()) != 0)
            .then(|| found.assume_init().dli_fname)
            .filter(|name| !name.is_null())?;
        Some(OsStr::from_bytes(CStr::from_ptr(name).to_bytes()).into())
    }
}

#[cfg(not(unix))]
fn home_of(_: *const c_void) -> Option<PathBuf> {
    None
}

impl LibraryFunction {
    /// Loads `symbol` from `path`, which is a file or else a name that the system's loader finds.
    /// `format` is f32 or f64, or on x86-64 and AArch64 also f16 or bf16.
    ///
    /// # Safety
    ///
    /// The library must be safe to load. `symbol` must be a C function that takes `arity` values of
    /// `format` and returns one, and that any number of threads may call on any values.
    pub unsafe fn load(
        path: impl AsRef<Path>,
        symbol: &str,
        format: ScalarFloatMode,
        arity: usize,
    ) -> Result<Self, Error> {
        let is_narrow = HAS_NARROW_FLOATS && matches!(format, F16 | BF16);
        if !(is_narrow || matches!(format, F32 | F64)) || !matches!(arity, 1 | 2) {
            return Err(Error::Signature(format!(
                "a C function of {arity} {format} cannot be called on this machine"
            )));
        }
        let (shown, given) = (path.as_ref().display(), path.as_ref());
        let path = fs::canonicalize(given).unwrap_or_else(|_| given.into());
        let failure = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::Tool(format!("cannot load `{symbol}` from {shown}: {cause}"))
        };
        // A library built with `-ffast-math` may turn flushing on in the thread that loads it, which
        // would spoil the oracle's arithmetic. So that thread does nothing else.
        // SAFETY: the caller vouches for the library.
        let load = || unsafe { Library::new(&path) };
        let loaded = std::thread::scope(|scope| scope.spawn(load).join());
        let library = loaded.expect("loading does not panic").map_err(failure)?;
        // SAFETY: the caller says that this is a function, and it is called only as its real type.
        let address: unsafe extern "C" fn() = *unsafe { library.get(symbol) }.map_err(failure)?;

        // The loader also looks in what a library links, and would find libm's function instead.
        let home = home_of(address as *const c_void).unwrap_or_else(|| path.clone());
        let asked_for = home.parent().unwrap_or(&home).join(&path);
        if fs::canonicalize(asked_for).ok() != fs::canonicalize(&home).ok() {
            let home = home.display();
            return Err(Error::Tool(format!("`{symbol}` is not in {shown}, but in {home}")));
        }
        let label =
            fs::read(&home).map_or(symbol.into(), |all| format!("{symbol} {}", digest(all)));
        Ok(Self { address, format, arity, label, _keeps_it_loaded: Arc::new(library) })
    }

    /// The function as one on `T`, which must be how its format is passed.
    fn on<T: Sealed>(&self) -> impl Subject {
        use std::mem::transmute;
        type Untyped = unsafe extern "C" fn();
        // SAFETY: the caller of `load` vouched for this signature, and `self` keeps the code loaded.
        let call = |x: T, y: T| unsafe {
            match self.arity {
                1 => transmute::<Untyped, unsafe extern "C" fn(T) -> T>(self.address)(x),
                _ => transmute::<Untyped, unsafe extern "C" fn(T, T) -> T>(self.address)(x, y),
            }
        };
        Closure(call, PhantomData)
    }
}

/// Only a sweep may call it, since that passes the right number of columns.
#[derive(Clone)]
pub(super) struct Loaded<'a>(pub &'a LibraryFunction);

impl Subject for Loaded<'_> {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        match self.0.format {
            F64 => self.0.on::<f64>().run(arguments, results)?,
            _ => self.0.on::<f32>().run(arguments, results)?,
        }
        // The rest of a narrow result's register may hold anything.
        results.iter_mut().for_each(|bits| *bits &= self.0.format.bits_type().mask());
        Ok(())
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        self.0.on::<f32>().run_32(inputs, results)
    }
}
