//! Rust output as a static library, which a driver in C is linked with.

use std::path::Path;
use std::process::Command;

use samebits_target::Target;

use super::{chosen, foreign, is_wasm};
use crate::Error;

/// What goes before the output to make a crate of it.
pub(super) const CRATE_ROOT: &str = r#"#![no_std]
#[panic_handler]
fn sb_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(target_arch = "wasm32")]
    core::arch::wasm32::unreachable();
    #[cfg(not(target_arch = "wasm32"))]
    {
        unsafe extern "C" {
            safe fn abort() -> !;
        }
        abort()
    }
}
// `core` was built to unwind, and so mentions this.
#[unsafe(export_name = "rust_eh_personality")]
extern "C" fn sb_personality() {}
"#;

/// `rustc`, with its flags for `target`.
pub(super) fn command(target: &Target) -> Result<Command, Error> {
    let rustc = chosen("SAMEBITS_RUSTC", &["rustc"], "rustup")?;
    let mut command = Command::new(&rustc);
    command.args(["--edition=2024", "--crate-type=staticlib", "-Cpanic=abort"]);
    if let Some(triple) = foreign(target)?.map(|cpu| &cpu.rust_triple) {
        if triple.is_empty() {
            return Err(Error::Missing(format!(
                "`{}` has no `rust-triple`, so its Rust cannot be run",
                target.name()
            )));
        }
        let answer =
            Command::new(&rustc).args(["--print=target-libdir", "--target", triple]).output()?;
        if !Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir() {
            return Err(Error::Missing(format!(
                "rustc has no library for this target; run `rustup target add {triple}`"
            )));
        }
        command
            .args(["--target", triple])
            .args(is_wasm(target).then_some("-Ctarget-feature=+simd128"));
    }
    Ok(command)
}
