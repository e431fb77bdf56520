//! Rust output, as a Rust program uses it. The cross matrix and the fuzzer compare its bits.

use std::fs;
use std::path::Path;
use std::process::Command;

use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::native::Toolchain;
use samebits::emit::{Emitter, Language};
use samebits::target::{Lowering, Target};
use samebits::text::parse;

use crate::common::{succeed, workspace};

const KERNELS: &str = "
fn exp2(x: f32) -> f32 { return exp2(x) }
fn match(type: i32, self: i32, Some: i32) -> (i32, bool) { return type + self + Some, type < self }
fn flip(x: i16x3) -> i16x3 { return reverse(x) }
fn softmax(x: f32[n]) -> f32[n] { e = exp2(x - max(x)); return e / sum(e) }
fn linear(a: f32[m, k], b: f32[k, n]) -> f32[m, n] { return matmul(a, b) }
fn cube(a: f32[n, n]) -> f32[n, n] { return matmul(matmul(a, a), a) }
fn range(x: i32[n]) -> (i32, i32) { return min(x), max(x) }
fn pick(x: i32[3], i: u32 in [0, 2]) -> i32 { return x[i] }
fn peek(p: global) -> u8 { return load<u8>(p, little) }
";

fn folder_with_user() -> tempfile::TempDir {
    let (module, folder, plain) =
        (parse(KERNELS).unwrap(), tempfile::tempdir().unwrap(), Lowering::default());
    let jobs = module
        .kernels()
        .iter()
        .map(|it| (it, plain))
        .chain([(&module.kernels()[0], plain.with_map(true))]);
    let output = Emitter::rust().emit_each(&Vec::from_iter(jobs)).unwrap();
    fs::write(folder.path().join("kernels.rs"), output.source()).unwrap();
    fs::copy(workspace().join("tests/programs/rust_user.rs"), folder.path().join("main.rs"))
        .unwrap();
    folder
}

fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    succeed(Command::new(program).args(arguments).current_dir(folder))
}

#[test]
fn a_program_calls_it_on_slices_and_wrong_lengths_panic() {
    let folder = folder_with_user();
    for flags in [["--edition=2021", "-g"], ["--edition=2024", "-O"]] {
        run(folder.path(), "rustc", &[&["main.rs"], &flags[..]].concat());
        succeed(&mut Command::new(folder.path().join("main")));
    }
}

#[test]
#[ignore = "needs clippy"]
fn it_is_clean_under_clippy() {
    run(
        folder_with_user().path(),
        "clippy-driver",
        &["main.rs", "--edition=2024", "--emit=metadata"],
    );
}

#[test]
fn threads_do_not_change_the_text() {
    let module = parse(KERNELS).unwrap();
    let [one, many] =
        [1, 3].map(|it| Emitter::rust().with_threads(it).emit(module.kernels()).unwrap());
    assert!(one.source() == many.source());
}

/// LLVM would fuse the first under this flag, and is free to drop the repair of a NaN in the second.
#[test]
fn llvm_cannot_rewrite_it() {
    let text = "fn f(a: f32, b: f32, c: f32) -> f32 { return a * b + c }
        fn g(x: f64) -> f64 { return select(x < 0.0, nan, sqrt(x)) }
        fn h(x: f32) -> f32 denormal(preserve-sign) { return min(x * 1.0, 0.5) }";
    let suite = Suite::new(parse(text).unwrap().kernels().iter().cloned().map(Specimen::from));
    let toolchain =
        Toolchain::default().with_flags(["-Cllvm-args=-fp-contract=fast", "-Ctarget-cpu=native"]);
    for emitter in [Emitter::rust(), Emitter::new(Language::Rust, &Target::minimal())] {
        let report = Platform::new("Rust", emitter, toolchain.clone()).run(&suite).unwrap();
        assert!(report.kernels.len() == 3 && report.differences.is_empty(), "{report:?}");
    }
}

/// On AVX-512, rustc 1.94 spilled the mask of the 8-bit store without clearing its upper half.
#[test]
fn a_narrow_masked_store_stays_in_its_array() {
    let text = "fn f(x: bf16, k: bf16 uniform, y: f8e4m3fn) -> (bf16, f8e4m3fn) {
        if k == -0.0 { return atan(cosh(x)), y }
        return x, cospi(y)
    }";
    let (suite, emitter) = (
        Suite::new([crate::common::kernel(text).into()]),
        Emitter::new(Language::Rust, &Target::host()),
    );
    let report = Platform::new("Rust", emitter, Toolchain::default()).run(&suite).unwrap();
    assert!(report.calls > 0 && report.differences.is_empty(), "{report:?}");
}

/// With debug information, a scope for each node would overflow rustc's stack.
#[test]
fn a_long_kernel_builds_with_debug_information() {
    let steps = "  x = x * x + y\n".repeat(8_000);
    let module = parse(&format!("fn f(x: f32, y: f32) -> f32 {{\n{steps}  return x\n}}")).unwrap();
    let (output, folder) = (
        Emitter::new(Language::Rust, &Target::host()).emit(module.kernels()).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    fs::write(folder.path().join("long.rs"), output.source()).unwrap();
    run(folder.path(), "rustc", &["long.rs", "--edition=2024", "--crate-type=lib", "-g"]);
}
