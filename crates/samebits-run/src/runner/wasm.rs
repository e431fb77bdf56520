//! A WebAssembly module that needs no system interface. `wasm.js` is its driver.

use std::path::Path;

use samebits_target::Target;

use super::Program;
use crate::{Error, toolchain};

/// Fails unless clang has its linker for WebAssembly.
pub(super) fn check(target: &Target) -> Result<(), Error> {
    let answer = toolchain::gcc(target)?.arg("-print-prog-name=wasm-ld").output()?;
    match Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_file() {
        true => Ok(()),
        false => Err(Error::MissingTool { tool: "wasm-ld".into(), package: "lld-22".into() }),
    }
}

pub(super) fn link(program: &Program, adapters: &str, object: &str) -> Result<(), Error> {
    let export = "__attribute__((export_name(\"sb_run\"))) void sb_run(int i, void **at) { sb_calls[i](at); }\n";
    std::fs::write(program.folder().join("calls.c"), [adapters, export].concat())?;
    // A kernel's slots may take 1 MiB, and a debug build of Rust has large frames.
    let options =
        "-Wl,--no-entry,--export=__heap_base,--stack-first,-z,stack-size=8388608,--fatal-warnings";
    let arguments = ["-O0", "-nostdlib", options, "calls.c", object, "-o", "driver"];
    program.toolchain.link(program.emitter.target(), &arguments, program.folder())
}
