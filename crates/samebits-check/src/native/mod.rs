//! Running emitted code: on this machine, under qemu, or on an OpenCL device.

mod bytes;
mod caller;
mod driver;
mod remote;
mod request;
mod self_test;
mod session;
mod subject;
mod tool;
mod toolchain;

use std::fs;
use std::sync::Arc;

use samebits_emit::{Emitter, Function, Language, Output};
use samebits_graph::Kernel;

pub(crate) use bytes::{UNWRITTEN, as_arrays, from_bytes, to_bytes};
pub(crate) use caller::hardware;
pub(crate) use self_test::{StoredCall, self_test};
pub use session::Session;
pub use subject::NativeFunction;
pub use toolchain::Toolchain;

use crate::Error;
use crate::leftovers::Folder;

/// Kernels that were compiled into a program that answers calls. Its files go when the last clone and
/// session of it do.
///
/// ```
/// use samebits_check::native::{Native, Toolchain};
/// use samebits_emit::{Emitter, Language};
/// use samebits_fpenv::DenormalMode;
/// use samebits_target::Target;
///
/// let module = samebits_text::parse("fn f(x: f32) -> f32 { return exp2(x) }")?;
/// let emitter = Emitter::new(Language::C, &Target::host());
/// let mut session = Native::build(&emitter, module.kernels(), &Toolchain::default())?.start()?;
/// let outcome = session.call(0, &[10.0f32.into()], DenormalMode::IEEE)?;
/// assert_eq!(outcome.results(), [1024.0f32.into()]);
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Native(Arc<Program>);

#[derive(Debug)]
struct Program {
    emitter: Emitter,
    output: Output,
    toolchain: Toolchain,
    folder: Folder,
}

impl Native {
    /// Emits and compiles `kernels`.
    pub fn build(
        emitter: &Emitter,
        kernels: &[Kernel],
        toolchain: &Toolchain,
    ) -> Result<Self, Error> {
        Self::new(emitter, emitter.emit(kernels)?, toolchain, false)
    }

    /// Compiles what `emitter` wrote. If OpenCL kernels are bundled, they are called from one that has
    /// them all, because a driver takes most of a second to prepare each kernel that the host starts.
    pub(crate) fn new(
        emitter: &Emitter,
        output: Output,
        toolchain: &Toolchain,
        is_bundled: bool,
    ) -> Result<Self, Error> {
        toolchain.check(emitter)?;
        let (folder, target) = (Folder::new()?, emitter.target());
        let (driver, libraries) = if emitter.language() == Language::OpenCl {
            let bundle = if is_bundled { driver::opencl_bundle(&output) } else { String::new() };
            fs::write(folder.path().join("kernels.cl"), [output.source(), &bundle].concat())?;
            (driver::opencl(&output, toolchain, is_bundled), &["-lOpenCL"][..])
        } else {
            toolchain.compile(emitter, output.source(), "-c", "kernels.o", folder.path())?;
            fs::write(folder.path().join("calls.c"), driver::adapters(&output))?;
            (driver::cpu(emitter, true), &["calls.c", "kernels.o", "-lm"][..])
        };
        fs::write(folder.path().join("driver.c"), driver::server(&driver))?;
        toolchain.link(
            target,
            &[&["driver.c", "-o", "driver"], libraries].concat(),
            folder.path(),
        )?;
        Ok(Self(Arc::new(Program {
            emitter: emitter.clone(),
            output,
            toolchain: toolchain.clone(),
            folder,
        })))
    }

    /// Checks that `toolchain` can build and run the simplest kernel. If it cannot, the fault is the
    /// environment's, and no other kernel is to blame.
    pub(crate) fn try_out(emitter: &Emitter, toolchain: &Toolchain) -> Result<(), Error> {
        let module = samebits_text::parse("fn square(x: f32) -> f32 { return x * x }")?;
        Self::build(emitter, module.kernels(), toolchain)?.start_at(1).map(drop)
    }

    /// The assembly that `toolchain` makes of `kernels`.
    pub fn assembly(
        emitter: &Emitter,
        kernels: &[Kernel],
        toolchain: &Toolchain,
    ) -> Result<String, Error> {
        let folder = Folder::new()?;
        toolchain.compile(
            emitter,
            emitter.emit(kernels)?.source(),
            "-S",
            "kernels.s",
            folder.path(),
        )?;
        Ok(fs::read_to_string(folder.path().join("kernels.s"))?)
    }

    /// The function of each kernel, in order.
    pub fn functions(&self) -> &[Function] {
        self.0.output.functions()
    }

    /// Starts the program, at the vscale that it was lowered with.
    pub fn start(&self) -> Result<Session, Error> {
        self.start_at(self.0.emitter.lowering().vscale())
    }

    /// Starts the program at this vector length, which only a target with scalable vectors heeds.
    pub fn start_at(&self, vscale: u32) -> Result<Session, Error> {
        Session::start(Arc::clone(&self.0), vscale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Otherwise `fuzz` blames each kernel of a bundle for the one that the driver crashes on.
    #[test]
    #[ignore = "needs PoCL"]
    fn a_driver_that_crashes_when_it_starts_a_bundle_fails_the_whole_program() {
        let module = samebits_text::parse("fn f(x: f32) -> f32 { return x }").unwrap();
        let (target, toolchain) = ("opencl".parse().unwrap(), Toolchain::default());
        let emitter = Emitter::new(Language::OpenCl, &target);
        let native =
            Native::new(&emitter, emitter.emit(module.kernels()).unwrap(), &toolchain, true)
                .unwrap();
        native.start().unwrap();

        let crash = "-DclEnqueueNDRangeKernel=abort_instead";
        let stub = "#include <stdlib.h>\nint abort_instead() { abort(); }\n";
        let folder = native.0.folder.path();
        fs::write(folder.join("stub.c"), stub).unwrap();
        let arguments = ["driver.c", "stub.c", crash, "-o", "driver", "-lOpenCL"];
        toolchain.link(&target, &arguments, folder).unwrap();
        let error = native.start().unwrap_err();
        assert!(error.to_string().contains("crashed"), "{error}");
    }
}
