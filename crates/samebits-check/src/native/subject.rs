//! A compiled function of one float, for sweeps.

use std::ffi::c_void;
use std::sync::Arc;

use libloading::Library;
use samebits_emit::{Emitter, Language, MODE_SWITCH};
use samebits_fpenv::{Denormal, DenormalMode};
use samebits_graph::Kernel;
use samebits_interp::Argument;
use samebits_types::{ByteOrder, ScalarFloatMode};

use super::session::{from_bytes, mode_for, to_bytes};
use super::{Native, Session, Toolchain, new_folder, toolchain};
use crate::{Error, Subject, Sweep};

type ArrayFunction = unsafe extern "C" fn(*const c_void, *mut c_void, usize);

/// A kernel from one float to one of its type, mapped over arrays and compiled. On the host it is
/// loaded into this process, and otherwise each clone has a [`Session`].
#[derive(Debug)]
pub struct NativeFunction {
    format: ScalarFloatMode,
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
        if kernel.params()[0].is_uniform() {
            return Err(Error::Signature(format!(
                "`{}` cannot be swept natively, because its parameter is uniform",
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
        Ok(Self { format, order: emitter.target().byte_order().unwrap_or(ByteOrder::HOST), code })
    }

    /// Runs it on the elements in `inputs`. Both slices have the same length, and any alignment that
    /// an element needs.
    #[allow(unsafe_code)]
    fn run_bytes(&mut self, inputs: &[u8], results: &mut [u8]) -> Result<(), Error> {
        let size = self.format.size() as usize;
        assert!(
            inputs.len() == results.len()
                && [inputs.as_ptr(), results.as_ptr()]
                    .iter()
                    .all(|start| start.addr().is_multiple_of(size))
        );
        let count = inputs.len() / size;
        match &mut self.code {
            // SAFETY: the function was emitted with this signature, its library is still loaded, and
            // it touches only `count` elements of each aligned array. It restores the float mode.
            Code::Loaded(function, _) => unsafe {
                function(inputs.as_ptr().cast(), results.as_mut_ptr().cast(), count)
            },
            Code::Remote(native, mode, session) => {
                let session = match session {
                    Some(session) => session,
                    None => session.insert(Box::new(native.start()?)),
                };
                let arguments = [
                    Argument::Buffer(inputs.to_vec()),
                    Argument::Buffer(results.to_vec()),
                    (count as u64).into(),
                ];
                results.copy_from_slice(session.call(0, &arguments, *mode)?.buffers()[1].bytes());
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
    let (output, folder) = (emitter.emit(kernels)?, new_folder()?);
    let (function, path) = (&output.functions()[0], folder.path());
    let mode = mode_for(function, emitter.target(), denormal)?;
    let flush = [(mode.output, " | SB_FLUSH_OUTPUTS"), (mode.input, " | SB_FLUSH_INPUTS")]
        .map(|(part, bit)| if part == Denormal::Ieee { "" } else { bit })
        .concat();
    let entry = format!(
        "#include \"kernels.h\"\n{MODE_SWITCH}\nvoid sb_run(const void *sb_in, void *sb_out, size_t sb_n) {{\n    sb_control sb_saved = sb_switch_mode(0{flush});\n    {}(sb_in, sb_out, sb_n);\n    sb_switch_mode(sb_saved);\n}}\n",
        function.symbol()
    );
    std::fs::write(path.join("kernels.h"), output.header())?;
    std::fs::write(path.join("entry.c"), entry)?;
    toolchain.compile(emitter, output.source(), "-c", "kernels.o", path)?;
    // The kernel's name must not be bound to a function that this process already has.
    let binding = if cfg!(target_os = "linux") { "-Wl,-Bsymbolic" } else { "-fPIC" };
    toolchain.link(
        emitter.target(),
        &["-shared", "-fPIC", binding, "entry.c", "kernels.o", "-o", "kernels.so"],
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
    fn run(&mut self, inputs: &[u64], results: &mut [u64]) -> Result<(), Error> {
        let bytes = to_bytes(self.format.into(), inputs.iter().copied(), self.order);
        // Words, for their alignment.
        let [mut from, mut to] = [(); 2].map(|()| vec![0u64; bytes.len().div_ceil(8)]);
        let [from, to] =
            [&mut from, &mut to].map(|words| &mut bytemuck::cast_slice_mut(words)[..bytes.len()]);
        from.copy_from_slice(&bytes);
        self.run_bytes(from, to)?;
        results
            .iter_mut()
            .zip(from_bytes(self.format.into(), to, self.order))
            .for_each(|(result, bits)| *result = bits);
        Ok(())
    }

    fn run_32(&mut self, inputs: &[u32], results: &mut [u32]) -> Result<(), Error> {
        if self.order == ByteOrder::HOST {
            return self.run_bytes(bytemuck::cast_slice(inputs), bytemuck::cast_slice_mut(results));
        }
        let swapped: Vec<u32> = inputs.iter().map(|bits| bits.swap_bytes()).collect();
        self.run_bytes(bytemuck::cast_slice(&swapped), bytemuck::cast_slice_mut(results))?;
        results.iter_mut().for_each(|bits| *bits = bits.swap_bytes());
        Ok(())
    }
}
