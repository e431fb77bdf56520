//! `check` and `emit --self-test`.

use crate::folder::Folder;

const SUM: &str = "fn sum(p: global, n: u64) -> f32 {
  lanes_sum = 0:f32x4n
  for i in 0..n step lanes<f32x4n>() {
    lanes_sum = lanes_sum + load<f32x4n>(p + i * 4, little, mask first_lanes<boolx4n>(n - i))
  }
  t = slot<f32x4n>()
  store(t, lanes_sum)
  total = 0:f32
  for i in 0..lanes<f32x4n>() { total = total + load<f32>(t + i * 4) }
  return total
}";

const SCALE: &str = "fn scale(p: global, k: f32, n: u64) {
  for i in 0..n step lanes<f32x4n>() {
    m = first_lanes<boolx4n>(n - i)
    store(p + i * 4, load<f32x4n>(p + i * 4, big, mask m) * splat<f32x4n>(k), big, mask m)
  }
}
fn twice(x: f32x4n) -> f32x4n { return x + x }";

fn folder() -> Folder {
    Folder::with(&[
        ("sum.sb", SUM),
        ("scale.sb", SCALE),
        ("add.sb", "fn add(x: f32, y: f32) -> f32 { return x + y }"),
        ("far.sb", "fn far(p: global) -> u8 { return load<u8>(p + 2000000, big) }"),
        (
            "listed.sb",
            "fn at(p: global, i: u64) -> u8 { return load<u8>(p + (i - 77777777), big) }\n#> at hex:05 77777777 => 5 _",
        ),
    ])
}

#[test]
fn a_result_that_depends_on_the_vector_length_is_caught_with_no_scalable_machine() {
    let printed = folder().prints("samebits check sum.sb --target minimal", 1);
    assert!(
        printed.contains("`sum` depends on the vector length\n  input:")
            && printed.ends_with("differs\n"),
        "{printed}"
    );
    let printed = folder().prints("samebits check scale.sb --target minimal", 0);
    assert!(
        printed.starts_with("minimal      same     C (") && printed.contains("same (sampled)"),
        "{printed}"
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_difference_shows_an_input_on_which_run_differs_too() {
    let folder = folder();
    let printed = folder.prints("samebits check add.sb --target host --fix-nans=false", 1);
    let row =
        |label: &str| printed.lines().find_map(|it| it.trim().strip_prefix(label)).unwrap().trim();
    let wanted = folder.prints(&format!("samebits run add.sb {}", row("input:")), 0);
    assert!(
        row("interpreter:").starts_with(&wanted[..10])
            && !row("native:").starts_with(&wanted[..10]),
        "{printed}"
    );
}

#[test]
fn what_cannot_be_run_is_listed_and_never_passes() {
    let folder = folder();
    for (line, cause) in [
        ("samebits check far.sb --target minimal", "no call of `far` was found"),
        (
            "SAMEBITS_CC=cc-0 SAMEBITS_CLANG=clang-0 samebits check add.sb --target minimal",
            "cc-0 was not found",
        ),
    ] {
        let ending = folder.shell(line);
        assert!(ending.status == 2 && ending.errors.contains("not checked"), "{ending:?}");
        assert!(ending.output.contains("not run") && ending.output.contains(cause), "{ending:?}");
    }
    folder.prints("samebits check listed.sb --target minimal", 0);
}

#[test]
fn a_self_test_needs_only_a_c_compiler() {
    let line = "samebits emit scale.sb --to c --target host --self-test test.c > scale.c && cc -O2 scale.c test.c && ./a.out";
    assert!(folder().prints(line, 0).contains("calls give the interpreter's bits"));
}

#[test]
#[ignore = "needs clang-22, qemu, PoCL and the cross compilers"]
fn a_self_test_serves_opencl_and_any_vector_length() {
    let folder = folder();
    folder.prints(
        "samebits emit add.sb --to opencl --target opencl --map --self-test test.c > add.cl",
        0,
    );
    folder.prints("cc test.c -lOpenCL && ./a.out add.cl", 0);
    folder.prints(
        "samebits emit sum.sb --to llvm --target aarch64-sve --self-test test.c > sum.ll",
        0,
    );
    folder.prints("clang-22 --target=aarch64-linux-gnu -O2 -c sum.ll && aarch64-linux-gnu-gcc -static test.c sum.o", 0);
    folder.prints("qemu-aarch64 -cpu max,sve-default-vector-length=64 a.out", 0);
}

#[test]
fn an_option_for_compiled_code_is_never_ignored() {
    let folder =
        Folder::with(&[("f.sb", "fn f(x: f32) -> f32 denormal(dynamic) { return x + x }")]);
    folder.refuses("samebits run f.sb 1 --via rust", "add `--engine native`");
    let line = "samebits run f.sb 0x1 --via rust --engine native";
    assert!(folder.prints(line, 0).starts_with("0x00000002"));
    folder.refuses(&format!("{line} --denormal preserve-sign"), "`dynamic` is always `ieee`");
}

#[test]
#[ignore = "needs clang-22, lld-22 and node"]
fn webassembly_that_hangs_or_traps_is_an_error() {
    let endless = "fn f(n: u64) -> u64 { x = n; for i in 0..n { x = x * x + i }; return x }";
    let far = "fn f(p: global) -> u8 { return load<u8>(p + 2000000000, big) }";
    let (folder, options) = (
        Folder::with(&[("endless.sb", endless), ("far.sb", far)]),
        "--target wasm32 --engine native",
    );
    folder.refuses(
        &format!("samebits run endless.sb 0xffffffffffffffff {options} --max-seconds 3"),
        "native code was stopped after 3 s",
    );
    folder.refuses(&format!("samebits run far.sb zero:1 {options}"), "out of bounds");
}

#[test]
#[ignore = "needs clang-22, lld-22 and node"]
fn llvm_survives_a_wide_tail_and_a_copy_on_webassembly() {
    let folder = Folder::with(&[(
        "f.sb",
        "fn f(a: f8e4m3fn[n], b: f8e4m3fn[n]) -> f8e4m3fn { return dot(a, b) }",
    )]);
    let line = "samebits run f.sb 1,2 3,4 --target wasm32 --engine native --via llvm --cflags=-O3";
    assert!(folder.prints(line, 0).ends_with(" 11.0\n"));
    let copy = "fn f(x: f8e4m3fnuz[n]) -> f8e4m3fnuz[n] { y = x; for i in 0:i16..0 { y = y; return 0.0 }; return floor(y) }";
    let line = line.replace("1,2 3,4", "1.5,2");
    assert!(Folder::with(&[("f.sb", copy)]).prints(&line, 0).ends_with(" 1.0,2.0\n"));
}
