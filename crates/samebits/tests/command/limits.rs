//! Input past each limit, under a cap on memory and processor time.
#![cfg(target_os = "linux")]

use crate::folder::Folder;

#[track_caller]
fn refuses_within(mebibytes: u32, seconds: u32, source: &str, words: &str, message: &str) {
    let caps = format!("ulimit -v {}; ulimit -t {seconds}", mebibytes * 1024);
    // Each thread's heap would count as address space, so the cap would depend on the cores.
    let line = format!("{caps}; RAYON_NUM_THREADS=1 samebits {words}");
    Folder::with(&[("f.sb", source), ("f.ll", source)]).refuses(&line, message);
}

#[track_caller]
fn refuses(source: &str, words: &str, message: &str) {
    refuses_within(512, 60, source, words, message);
}

#[test]
fn endless_files_are_refused() {
    refuses("", "opt /dev/zero", "64 MiB");
    refuses("", "opt - < /dev/zero", "64 MiB");
    refuses("", "fuzz --replay /dev/zero", "64 MiB");
    refuses_within(1024, 60, "", "merge /dev/zero", "256 MiB");
    refuses("fn f(p: global) {}", "run f.sb @/dev/zero --max-memory 1000000", "1000000");
    refuses("fn f(x: f32) {}", "run f.sb --batch < /dev/zero", "NUL");
}

#[test]
fn deep_nesting_is_refused() {
    let many = |text: &str| text.repeat(1 << 20);
    for body in [many("if c {"), many("for i in 0..1 {"), "x = ".to_owned() + &many("(")] {
        refuses(&format!("fn f(c: bool) {{ {body}"), "opt f.sb", "256 deep");
    }
    refuses(&format!("define {} @f() {{\n ret void\n}}", many("[1 x ")), "opt f.ll", "f.ll:1");
}

#[test]
fn nesting_that_does_not_show_names_its_place_and_cause() {
    let chain = format!("fn f(c: bool) {{\n{}{{}}\n}}", "if c {}\nelse ".repeat(5000));
    let returns = format!("fn f(c: bool) strict {{\n{}}}", "if c { return }\n".repeat(300));
    let deep = format!("fn f(c: bool) {{\n{}{}}}", "if c {\n".repeat(256), "}".repeat(256));
    for (source, place, cause) in [
        (chain, "f.sb:258:", "each `else if` nests one deeper"),
        (returns, "f.sb:257:", "each early `return` of a strict kernel"),
        (deep, "f.sb:257:", "`--map` adds blocks"),
    ] {
        for message in [place, cause] {
            refuses(&source, "lower f.sb --map --target minimal", message);
        }
    }
}

#[test]
fn math_that_would_be_too_long_is_refused_before_it_is_lowered() {
    let calls = "x = pow(x, y)\n".repeat(200_000);
    let source = format!("fn f(x: f64, y: f64) -> f64 {{\n{calls}return x\n}}");
    refuses(&source, "lower f.sb --target host", "`f` has 200000 calls of `pow`");
    refuses(&source, "run f.sb 1 1 --target minimal", "f.sb:200002:1");
}

#[test]
fn too_many_lanes_are_refused() {
    refuses("fn f(x: f32x4097) {}", "opt f.sb", "4096");
    refuses("fn f(x: u8x4000000000n) {}", "opt f.sb", "4096");
    refuses("define void @f(<4000000000 x i8> %x) {\n ret void\n}", "opt f.ll", "4096");
}

#[test]
fn large_buffers_and_slots_are_refused() {
    refuses("fn f(p: global) {}", "run f.sb zero:2000000000", "1073741824");
    refuses("fn f() { store(slot(2000000000, align 1), 0:u8) }", "run f.sb", "1073741824");
}

#[test]
fn more_memory_than_there_is_is_refused() {
    let (any, message) = ("--max-memory 999999999999999", "more than this machine has");
    refuses("fn f(p: global) {}", &format!("run f.sb zero:9999999999 {any}"), message);
    refuses(
        "fn f() { store(slot(4000000000, align 1), 0:u8) }",
        &format!("run f.sb {any}"),
        message,
    );
    let folder = Folder::with(&[("f.sb", "fn f(p: global) {}")]);
    folder.refuses(&format!("samebits run f.sb zero:99999999999999 {any}"), message);
}

#[test]
fn a_limit_names_its_option() {
    refuses("fn f(p: global) {}", "run f.sb zero:9 --max-memory 8", "`--max-memory`");
    refuses("fn f() { store(slot(999), 0:u8) }", "run f.sb --max-memory 900", "`--max-memory`");
    let source = "fn f(x: f16) -> f16 {\n  for i in 0..99 { x = x * x }\n  return x\n}";
    for words in ["run f.sb 1", "run f.sb 1 --engine bulk", "sweep f.sb --against sin"] {
        refuses(source, &format!("{words} --max-steps 50"), "50 steps; `--max-steps`");
    }
    refuses(source, "run f.sb 1 --max-steps 50", "f.sb:2:3");
}

#[test]
fn a_loop_that_must_pass_the_step_limit_is_not_run() {
    let endless = "fn f(n: u64) -> u64 { x = n; for i in 0..n { x = x * i }; return x }";
    refuses(endless, "run f.sb 0xffffffffffffffff --max-steps 999999999999999", "steps");
    let early = "fn f(n: u64) -> u64 { for i in 0..n { if i == 3 { return i } }; return 0 }";
    let output = Folder::with(&[("f.sb", early)]).prints("samebits run f.sb 0xffffffffffffffff", 0);
    assert!(output.ends_with(" 3\n"));
}

#[test]
fn an_endless_loop_is_stopped() {
    let source = "fn f(n: u64) -> u64 { x = n; for i in 0..n { x = x * i }; return x }";
    for engine in ["reference", "bulk"] {
        refuses(source, &format!("run f.sb 0xffffffffffffffff --engine {engine}"), "steps");
    }
}

#[test]
#[ignore = "needs 3 GiB of memory"]
fn too_many_nodes_are_refused() {
    let source = format!("fn f(x: f32) -> f32 {{ return x{} }}", "+x".repeat(1 << 24));
    refuses_within(3072, 120, &source, "opt f.sb", "at most 16777216 nodes");
}
