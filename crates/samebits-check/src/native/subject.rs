//! A compiled function of one or two floats, for sweeps and benchmarks.

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libloading::Library;
use samebits_emit::{Emitter, Language, MODE_SWITCH};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_types::ScalarFloatMode;

use super::caller::Caller;
use super::remote::Remote;
use super::{Native, Toolchain, driver, toolchain};
use crate::Error;
use crate::leftovers::Folder;
use crate::sweep::{Isolated, ModeChange, Subject, Sweep};
use crate::worker::{Callee, Convention};

/// Takes two input arrays, of which it may ignore the second, then the output and the length.
type ArrayFunction = unsafe extern "C" fn(*const c_void, *const c_void, *mut c_void, usize);

const ENTRY: &str = "sb_run";

/// A kernel that can be swept, mapped over arrays and compiled. As a [`Subject`] it runs in a process
/// for each clone, so a crash or a hang is an error that names the input.
#[derive(Clone, Debug)]
pub struct NativeFunction {
    format: ScalarFloatMode,
    arity: usize,
    code: Code,
}

#[derive(Clone, Debug)]
enum Code {
    Host {
        workers: Isolated,
        folder: Arc<Folder>,
        /// Once `run_bytes` has loaded it here. The library keeps the function loaded.
        loaded: Option<(ArrayFunction, Arc<Library>)>,
    },
    Remote(Remote),
}

impl NativeFunction {
    /// Compiles `kernel`, to run with `dynamic` standing for `denormal`.
    pub fn build(
        emitter: &Emitter,
        kernel: &Kernel,
        toolchain: &Toolchain,
        denormal: DenormalMode,
    ) -> Result<Self, Error> {
        let (format, emitter) = (
            Sweep::format_of(kernel)?,
            emitter.clone().with_lowering(emitter.lowering().with_map(true)),
        );
        if kernel.params().iter().any(Param::is_uniform) {
            return Err(Error::Signature(format!(
                "`{}` cannot be swept natively, because a parameter is uniform",
                kernel.name()
            )));
        }
        let (kernels, arity) = (std::slice::from_ref(kernel), kernel.params().len());
        let code =
            if emitter.language() == Language::OpenCl || toolchain::is_foreign(emitter.target()) {
                Code::Remote(Remote::new(
                    Native::build(&emitter, kernels, toolchain)?,
                    format,
                    denormal,
                ))
            } else {
                let folder = Arc::new(shared_library(&emitter, kernels, toolchain, denormal)?);
                let workers = Isolated::new(Callee {
                    name: kernel.name().into(),
                    library: library_in(folder.path()),
                    symbol: ENTRY.into(),
                    convention: Convention::Arrays,
                    format,
                    arity,
                    time_limit: toolchain.time_limit,
                });
                Code::Host { workers, folder, loaded: None }
            };
        Ok(Self { format, arity, code })
    }

    /// Runs it on an array for each parameter, in the target's byte order. This is for benchmarks: code
    /// for the host runs in this very process, with no time limit. It is an error unless all the slices
    /// have one length and are aligned for an element.
    #[allow(unsafe_code)]
    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        let size = self.format.size() as usize;
        let fits = |bytes: &[u8]| {
            bytes.len() == results.len() && bytes.as_ptr().addr().is_multiple_of(size)
        };
        if inputs.len() != self.arity || !fits(results) || !inputs.iter().all(|bytes| fits(bytes)) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        let (folder, loaded) = match &mut self.code {
            Code::Host { folder, loaded, .. } => (folder, loaded),
            Code::Remote(remote) => return remote.run_bytes(inputs, results),
        };
        let (function, _) = match loaded {
            Some(loaded) => loaded,
            None => loaded.insert(load(&library_in(folder.path()))?),
        };
        let [x, y] = [inputs[0], inputs[self.arity - 1]].map(|bytes| bytes.as_ptr().cast());
        // SAFETY: the function was emitted with this signature, its library is still loaded, and it
        // touches only that many elements of each aligned array. It restores the float mode.
        unsafe { function(x, y, results.as_mut_ptr().cast(), results.len() / size) };
        Ok(())
    }
}

fn library_in(folder: &Path) -> PathBuf {
    folder.join("kernels.so")
}

/// Builds a library whose entry is an `ArrayFunction`.
fn shared_library(
    emitter: &Emitter,
    kernels: &[Kernel],
    toolchain: &Toolchain,
    denormal: DenormalMode,
) -> Result<Folder, Error> {
    toolchain.check(emitter)?;
    let (output, folder) = (emitter.emit(kernels)?, Folder::new()?);
    let (function, path) = (&output.functions()[0], folder.path());
    let mode = Caller::choosing(denormal, function, emitter.target())?.bits();
    let call = format!(
        "{}({}, sb_out, sb_n);",
        driver::entry(function),
        ["sb_x", "sb_y"][..kernels[0].params().len()].join(", ")
    );
    // As a user would, this sets a mode only if one was chosen.
    let body = match mode {
        0 => call,
        _ => format!(
            "const sb_control sb_bits = SB_FLUSH_OUTPUTS | SB_FLUSH_INPUTS, sb_found = sb_get_mode(sb_bits);
            sb_set_mode(sb_bits, ({mode} & 1 ? SB_FLUSH_OUTPUTS : 0) | ({mode} & 2 ? SB_FLUSH_INPUTS : 0));
            {call}
            sb_set_mode(sb_bits, sb_found);"
        ),
    };
    let entry = format!(
        "#include \"kernels.h\"\n{MODE_SWITCH}\nvoid {ENTRY}(const void *sb_x, const void *sb_y, void *sb_out, size_t sb_n) {{\n{body}\n}}\n"
    );
    std::fs::write(path.join("kernels.h"), output.header())?;
    std::fs::write(path.join("entry.c"), entry)?;
    toolchain.compile(emitter, output.source(), "-c", "kernels.o", path)?;
    // The kernel's name must not be bound to a function that this process already has.
    let binding = if cfg!(target_os = "linux") { "-Wl,-Bsymbolic" } else { "-fPIC" };
    toolchain.link(
        emitter.target(),
        &["-shared", "-fPIC", binding, "entry.c", "kernels.o", "-o", "kernels.so", "-lm"],
        path,
    )?;
    Ok(folder)
}

#[allow(unsafe_code)]
fn load(path: &Path) -> Result<(ArrayFunction, Arc<Library>), Error> {
    let unloadable = |error: libloading::Error| {
        Error::Tool(format!("the compiled kernel cannot be loaded: {error}"))
    };
    // SAFETY: the library was built just now from emitted code, and has no initialisers.
    let library = unsafe { Library::new(path) }.map_err(unloadable)?;
    // SAFETY: `shared_library` defines the entry with this signature.
    let function = *unsafe { library.get::<ArrayFunction>(ENTRY) }.map_err(unloadable)?;
    Ok((function, Arc::new(library)))
}

impl Subject for NativeFunction {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        match &mut self.code {
            Code::Host { workers, .. } => workers.run(arguments, results),
            Code::Remote(remote) => remote.run(arguments, results),
        }
    }

    fn run_consecutive(
        &mut self,
        inputs: RangeInclusive<u32>,
        results: &mut [u32],
    ) -> Result<(), Error> {
        match &mut self.code {
            Code::Host { workers, .. } => workers.run_consecutive(inputs, results),
            Code::Remote(remote) => remote.run_consecutive(inputs, results),
        }
    }

    fn take_mode_change(&self) -> Option<ModeChange> {
        match &self.code {
            Code::Host { workers, .. } => workers.take_mode_change(),
            Code::Remote(_) => None,
        }
    }
}
