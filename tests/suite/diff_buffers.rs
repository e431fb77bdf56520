//! Comparing kernels that take pointers: how long the buffers get, and what they hold.

use samebits::check::diff::{Coverage, Diff, Verdict};

use crate::common::kernel;
use crate::diff::compare_kernels;

/// Long calls do not depend on the number of samples.
fn few() -> Diff<'static> {
    Diff::new().with_samples(16)
}

/// `template` with each of two fillings in place of its `?`.
#[track_caller]
fn assert_differs(diff: Diff<'_>, template: &str, [a, b]: [&str; 2]) {
    let verdict = compare_kernels(diff, &template.replace('?', a), &template.replace('?', b));
    assert!(verdict.starts_with("differs"), "{b} in {template}: {verdict}");
}

#[track_caller]
fn coverage(diff: Diff<'_>, text: &str) -> Coverage {
    let kernel = kernel(&format!("fn f{text}"));
    match diff.compare(&kernel, &kernel) {
        Verdict::Same(coverage) => coverage,
        other => panic!("{other}"),
    }
}

/// The terms of a dot product for which `?` holds.
fn dot(ty: &str, size: u32, order: &str) -> String {
    format!(
        "(a: global, b: global, n: u64) -> {ty} {{
           s = 0.0:{ty}
           for i in 0..n {{
             if ? {{ s = s + load<{ty}>(a + i * {size}, {order}) * load<{ty}>(b + i * {size}, {order}) }}
           }}
           return s
         }}"
    )
}

#[test]
fn a_dot_product_that_drops_terms_differs() {
    assert_differs(Diff::new(), &dot("f32", 4, "little"), ["true", "i < 64"]);
    for (ty, size, order) in [("f64", 8, "big"), ("f16", 2, "little"), ("bf16", 2, "big")] {
        assert_differs(few(), &dot(ty, size, order), ["true", "i < 300"]);
    }
    for kept in ["i != 777", "(i + 1 < n) | (n < 500)", "(i + 1 < n) | (n < 500) | (n % 32 != 11)"]
    {
        assert_differs(few(), &dot("f32", 4, "little"), ["true", kept]);
    }
}

const SUM: &str = "(p: global, n: u32) -> u32 {
                     s = 0:u32
                     for i in 0..n { s = s + load<u32>(p + (?) * 4, little) }
                     return s
                   }";

#[test]
fn counts_reach_4096_with_no_constant_to_suggest_it() {
    assert_differs(few(), SUM, ["i", "select(i / 63 / 65 == 0, i, 0)"]);
}

#[test]
fn counts_go_past_the_constants_of_either_kernel() {
    let short = few().with_elements(64);
    assert_differs(short, SUM, ["i", "select(i > 9000, 0, i)"]);
    assert_differs(short, SUM, ["select(i > 9000, 0, i)", "i"]);
    assert_differs(short, SUM, ["i", "select(i >> 13 == 0, i, 0)"]);
    assert_differs(short, SUM, ["i", "select(cast<f32>(i) < 900.0, i, 0)"]);
    assert_differs(short, SUM, ["i", "cast<u32>(cast<u8>(i))"]);
}

#[test]
fn a_maximum_a_search_and_a_comparison_are_followed_to_their_last_element() {
    let loops = [
        "-> f32 { m = 0.0:f32; for i in 0..? { m = max(m, load<f32>(p + i * 4, little)) }; return m }",
        "-> u64 { for i in 0..? { if load<f32>(p + i * 4, little) == key { return i } }; return n }",
        "-> bool {
           for i in 0..? { if load<u8>(p + i, little) != load<u8>(q + i, little) { return false } }
           return true
         }",
        "{ for i in 0..? { store(q + i * 4, key * load<f32>(p + i * 4, little), little) } }",
    ];
    for body in loops {
        let template = format!("(p: global, q: global, n: u64, key: f32) {body}");
        assert_differs(few(), &template, ["n", "select(n > 200, n - 1, n)"]);
    }
}

#[test]
fn buffers_grow_to_what_a_needs() {
    let wrong = ["i", "min(i, 150)"];
    for (params, count, address) in [
        ("", "200", "(?) * 400"),
        (", n: u64, stride: u64", "n", "(?) * stride * 64"),
        (", start: u64, n: u64", "n", "start + (?) * 4"),
        ("", "cast<u64>(load<u32>(p, little))", "4 + (?) * 4"),
        (", q: global, n: u64", "n", "load<u32>(q + (?) * 4, big) * 4"),
    ] {
        let template = format!(
            "(p: global{params}) -> f32 {{
               s = 0.0:f32
               for i in 0..{count} {{ s = s + bitcast<f32>(load<u32>(p + ({address}), little)) }}
               return s
             }}"
        );
        assert_differs(few(), &template, wrong);
    }
}

#[test]
fn a_pointer_that_a_loop_moves_gets_ordinary_numbers() {
    let template = "(p: global, n: i32) -> f64 {
                      s = 1.0:f64
                      for i in 0..n { x = load<f64>(p, big); p = p + 8; if ? { s = s * x } }
                      return s
                    }";
    assert_differs(few(), template, ["true", "i != 400"]);
}

#[test]
fn a_scan_for_a_terminator_gets_a_long_string() {
    let template = "(p: global) -> u64 {
                      for i in 0..? { if load<u8>(p + i, little) == 0 { return i } }
                      return 0
                    }";
    assert_differs(few(), template, ["99999999", "1000"]);
}

#[test]
fn reading_past_the_last_element_differs() {
    let template = "(p: global, n: u64 in [1, 40]) -> u8 {
                      s = 0:u8
                      for i in 0..? { s = s + select(i < n, load<u8>(p + i, little), 0) }
                      return s
                    }";
    let verdict =
        compare_kernels(few(), &template.replace('?', "n"), &template.replace('?', "n + 1"));
    assert!(verdict.contains("B:      fails"), "{verdict}");
}

#[test]
fn the_verdict_says_how_long_the_buffers_really_were() {
    let sum = SUM.replace('?', "i");
    let text = coverage(few(), &sum).to_string();
    assert!(text.contains("with counts up to 4097 and buffers of up to 4097 elements"), "{text}");
    let longest = |diff, text: &str| coverage(diff, text).longest_buffer();
    assert_eq!(longest(few().with_elements(300), &sum), Some(301));
    assert_eq!(longest(few(), &sum.replace("n: u32", "n: u32 in [0, 100]")), Some(100));
    assert!(longest(few().with_step_limit(2000), &sum).is_some_and(|it| (64..2000).contains(&it)));
    assert_eq!(longest(few(), "(x: u8) -> u8 { return x }"), None);
}

#[test]
fn a_kernel_that_no_buffer_satisfies_is_not_checked() {
    let text = "(p: global) -> u8 { return load<u8>(p + -1:i64, little) }";
    assert!(compare_kernels(few(), text, text).starts_with("not checked"));
}
