//! Emitted code, through this machine's C compiler, and with the ignored tests through others.

use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;
use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::file_test::FileTest;
use samebits::check::generate::Generator;
use samebits::check::native::{Native, NativeFunction, Toolchain};
use samebits::check::sweep::Subject;
use samebits::check::{Error, machine_of};
use samebits::emit::{Emitter, Language};
use samebits::fpenv::DenormalMode;
use samebits::interp::{Argument, Bulk};
use samebits::target::{Lowering, Target};

use crate::common::{kernel, workspace};

const FLUSHING: &str = "denormal(preserve-sign, preserve-sign)";

fn mapping(language: Language, target: &Target) -> Emitter {
    Emitter::new(language, target).with_lowering(Lowering::default().with_map(true))
}

/// Compiles `files` with `flags`, and runs the program. An error is what the compiler said.
fn build_and_run(compiler: &str, files: &[(&str, &str)], flags: &[&str]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let sources = files.iter().map(|file| file.0).filter(|name| !name.ends_with(".h"));
    let built = Command::new(compiler)
        .current_dir(&folder)
        .args(flags)
        .args(sources)
        .args(["-o", "program"])
        .output()
        .unwrap();
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stderr).into());
    }
    Ok(String::from_utf8(Command::new(folder.path().join("program")).output().unwrap().stdout)
        .unwrap())
}

#[test]
fn host_c_gives_the_interpreters_bits() {
    let names = FileTest::parse(
        &std::fs::read_to_string(workspace().join("tests/files/names.sb")).unwrap(),
    )
    .unwrap();
    let specimens: Vec<Specimen> = Specimen::all_of(&names)
        .chain((0..30).map(|seed| Generator::default().kernel(seed).into()))
        .collect();
    let report =
        Platform::new("C", Emitter::new(Language::C, &Target::host()), Toolchain::default())
            .run(&Suite::new(specimens).as_lowered())
            .unwrap();
    assert!(
        report.calls > 500 && report.differences.is_empty(),
        "{}",
        report.differences.join("\n")
    );
}

#[test]
fn c_needs_no_math_library_never_contracts_and_refuses_fast_math() {
    let source =
        "fn f(x: f32) -> f32 { return x * x - 0x1.002p0 + sqrt(floor(x)) * fma(x, 0, sin(x * 0)) }";
    let output = mapping(Language::C, &Target::host()).emit(&[kernel(source)]).unwrap();
    let main = "#include <stdio.h>\n#include \"f.h\"\nint main(void) { float x = 0x1.001p0f, y; f(&x, &y, 1); printf(\"%g\", y); }";
    let files = [("f.c", output.source()), ("f.h", output.header()), ("main.c", main)];
    assert_eq!(build_and_run("cc", &files, &["-O2", "-Wall", "-Wextra", "-Werror"]).unwrap(), "0");
    assert!(
        build_and_run("cc", &files, &["-O2", "-ffast-math"])
            .unwrap_err()
            .contains("-ffast-math and its parts")
    );
}

