//! Fast-math flags, as the LangRef has them.

use samebits::check::diff::Verdict;

use crate::diff_langref::{assert_differs, assert_refines, verdict};

const ONE: &str = "float (float %x)";
const THREE: &str = "double (double %x, double %y, double %z)";

#[test]
fn a_flag_that_allows_values_is_followed_exactly() {
    let zero = "%r = bitcast i32 0 to float";
    let cases = [
        ("%r = fsub FLAGS float %x, %x", zero, "nnan", "nsz"),
        ("%r = fmul FLAGS float %x, 0.0", zero, "nnan nsz", "nnan"),
        ("%r = fmul FLAGS float %x, 0.0", zero, "nnan nsz", "nsz ninf"),
        ("%r = fadd FLAGS float %x, 0.0", "%r = fadd float %x, -0.0", "nsz", "nnan ninf"),
        (
            "%c = fcmp FLAGS oeq float %x, %x; %r = uitofp i1 %c to float",
            "%r = uitofp i1 true to float",
            "nnan",
            "ninf",
        ),
        ("%r = fdiv FLAGS float 1.0, -0.0", "%r = fdiv float 1.0, 0.0", "nsz", ""),
    ];
    for (a, b, enough, too_few) in cases {
        assert_refines(ONE, &a.replace("FLAGS", enough), b);
        assert_differs(ONE, &a.replace("FLAGS", too_few), b);
    }
}

#[test]
fn a_flag_may_be_dropped_but_not_added() {
    for flag in ["nnan", "ninf", "nsz", "reassoc", "arcp", "contract", "afn", "fast"] {
        let [plain, flagged] = ["", flag].map(|it| format!("%r = fmul {it} double %x, %y"));
        assert_refines(THREE, &flagged, &plain);
        assert_differs(THREE, &plain, &flagged);
    }
    let sum = |first| format!("%s = fadd {first} double %x, %y; %r = fadd reassoc double %s, %z");
    assert!(assert_differs(THREE, &sum(""), &sum("reassoc")).contains("B has `reassoc`"));
    let moved = "%n = fneg double %z; %s = fadd reassoc double %y, %x; %r = fsub double %s, %n";
    assert!(assert_differs(THREE, &sum(""), moved).contains("B has `reassoc`"));
    assert_refines(
        ONE,
        "%t = fmul float %x, 0.0; %r = fmul reassoc float %t, 0.0",
        "%r = fmul reassoc float %x, 0.0",
    );
    // Here no NaN can arise.
    let whole = |flag| format!("%f = sitofp i8 %n to float; %r = fmul {flag} float %f, 3.0");
    assert_refines("float (i8 noundef %n)", &whole(""), &whole("nnan ninf"));
}

#[test]
fn a_rewrite_must_keep_the_real_function() {
    let rewrites = [
        (
            "%s = fadd F double %x, %y; %r = fadd F double %s, %z",
            "%s = fadd F double %y, %z; %r = fadd F double %x, %s",
            "fadd F double %x",
            "fsub F double %x",
        ),
        (
            "%r = fdiv F double %x, 3.0",
            "%r = fmul F double %x, 0x3FD5555555555555",
            "555555",
            "555550",
        ),
        (
            "%p = fmul F double %x, %y; %r = fadd F double %p, %z",
            "%r = call double @llvm.fma.f64(double %x, double %y, double %z)",
            "double %y, double %z",
            "double %z, double %y",
        ),
        (
            "%a = call F double @exp(double %x); %b = call F double @exp(double %y); %r = fmul F double %a, %b",
            "%s = fadd F double %x, %y; %r = call F double @exp(double %s)",
            "@exp",
            "@exp2",
        ),
    ];
    for (a, b, right, wrong) in rewrites {
        let with = |body: &str, flags| body.replace(" F ", &format!(" {flags} "));
        let text = verdict(THREE, &with(a, "fast"), &with(b, "fast")).to_string();
        assert!(
            text.starts_with("same (as its flags allow: reassoc arcp contract afn)"),
            "{a}: {text}"
        );
        assert_differs(THREE, &with(a, ""), &with(b, ""));
        assert_differs(THREE, &with(a, "fast"), &with(&b.replacen(right, wrong, 1), "fast"));
    }
}

#[test]
fn a_comparison_of_a_rewritable_value_keeps_its_boundary() {
    let heading = "i1 (double %x, double %y)";
    for value in ["fadd fast double %x, %y", "fmul fast double %x, 2.0", "fmul fast double %x, %y"]
    {
        let [strict, weak] =
            ["olt", "ole"].map(|it| format!("%s = {value}; %r = fcmp fast {it} double %s, 1.0"));
        assert_differs(heading, &strict, &weak);
    }
}

#[test]
fn a_pole_on_the_way_raises_no_alarm() {
    let there_and_back =
        "%a = call fast float @atanf(float %x); %r = call fast float @tanf(float %a)";
    assert_refines(ONE, there_and_back, "%r = bitcast float %x to float");
    assert_differs(ONE, there_and_back, "%r = fneg float %x");
}

#[test]
fn an_underflow_on_the_way_is_no_part_of_the_real_function() {
    let there_and_back = "%m = sub i32 0, %n; %t = call reassoc float @llvm.ldexp.f32.i32(float %x, i32 %n); \
        %r = call reassoc float @llvm.ldexp.f32.i32(float %t, i32 %m)";
    assert_refines("float (float %x, i32 noundef %n)", there_and_back, "%r = fmul float %x, 1.0");
}

#[test]
fn a_function_with_no_signed_zeros_may_lose_the_sign_of_a_load() {
    let (a, b) = (
        "%p = alloca float; store float %x, ptr %p; %r = load float, ptr %p",
        "%r = select nsz i1 true, float %x, float %x",
    );
    assert_refines(r#"float (float %x) "no-signed-zeros-fp-math"="true""#, a, b);
    assert_differs(ONE, a, b);
}

#[test]
fn a_flag_excuses_only_the_results_that_depend_on_it() {
    let body = |third, tenth| {
        format!("%t = {third}; %u = {tenth}; call void @use(float %u); %r = fneg float %t")
    };
    let a = body("fdiv arcp float %x, 3.0", "fdiv float %x, 10.0");
    let third = "fmul arcp float %x, 0x3FD5555560000000";
    assert_refines(ONE, &a, &body(third, "fdiv float %x, 10.0"));
    assert_differs(ONE, &a, &body(third, "fmul float %x, 0x3FB99999A0000000"));
}

#[test]
fn a_result_that_is_only_left_unflushed_says_so() {
    let heading = r#"float (float %x) "denormal-fp-math"="preserve-sign,ieee""#;
    let Verdict::Differs(found) =
        verdict(heading, "%r = fmul float %x, -1.0", "%r = fneg float %x")
    else {
        panic!()
    };
    assert!(found.note().unwrap().contains("--optional-flush"));
    let Verdict::Differs(found) =
        verdict(heading, "%r = fmul float %x, -2.0", "%r = fneg float %x")
    else {
        panic!()
    };
    assert_eq!(found.note(), None);
}
