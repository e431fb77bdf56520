//! The command, as a user runs it.
#![cfg(feature = "cli")]

mod arguments;
mod arrays;
mod batch;
mod campaigns;
mod check;
mod diff;
mod folder;
mod fuzz;
mod growth;
mod interruptions;
mod isolation;
mod libraries;
mod limits;
mod manual;
mod overwriting;
mod saved_files;
mod target_files;

use std::io::Write;
use std::process::{Command, Stdio};

/// The exit status, standard output and standard error. The word `FILE` is a file that holds `source`.
fn samebits(source: &str, words: &str, input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("FILE"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_samebits"));
    command
        .args(words.split(' '))
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[track_caller]
fn prints(source: &str, words: &str) -> String {
    let (status, output, errors) = samebits(source, words, "");
    assert_eq!(status, 0, "{errors}");
    output
}

#[track_caller]
fn refuses(source: &str, words: &str, message: &str) {
    let (status, output, errors) = samebits(source, words, "");
    assert!(status == 2 && output.is_empty() && errors.contains(message), "{status}: {errors}");
}

const HALF: &str = "fn half(x: f32) -> f32 denormal(dynamic, dynamic) { return x * 0.5 }";
const COPY: &str = "fn copy(a: global, b: global) { store(b, load<u32>(a, big, host), little) }";

#[test]
fn run_shows_bits_and_numbers_on_every_engine() {
    for engine in ["reference", "bulk", "native"] {
        assert_eq!(prints(HALF, &format!("run FILE -3 --engine {engine}")), "0xbfc00000 -1.5\n");
        assert_eq!(
            prints(
                HALF,
                &format!(
                    "run FILE 0x80800000 --engine {engine} --denormal preserve-sign,preserve-sign"
                )
            ),
            "0x80000000 -0.0\n"
        );
        assert_eq!(
            samebits(COPY, &format!("run FILE --batch --engine {engine}"), "hex:11223344 zero:4\n")
                .1,
            "hex:11223344 hex:44332211\n"
        );
    }
    assert_eq!(
        samebits("", "run - 0x1p-149 --flags", HALF).1,
        "0x00000000 0.0 flags:underflow,inexact\n"
    );
    assert_eq!(
        samebits(HALF, "run FILE --batch --flags", "2\r\n0x7f800001").1,
        "0x3f800000 flags:\n0x7fc00000 flags:invalid\n"
    );
}

#[test]
fn run_models_a_target_a_host_order_and_a_vector_length() {
    let invalid = "fn f(x: f32) -> f32 { return x - x * 2 }";
    assert_eq!(
        ["x86-64-v3", "s390x"].map(|target| prints(
            invalid,
            &format!("run FILE inf --target {target} --fix-nans=false")
        )),
        ["0xffc00000 nan\n", "0x7fc00000 nan\n"]
    );
    for words in ["run FILE inf --target x86-64-v3", "run FILE --fix-nans inf --target x86-64-v3"] {
        assert_eq!(prints(invalid, words), "0x7fc00000 nan\n");
    }
    let edge =
        "fn f(x: f32, y: f32) -> f32 denormal(preserve-sign, preserve-sign) { return x * y }";
    for (options, bits) in [("", "0x00800000"), (" --software-flush=false", "0x00000000")] {
        let words = format!("run FILE 0x00800000 0x3f7fffff --target aarch64{options}");
        assert!(prints(edge, &words).starts_with(bits));
    }
    assert!(
        prints(COPY, "run FILE hex:11223344 zero:4 --target s390x --host-order little")
            .ends_with("b hex:11223344\n")
    );
    assert_eq!(
        prints("fn f() -> u8x2n { return series<u8x2n>(1, 1) }", "run FILE --vscale 2"),
        "0x01,0x02,0x03,0x04 1,2,3,4\n"
    );
}

#[test]
fn run_reads_and_writes_buffers_as_files() {
    let folder = tempfile::tempdir().unwrap();
    let [from, to] = ["from", "to"].map(|name| folder.path().join(name));
    std::fs::write(&from, [1, 2, 3, 4]).unwrap();
    assert_eq!(
        prints(COPY, &format!("run FILE @{} zero:4 --write b={}", from.display(), to.display())),
        ""
    );
    assert_eq!(std::fs::read(to).unwrap(), [4, 3, 2, 1]);
}

#[test]
fn bad_input_exits_with_2_and_says_where() {
    refuses("fn f(x: f32) -> f32 {\n  return x + y\n}", "run FILE 1", "FILE:2:14");
    refuses(COPY, "run FILE zero:3 zero:4", "FILE:1:");
    refuses(HALF, "run FILE 1 2", "expected 1 argument (x: f32), found 2");
    refuses(HALF, "run FILE 0x100000000", "more than 32 bits");
    refuses(HALF, "run FILE 1 --target s390x --denormal preserve-sign", "no denormal mode");
    refuses(HALF, "run FILE 1 --vscale 17", "17");
    refuses(HALF, "lower FILE --target z80", "the targets are host, minimal");
    refuses(HALF, "opt missing.sb", "cannot read missing.sb");
    refuses(&format!("{HALF}\n{COPY}"), "run FILE", "--fn NAME");
    refuses(COPY, "lower FILE --target host --map", "cannot be mapped");
    refuses("", "inspect f16 70000", "too large for f16");
}

#[test]
fn opt_explains_itself_and_lower_and_raise_undo_each_other() {
    let (_, module, notes) = samebits(
        "fn f(x: f32 in [0, 1]) -> f32 denormal(preserve-sign, ieee) { return x * 1 }",
        "opt FILE --explain",
        "",
    );
    assert!(module.contains("return canonicalize(x)"));
    assert_eq!(
        notes,
        "f: fired mul-one (1)\nf: held back canonicalize-quiet (1): it needs unflushed outputs, and the mode is preserve-sign,ieee\n"
    );
    let lowered = prints(COPY, "lower FILE --target s390x");
    assert!(lowered.starts_with("layout big") && lowered.contains("bswap"));
    assert_eq!(prints(&prints(&lowered, "raise FILE"), "lower FILE --target s390x"), lowered);
}

#[test]
fn emit_writes_each_language() {
    assert!(
        prints(HALF, "emit FILE --to c --target aarch64 --map")
            .contains("void half(const float *p_x, float *p_out, size_t p_n)")
    );
    let llvm = prints(HALF, "emit FILE --to llvm --target aarch64-sve --map");
    assert!(
        llvm.contains("<vscale x 4 x float>")
            && llvm.contains(r#""denormal-fp-math"="dynamic,dynamic""#)
            && llvm.contains("target datalayout")
    );
    assert!(
        prints(COPY, "emit FILE --to opencl --target opencl")
            .contains("__kernel void copy(__global const void *p_a, __global void *p_b)")
    );
}

#[test]
fn sweep_exits_with_1_on_a_broken_bound() {
    let sine = "fn f(x: f16) -> f16 denormal(positive-zero, positive-zero) { return sin(x) }";
    for engine in ["bulk", "native"] {
        assert!(
            prints(sine, &format!("sweep FILE --against sin --target host --engine {engine}"))
                .contains("65536 of f16, exhaustive")
        );
    }
    let (status, report, _) = samebits(
        "fn f(x: f64 in [0.5, 1]) -> f64 { return x }",
        "sweep FILE --against sin --samples 100",
        "",
    );
    assert!(
        status == 1 && report.contains("sampled") && report.contains("0x3ff0000000000000"),
        "{report}"
    );
}

#[test]
fn accuracy_is_chosen_for_all_functions_or_for_one() {
    let source = "fn f(x: f32) -> f32 { return exp2(x) }";
    // The true value is within 2^-29 ulp of a tie.
    let (run, nearest) = ("run FILE 0xbcf3a937 --target minimal --accuracy", "0x3f7ac6b1");
    let is_nearest = |accuracy| prints(source, &format!("{run} {accuracy}")).starts_with(nearest);
    let accuracies =
        ["correct", "faithful,exp2=correct", "sin=faithful", "faithful", "exp2=faithful"];
    assert_eq!(accuracies.map(is_nearest), [true, true, true, false, false]);
    refuses(source, &format!("{run} exact"), "`faithful` or `correct`");
}

#[test]
fn inspect_and_targets() {
    let report: serde_json::Value =
        serde_json::from_str(&prints("", "inspect f80 0x00008000000000000001 --json")).unwrap();
    assert_eq!(
        [&report["canonical"], &report["class"]],
        ["0x00018000000000000001", "pseudo-denormal"]
    );
    assert!(
        prints("", "inspect f32 -0x1p-149 --denormal preserve-sign")
            .contains("canonical:   0x80000000")
    );
    assert!(
        prints("", "targets")
            .lines()
            .any(|line| line.starts_with("host") && line.contains("yes, via c"))
    );
}
