//! The n-body example, as a crate outside the checkout that depends on the last commit by its git URL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::common::{succeed, workspace};

fn copy_example(to: &Path) {
    let from = workspace().join("examples/nbody");
    fs::create_dir(to.join("src")).unwrap();
    for file in ["build.rs", "run.mjs", "src/kernels.sb", "src/lib.rs", "src/main.rs"] {
        fs::copy(from.join(file), to.join(file)).unwrap();
    }
    let url = format!("git = \"file://{}\" }}", workspace().canonicalize().unwrap().display());
    let line = |line: &str| {
        line.split_once("path = ").map_or(line.into(), |(start, _)| [start, &url].concat()) + "\n"
    };
    let manifest: String =
        fs::read_to_string(from.join("Cargo.toml")).unwrap().lines().map(line).collect();
    // Many crates turn this on, and it would make a cycle if samebits-libm were built with num-traits.
    let manifest = manifest.replace(
        "[dependencies]",
        "[dependencies]\nnum-traits = { version = '0.2', features = ['libm'] }",
    );
    fs::write(to.join("Cargo.toml"), manifest).unwrap();
}

#[test]
#[ignore = "needs git, node, qemu-user, gcc-aarch64-linux-gnu, and Rust for wasm32 and AArch64"]
fn the_simulation_has_one_hash_in_debug_and_release_on_x86_64_aarch64_and_webassembly() {
    let folder = tempfile::tempdir().unwrap();
    copy_example(folder.path());
    let rustc = env::var_os("SAMEBITS_RUSTC").map_or("rustc".into(), PathBuf::from);
    let cargo = |arguments: &str, flags: &str| {
        let mut command = Command::new(env!("CARGO"));
        command
            .args(arguments.split(' '))
            .current_dir(&folder)
            .env("RUSTC", &rustc)
            .env("CARGO_TARGET_DIR", "target");
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        command.env(
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
            "qemu-aarch64 -L /usr/aarch64-linux-gnu",
        );
        succeed(command.env("RUSTFLAGS", flags).env_remove("CARGO_PROFILE_DEV_DEBUG"))
    };
    let tree = cargo("tree --invert samebits-libm", "");
    assert!(tree.contains("libm v0.2.99") && tree.contains("glam"), "{tree}");
    let wasm = || {
        cargo("build --lib --release --target wasm32-unknown-unknown", "-Ctarget-feature=+simd128");
        succeed(
            Command::new("node")
                .args(["run.mjs", "target/wasm32-unknown-unknown/release/nbody.wasm"])
                .current_dir(&folder),
        )
    };
    let hashes = [
        cargo("run", ""),
        cargo("run --release", ""),
        cargo("run --release --target aarch64-unknown-linux-gnu", ""),
        wasm(),
    ];
    assert!(hashes.iter().all(|it| *it == hashes[0]), "{hashes:?}");
    let manual = fs::read_to_string(workspace().join("docs/how-to/use-it-from-rust.md")).unwrap();
    assert!(hashes[0].len() == 17 && manual.contains(hashes[0].trim()), "{}", hashes[0]);
}
