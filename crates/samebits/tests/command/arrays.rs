//! `run` on arrays.

use crate::folder::{Folder, workspace};
use crate::{prints, refuses};

const ROWS: &str = "fn f(a: f32[m, n]) -> (f32[m], f32[n, m]) { return sum(a), transpose(a) }";
const INNER: &str = "fn f(a: f32[n], b: f32[n]) -> f32 { return dot(a, b) }";
const WAYS: [&str; 4] = ["reference", "bulk", "native", "reference --target s390x"];

fn saved(name: &str) -> String {
    format!("@{}", workspace().join(format!("tests/npy/{name}.npy")).display())
}

fn numbers(output: &str) -> Vec<&str> {
    output.lines().map(|line| line.split_once(' ').unwrap().1).collect()
}

#[test]
fn a_matrix_is_read_in_any_form_on_any_engine() {
    let forms = [
        saved("matrix"),
        saved("fortran"),
        "1.5,2.5/3.5,4.5".into(),
        "[[1.5,2.5],[3.5,4.5]]".into(),
    ];
    for (form, way) in forms.iter().zip(WAYS) {
        assert_eq!(
            numbers(&prints(ROWS, &format!("run FILE {form} --engine {way}"))),
            ["4.0,8.0", "1.5,3.5,2.5,4.5"]
        );
    }
    assert_eq!(numbers(&prints(ROWS, "run FILE zero:2,0")), ["0.0,0.0", "empty"]);
    assert_eq!(
        numbers(&prints(INNER, &format!("run FILE {} {}", saved("big"), saved("f32")))),
        ["8.5"]
    );
}

#[test]
fn a_result_is_saved_with_its_shape() {
    let folder = Folder::with(&[("f.sb", ROWS)]);
    assert_eq!(
        folder.prints("samebits run f.sb 1,2,3/4,5,6 --write out0=sums.bin --write out1=t.npy", 0),
        ""
    );
    assert_eq!(numbers(&folder.prints("samebits run f.sb @t.npy", 0))[0], "5.0,7.0,9.0");
    assert_eq!(folder.prints("od -An -tx1 sums.bin", 0).trim(), "00 00 c0 40 00 00 70 41");
}

#[test]
fn map_takes_one_more_dimension_on_any_engine() {
    let scalar = "fn f(x: f32, k: f32 uniform) -> (f32, bool) { return x * k, x < k }";
    for way in WAYS {
        assert_eq!(
            numbers(&prints(scalar, &format!("run FILE --map 1,2,3 2 --engine {way}"))),
            ["2.0,4.0,6.0", "true,false,false"]
        );
        assert_eq!(
            numbers(&prints(INNER, &format!("run FILE --map 1,2/3,4 1,1/2,0 --engine {way}"))),
            ["3.0,6.0"]
        );
    }
}

#[test]
fn an_array_that_does_not_fit_is_refused_with_the_reason() {
    WAYS.iter().for_each(|way| {
        refuses(
            INNER,
            &format!("run FILE 1,2 1,2,3 --engine {way}"),
            "`n` is 2 in `a` and 3 in `b`",
        )
    });
    refuses(INNER, "run FILE --map 1/2 1", "`a` has 2 rows and `b` has 1");
    refuses(INNER, &format!("run FILE {0} {0}", saved("f64")), "'<f8', not f32");
    refuses(INNER, &format!("run FILE {0} {0}", saved("matrix")), "its argument is f32[2, 2]");
    refuses(INNER, "run FILE x.npy 1", "write `@x.npy`");
    refuses(ROWS, "run FILE 1,2/3", "row 1 has 2 elements, and row 2 has 1");
    refuses(ROWS, "run FILE zero:100000,100000", "--max-memory");
    refuses(ROWS, "run FILE zero:10000000000000000000,0", "steps");
    refuses(ROWS, "run FILE 1 --write out=x", "there is out0, out1");
}

#[test]
fn a_self_test_covers_rows_and_scratch_memory() {
    let folder = Folder::with(&[(
        "f.sb",
        "fn f(x: u8[n]) -> u8[n] { for i in 0..2 { x = x + x[indices(n) + 1] }; return x }",
    )]);
    for option in ["", "--map"] {
        let emit =
            format!("samebits emit f.sb --to c --target host {option} --self-test test.c > f.c");
        folder.prints(
            &format!("{emit} && grep -q 'f_scratch(' f.c && cc -O1 test.c f.c -lm && ./a.out"),
            0,
        );
    }
}
