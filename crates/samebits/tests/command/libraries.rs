//! `samebits sweep --lib`.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::folder::{Folder, workspace};

const LIBRARY: &str = "#include <math.h>
float rootf(float x) { return sqrtf(x); }
float flawed(float x) { return x == 1.25f ? 1.0f : sqrtf(x); }
double root(double x) { return sqrt(x); }
double power(double x, double y) { return pow(x, y); }
#ifdef __FLT16_MAX__
_Float16 root16(_Float16 x) { return sqrtf(x); }
#endif
#ifdef FLUSH
__attribute__((constructor)) static void flush(void) { __builtin_ia32_ldmxcsr(0x9fc0); }
#endif";

fn folder() -> Folder {
    let folder = Folder::with(&[("own.c", LIBRARY)]);
    folder.prints("cc -shared -fPIC own.c -o own.so -lm", 0);
    folder
}

/// Checks that the sweep and a plain C loop find the same error at the same input, and gives it.
fn log2f_error(first: &str, last: &str, range: &str) -> f64 {
    let program = std::fs::read_to_string(workspace().join("tests/programs/log2_error.c")).unwrap();
    let folder = Folder::with(&[("loop.c", &program)]);
    let wanted = folder.prints(&format!("cc -O2 loop.c -o loop -lm && ./loop {first} {last}"), 0);
    let (error, input) = wanted.split_once(' ').unwrap();
    let line = format!("samebits sweep --lib libm.so.6:log2f --type f32 --against log2 {range}");
    let report = folder.prints(&line, 0);
    assert!(report.contains("of f32, exhaustive"), "{report}");
    assert!(
        report.contains(&format!("{error} ulp")) && report.contains(input),
        "{wanted}\n{report}"
    );
    error.parse().unwrap()
}

#[test]
fn glibcs_log2f_measures_as_in_a_c_loop_near_1() {
    assert!((0.745..0.755).contains(&log2f_error("0x3f000000", "0x40000000", "--range 0.5,2")));
}

#[test]
#[ignore = "takes a minute"]
fn glibcs_log2f_measures_as_in_a_c_loop_on_every_f32() {
    assert!((0.745..0.755).contains(&log2f_error("0x00000001", "0x7f7fffff", "")));
}

