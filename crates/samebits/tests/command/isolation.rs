//! Code under test that changes the float mode, crashes, exits or hangs.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use crate::folder::Folder;

const SPINS: &str = "fn root(x: f32) -> f32 {
  y = 1:u64
  for i in 0:u64..select(x == 1.25, 0xffffffffffffffff:u64, 0) { y = y * y + i }
  return select(y == 7, x, sqrt(x))
}";

fn folder() -> Folder {
    let library = include_str!("../../../../tests/programs/unruly.c");
    let folder = Folder::with(&[("unruly.c", library), ("spins.sb", SPINS)]);
    folder.prints("cc -shared -fPIC unruly.c -o unruly.so -lm", 0);
    folder
}

fn sweep(symbol: &str, rest: &str) -> String {
    format!("samebits sweep --lib unruly.so:{symbol} {rest}")
}

#[test]
fn a_function_that_leaves_flushing_on_does_not_blind_the_oracle() {
    let line = sweep("flushing_sine", "--type f32 --against sin --range 0x00000001,0x0000ffff");
    let report = folder().prints(&line, 1);
    assert!(
        report.contains("correctly rounded: 0.0000%") && report.ends_with("BROKEN\n"),
        "{report}"
    );
    assert!(
        report.contains("note:              the call on 0x00000001 left flush-to-zero on"),
        "{report}"
    );
}

#[test]
fn a_changed_mode_reaches_no_other_call_and_is_only_a_note() {
    let folder = folder();
    for (symbol, rest, note) in [
        (
            "toggling_root",
            "--type f32 --range 0x00000001,0x0003ffff",
            "0x00000001 left flush-to-zero on",
        ),
        (
            "rounding_root",
            "--type f64 --range 1,2 --samples 40000",
            "left the rounding mode changed",
        ),
    ] {
        let line = sweep(symbol, &format!("--against sqrt {rest}"));
        let report = folder.prints(&line, 0);
        assert!(
            report.contains("correctly rounded: 100.0000%") && report.contains(note),
            "{report}"
        );
        folder.prints(
            &format!("{line} --shard 1/2 --json 1.json && {line} --shard 2/2 --json 2.json"),
            0,
        );
        assert_eq!(folder.prints("samebits merge 2.json 1.json", 0), report);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn so_is_a_trap_or_a_change_to_x87_alone() {
    let line = sweep("trapping_root", "--type f32 --against sqrt --range -1.001,-1");
    assert!(folder().prints(&line, 0).contains("left traps on"));
    let line = sweep("narrowing_root", "--type f64 --against sqrt --range 1,2 --samples 9999");
    assert!(folder().prints(&line, 0).contains("left the x87 precision changed"));
}

#[test]
fn an_exit_a_crash_or_a_hang_names_its_input() {
    let (folder, root) = (folder(), "--type f32 --against sqrt --range 1,1.5 --max-seconds 1");
    for (symbol, rest, message) in [
        (
            "exiting_root",
            root,
            "`exiting_root` exited with status 0 on the input 0x3fa00000 (1.25)",
        ),
        ("hanging_root", root, "after 1 s (`--max-seconds`) on the input 0x3fa00000 (1.25)"),
        ("data", root, "`data` crashed (signal: 11 (SIGSEGV)"),
        (
            "aborting_power",
            "--type f64 --against pow --range 2,2 --range 3,3",
            "0x4008000000000000 (2.0, 3.0)",
        ),
    ] {
        folder.refuses(&sweep(symbol, rest), message);
    }
    let line = sweep("chatty_root", root);
    folder.refuses(&format!("EXIT_ON_LOAD=1 {line}"), "exited with status 0 as it loaded");
    folder.refuses(&format!("HANG_ON_LOAD=1 {line}"), "had not loaded after 1 s");
}

#[test]
fn the_child_of_a_function_cannot_answer_for_it() {
    let line = sweep("forking_root", "--type f32 --against sqrt --range 1.24,1.26");
    assert!(folder().prints(&line, 1).contains("worst input:       0x3fa00000"));
}

#[test]
fn the_limit_is_for_one_call_and_what_a_function_prints_stays_out_of_the_report() {
    let folder = folder();
    let root = "--type f32 --against sqrt --max-seconds 1";
    folder.prints(&sweep("slow_root", &format!("{root} --range 0x3f800000,0x3f800004")), 0);
    let ending = folder.shell(&sweep("chatty_root", &format!("{root} --range 1.24,1.26 --json")));
    assert!(ending.output.starts_with('{') && ending.errors.contains("hello"), "{ending:?}");
}

const NATIVE: &str =
    "samebits sweep spins.sb --against sqrt --engine native --range 1.249,1.251 --max-seconds 3";

#[test]
fn an_endless_loop_in_native_code_is_stopped() {
    folder().refuses(NATIVE, "after 3 s (`--max-seconds`) on the input 0x3fa00000 (1.25)");
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn so_is_one_under_an_emulator() {
    let line = format!("{NATIVE} --target s390x");
    folder()
        .refuses(&line, "on the input 0x3fa00000 (1.25), the native code was stopped after 3 s");
}
