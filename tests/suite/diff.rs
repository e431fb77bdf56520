//! Comparing two functions: each verdict, and each freedom that LLVM leaves.

use samebits::check::diff::{Diff, Side, Verdict};
use samebits::text::llvm;

use crate::common::kernel;

pub fn compare_kernels(diff: Diff<'_>, a: &str, b: &str) -> String {
    diff.compare(&kernel(&format!("fn f{a}")), &kernel(&format!("fn f{b}"))).to_string()
}

/// Two bodies that make `%r` from `%x` and `%y`. In them, `$` is the type of all three.
fn compare_ir(diff: Diff<'_>, ty: &str, attributes: &str, [a, b]: [&str; 2]) -> Verdict {
    let [a, b] = [a, b].map(|body| {
        let source = format!("define $ @f($ %x, $ %y) {attributes} {{\n{body}\nret $ %r\n}}");
        llvm::parse(&source.replace('$', ty).replace("; ", "\n")).unwrap()
    });
    diff.compare(&a.functions()[0], &b.functions()[0])
}

fn quick() -> Diff<'static> {
    Diff::new().with_samples(1 << 16)
}

#[track_caller]
fn refines(diff: Diff<'_>, ty: &str, attributes: &str, a: &str, b: &str) -> bool {
    match compare_ir(diff, ty, attributes, [a, b]) {
        Verdict::Same(_) => true,
        Verdict::Differs(_) => false,
        other => panic!("{other}"),
    }
}

/// `b` may replace `a`, and `a` may not replace `b`.
#[track_caller]
fn assert_one_way(ty: &str, a: &str, b: &str) {
    assert!(refines(quick(), ty, "", a, b), "{b} should refine {a}");
    assert!(!refines(quick(), ty, "", b, a), "{a} should not refine {b}");
}

const X: &str = "%r = bitcast $ %x to $";
const FLUSHING: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;

#[test]
fn up_to_32_bits_every_input_is_tried_and_above_that_it_says_sampled() {
    // No constant is near the one input that differs, so only a full search finds it.
    let hash = 7_654_321u32.wrapping_mul(0x9e37_79b1);
    let needle = format!("(x: u32 in [0, 9999999]) -> bool {{ return x * 0x9e3779b1 == {hash} }}");
    let never = "(x: u32 in [0, 9999999]) -> bool { return false }";
    assert!(compare_kernels(Diff::new(), &needle, never).contains("x = 0x0074cbb1 (7654321)"));
    assert!(compare_kernels(quick(), &needle, never).starts_with("same (sampled)"));
    assert_eq!(compare_kernels(Diff::new(), never, never), "same (exhaustive): 10000000 calls");

    let planned = |params: &str| {
        let total = std::sync::atomic::AtomicU64::new(0);
        let progress = |_, all| total.store(all, std::sync::atomic::Ordering::Relaxed);
        let [a, b] =
            ["true", "false"].map(|value| format!("({params}) -> bool {{ return {value} }}"));
        compare_kernels(Diff::new().with_progress(&progress), &a, &b);
        total.into_inner()
    };
    assert!(planned("x: f16, y: u8x2") > 1 << 32 && planned("x: f32, y: bool") < 1 << 21);
}

#[test]
fn a_difference_shows_the_input_the_mode_and_both_results() {
    let [a, b] = ["x * 1.0", "x"].map(|result| {
        format!("(x: f32 in [0, 1]) -> f32 denormal(dynamic, dynamic) {{ return {result} }}")
    });
    let diff = quick().with_denormal("ieee,preserve-sign".parse().unwrap());
    assert_eq!(
        compare_kernels(diff, &a, &b),
        "differs
  input:  x = 0x00000001 (1e-45)
  mode:   ieee,preserve-sign at run time
  A:      0x00000000 (0.0)
  B:      0x00000001 (1e-45)"
    );
}

#[test]
fn dynamic_is_tried_in_all_nine_modes() {
    let dynamic =
        |result| format!("(x: f16) -> f16 denormal(dynamic, dynamic) {{ return {result} }}");
    assert_eq!(
        compare_kernels(Diff::new(), &dynamic("x + x"), &dynamic("x * 2")),
        "same (exhaustive): 589824 calls in 9 modes"
    );
    // Only a negative subnormal that is read as +0 tells these apart.
    let [a, b] = ["x * 2", "copysign(x * 2, x)"].map(|result| {
        format!("(x: f16 in [-1, -0x1p-24]) -> f16 denormal(ieee, dynamic) {{ return {result} }}")
    });
    assert!(
        compare_kernels(Diff::new(), &a, &b).contains("mode:   ieee,positive-zero at run time")
    );
}

