//! Compiles `.sb` kernels to Rust from a build script.
//!
//! This is a whole `build.rs`:
//!
//! ```no_run
//! fn main() {
//!     samebits_build::compile("src/kernels.sb");
//! }
//! ```
//!
//! The crate then gets the functions with `include!(concat!(env!("OUT_DIR"), "/kernels.rs"));`. They need only `core`,
//! and use the best SIMD that the machine has. The module `slices` has each scalar kernel again, as a loop over slices.

#![forbid(unsafe_code)]
#![allow(clippy::needless_doctest_main)]

mod error;
mod source;

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use samebits_emit::{Emitter, Output};
use samebits_graph::Kernel;
use samebits_types::ByteOrder;

pub use error::Error;
pub use samebits_graph as graph;
pub use samebits_target::{Accuracy, Lowering, MathOptions};
use source::Source;

/// Writes the kernels of the file at `path` to `OUT_DIR`, as `NAME.rs` for `NAME.sb`. If that fails, it prints why and
/// ends the build.
pub fn compile(path: impl AsRef<Path>) {
    let path = path.as_ref();
    Build::new().file(path).compile(&path.file_stem().unwrap_or_default().to_string_lossy());
}

/// Kernels from several sources, with choices.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    sources: Vec<Source>,
    lowering: Lowering,
    has_slices: bool,
    exports_to_c: bool,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// A build with no kernels yet.
    pub fn new() -> Self {
        Self {
            sources: Vec::new(),
            lowering: Lowering::default(),
            has_slices: true,
            exports_to_c: false,
        }
    }

    /// Adds the kernels of a file. Cargo runs the script again when that changes.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(Source::File(path.into()));
        self
    }

    /// Adds the kernels of `text`, which errors call `name`.
    pub fn text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sources.push(Source::Text { name: name.into(), text: text.into() });
        self
    }

    /// Lowers with these choices, such as faithful math.
    pub fn with_lowering(self, lowering: Lowering) -> Self {
        Self { lowering, ..self }
    }

    /// With `false`, there is no module `slices`.
    pub fn with_slices(self, has_slices: bool) -> Self {
        Self { has_slices, ..self }
    }

    /// Also exports each function to C as `samebits_NAME`, and its loop as `samebits_NAME_slice`, and writes a header
    /// beside the Rust.
    pub fn with_c_exports(self, exports_to_c: bool) -> Self {
        Self { exports_to_c, ..self }
    }

    /// Writes `NAME.rs` to `OUT_DIR`. If that fails, it prints why and ends the build.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("error: {error}");
            process::exit(1);
        }
    }

    /// Writes `NAME.rs` to `OUT_DIR`, and gives its path. It fails if a source cannot be read or emitted, or if this is
    /// no build script.
    pub fn try_compile(&self, name: &str) -> Result<PathBuf, Error> {
        for path in self.sources.iter().filter_map(Source::path) {
            // A line break would start another instruction, so the whole package is watched instead.
            let path = path.to_str().filter(|it| !it.contains(['\n', '\r'])).unwrap_or(".");
            println!("cargo::rerun-if-changed={path}");
        }
        let variable = |name| env::var_os(name).ok_or(Error::NotABuildScript(name));
        let (folder, arch) =
            (PathBuf::from(variable("OUT_DIR")?), variable("CARGO_CFG_TARGET_ARCH")?);
        let order = if variable("CARGO_CFG_TARGET_ENDIAN")? == "big" {
            ByteOrder::Big
        } else {
            ByteOrder::Little
        };
        let output = self.emit(Emitter::rust_for(&arch.to_string_lossy(), order))?;
        let write = |extension: &str, text: &str| {
            let path = folder.join(format!("{name}.{extension}"));
            fs::write(&path, text).map_err(|error| Error::Write(path.clone(), error)).map(|()| path)
        };
        if self.exports_to_c {
            write("h", output.header())?;
        }
        write("rs", output.source())
    }

    fn emit(&self, emitter: Emitter) -> Result<Output, Error> {
        let threads = env::var("NUM_JOBS").ok().and_then(|it| it.parse().ok()).unwrap_or(1);
        let emitter = emitter
            .with_threads(threads)
            .with_c_exports(self.exports_to_c)
            .with_prefixed_symbols(true);
        let modules = self.sources.iter().map(Source::read).collect::<Result<Vec<_>, _>>()?;
        source::check_names(&modules)?;
        let kernels = || modules.iter().flat_map(|it| it.module.kernels());
        let has_loop =
            |kernel: &&Kernel| self.has_slices && !self.lowering.maps() && is_scalar(kernel);
        let loops = kernels().filter(has_loop).map(|it| (it, self.lowering.with_map(true)));
        let jobs = Vec::from_iter(kernels().map(|it| (it, self.lowering)).chain(loops));
        emitter.emit_each(&jobs).map_err(|error| {
            // The error does not say which source it is about, so each is tried by itself.
            let fails = |kernel: &Kernel| {
                let own = jobs.iter().filter(|job| job.0.name() == kernel.name());
                emitter.emit_each(&Vec::from_iter(own.copied())).err()
            };
            let mut located = modules
                .iter()
                .filter_map(|it| Some(it.locate(it.module.kernels().iter().find_map(fails)?)));
            located.next().unwrap_or_else(|| Error::Kernel(error.to_string()))
        })
    }
}

/// Whether `kernel` takes numbers that can vary from element to element, and gives numbers.
fn is_scalar(kernel: &Kernel) -> bool {
    let mut types =
        kernel.params().iter().map(|it| it.ty()).chain(kernel.results().iter().copied());
    types.all(|ty| ty.is_scalar() && ty.element().pointer().is_none())
        && kernel.params().iter().any(|it| !it.is_uniform())
        && !kernel.results().is_empty()
}
