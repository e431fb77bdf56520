//! `Diff` of a kernel and a Rust closure.

use samebits::check::diff::Diff;

use crate::common::kernel;

#[test]
fn a_closure_gets_the_edge_cases_and_the_report_of_a_kernel() {
    let (plus, times) = (
        kernel("fn f(x: f32) -> f32 { return x + 0.0 }"),
        kernel("fn f(x: f32) -> f32 { return x * 1.0 }"),
    );
    let diff = Diff::new().with_samples(1000);
    let verdict =
        diff.compare_closure(&plus, |x: f32| if x.is_nan() { f32::NAN } else { x }).to_string();
    assert!(verdict.contains("x = 0x80000000"), "{verdict}");
    assert_eq!(verdict, diff.compare(&plus, &times).to_string());

    let trap = kernel("fn f(x: u64) -> bool { return x == 0x123456789abcdef }");
    assert!(diff.compare_closure(&trap, |_: u64| false).to_string().starts_with("differs"));
}

#[test]
fn small_types_are_exhaustive_and_results_may_be_several() {
    let source = kernel("fn f(a: i8, b: i8) -> (i8, bool) { return a * b, a < b }");
    let right = Diff::new().compare_closure(&source, |a: i8, b: i8| (a.wrapping_mul(b), a < b));
    assert_eq!(right.to_string(), "same (exhaustive): 65536 calls");
    let wrong = |a: i8, b: i8| (a.wrapping_mul(b), a < b || (a, b) == (93, -47));
    assert!(Diff::new().compare_closure(&source, wrong).to_string().contains("(93)"));
}

#[test]
fn only_a_nan_with_no_payload_may_be_another_and_types_must_agree() {
    let diff = Diff::new().with_samples(1000);
    for attributes in ["", "strict"] {
        let root = kernel(&format!("fn f(x: f64) -> f64 {attributes} {{ return sqrt(x) }}"));
        assert!(diff.compare_closure(&root, f64::sqrt).to_string().starts_with("same (sampled)"));
    }
    let negation = kernel("fn f(x: f16) -> f16 { return -x }");
    assert!(diff.compare_closure(&negation, |x: u16| x ^ 0x8000).to_string().starts_with("same"));
    let quieting = |x: u16| (x ^ 0x8000) | if x & 0x7fff > 0x7c00 { 0x200 } else { 0 };
    assert!(diff.compare_closure(&negation, quieting).to_string().starts_with("differs"));
    let verdict = diff.compare_closure(&negation, |x: f32| -x).to_string();
    assert!(verdict.starts_with("not checked") && verdict.contains("(f32) -> (f32)"), "{verdict}");
}
