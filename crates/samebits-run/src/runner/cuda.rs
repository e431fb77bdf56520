//! CUDA, on a GPU or built for the host.

use samebits_emit::{Emitter, Output};

use super::{Program, Runner, cpu, entry};
use crate::toolchain::{has_gpu, no_gpu, nvcc};
use crate::{Error, Toolchain, tool};

/// Launches kernels through CUDA's runtime. Where the toolchain [uses no GPU](Toolchain::with_gpu), it calls their
/// build for the host instead, once for each of a few threads.
#[derive(Clone, Copy, Debug)]
pub struct Cuda;

const THREADS: &str = "#include <stddef.h>\nextern \"C\" { size_t sb_thread; }\n#define SB_THREAD sb_thread\n#define SB_THREADS 3\n";
const EACH_THREAD: &str =
    "extern size_t sb_thread; for (sb_thread = 0; sb_thread < 3; sb_thread++) ";

impl Runner for Cuda {
    fn check(&self, _: &Emitter, toolchain: &Toolchain) -> Result<(), Error> {
        if toolchain.uses_gpu() && !has_gpu() { Err(no_gpu()) } else { Ok(()) }
    }

    fn build(&self, program: &Program) -> Result<(), Error> {
        if !program.toolchain.uses_gpu() {
            let object = program.compile(THREADS)?;
            return cpu::link(program, &cpu::adapters(&program.output, EACH_THREAD), object);
        }
        program.write_driver(&launching(&program.output))?;
        let mut linker = nvcc()?;
        linker.args(["driver.c", program.compile("")?, "-o", "driver"]);
        tool::run(linker, program.folder(), program.toolchain.time_limit())
    }

    fn self_test(&self, _: &Emitter, output: &Output) -> (&'static str, String) {
        (
            "nvcc THIS.c KERNELS.cu && ./a.out",
            ["#define SB_CAN_ENTER(mode) 1\n", &launching(output)].concat(),
        )
    }
}

/// The part of a driver that launches the kernels.
fn launching(output: &Output) -> String {
    let kernels: String =
        output.functions().iter().map(|it| format!("(const void *){}, ", entry(it))).collect();
    let table = format!("static const void *const sb_kernels[] = {{{kernels}0}};\n");
    [&output.header().replace("#pragma once\n", ""), &table, include_str!("cuda.c")].join("\n")
}
