//! The ways to turn emitted code into a program that answers calls. `main.c` has the protocol.

mod cpu;
mod cuda;
mod opencl;
mod wasm;

use std::fmt::Debug;
use std::path::Path;

use samebits_emit::{Emitter, Function, Language, Output};

pub use cpu::Cpu;
pub(crate) use cpu::adapters;
pub use cuda::Cuda;
pub use opencl::OpenCl;

use crate::cleanup::Folder;
use crate::hooks::c_type;
use crate::{Error, Toolchain};

/// Emitted code, and how and where it is built.
#[derive(Debug)]
pub struct Program {
    /// What wrote the code.
    pub emitter: Emitter,
    /// The code.
    pub output: Output,
    /// What compiles it.
    pub toolchain: Toolchain,
    pub(crate) folder: Folder,
}

/// One kind of machine that emitted code can run on.
pub trait Runner: Debug + Send + Sync {
    /// Fails unless the tools that it needs are installed.
    fn check(&self, emitter: &Emitter, toolchain: &Toolchain) -> Result<(), Error>;

    /// Builds `program` as the file `driver` in its folder. It fails if a tool does.
    fn build(&self, program: &Program) -> Result<(), Error>;

    /// For a self-test: the command that builds and runs it, and the C that calls `output`.
    fn self_test(&self, emitter: &Emitter, output: &Output) -> (&'static str, String);
}

/// The runner for code in `language`.
pub fn of(language: Language) -> &'static dyn Runner {
    match language {
        Language::OpenCl => &OpenCl { is_bundled: false },
        Language::Cuda => &Cuda,
        _ => &Cpu,
    }
}

/// The same, for a program of many kernels that are each called only a few times.
pub fn for_many(language: Language) -> &'static dyn Runner {
    if language == Language::OpenCl { &OpenCl { is_bundled: true } } else { of(language) }
}

impl Toolchain {
    /// Checks that this machine has what it takes to compile and run what `emitter` writes.
    pub fn check(&self, emitter: &Emitter) -> Result<(), Error> {
        self.check_programs(emitter)?;
        of(emitter.language()).check(emitter, self)
    }
}

/// The name of `function` that is right in any mode.
pub(crate) fn entry(function: &Function) -> &str {
    function.wrapper().unwrap_or(function.symbol())
}

pub(crate) const REQUEST: &str = include_str!("request.h");

impl Program {
    /// The temporary folder that has its files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes `driver.c`, of which `part` makes the calls.
    fn write_driver(&self, part: &str) -> Result<(), Error> {
        let settings =
            "#define SB_SOURCE_PATH \"kernels.cl\"\nextern void (*const sb_calls[])(void **);";
        let driver = [REQUEST, settings, include_str!("main.c"), part].join("\n");
        Ok(std::fs::write(self.folder().join("driver.c"), driver)?)
    }

    /// Builds `driver` from that, and the files and libraries in `others`.
    fn link(&self, part: &str, others: &[&str]) -> Result<(), Error> {
        self.write_driver(part)?;
        let arguments = [&["driver.c", "-o", "driver"], others].concat();
        self.toolchain.link(self.emitter.target(), &arguments, self.folder())
    }

    /// Compiles the output, with `start` before it, and gives the name of the object.
    fn compile(&self, start: &str) -> Result<&'static str, Error> {
        let (object, source) =
            (object_name(self.emitter.language()), [start, self.output.source()].concat());
        self.toolchain.compile(&self.emitter, &source, "-c", object, self.folder())?;
        Ok(object)
    }
}

pub(crate) fn object_name(language: Language) -> &'static str {
    if language == Language::Rust { "kernels.a" } else { "kernels.o" }
}
