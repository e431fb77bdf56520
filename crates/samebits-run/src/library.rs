//! A mapped kernel as a shared library.

use std::ffi::c_void;
use std::sync::Arc;

use libloading::Library;
use samebits_emit::{Emitter, MODE_SWITCH};
use samebits_fpenv::DenormalMode;
use samebits_graph::Kernel;
use samebits_types::ScalarFloatMode;

use crate::caller::Caller;
use crate::cleanup::Folder;
use crate::worker::{Callee, Convention};
use crate::{Error, Toolchain, runner};

/// Takes two input arrays, of which it may ignore the second, then the output and the length.
type ArrayFunction = unsafe extern "C" fn(*const c_void, *const c_void, *mut c_void, usize);

const ENTRY: &str = "sb_run";

/// A function of one or two floats, mapped over arrays and compiled for this machine.
#[derive(Clone, Debug)]
pub struct MappedLibrary {
    callee: Callee,
    _folder: Arc<Folder>,
    /// The library keeps the function loaded.
    loaded: Option<(ArrayFunction, Arc<Library>)>,
}

impl MappedLibrary {
    /// Compiles `kernel`, to run with `dynamic` standing for `denormal`. It fails unless the kernel takes
    /// one or two arrays of `format` and gives one, or if a tool does.
    pub fn build(
        emitter: &Emitter,
        kernel: &Kernel,
        format: ScalarFloatMode,
        toolchain: &Toolchain,
        denormal: DenormalMode,
    ) -> Result<Self, Error> {
        let (emitter, arity) = (
            &emitter.clone().with_c_exports(true).with_lowering(emitter.lowering().with_map(true)),
            kernel.params().len(),
        );
        let takes_arrays =
            kernel.params().iter().all(|it| it.ty() == format.into() && !it.is_uniform());
        if !takes_arrays || !matches!(arity, 1 | 2) || kernel.results() != [format.into()] {
            return Err(Error::Call(format!(
                "`{}` is no function of arrays of {format}",
                kernel.name()
            )));
        }
        toolchain.check(emitter)?;
        let (output, folder) = (emitter.emit(std::slice::from_ref(kernel))?, Folder::new()?);
        let (function, path) = (&output.functions()[0], folder.path());
        let mode = Caller::choosing(denormal, function, emitter.target())?.bits();
        let call = format!(
            "{}({}, sb_out, sb_n);",
            runner::entry(function),
            ["sb_x", "sb_y"][..arity].join(", ")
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
        let object = runner::object_name(emitter.language());
        toolchain.compile(emitter, output.source(), "-c", object, path)?;
        let hooks = crate::hooks::write(emitter, &output, path)?;
        let files =
            Vec::from_iter(["entry.c", object].into_iter().chain(hooks.iter().map(String::as_str)));
        toolchain.link_shared(emitter.target(), &files, path)?;
        let callee = Callee {
            name: kernel.name().into(),
            library: path.join("kernels.so"),
            symbol: ENTRY.into(),
            convention: Convention::Arrays,
            format,
            arity,
            time_limit: toolchain.time_limit,
        };
        Ok(Self { callee, _folder: folder.into(), loaded: None })
    }

    /// What a [`Worker`](crate::worker::Worker) needs to call it, for as long as this lives.
    pub fn callee(&self) -> &Callee {
        &self.callee
    }

    /// Runs it in this very process, with no time limit, on an array for each parameter. It fails unless
    /// all the slices have one length and are aligned for an element.
    #[allow(unsafe_code)]
    pub fn run(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        let (size, arity) = (self.callee.format.size() as usize, self.callee.arity);
        let fits = |it: &[u8]| it.len() == results.len() && it.as_ptr().addr().is_multiple_of(size);
        if inputs.len() != arity || !fits(results) || !inputs.iter().all(|bytes| fits(bytes)) {
            return Err(Error::Call("these arrays do not fit the compiled function".into()));
        }
        let (function, _) = match &mut self.loaded {
            Some(loaded) => loaded,
            empty => empty.insert(load(&self.callee.library)?),
        };
        let [x, y] = [inputs[0], inputs[arity - 1]].map(|bytes| bytes.as_ptr().cast());
        // SAFETY: the function was emitted with this signature, its library is still loaded, and it
        // touches only that many elements of each aligned array. It restores the float mode.
        unsafe { function(x, y, results.as_mut_ptr().cast(), results.len() / size) };
        Ok(())
    }
}

#[allow(unsafe_code)]
fn load(path: &std::path::Path) -> Result<(ArrayFunction, Arc<Library>), Error> {
    let unloadable = |error: libloading::Error| {
        Error::Load(format!("the compiled kernel cannot be loaded: {error}"))
    };
    // SAFETY: the library was built just now from emitted code, and has no initialisers.
    let library = unsafe { Library::new(path) }.map_err(unloadable)?;
    // SAFETY: `build` defines the entry with this signature.
    let function = *unsafe { library.get::<ArrayFunction>(ENTRY) }.map_err(unloadable)?;
    Ok((function, Arc::new(library)))
}
