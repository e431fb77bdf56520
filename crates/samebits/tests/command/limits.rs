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
