//! Emitted code in a user's own build: any flags, another machine, C++, and beside the C library.

use std::process::Command;

use rayon::prelude::*;
use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::file_test::FileTest;
use samebits::check::native::Toolchain;
use samebits::emit::{Emitter, Language, Output};
use samebits::graph::Kernel;
use samebits::target::Lowering;

use crate::common::{kernel, workspace};

const FLUSHING: &str = "denormal(preserve-sign, preserve-sign)";

/// Runs shell `commands` among `files`. An error is what they said on standard error.
pub fn shell(files: &[(&str, &str)], commands: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let output = Command::new("sh").args(["-c", commands]).current_dir(&folder).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(printed) } else { Err(printed + &errors) }
}

fn emitter(language: Language, target: &str, maps: bool) -> Emitter {
    Emitter::new(language, &target.parse().unwrap())
        .with_lowering(Lowering::default().with_map(maps))
}

fn file_name(language: Language) -> &'static str {
    if language == Language::C { "f.c" } else { "f.ll" }
}

/// What `main` prints, if `compiler` builds it with `output`.
fn program(
    compiler: &str,
    language: Language,
    output: &Output,
    main: &str,
) -> Result<String, String> {
    let (file, main) =
        (file_name(language), format!("#include <stdio.h>\n#include \"f.h\"\n{main}"));
    let files = [(file, output.source()), ("f.h", output.header()), ("main.c", &main)];
    shell(&files, &format!("{compiler} -O2 -c {file} && cc -O1 main.c f.o -lm -o main && ./main"))
}

fn traps() -> Vec<Specimen> {
    let text = std::fs::read_to_string(workspace().join("tests/files/one_answer.sb")).unwrap();
    Specimen::all_of(&FileTest::parse(&text).unwrap()).collect()
}

/// Each set of flags is followed by whether it gives the interpreter's bits. Otherwise it must be refused.
fn assert_right_or_refused(
    target: &str,
    language: Language,
    clang: Option<&str>,
    flags: &[(&str, bool)],
) {
    let suite = Suite::new(traps()).as_lowered();
    flags.par_iter().for_each(|&(flags, is_right)| {
        let toolchain = clang.into_iter().fold(Toolchain::default(), Toolchain::with_clang);
        let platform = Platform::new(
            flags,
            emitter(language, target, false),
            toolchain.with_flags(flags.split(' ')),
        );
        match platform.run(&suite) {
            Ok(report) => assert!(
                is_right && report.differences.is_empty() && report.refusals.is_empty(),
                "{platform}: {report:#?}"
            ),
            Err(error) => assert!(
                !is_right && error.to_string().contains("samebits: "),
                "{platform}: {error}"
            ),
        }
    });
}

#[test]
fn flags_of_the_c_compiler_change_no_bit_or_are_refused() {
    let flags = [
        ("-O2", true),
        ("-O3 -ffp-contract=fast -fsingle-precision-constant", true),
        ("-ffast-math", false),
    ];
    assert_right_or_refused("host", Language::C, None, &flags);
}

#[test]
#[ignore = "needs gcc, clang-22, PoCL and the cross compilers, on x86-64"]
fn so_do_those_of_gcc_and_clang_on_each_kind_of_machine() {
    let gcc = [
        ("-O0 -masm=intel", true),
        ("-funsafe-math-optimizations", false),
        ("-mfpmath=387", false),
    ];
    assert_right_or_refused("host", Language::C, None, &gcc);
    let clang = [
        ("-ffp-model=fast -march=native", true),
        ("-funsafe-math-optimizations -mrecip=all", true),
        ("-ffast-math -fno-finite-math-only", true),
        ("-ffp-contract=fast -march=native -fdenormal-fp-math=positive-zero", true),
        ("-fno-honor-nans -w", false),
        ("-O0 -fno-honor-nans -fno-honor-infinities -U__FINITE_MATH_ONLY__ -w", true),
        ("-fno-honor-infinities -w", false),
        ("-fno-honor-infinities", false),
        ("-ffp-eval-method=extended", false),
    ];
    assert_right_or_refused("minimal", Language::C, Some("clang-22"), &clang);
    let arm = [("-O3 -ffp-model=fast", true), ("-mfpmath=neon", true), ("-fno-honor-nans", false)];
    assert_right_or_refused("armv7-neon", Language::C, Some("clang-22"), &arm);
    assert_right_or_refused("minimal", Language::Llvm, None, &[("-Ofast -march=native", true)]);
    assert_right_or_refused("aarch64", Language::Llvm, None, &[("-O0", true)]);
    assert_right_or_refused(
        "opencl",
        Language::OpenCl,
        None,
        &[("-cl-unsafe-math-optimizations", true)],
    );
}

