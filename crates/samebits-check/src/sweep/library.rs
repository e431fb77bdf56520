//! A function of a shared library as the subject of a sweep.

use std::fs;
use std::path::Path;
use std::time::Duration;

use samebits_types::{BF16, F16, F32, F64, ScalarFloatMode};

use super::isolated::Isolated;
use crate::Error;
use crate::shard::digest;
use samebits_run::Error::Load;
use samebits_run::worker::{Callee, Convention, Worker};

/// Whether `_Float16` and `__bf16` are passed in the low bits of the register that a `float` is.
const HAS_NARROW_FLOATS: bool =
    cfg!(all(unix, target_endian = "little", any(target_arch = "x86_64", target_arch = "aarch64")));

/// A C function such as `float log2f(float)`, which [`Sweep::library`] measures. It is loaded only into
/// child processes, so a crash, an exit or a hang in it is an error that names the input.
///
/// [`Sweep::library`]: super::Sweep::library
#[derive(Clone, Debug)]
pub struct LibraryFunction {
    pub(super) callee: Callee,
    /// The symbol, and a digest of the library.
    pub(super) label: String,
}

impl LibraryFunction {
    /// Finds `symbol` in `path`, which is a file or else a name that the system's loader finds. It takes
    /// `arity` values of `format`, which is f32 or f64, or on x86-64 and AArch64 also f16 or bf16. Loading
    /// and each call may take 300 seconds.
    ///
    /// It fails if the library cannot be loaded, or does not itself define `symbol`.
    pub fn load(
        path: impl AsRef<Path>,
        symbol: &str,
        format: ScalarFloatMode,
        arity: usize,
    ) -> Result<Self, Error> {
        Self::load_with_time_limit(path, symbol, format, arity, Duration::from_secs(300))
    }

    pub(crate) fn isolated(&self) -> Isolated {
        Isolated::new(self.callee.clone())
    }

    /// Like [`load`](Self::load), with another limit.
    pub fn load_with_time_limit(
        path: impl AsRef<Path>,
        symbol: &str,
        format: ScalarFloatMode,
        arity: usize,
        time_limit: Duration,
    ) -> Result<Self, Error> {
        let is_narrow = HAS_NARROW_FLOATS && matches!(format, F16 | BF16);
        if !(is_narrow || matches!(format, F32 | F64)) || !matches!(arity, 1 | 2) {
            return Err(Error::Signature(format!(
                "a C function of {arity} {format} cannot be called on this machine"
            )));
        }
        let (shown, given) = (path.as_ref().display(), path.as_ref());
        let path = fs::canonicalize(given).unwrap_or_else(|_| given.into());
        let callee = Callee {
            name: symbol.into(),
            library: path.clone(),
            symbol: symbol.into(),
            convention: Convention::Scalars,
            format,
            arity,
            time_limit,
        };
        let (_, loaded) = Worker::start(&callee)
            .map_err(|why| Load(format!("cannot load `{symbol}` from {shown}: {why}")))?;

        // The loader also looks in what a library links, and would find libm's function instead.
        let home = loaded.home.unwrap_or_else(|| path.clone());
        let asked_for = home.parent().unwrap_or(&home).join(&path);
        if fs::canonicalize(asked_for).ok() != fs::canonicalize(&home).ok() {
            let home = home.display();
            return Err(Load(format!("`{symbol}` is not in {shown}, but in {home}")).into());
        }
        let label =
            fs::read(&home).map_or(symbol.into(), |all| format!("{symbol} {}", digest(all)));
        Ok(Self { callee, label })
    }
}