fn assert_wrapper_sets_the_mode(language: Language, compiler: &str, file: &str) {
    let half = kernel(&format!("fn half(x: f32) -> f32 {FLUSHING} {{ return x * 0.5 }}"));
    let output =
        Emitter::new(language, &Target::host()).with_mode_wrappers(true).emit(&[half]).unwrap();
    assert!(
        output.source().contains(
            "assumes that its caller has set the denormal mode preserve-sign,preserve-sign"
        )
    );
    let main = "#include <stdio.h>\n#include \"f.h\"\nint main(void) { volatile float x = 0x1p-126f; float y = half_with_mode(x); printf(\"%g %a\", y, x * 0.5f); }";
    assert_eq!(
        build_and_run(
            compiler,
            &[(file, output.source()), ("f.h", output.header()), ("main.c", main)],
            &["-O2"]
        )
        .unwrap(),
        "0 0x1p-127"
    );
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_c_wrapper_sets_and_restores_the_mode() {
    assert_wrapper_sets_the_mode(Language::C, "cc", "f.c");
}

#[test]
#[ignore = "needs clang-22"]
fn an_llvm_wrapper_sets_and_restores_the_mode() {
    assert_wrapper_sets_the_mode(Language::Llvm, "clang-22", "f.ll");
    let half = [kernel(&format!("fn half(x: f32) -> f32 {FLUSHING} {{ return x * 0.5 }}"))];
    for (target, register) in [("aarch64", "FPCR"), ("armv7-neon", "FPSCR")] {
        for language in [Language::C, Language::Llvm] {
            let emitter = Emitter::new(language, &target.parse().unwrap()).with_mode_wrappers(true);
            assert_eq!(
                Native::assembly(&emitter, &half, &Toolchain::default())
                    .unwrap()
                    .to_uppercase()
                    .matches(register)
                    .count(),
                4
            );
        }
    }
}

#[test]
fn a_reserved_name_is_changed_and_any_other_is_kept() {
    for (name, symbol) in [
        ("float", "samebits_float"),
        ("main", "samebits_main"),
        ("sin", "samebits_sin"),
        ("sinf", "samebits_sinf"),
        ("NULL", "samebits_NULL"),
        ("INT8_MAX", "samebits_INT8_MAX"),
        ("FFT", "FFT"),
        ("wave", "wave"),
    ] {
        for language in [Language::C, Language::Llvm, Language::OpenCl] {
            let output = Emitter::new(language, &Target::minimal())
                .emit(&[kernel(&format!("fn {name}() {{}}"))])
                .unwrap();
            assert_eq!(output.functions()[0].symbol(), symbol);
        }
    }
}

#[test]
fn a_crash_a_hang_and_a_missing_tool_are_reported() {
    let (emitter, quick) = (
        Emitter::new(Language::C, &Target::host()),
        Toolchain::default().with_time_limit(Duration::from_secs(2)),
    );
    let kernels = [
        kernel("fn stray(p: global) { store(p + 0x7000000000000000, 1:u8, big) }"),
        kernel(
            "fn endless(p: global) { for i in 0..0xffffffffffffffff { store(p, 1:u8, big, volatile) } }",
        ),
    ];
    let native = Native::build(
        &emitter,
        &kernels,
        &Toolchain::default().with_time_limit(Duration::from_secs(10)),
    )
    .unwrap();
    for (index, message) in [(0, "crashed"), (1, "was stopped after 10 s")] {
        let error = native
            .start()
            .unwrap()
            .call(index, &[Argument::Buffer(vec![0])], DenormalMode::IEEE)
            .unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    let error =
        Native::build(&emitter, &kernels, &quick.clone().with_clang("clang-0")).unwrap_err();
    assert!(
        matches!(error, Error::MissingTool { .. }) && error.to_string().contains("install clang-0"),
        "{error}"
    );

    #[cfg(unix)]
    for (script, message) in [
        ("pwd > \"$0.folder\"; echo oops; kill -SEGV $$", "oops"),
        ("pwd > \"$0.folder\"; sleep 100", "was stopped after 2 s"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mock = folder.path().join("mock");
        // A process that forks while the script is open for writing would keep it from running.
        let write = Command::new("sh")
            .args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\" && chmod +x \"$0\""])
            .arg(&mock)
            .arg(script)
            .status();
        assert!(write.unwrap().success());
        let error =
            Native::build(&emitter, &kernels, &quick.clone().with_clang(mock.to_str().unwrap()))
                .unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert!(
            !std::path::Path::new(
                std::fs::read_to_string(folder.path().join("mock.folder")).unwrap().trim()
            )
            .exists()
        );
    }
}

#[test]
#[ignore = "takes a minute or two, and needs clang"]
fn native_math_equals_the_bulk_engine_on_every_f32() {
    for function in ["exp2", "log2", "sin"] {
        let (source, target) =
            (kernel(&format!("fn f(x: f32) -> f32 {{ return {function}(x) }}")), Target::host());
        let bulk = Bulk::new(&target.lower(&source).unwrap(), &machine_of(&target)).unwrap();
        let natives = [Language::C, Language::Llvm].map(|language| {
            NativeFunction::build(
                &Emitter::new(language, &target),
                &source,
                &Toolchain::default(),
                DenormalMode::IEEE,
            )
            .unwrap()
        });
        (0..1u32 << 20).into_par_iter().for_each_with((bulk, natives), |(bulk, natives), block| {
            let (inputs, mut wanted, mut got): ([u32; 4096], _, _) =
                (std::array::from_fn(|lane| block << 12 | lane as u32), [0; 4096], [0; 4096]);
            bulk.run_32(&inputs, &mut wanted).unwrap();
            for native in natives {
                native.run_32(&inputs, &mut got).unwrap();
                let is_same = |(&a, &b): (&u32, &u32)| a == b || a & b & 0x7fc0_0000 == 0x7fc0_0000;
                assert!(
                    got == wanted || wanted.iter().zip(&got).all(is_same),
                    "{function} from {:#x}",
                    inputs[0]
                );
            }
        });
    }
}

/// The mnemonics of the instructions in `assembly`.
fn instructions(assembly: &str) -> Vec<&str> {
    assembly
        .lines()
        .filter(|line| line.starts_with('\t'))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|word| word.starts_with(char::is_alphabetic))
        .collect()
}

