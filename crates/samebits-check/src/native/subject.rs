//! A compiled function of one or two floats, for sweeps and benchmarks.

use std::ffi::c_void;
use std::sync::Arc;

use libloading::Library;
use samebits_emit::{Emitter, Language, MODE_SWITCH};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Param};
use samebits_interp::Argument;
use samebits_types::{ByteOrder, ScalarFloatMode};

use super::bytes::{from_bytes, to_bytes};
use super::caller::Caller;
use super::{Native, Session, Toolchain, driver, toolchain};
use crate::Error;
use crate::leftovers::Folder;
use crate::sweep::{Subject, Sweep};

/// Takes two input arrays, of which it may ignore the second, then the output and the length.
type ArrayFunction = unsafe extern "C" fn(*const c_void, *const c_void, *mut c_void, usize);

/// A kernel that can be swept, mapped over arrays and compiled. On the host it is
/// loaded into this process, and otherwise each clone has a [`Session`].
#[derive(Debug)]
pub struct NativeFunction {
    format: ScalarFloatMode,
    arity: usize,
    order: ByteOrder,
    code: Code,
}

#[derive(Debug)]
enum Code {
    /// The library keeps the function loaded.
    Loaded(ArrayFunction, Arc<Library>),
    Remote(Native, DenormalMode, Option<Box<Session>>),
}

impl Clone for NativeFunction {
    fn clone(&self) -> Self {
        let code = match &self.code {
            Code::Loaded(function, library) => Code::Loaded(*function, Arc::clone(library)),
            Code::Remote(native, mode, _) => Code::Remote(native.clone(), *mode, None),
        };
        Self { code, ..*self }
    }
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
        let kernels = std::slice::from_ref(kernel);
        let code = match emitter.language() == Language::OpenCl
            || toolchain::is_foreign(emitter.target())
        {
            true => Code::Remote(Native::build(&emitter, kernels, toolchain)?, denormal, None),
            false => load(&emitter, kernels, toolchain, denormal)?,
        };
        let order = emitter.target().byte_order().unwrap_or(ByteOrder::HOST);
        Ok(Self { format, arity: kernel.params().len(), order, code })
    }

    /// Runs it on an array for each parameter, in the target's byte order. It is an error unless all
    /// the slices have one length and are aligned for an element.
    #[allow(unsafe_code)]
    pub fn run_bytes(&mut self, inputs: &[&[u8]], results: &mut [u8]) -> Result<(), Error> {
        let size = self.format.size() as usize;
        let fits = |bytes: &[u8]| {
            bytes.len() == results.len() && bytes.as_ptr().addr().is_multiple_of(size)
        };
        if inputs.len() != self.arity || !fits(results) || !inputs.iter().all(|bytes| fits(bytes)) {
            return Err(Error::Signature("these arrays do not fit the compiled function".into()));
        }
        let count = results.len() / size;
        match &mut self.code {
            // SAFETY: the function was emitted with this signature, its library is still loaded, and
            // it touches only `count` elements of each aligned array. It restores the float mode.
            Code::Loaded(function, _) => unsafe {
                let [x, y] = [inputs[0], inputs[self.arity - 1]].map(|bytes| bytes.as_ptr().cast());
                function(x, y, results.as_mut_ptr().cast(), count)
            },
            Code::Remote(native, mode, session) => {
                let session = match session {
                    Some(session) => session,
                    None => session.insert(Box::new(native.start()?)),
                };
                let arrays = inputs.iter().copied().chain([&*results]);
                let buffers = arrays.map(|bytes| Argument::Buffer(bytes.to_vec()));
                let arguments: Vec<Argument> = buffers.chain([(count as u64).into()]).collect();
                let outcome = session.call(0, &arguments, *mode)?;
                results.copy_from_slice(outcome.buffers()[self.arity].bytes());
            }
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
fn load(
    emitter: &Emitter,
    kernels: &[Kernel],
    toolchain: &Toolchain,
    denormal: DenormalMode,
) -> Result<Code, Error> {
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
        "#include \"kernels.h\"\n{MODE_SWITCH}\nvoid sb_run(const void *sb_x, const void *sb_y, void *sb_out, size_t sb_n) {{\n{body}\n}}\n"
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
    let unloadable = |error: libloading::Error| {
        Error::Tool(format!("the compiled kernel cannot be loaded: {error}"))
    };
    // SAFETY: the library was built just now from emitted code, and has no initialisers.
    let library = unsafe { Library::new(path.join("kernels.so")) }.map_err(unloadable)?;
    // SAFETY: `sb_run` is defined above with this signature.
    let function = *unsafe { library.get::<ArrayFunction>(b"sb_run") }.map_err(unloadable)?;
    Ok(Code::Loaded(function, Arc::new(library)))
}

impl Subject for NativeFunction {
    fn run(&mut self, arguments: &[&[u64]], results: &mut [u64]) -> Result<(), Error> {
        let length = results.len() * self.format.size() as usize;
        // Words, for their alignment.
        let words = |column: &&[u64]| {
            let bytes = to_bytes(self.format.into(), column.iter().copied(), self.order);
            bytemuck::pod_collect_to_vec::<u8, u64>(&bytes)
        };
        let (from, mut to) =
            (Vec::from_iter(arguments.iter().map(words)), vec![0u64; length.div_ceil(8)]);
        let from: Vec<&[u8]> =
            from.iter().filter_map(|words| bytemuck::cast_slice(words).get(..length)).collect();
        let to = &mut bytemuck::cast_slice_mut(&mut to)[..length];
        self.run_bytes(&from, to)?;
        results.copy_from_slice(&from_bytes(self.format.into(), to, self.order));
        Ok(())
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        if self.order == ByteOrder::HOST {
            return self
                .run_bytes(&[bytemuck::cast_slice(inputs)], bytemuck::cast_slice_mut(results));
        }
        let swapped: Vec<u32> = inputs.iter().map(|bits| bits.swap_bytes()).collect();
        self.run_bytes(&[bytemuck::cast_slice(&swapped)], bytemuck::cast_slice_mut(results))?;
        results.iter_mut().for_each(|bits| *bits = bits.swap_bytes());
        Ok(())
    }
}