#[test]
fn kernels_get_any_vscale_and_llvm_only_powers_of_two() {
    let is_power = "() -> bool { n = lanes<u8x1n>(); return (n & (n - 1)) == 0 }";
    assert!(compare_kernels(quick(), is_power, "() -> bool { return true }").contains("vscale: 3"));

    let bodies =
        ["%n = call i8 @llvm.vscale.i8(); %r = call i8 @llvm.ctpop.i8(i8 %n)", "%r = add i8 1, 0"];
    let verdict = |diff, attributes| compare_ir(diff, "i8", attributes, bodies).to_string();
    assert!(verdict(quick(), "").ends_with("at vscale 1, 2, 4, 8, 16"));
    assert!(verdict(quick(), "vscale_range(2,4)").ends_with("at vscale 2, 4"));
    assert!(verdict(quick().with_vscale(3), "").starts_with("not checked"));
    let Verdict::Differs(difference) = compare_ir(
        quick(),
        "<vscale x 2 x i8>",
        "",
        [
            "%r = call $ @llvm.stepvector()",
            "%s = call $ @llvm.stepvector(); %r = and $ %s, splat (i8 7)",
        ],
    ) else {
        panic!()
    };
    assert_eq!(difference.vscale(), Some(8));
}

#[test]
fn kernels_must_agree_on_bits_buffers_and_flags() {
    let float = |result| format!("(x: f16, y: f16) -> f16 {{ return {result} }}");
    assert!(compare_kernels(quick(), &float("x + y"), &float("y + x")).starts_with("same"));
    assert!(compare_kernels(quick(), &float("x * 1.0"), &float("x")).starts_with("differs"));

    let store = |order| format!("(p: global, x: u16) {{ store(p, x, {order}) }}");
    assert!(compare_kernels(quick(), &store("big"), &store("little")).contains("p = zero:2"));
    let strict = |body| format!("(x: f16) -> f16 strict {{ {body}return x }}");
    assert!(compare_kernels(quick(), &strict("y = x * x; "), &strict("")).contains("flags:"));
}

#[test]
fn kernels_must_agree_on_every_bit_of_a_nan() {
    let compare = |results: [&str; 2]| {
        let [a, b] =
            results.map(|result| format!("(x: f16 in [0, 0]) -> f16 {{ return {result} }}"));
        compare_kernels(Diff::new(), &a, &b)
    };
    assert!(compare(["x / x", "bitcast<f16>(0x7e00)"]).starts_with("same (exhaustive)"));
    for other in ["-(x / x)", "bitcast<f16>(0xfe00)", "bitcast<f16>(0x7e01)"] {
        assert!(compare(["x / x", other]).starts_with("differs"), "{other}");
        assert!(compare([other, "x / x"]).starts_with("differs"), "{other}");
    }
}

#[test]
fn fmuladd_may_fuse_or_not_lane_by_lane() {
    let either = "%r = call $ @llvm.fmuladd($ %x, $ %x, $ %y)";
    assert_one_way("float", either, "%r = call $ @llvm.fma($ %x, $ %x, $ %y)");
    assert_one_way("float", either, "%p = fmul $ %x, %x; %r = fadd $ %p, %y");
    let mixed = "%f = call $ @llvm.fma($ %x, $ %x, $ %y); %p = fmul $ %x, %x; %u = fadd $ %p, %y; \
                 %r = shufflevector $ %f, $ %u, <2 x i32> <i32 0, i32 3>";
    assert_one_way("<2 x float>", either, mixed);
    assert!(!refines(quick(), "float", "", either, "%p = fmul $ %x, %x; %r = fsub $ %p, %y"));

    let thrice = "%a = call $ @llvm.fmuladd($ %x, $ %x, $ %y); \
                  %b = call $ @llvm.fmuladd($ %a, $ %x, $ %y); \
                  %r = call $ @llvm.fmuladd($ %b, $ %x, $ %y)";
    let verdict = compare_ir(quick(), "float", "", [thrice; 2]).to_string();
    assert!(verdict.ends_with("3 choices of B were made in only 4 ways"), "{verdict}");
}

