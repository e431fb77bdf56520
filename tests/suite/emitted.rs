//! Emitted code, through this machine's C compiler, and with the ignored tests through others.

use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;
use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::file_test::FileTest;
use samebits::check::generate::Generator;
use samebits::check::native::{Native, NativeFunction, Toolchain};
use samebits::check::sweep::Subject;
use samebits::emit::{Emitter, Language};
use samebits::fpenv::DenormalMode;
use samebits::interp::{Argument, Bulk, Machine};
use samebits::target::{Lowering, Target};

use crate::builds::shell;
use crate::common::{kernel, workspace};

const FLUSHING: &str = "denormal(preserve-sign, preserve-sign)";

fn mapping(language: Language, target: &Target) -> Emitter {
    Emitter::new(language, target).with_lowering(Lowering::default().with_map(true))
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
fn c_needs_no_math_library_and_never_contracts() {
    let source =
        "fn f(x: f32) -> f32 { return x * x - 0x1.002p0 + sqrt(floor(x)) * fma(x, 0, sin(x * 0)) }";
    let output = mapping(Language::C, &Target::host()).emit(&[kernel(source)]).unwrap();
    let main = "#include <stdio.h>\n#include \"f.h\"\nint main(void) { float x = 0x1.001p0f, y; f(&x, &y, 1); printf(\"%g\", y); }";
    let files = [("f.c", output.source()), ("f.h", output.header()), ("main.c", main)];
    let printed = shell(&files, "cc -O2 -Wall -Wextra -Werror f.c main.c -o main && ./main");
    assert_eq!(printed.unwrap(), "0");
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
        ("random", "samebits_random"),
        ("requires", "samebits_requires"),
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
        matches!(error, samebits::check::native::Error::MissingTool { .. })
            && error.to_string().contains("install clang-0"),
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
        let bulk = Bulk::new(&target.lower(&source).unwrap(), &Machine::default()).unwrap();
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
                assert!(got == wanted, "{function} from {:#x}", inputs[0]);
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
        ("aarch64", ".2d", ".2d"),
        ("aarch64-sve", "whilelo", ".2d"),
        ("armv7-neon", "vmul.f32\tq", "vmul.f32\tq"),
        ("riscv64-v", "vfmul.v", "vfmul.v"),
        ("s390x", "vfmadb", "vfmadb"),
    ]
    .into_iter()
    .chain(Toolchain::is_native(&"x86-64-v4".parse().unwrap()).then_some((
        "x86-64-v4",
        "%zmm",
        "%zmm",
    ))) {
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
fn barriers_are_no_instructions_even_on_wide_vectors() {
    for (target, registers) in [("x86-64-v3", 4), ("aarch64", 8)] {
        for language in [Language::C, Language::Llvm] {
            let emitter = Emitter::new(language, &target.parse().unwrap())
                .with_lowering(Lowering::default().with_fixed_nans(false));
            let source = [kernel(
                "fn f(p: global) { x = load<f32x32>(p, little); store(p, (x * x + 3) * x - x, little) }",
            )];
            let toolchain = Toolchain::default().with_clang("clang-22");
            let assembly = Native::assembly(&emitter, &source, &toolchain).unwrap();
            let body =
                assembly.split_once("sb_body_f:").unwrap().1.split(".Lfunc_end").next().unwrap();
            let is_arithmetic =
                |name: &&str| ["add", "sub", "mul"].iter().any(|op| name.contains(op));
            let arithmetic = instructions(body).into_iter().filter(is_arithmetic).count();
            assert!(arithmetic == 4 * registers && !body.contains("sp"), "{body}");
        }
    }
}