/// The mode is set here through the C library and the compiler, not with our own code.
fn assert_any_caller_is_served(compiler: &str, language: Language) {
    let source = format!(
        "fn half(x: f32) -> f32 {FLUSHING} {{ return x * 0.5 }}
        fn gap(x: f32, y: f32) -> f32 {FLUSHING} {{ return x - y }}
        fn power(x: f32) -> f32 {{ return exp(x) }}
        fn third(x: f64) -> f64 {{ return x / 3 }}"
    );
    let main = r#"#include <fenv.h>
        #include <xmmintrin.h>
        int main(void) {
            float results[5];
            results[0] = CALL(half)(0x1p-126f), results[1] = CALL(gap)(0x1.8p-126f, 0x1p-126f);
            fesetround(FE_UPWARD);
            _mm_setcsr(_mm_getcsr() | 0x8040);
            const unsigned mode = _mm_getcsr() & ~63;
            results[2] = CALL(power)(-100);
            const double rounded = CALL(third)(1);
            const int is_kept = mode == (_mm_getcsr() & ~63);
            fesetenv(FE_DFL_ENV);
            printf("%a %a %a %a %d", results[0], results[1], results[2], rounded, is_kept);
        }"#;
    let module = samebits::text::parse(&source).unwrap();
    for (target, wraps) in [("host", false), ("host", true), ("minimal", false), ("minimal", true)]
    {
        let output = emitter(language, target, false)
            .with_mode_wrappers(wraps)
            .emit(module.kernels())
            .unwrap();
        let call = if wraps { "name##_with_mode" } else { "name" };
        assert_eq!(
            program(compiler, language, &output, &format!("#define CALL(name) {call}\n{main}"))
                .unwrap(),
            "0x0p+0 0x0p+0 0x1.bp-145 0x1.5555555555555p-2 1",
            "{target}"
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn c_is_right_for_any_caller_and_leaves_its_mode() {
    assert_any_caller_is_served("cc", Language::C);
    assert_any_caller_is_served("cc -DSB_PLAIN_C", Language::C);
}

#[test]
#[ignore = "needs clang-22 on x86-64"]
fn so_is_llvm_ir() {
    assert_any_caller_is_served("clang-22 -Wno-override-module", Language::Llvm);
}

#[test]
#[ignore = "needs clang-22 and lld-22 on x86-64"]
fn calls_are_not_merged_or_moved_across_a_change_of_mode_at_link_time() {
    let source = "fn sum(x: f32, y: f32) -> f32 denormal(dynamic, dynamic) { return x + y }
        fn third(x: f32) -> f32 { return x / 3 }";
    let main = r#"#include <stdio.h>
        #include <xmmintrin.h>
        #include "f.h"
        volatile float tiny = 0x1p-149f;
        __attribute__((flatten)) int main(int count, char **words) {
            const float x = tiny, kept = sum(x, x), first = third(count);
            _mm_setcsr(0xbfc0);
            const float flushed = sum(x, x), second = third(count + 1);
            _mm_setcsr(0x1f80);
            printf("%a %a %a %a", kept, flushed, first, second);
        }"#;
    let module = samebits::text::parse(source).unwrap();
    for (language, target) in
        [Language::C, Language::Llvm].into_iter().flat_map(|it| [(it, "minimal"), (it, "host")])
    {
        let (file, output) =
            (file_name(language), emitter(language, target, false).emit(module.kernels()).unwrap());
        let files = [(file, output.source()), ("f.h", output.header()), ("main.c", main)];
        let printed = shell(
            &files,
            &format!("clang-22 -w -O2 -flto -fuse-ld=lld-22 {file} main.c && ./a.out"),
        );
        assert_eq!(
            printed.unwrap(),
            "0x1p-148 0x0p+0 0x1.555556p-2 0x1.555556p-1",
            "{language} for {target}"
        );
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_wrapped_function_trusts_its_caller_and_says_so() {
    let gap = kernel(&format!("fn gap(x: f32, y: f32) -> f32 {FLUSHING} {{ return x - y }}"));
    let output = emitter(Language::C, "host", false).with_mode_wrappers(true).emit(&[gap]).unwrap();
    assert!(
        output.header().contains(
            "assumes that its caller has set the denormal mode preserve-sign,preserve-sign"
        )
    );
    let main = r#"int main(void) { printf("%a %a", gap(0x1.8p-126f, 0x1p-126f), gap_with_mode(0x1.8p-126f, 0x1p-126f)); }"#;
    assert_eq!(program("cc", Language::C, &output, main).unwrap(), "0x1p-127 0x0p+0");
}

/// The self-test of `kernels`, if `compiler` builds them, `linker` links them and `runner` starts that.
fn self_test(
    emitter: &Emitter,
    kernels: &[Kernel],
    [compiler, linker, runner]: [&str; 3],
) -> Result<String, String> {
    let output = emitter.emit(kernels).unwrap();
    let suite = Suite::new(kernels.iter().cloned().map(Specimen::from)).as_lowered();
    let (file, test) = (file_name(emitter.language()), suite.self_test(emitter, &output).unwrap());
    let commands =
        format!("{compiler} {file} -o f.o && {linker} test.c f.o -o test && {runner} ./test");
    shell(&[(file, output.source()), ("test.c", &test)], &commands)
}

#[test]
#[ignore = "needs clang-22, llvm-22, qemu and the cross compilers, on x86-64"]
fn output_built_for_another_machine_is_right_or_refused() {
    let machines = [
        ("arm-linux-gnueabihf", "-march=armv7-a -mfpu=neon-vfpv4", "qemu-arm"),
        ("s390x-linux-gnu", "-march=z14", "qemu-s390x"),
        ("riscv64-linux-gnu", "", "qemu-riscv64"),
    ];
    let scalars: Vec<Kernel> = traps().iter().map(|it| it.kernel().clone()).collect();
    let is_scalar =
        |it: &Kernel| !it.uses_memory() && it.params().iter().all(|it| !it.ty().is_vector());
    let (scalars, others): (Vec<Kernel>, Vec<Kernel>) = scalars.into_iter().partition(is_scalar);
    let word = [kernel("fn word(p: global) -> u32 { return load<u32>(p, little) }")];
    let byte = "layout little\nfn byte(x: u32) -> u8 { t = slot<u32>(); store(t, x); return load<u8>(t + (x & 3)) }";
    machines.par_iter().for_each(|(triple, flags, qemu)| {
        let (gcc, is_big) = (format!("{triple}-gcc {flags} -O2"), triple.starts_with("s390x"));
        let clang = format!("clang-22 --target={triple} {flags} -O2 -Wno-override-module -c");
        let (linker, gcc) = (format!("{gcc} -static"), format!("{gcc} -c"));
        for (language, compiler) in
            [(Language::C, &gcc), (Language::C, &clang), (Language::Llvm, &clang)]
        {
            let is_portable = !is_big || language == Language::Llvm;
            let cases = [
                ("minimal", true, &scalars[..], true),
                ("minimal", false, &[&others[..], &word].concat(), is_portable),
                ("minimal", true, &[kernel(byte)], is_portable),
                ("x86-64-v3", false, &word, false),
            ];
            for (target, maps, kernels, is_right) in cases {
                let result =
                    self_test(&emitter(language, target, maps), kernels, [compiler, &linker, qemu]);
                let is_refused = result
                    .as_ref()
                    .is_err_and(|why| why.contains("samebits: ") || why.contains("movq"));
                assert!(
                    if is_right { result.is_ok() } else { is_refused },
                    "{target} by {compiler}: {result:?}"
                );
            }
        }
    });

    let sum = [kernel("fn f(x: f64) -> f64 { return x + 0x1.0000000000001p-53 }")];
    for (language, compiler) in [
        (Language::C, "gcc -m32 -msse -mfpmath=sse -ffreestanding"),
        (Language::C, "clang-22 -m32 -march=pentium3 -ffreestanding"),
        (Language::Llvm, "clang-22 -m32 -march=pentium3"),
    ] {
        let (file, output) =
            (file_name(language), emitter(language, "minimal", false).emit(&sum).unwrap());
        let error =
            shell(&[(file, output.source())], &format!("{compiler} -O2 -c {file}")).unwrap_err();
        assert!(error.contains("samebits: "), "{error}");
    }
    let plain_llc = [
        "llc-22 -filetype=obj",
        "riscv64-linux-gnu-gcc -static",
        "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0",
    ];
    self_test(&emitter(Language::Llvm, "riscv64-v", false), &scalars, plain_llc).unwrap();
}

#[test]
fn a_self_test_fails_if_a_bit_differs() {
    let (kernels, emitter) = (
        [kernel("fn f(x: f32) -> f32 { return x * x - 1.5 }")],
        emitter(Language::C, "minimal", true),
    );
    let passed =
        self_test(&emitter, &kernels, ["cc -O2 -c", "cc -Wall -Wextra -Werror", ""]).unwrap();
    assert!(passed.ends_with(" calls give the interpreter's bits\n"), "{passed}");
    let failed =
        self_test(&emitter, &kernels, ["sed -i.old s/1.5f/0x1.800002p0f/g f.c && cc -c", "cc", ""])
            .unwrap_err();
    assert!(failed.starts_with("f differs") && failed.contains("wanted:"), "{failed}");
}

#[test]
#[ignore = "needs g++"]
fn c_output_builds_as_cpp_and_links_with_c() {
    let kernels: Vec<Kernel> = traps().iter().map(|it| it.kernel().clone()).collect();
    for steps in [["g++ -std=c++20 -O2 -c", "cc", ""], ["cc -O2 -c", "g++ -std=c++20", ""]] {
        self_test(&emitter(Language::C, "minimal", false), &kernels, steps).unwrap();
    }
}

#[test]
#[ignore = "needs g++ and Debian 12's glibc"]
fn a_header_builds_after_the_system_headers_whatever_its_functions_are_called() {
    let headers = "assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdarg stdio stdlib \
        string threads time uchar wchar wctype unistd fcntl pthread sys/mman sys/stat sys/time sys/types";
    let includes: String =
        headers.split_whitespace().map(|name| format!("#include <{name}.h>\n")).collect();
    let text = shell(&[("all.c", &includes)], "gcc -D_GNU_SOURCE -E -P -dD all.c").unwrap();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut names: Vec<&str> =
        words.filter(|it| it.starts_with(|c: char| c.is_ascii_alphabetic())).collect();
    names.extend(["compl", "requires", "co_await", "std"]);
    names.sort_unstable();
    names.dedup();
    assert!(["random", "select", "uint"].iter().all(|name| names.contains(name)));
    let empty = kernel("fn f(x: u8) {}");
    let kernels: Vec<Kernel> =
        names.iter().map(|&name| empty.clone().with_name(name).unwrap()).collect();
    let output = emitter(Language::C, "minimal", false).emit(&kernels).unwrap();
    let files = [("all.c", &*(includes + "#include \"f.h\"\n")), ("f.h", output.header())];
    shell(&files, "gcc -D_GNU_SOURCE -fsyntax-only all.c && g++ -std=c++20 -fsyntax-only all.c")
        .unwrap();
}