#[test]
#[ignore = "needs clang-22 and the cross compilers"]
fn mapped_kernels_use_vector_registers() {
    for (target, llvm, c) in [
        ("x86-64-v3", "%ymm", "%ymm"),
        ("aarch64", ".4s", ".4s"),
        ("aarch64-sve", "whilelo", ".4s"),
        ("armv7-neon", "vmul.f32\tq", "vmul.f32\tq"),
        ("riscv64-v", "vfmul.v", "vfmul.v"),
        ("s390x", "vfmsb", "vfmsb"),
    ]
    .into_iter()
    .chain(
        (samebits::target::Architecture::host() == Some(samebits::target::Architecture::X86_64V4))
            .then_some(("x86-64-v4", "%zmm", "%zmm")),
    ) {
        let source = [kernel(&format!(
            "fn f(x: f32) -> f32 {} {{ return exp2(x) }}",
            if target == "armv7-neon" { FLUSHING } else { "" }
        ))];
        for (language, sign) in [(Language::Llvm, llvm), (Language::C, c)] {
            let assembly = Native::assembly(
                &mapping(language, &target.parse().unwrap()),
                &source,
                &Toolchain::default().with_clang("clang-22"),
            )
            .unwrap();
            assert!(
                assembly.contains(sign),
                "{target} through {language} has no {sign}:\n{assembly}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang-22 on x86-64"]
fn the_tables_of_log_and_sin_stay_in_registers() {
    for (language, ty) in
        [Language::C, Language::Llvm].into_iter().flat_map(|it| [(it, "f32"), (it, "f64")])
    {
        let emitter = mapping(language, &"x86-64-v3".parse().unwrap());
        let source = [kernel(&format!("fn f(x: {ty}) -> {ty} {{ return log(x) + sin(x) }}"))];
        let assembly = Native::assembly(&emitter, &source, &Toolchain::default()).unwrap();
        assert!(assembly.contains("vperm") && !assembly.contains("gather"), "{assembly}");
    }
}

#[test]
#[ignore = "needs clang-22 and the cross compilers"]
fn guards_add_no_arithmetic() {
    for (target, language) in ["x86-64-v3", "aarch64"]
        .into_iter()
        .flat_map(|target| [Language::C, Language::Llvm].map(|language| (target, language)))
    {
        let emitter = Emitter::new(language, &target.parse().unwrap());
        let assembly = |attributes: &str| {
            let source = [kernel(&format!(
                "fn f(x: f32, y: f32) -> f32 {attributes} {{ return (x * y + 3) * x - y }}"
            ))];
            (
                emitter.emit(&source).unwrap().source().to_owned(),
                Native::assembly(&emitter, &source, &Toolchain::default().with_clang("clang-22"))
                    .unwrap(),
            )
        };
        let ((ieee_source, ieee), (_, flushing)) = (assembly(""), assembly(FLUSHING));
        assert!(!ieee_source.contains("fence") && !ieee_source.contains("SB_HIDE"));
        let arithmetic = |assembly: &str| {
            instructions(assembly)
                .iter()
                .filter(|name| ["add", "sub", "mul"].iter().any(|op| name.contains(op)))
                .count()
        };
        assert_eq!((arithmetic(&ieee), arithmetic(&flushing)), (4, 4), "{flushing}");
        assert!(instructions(&ieee).len() <= 6, "{ieee}");
    }
}