#[test]
fn each_type_and_arity_is_called_rightly_and_a_flaw_is_named() {
    let folder = folder();
    let sweep =
        |words: &str, status| folder.prints(&format!("samebits sweep --lib {words}"), status);
    let exact = "correctly rounded: 100.0000%";
    assert!(sweep("own.so:rootf --type f32 --against sqrt --range 1,1.5", 0).contains(exact));
    assert!(sweep("./own.so:root --type f64 --against sqrt --samples 999", 0).contains(exact));
    assert!(
        sweep("own.so:flawed --type f32 --against sqrt --range 1,1.5", 1).contains("0x3fa00000")
    );
    let powers = "own.so:power --type f64 --against pow --range 2,2 --range -3,-3";
    assert!(sweep(powers, 0).contains("got:               0x3fc0000000000000 (0.125)"));
    if cfg!(target_arch = "x86_64") {
        let report = sweep("own.so:root16 --type f16 --against sqrt", 0);
        assert!(report.contains(exact) && report.contains("65536 of f16, exhaustive"));
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_library_that_turns_flushing_on_as_it_loads_does_not_change_the_sweep() {
    let folder = folder();
    folder.prints("cc -DFLUSH -shared -fPIC own.c -o fast.so -lm", 0);
    let [plain, fast] = ["own", "fast"].map(|name| {
        let words = "--type f32 --against sqrt --range 0,0x1p-130";
        folder.prints(&format!("samebits sweep --lib {name}.so:rootf {words}"), 0)
    });
    let note = fast.lines().find(|line| line.starts_with("note:")).unwrap();
    assert!(note.contains("loading the library left flush-to-zero on"), "{note}");
    assert_eq!(plain, fast.replace(&format!("{note}\n"), ""));
}

#[test]
fn shards_of_a_rebuilt_library_are_not_merged() {
    let folder = folder();
    let line = "samebits sweep --lib own.so:rootf --type f32 --against sqrt --range 1,1.1";
    folder.prints(&format!("{line} --shard 1/2 --json 1.json"), 0);
    folder.prints("cc -O2 -shared -fPIC own.c -o own.so -lm", 0);
    folder.prints(&format!("{line} --shard 2/2 --json 2.json"), 0);
    folder.refuses("samebits merge 1.json 2.json", "the subject is \"rootf ");
}

#[test]
fn what_cannot_be_measured_is_refused() {
    let folder = folder();
    for (words, message) in [
        ("--lib absent.so:f --type f32", "absent.so: cannot open"),
        ("--lib own.c:f --type f32", "cannot load `f` from own.c"),
        ("--lib own.so:absent --type f32", "undefined symbol"),
        ("--lib own.so:log2f --type f32", "`log2f` is not in own.so, but in"),
        ("--lib own.so --type f32", "as in `libm.so.6:log2f`"),
        ("--lib own.so:rootf", "--type"),
        ("--lib own.so:rootf --type i32", "scalar float"),
        ("--lib own.so:rootf --type f8e5m2", "cannot be called"),
        ("--lib own.so:rootf --type f32 --target host", "cannot be used with"),
        ("--lib own.so:rootf --type f32 examples/wave.sb", "cannot be used with"),
        ("--type f32 examples/wave.sb", "cannot be used with"),
        ("", "<FILE>"),
        ("--lib own.so:rootf --type f32 --range 2,1", "no input is from 2.0 to 1.0"),
        ("--lib own.so:rootf --type f32 --range nan,1", "no input is from NaN"),
        ("--lib own.so:rootf --type f32 --range 1", "LO,HI"),
        ("--lib own.so:rootf --type f32 --range 1,1e99", "bad range `1,1e99`"),
        ("--lib own.so:rootf --type f32 --range 1,2 --range 1,2", "no second range"),
    ] {
        folder.refuses(&format!("samebits sweep --against sqrt {words}"), message);
    }
}

#[test]
fn a_whole_library_is_one_table_and_a_wrong_nan_hides_nothing() {
    let source = "#include <math.h>
        float cbrtf(float x) { return x == 16 ? NAN : x == 64 ? 4.000001f : cbrt(x); }
        float hypotf(float x, float y) { return hypot(x, y); }";
    let folder = Folder::with(&[("few.c", source)]);
    folder.prints("cc -shared -fPIC -fno-builtin few.c -o few.so -lm", 0);
    let table = folder.prints("samebits sweep --lib few.so --all --samples 1000", 1);
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split_whitespace())));
    assert_eq!(
        (rows[1][0], &rows[1][4..]),
        ("cbrtf", &["2.0000", "1", "BROKEN", "0x42800000"][..])
    );
    assert_eq!((rows[2][0], rows[2][6]), ("hypotf", "holds"));
    assert!(table.trim_end().ends_with("1 of 2 functions hold the bound"), "{table}");

    let report = folder
        .prints("samebits sweep --lib few.so:cbrtf --type f32 --against cbrt --range 7,65", 1);
    assert!(report.contains("wrong specials:    1\nfirst of them:     0x41800000"), "{report}");
    assert!(report.contains("largest error:     2.0000 ulp"), "{report}");
    folder.refuses("samebits sweep --lib absent.so --all", "found no math function");
}

#[test]
fn a_quiet_nan_for_a_signalling_argument_is_right() {
    let line = "samebits sweep --lib libm.so.6:hypotf --type f32 --against hypot --samples 1000";
    assert!(!Folder::with(&[]).prints(line, 0).contains("wrong specials"));
}