#[test]
fn maxnum_and_minnum_may_give_either_zero() {
    for name in ["max", "min"] {
        let either = format!("%r = call $ @llvm.{name}num($ %x, $ %y)");
        assert_one_way("float", &either, &format!("%r = call $ @llvm.{name}imumnum($ %x, $ %y)"));
        let passes_nans = format!("%r = call $ @llvm.{name}imum($ %x, $ %y)");
        assert!(!refines(quick(), "float", "", &either, &passes_nans));
    }
    let first_of_equals = "%m = call $ @llvm.maximumnum($ %x, $ %y); %e = fcmp oeq $ %x, %y; \
                           %r = select i1 %e, $ %x, $ %m";
    assert_one_way("float", "%r = call $ @llvm.maxnum($ %x, $ %y)", first_of_equals);
}

#[test]
fn poison_and_undefined_behaviour_in_a_allow_anything() {
    let saturating = "%r = call i8 @llvm.sadd.sat(i8 %x, i8 %y)";
    assert_one_way("i8", "%r = add nsw i8 %x, %y", saturating);
    assert_one_way("i8", "%r = shl i8 %x, %y", "%n = and i8 %y, 7; %r = shl i8 %x, %n");
    assert_one_way("i8", "%r = udiv i8 %x, %x", "%r = add i8 1, 0");
    assert_one_way("i8", "%r = and i8 undef, 15", "%f = freeze i8 %x; %r = and i8 %f, 7");
    assert_one_way("i8", "%r = add nuw i8 %x, 1", "%p = add nuw i8 %x, 1; %r = freeze i8 %p");
    assert_one_way("i8", "%r = call range(i8 0, 4) i8 @llvm.ssa.copy(i8 %x)", "%r = and i8 %x, 3");
    assert_one_way(
        "i8",
        "%w = zext nneg i8 %x to i16; %r = trunc i16 %w to i8",
        "%r = and i8 %x, 127",
    );
    assert_one_way("i8", "%n = trunc nuw i8 %x to i1; %r = zext i1 %n to i8", X);
    assert_one_way(
        "half",
        "%r = call nofpclass(nan) half @llvm.arithmetic.fence(half %x)",
        "%r = call half @llvm.maximumnum(half %x, half 0xHFC00)",
    );
    let rounded = |cast: &str| format!("%n = {cast}; %r = sitofp i8 %n to half");
    assert_one_way(
        "half",
        &rounded("fptosi half %x to i8"),
        &rounded("call i8 @llvm.fptosi.sat(half %x)"),
    );
    // Poison in one lane, or in the arm that is not taken, excuses nothing else.
    let lanes = |second| format!("%r = add <2 x i8> %x, <i8 poison, i8 {second}>");
    assert!(!refines(quick(), "<2 x i8>", "", &lanes(1), &lanes(2)));
    let guarded = "%c = icmp ult i8 %y, 8; %s = shl i8 %x, %y; %r = select i1 %c, i8 %s, i8 0";
    assert_one_way("i8", "%r = shl i8 %x, %y", guarded);

    let Verdict::Differs(difference) =
        compare_ir(quick(), "i8", "", [saturating, "%r = add nsw i8 %x, %y"])
    else {
        panic!()
    };
    assert_eq!(difference.behaviour(Side::B).to_string(), "poison");
}

#[test]
fn flushing_is_exact_unless_output_flushing_is_made_optional() {
    let (tiny, folded) = ("%r = fmul half 0xH0400, 0.5", "%r = bitcast half 0xH0200 to half");
    let optional = quick().with_optional_flush(true);
    assert!(!refines(quick(), "half", FLUSHING, tiny, folded));
    assert!(refines(optional, "half", FLUSHING, tiny, folded));
    assert!(!refines(optional, "half", FLUSHING, folded, tiny));
    // Inputs are still flushed, and so is the result of `canonicalize`.
    let (times_one, outputs) =
        ("%r = fmul half %x, 1.0", r#""denormal-fp-math"="preserve-sign,ieee""#);
    assert!(!refines(optional, "half", FLUSHING, times_one, X));
    assert!(refines(optional, "half", outputs, times_one, X));
    assert!(!refines(optional, "half", outputs, "%r = call half @llvm.canonicalize(half %x)", X));
}

#[test]
fn the_verdict_is_the_same_on_any_number_of_threads() {
    let [a, b] = ["(x * 0x9e3779b1 + y) % 100003 == 77", "false"]
        .map(|result| format!("(x: u32, y: u32) -> bool {{ return {result} }}"));
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| compare_kernels(Diff::new(), &a, &b))
    });
    assert!(one.starts_with("differs") && one == five, "{one}\n{five}");
}
