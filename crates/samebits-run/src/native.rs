//! Compiled kernels.

use std::fs;
use std::sync::Arc;

use samebits_emit::{Emitter, Function, Output};
use samebits_graph::{Graph, Kernel};
use samebits_types::F32;

use crate::cleanup::Folder;
use crate::runner::Program;
use crate::{Error, Runner, Session, Toolchain, runner};

/// Kernels that were compiled into a program that answers calls. Its files go when the last clone and
/// session of it do.
#[derive(Clone, Debug)]
pub struct Native(Arc<Program>);

impl Native {
    /// Emits and compiles `kernels`. It fails if they cannot be emitted, or a tool is missing or fails.
    pub fn build(
        emitter: &Emitter,
        kernels: &[Kernel],
        toolchain: &Toolchain,
    ) -> Result<Self, Error> {
        Self::build_with(
            runner::of(emitter.language()),
            emitter,
            emitter.clone().with_c_exports(true).emit(kernels)?,
            toolchain,
        )
    }

    /// Has `runner` compile what `emitter` wrote, which for Rust must [export to C](Emitter::with_c_exports). It fails if a tool is missing or fails.
    pub fn build_with(
        runner: &dyn Runner,
        emitter: &Emitter,
        output: Output,
        toolchain: &Toolchain,
    ) -> Result<Self, Error> {
        toolchain.check_programs(emitter).and_then(|()| runner.check(emitter, toolchain))?;
        crate::hooks::check(emitter, &output)?;
        let (emitter, toolchain, folder) = (emitter.clone(), toolchain.clone(), Folder::new()?);
        let program = Program { emitter, output, toolchain, folder };
        runner.build(&program).map(|()| Self(Arc::new(program)))
    }

    /// Builds and starts the simplest kernel. If that fails, the fault is the environment's or that of
    /// the toolchain's flags, and no other kernel is to blame.
    pub fn try_out(emitter: &Emitter, toolchain: &Toolchain) -> Result<(), Error> {
        let graph = Graph::new("square");
        let x = graph.param("x", F32);
        let kernel = graph.finish(&[x * x]).expect("it is well formed");
        Self::build(emitter, &[kernel], toolchain)?.start_at(1).map(drop)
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
            emitter.clone().with_c_exports(true).emit(kernels)?.source(),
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
        let graph = Graph::new("f");
        let kernel = graph.finish(&[graph.param("x", F32)]).unwrap();
        let (target, toolchain) = ("opencl".parse().unwrap(), Toolchain::default());
        let emitter = Emitter::new(samebits_emit::Language::OpenCl, &target);
        let bundled = runner::OpenCl { is_bundled: true };
        let native =
            Native::build_with(&bundled, &emitter, emitter.emit(&[kernel]).unwrap(), &toolchain)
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
