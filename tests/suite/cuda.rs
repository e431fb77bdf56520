//! CUDA output under NVIDIA's compilers. The cross matrix runs its build for the host, and a GPU if there is one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use samebits::check::cross::{Specimen, Suite};
use samebits::check::file_test::FileTest;
use samebits::check::native::Toolchain;
use samebits::emit::{Emitter, Language};
use samebits::target::Lowering;
use samebits::text::parse;

use crate::common::{files, succeed, workspace};

fn emitter() -> Emitter {
    Emitter::new(Language::Cuda, &"cuda".parse().unwrap())
}

fn nvcc_path() -> PathBuf {
    let on_path = || {
        env::split_paths(&env::var_os("PATH")?).map(|it| it.join("nvcc")).find(|it| it.is_file())
    };
    env::var_os("SAMEBITS_NVCC").map(PathBuf::from).or_else(on_path).expect("nvcc is needed")
}

fn nvcc(folder: &Path, arguments: &str) -> String {
    succeed(Command::new(nvcc_path()).args(arguments.split(' ')).current_dir(folder))
}

/// The instructions that compute with floats and that the output did not spell, or that approximate or flush.
fn unwanted(ptx: &str) -> Vec<&str> {
    let mut is_ours = false;
    let is_unwanted = |line: &&str| {
        is_ours =
            line.contains("begin inline asm") || (is_ours && !line.contains("end inline asm"));
        let name = line.split_whitespace().find(|word| !word.starts_with('@')).unwrap_or_default();
        let parts = Vec::from_iter(name.split('.'));
        let has = |words: &[&str]| parts.iter().any(|part| words.contains(part));
        // Without a rounding, ptxas may fuse an instruction.
        let may_fuse = has(&["add", "sub", "mul", "mad"]) && !has(&["rn"]);
        let computes = has(&["f32", "f64"]) && !["", "mov", "ld", "st", "selp"].contains(&parts[0]);
        has(&["ftz", "approx", "full"]) || (computes && (may_fuse || !is_ours))
    };
    ptx.lines().filter(is_unwanted).collect()
}

#[test]
#[ignore = "needs nvcc and NVRTC"]
fn the_ptx_has_only_the_float_instructions_that_were_asked_for() {
    let tests = Vec::from_iter(
        files("tests/files", "sb").into_iter().map(|it| FileTest::parse(&it.1).unwrap()),
    );
    let [plain, mapped] = [false, true].map(|it| Lowering::default().with_map(it));
    // A mapped kernel comes with its device function, so it stands for both. Only a strict kernel is refused.
    let form = |kernel| {
        [mapped, plain]
            .map(|it| (kernel, it))
            .into_iter()
            .find(|&job| emitter().emit_each(&[job]).is_ok())
    };
    let kernels = Vec::from_iter(tests.iter().flat_map(|it| it.module().kernels()));
    assert!(kernels.iter().all(|it| it.attributes().is_strict() || form(it).is_some()));
    let output =
        emitter().emit_each(&Vec::from_iter(kernels.into_iter().filter_map(form))).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let (path, toolkit) = (folder.path(), nvcc_path().canonicalize().unwrap().with_file_name(".."));
    fs::write(path.join("kernels.cu"), output.source()).unwrap();
    fs::write(path.join("plain.cu"), "__global__ void f(float *x) { x[0] = x[1] * x[2] + x[3]; }")
        .unwrap();
    let libraries = ["lib", "lib64"]
        .iter()
        .flat_map(|it| toolkit.join(it).read_dir())
        .flatten()
        .map(|it| it.unwrap().path());
    let library = libraries
        .filter(|it| it.to_string_lossy().contains("libnvrtc.so"))
        .min()
        .expect("NVRTC is needed");
    let mut cc = Command::new("cc");
    cc.arg(workspace().join("tests/programs/nvrtc.c"))
        .arg("-I")
        .arg(toolkit.join("include"))
        .arg(&library);
    succeed(cc.arg("-o").arg(path.join("nvrtc")));

    let nvrtc = |file| {
        succeed(
            Command::new(path.join("nvrtc"))
                .arg(path.join(file))
                .env("LD_LIBRARY_PATH", library.parent().unwrap()),
        )
    };
    assert_eq!(unwanted(&nvrtc("plain.cu")).len(), 1);
    let by_nvcc = || nvcc(path, "kernels.cu -ptx -Werror all-warnings --use_fast_math");
    let (by_nvrtc, _) = rayon::join(|| nvrtc("kernels.cu"), by_nvcc);
    for ptx in [by_nvrtc, fs::read_to_string(path.join("kernels.ptx")).unwrap()] {
        assert!(ptx.contains("fma.rn.f64") && ptx.contains("div.rn.f32"));
        assert_eq!(unwanted(&ptx), [""; 0]);
    }
}

#[test]
#[ignore = "needs nvcc"]
fn a_self_test_builds_and_passes_on_a_gpu_and_fails_without_one() {
    let module = parse(
        "fn wave(x: f32, k: f32 uniform) -> f32 { return sin(x * k) / sqrt(x) + x * x }
        fn softmax(x: f32[n]) -> f32[n] { e = exp(x - max(x)); return e / sum(e) }",
    )
    .unwrap();
    let emitter = emitter().with_lowering(Lowering::default().with_map(true));
    let (output, folder) = (emitter.emit(module.kernels()).unwrap(), tempfile::tempdir().unwrap());
    let suite = Suite::new(module.kernels().iter().cloned().map(Specimen::from));
    let user = "__global__ void user(float *x) { x[0] = wave_device(x[1], 2); softmax_device(x, x + 8, 8); }";
    fs::write(folder.path().join("kernels.cu"), [output.source(), user].concat()).unwrap();
    fs::write(folder.path().join("test.c"), suite.self_test(&emitter, &output).unwrap()).unwrap();
    // NVIDIA's wheels have their libraries here, where nvcc does not look.
    let libraries = nvcc_path().with_file_name("../lib");
    succeed(
        Command::new(nvcc_path())
            .args(["test.c", "kernels.cu", "-L"])
            .arg(libraries)
            .current_dir(&folder),
    );
    nvcc(folder.path(), "kernels.cu -ptx");
    assert_eq!(unwanted(&fs::read_to_string(folder.path().join("kernels.ptx")).unwrap()), [""; 0]);
    let result = Command::new(folder.path().join("a.out")).output().unwrap();
    assert_eq!(
        result.status.code(),
        Some(if Toolchain::default().uses_gpu() { 0 } else { 2 }),
        "{result:?}"
    );
}
