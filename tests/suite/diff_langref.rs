//! Rewrites of LLVM IR that the LangRef allows, and those that it does not.

use samebits::check::diff::{Diff, Obstacle, Verdict};
use samebits::text::llvm;

use crate::common::kernel;

/// A function from a heading such as `i8 (i8 %x)` and a body that makes `%r`. In the body `; ` ends
/// a line, and `$` is the type of the result.
pub fn module(heading: &str, body: &str) -> llvm::Module {
    let (result, params) = heading.split_once(" (").unwrap();
    let (prelude, result) = result.rsplit_once('\n').unwrap_or(("", result));
    let ty = result.trim_start_matches("noundef ");
    let text = format!("{prelude}\ndefine {result} @f({params} {{\n{body}\nret $ %r\n}}");
    llvm::parse(&text.replace('$', ty).replace("; ", "\n")).unwrap()
}

fn compare(a: &llvm::Module, b: &llvm::Module) -> Verdict {
    Diff::new().with_samples(1 << 12).compare(&a.functions()[0], &b.functions()[0])
}

pub fn verdict(heading: &str, a: &str, b: &str) -> Verdict {
    compare(&module(heading, a), &module(heading, b))
}

#[track_caller]
pub fn assert_refines(heading: &str, a: &str, b: &str) {
    let verdict = verdict(heading, a, b);
    assert!(matches!(verdict, Verdict::Same(_)), "{a}\nto {b}\n{verdict}");
}

/// Also checks that `a` may stay as it is, so that the difference is the rewrite's.
#[track_caller]
pub fn assert_differs(heading: &str, a: &str, b: &str) -> String {
    assert_refines(heading, a, a);
    let verdict = verdict(heading, a, b);
    assert!(matches!(verdict, Verdict::Differs(_)), "{a}\nto {b}\n{verdict}");
    verdict.to_string()
}

/// `b` may replace `a`, and `a` may not replace `b`.
#[track_caller]
fn assert_one_way(heading: &str, a: &str, b: &str) -> String {
    assert_refines(heading, a, b);
    assert_differs(heading, b, a)
}

const HALF: &str = "half (half noundef %x, half noundef %y)";
const BYTE: &str = "i8 (i8 noundef %x, i8 noundef %y)";
const X: &str = "%r = bitcast $ %x to $";

#[test]
fn a_constant_condition_selects_lane_by_lane() {
    let heading = "<2 x i8> (<2 x i8> %a, <2 x i8> %b)";
    let select = "%r = select <2 x i1> <i1 true, i1 false>, $ %a, $ %b";
    assert_refines(heading, select, "%r = shufflevector $ %a, $ %b, <2 x i32> <i32 0, i32 3>");
    assert_differs(heading, select, "%r = bitcast $ %a to $");
}

#[test]
fn the_least_lane_is_found_in_any_order() {
    let least = |of| {
        format!(
            "%y = call <4 x half> @llvm.vector.reverse(<4 x half> %x); %r = call half @llvm.vector.reduce.{of})"
        )
    };
    assert_refines(
        "half (<4 x half> %x)",
        &least("fmin(<4 x half> %y"),
        &least("fmin(<4 x half> %x"),
    );
    assert_differs(
        "half (<4 x half> %x)",
        &least("fmin(<4 x half> %y"),
        &least("fmax(<4 x half> %x"),
    );
}

#[test]
fn sign_operations_keep_the_bits_of_a_nan() {
    let text = assert_one_way(HALF, "%r = fmul $ %x, -1.0", "%r = fneg $ %x");
    assert!(text.contains("(nan)"), "{text}");
    assert_one_way(HALF, "%r = fsub $ -0.0, %x", "%r = fneg $ %x");
    let fabs = "%r = call $ @llvm.fabs($ %x)";
    let by_select = "%c = fcmp ole $ %x, 0.0; %n = fneg $ %x; %s = select i1 %c, $ %n, $ %x; \
                     %z = fcmp oeq $ %x, 0.0; %r = select i1 %z, $ 0.0, $ %s";
    assert!(assert_differs(HALF, fabs, by_select).contains("(nan)"));
    assert_differs(HALF, by_select, fabs);
    assert_refines(HALF, fabs, "%r = call $ @llvm.copysign($ %x, $ 1.0)");
    assert_refines(
        HALF,
        fabs,
        "%b = bitcast $ %x to i16; %m = and i16 %b, 32767; %r = bitcast i16 %m to $",
    );
    // They fix the sign of a NaN that arithmetic made.
    let square = "%r = fmul $ %x, %x";
    assert_one_way(HALF, square, "%p = fmul $ %x, %x; %r = call $ @llvm.fabs($ %p)");
    assert_one_way(HALF, square, "%p = fmul $ %x, %x; %r = call $ @llvm.copysign($ %p, $ 1.0)");
}

#[test]
fn select_phi_memory_and_shuffles_keep_the_bits_of_a_nan() {
    for moved in [
        "%c = fcmp oeq $ %y, %y; %r = select i1 %c, $ %x, $ %x",
        "%c = fcmp oeq $ %y, %y; br i1 %c, label %a, label %b; a:; br label %j; b:; br label %j; \
         j:; %r = phi $ [%x, %a], [%x, %b]",
        "%p = alloca $; store $ %x, ptr %p; %r = load $, ptr %p",
        "%v = insertelement <2 x $> poison, $ %x, i32 1; %r = extractelement <2 x $> %v, i32 1",
        "%r = freeze $ %x",
    ] {
        assert_one_way(HALF, "%r = fmul $ %x, 1.0", moved);
    }
    let constant = |bits| format!("%r = bitcast i16 {bits} to $");
    assert_differs(HALF, &constant(0x7e00), &constant(0x7e01));
    // B's arithmetic gives this very NaN on some machines, but need not.
    let text = assert_one_way(HALF, "%r = fdiv $ 0.0, 0.0", &constant(0x7e00));
    assert!(text.contains("B:      0xfe00"), "{text}");
}

#[test]
fn arithmetic_gives_the_preferred_nan_or_an_operands() {
    assert_refines(HALF, "%r = fadd $ %x, %y", "%r = fadd $ %y, %x");
    assert_refines(
        HALF,
        "%p = fmul $ %x, %y; %r = fneg $ %p",
        "%n = fneg $ %x; %r = fmul $ %n, %y",
    );
    assert_one_way(HALF, "%w = fpext $ %x to double; %r = fptrunc double %w to $", X);
    assert_differs(HALF, "%r = fadd $ %x, 0.0", X);
    assert_differs(HALF, "%r = fsub $ %x, %x", "%r = fneg $ -0.0");
    let (invalid, payload, signalling) =
        ("%r = fdiv $ 0.0, 0.0", "%r = fneg $ 0xH7E01", "%r = fneg $ 0xH7D00");
    assert_differs(HALF, invalid, payload);
    assert_differs(HALF, invalid, signalling);
    // An operand that A does not have must not lend its payload.
    assert_differs(HALF, invalid, "%r = fadd $ %x, 0xH7E00");
    // Other targets may have payloads of their own, but only quiet ones.
    let sparc = format!("target triple = \"sparcv9-sun-solaris\"\n{HALF}");
    assert_refines(&sparc, invalid, payload);
    assert_differs(&sparc, invalid, signalling);
}

#[test]
fn a_signalling_nan_is_quieted_only_where_the_langref_says() {
    let canonical = "%r = call $ @llvm.canonicalize($ %x)";
    assert_one_way(HALF, "%r = fmul $ %x, 1.0", canonical);
    assert_differs(HALF, canonical, X);
    // It may be dropped after arithmetic, or before it.
    let sum = "%r = fadd $ %x, %y";
    assert_refines(HALF, "%s = fadd $ %x, %y; %r = call $ @llvm.canonicalize($ %s)", sum);
    assert_refines(HALF, "%c = call $ @llvm.canonicalize($ %x); %r = fadd $ %c, %y", sum);
    let minimum = |name| format!("%r = call $ @llvm.{name}($ %x, $ 1.0)");
    assert_one_way(HALF, &minimum("minnum"), &minimum("minimumnum"));
    assert_refines(
        HALF,
        "%p = fmul $ %x, 1.0; %r = call $ @llvm.minnum($ %p, $ 1.0)",
        &minimum("minnum"),
    );
}

#[test]
fn a_test_of_a_computed_nans_bits_is_still_compared() {
    let (heading, never) = ("i1 (half noundef %x)", "%r = or i1 false, false");
    let sum = "%s = fsub half 0xH7C00, 0xH7C00; %b = bitcast half %s to i16";
    let is_nan = format!("{sum}; %m = and i16 %b, 32767; %r = icmp ugt i16 %m, 31744");
    assert_differs(heading, &is_nan, never);
    let negated = format!(
        "{sum}; %n = xor i16 %b, 32768; %f = bitcast i16 %n to half; %r = fcmp uno half %f, %x"
    );
    assert_differs(heading, &negated, never);
    assert_differs(
        heading,
        &format!("{sum}; %r = call i1 @llvm.is.fpclass(half %s, i32 2)"),
        never,
    );
}

#[test]
fn llvm_may_give_any_quiet_nan_where_a_kernel_computes_one() {
    let is_same = |result: &str, body: &str| {
        let a = kernel(&format!("fn f(x: f16) -> f16 {{ return {result} }}"));
        match Diff::new().compare(&a, &module("half (half %x)", body).functions()[0]) {
            Verdict::NotChecked(obstacle) => panic!("{obstacle}"),
            verdict => matches!(verdict, Verdict::Same(coverage) if coverage.is_exhaustive()),
        }
    };
    assert!(is_same("x * -1.0", "%r = fmul $ %x, -1.0"));
    assert!(is_same("x * -1.0", "%p = fmul $ %x, 1.0; %r = fneg $ %p"));
    assert!(!is_same("-x", "%r = fmul $ %x, -1.0"));
    assert!(!is_same("canonicalize(x)", X));
    assert!(!is_same("abs(x * x)", "%r = fmul $ %x, %x"));
}

#[test]
fn an_argument_may_be_poison_unless_it_is_noundef() {
    for (plain, guarded) in [
        ("%r = and i1 %c, %x", "%r = select i1 %c, i1 %x, i1 false"),
        ("%r = or i1 %c, %x", "%r = select i1 %c, i1 true, i1 %x"),
    ] {
        let text = assert_one_way("i1 (i1 %c, i1 %x)", plain, guarded);
        assert!(text.contains("x = poison"), "{text}");
        assert_refines("i1 (i1 %c, i1 noundef %x)", guarded, plain);
    }
    let (open, zero) = ("i32 (i32 %x, i32 %y)", "%r = add $ 0, 0");
    assert_one_way(open, "%r = and $ %x, 0", zero);
    assert_one_way(open, X, "%r = freeze $ %x");
    let branch = "%c = icmp eq $ %x, 0; br i1 %c, label %j, label %j; j:; %r = add $ %y, 0";
    assert_one_way(open, branch, "%c = icmp eq $ %x, 0; %r = select i1 %c, $ %y, $ %y");
    let reversed =
        "%v = call $ @llvm.vector.reverse($ %x); %z = and $ %v, zeroinitializer; %r = or $ %x, %z";
    assert_one_way("<4 x i32> (<4 x i32> %x)", reversed, X);
    // Adding `noundef` turns poison into undefined behaviour.
    for stricter in ["i32 (i32 noundef %x, i32 %y)", "noundef i32 (i32 %x, i32 %y)"] {
        assert!(matches!(compare(&module(open, X), &module(stricter, X)), Verdict::Differs(_)));
        assert!(matches!(compare(&module(stricter, X), &module(open, X)), Verdict::Same(_)));
    }
}

#[test]
fn poison_is_tried_with_every_value_of_the_other_arguments() {
    // No constant is near the one `%y` at which B looks at `%x`.
    let needle = "%h = mul i16 %y, 25173; %c = icmp eq i16 %h, 12345; %z = and i8 %x, 0; \
                  %r = select i1 %c, i8 %z, i8 0";
    let [a, b] =
        ["%r = add i8 0, 0", needle].map(|body| module("i8 (i8 %x, i16 noundef %y)", body));
    let verdict = Diff::new().with_samples(1 << 16).compare(&a.functions()[0], &b.functions()[0]);
    assert!(verdict.to_string().contains("x = poison"), "{verdict}");
}

#[test]
fn undef_in_b_may_be_the_value_that_is_undefined_behaviour_or_poison() {
    for undefined in [
        "%q = udiv i8 %x, undef",
        "%d = add i8 undef, 77; %q = urem i8 %x, %d",
        "%d = freeze i8 poison; %q = udiv i8 %x, %d",
        "%d = or i8 undef, 1; %q = sdiv i8 %x, %d",
        "%p = alloca i8; %d = load i8, ptr %p; %q = udiv i8 %x, %d",
        "%p = alloca i8; %d = load i8, ptr %p, !noundef !{}",
        "br i1 undef, label %j, label %j; j:",
        "%m = and i8 undef, 1; switch i8 %m, label %j []; j:",
        "call void @llvm.assume(i1 undef)",
    ] {
        let text = assert_differs(BYTE, X, &format!("{undefined}; {X}"));
        assert!(text.contains("B:      undefined behaviour"), "{text}");
    }
    for harmless in [
        "%d = or i8 undef, 1; %q = udiv i8 %x, %d",
        "%c = freeze i1 undef; br i1 %c, label %j, label %j; j:",
        "%m = or i8 undef, 255; switch i8 %m, label %j []; j:",
    ] {
        assert_refines(BYTE, X, &format!("{harmless}; {X}"));
        assert_differs(BYTE, &format!("{harmless}; {X}"), "%r = add i8 %x, 1");
    }
    assert_differs(BYTE, "%r = add i8 0, 0", "%r = shl i8 0, undef");
    assert_differs(BYTE, "%r = add i8 0, 0", "%c = icmp eq i8 undef, 33; %r = zext i1 %c to i8");
    assert_differs(BYTE, X, "%r = select i1 undef, i8 %x, i8 %y");
    assert_differs(BYTE, X, "%r = select i1 undef, i8 %y, i8 %x");
}

#[test]
fn each_use_of_undef_may_see_another_value() {
    let zero = "%r = add i8 0, 0";
    assert_differs(BYTE, zero, "%u = and i8 undef, 1; %r = xor i8 %u, %u");
    assert_refines(BYTE, zero, "%u = freeze i8 undef; %v = and i8 %u, 1; %r = xor i8 %v, %v");
    let (sum, product) = ("%r = add i8 %x, %x", "%r = mul i8 %x, 2");
    assert!(assert_one_way("i8 (i8 %x)", sum, product).contains("x = undef"));
    assert_refines(BYTE, product, sum);
    assert_refines("i8 (i8 %x)", product, "%f = freeze i8 %x; %r = add i8 %f, %f");
}

#[test]
fn each_freeze_has_one_value_of_its_own() {
    let (open, twice) = ("i8 (i8 %x)", "%f = freeze i8 %x; %g = freeze i8 %x");
    for body in
        ["%r = sub i8 %f, ?", "%r = xor i8 %f, ?", "%c = icmp eq i8 %f, ?; %r = zext i1 %c to i8"]
    {
        let [same, other] =
            ["%f", "%g"].map(|name| format!("{twice}; {}", body.replace('?', name)));
        assert_one_way(open, &other, &same);
    }
    let picked = "%f = freeze i1 %c; %g = freeze i1 %c; %a = select i1 %f, i8 1, i8 2; \
                  %b = select i1 ?, i8 2, i8 1; %r = add i8 %a, %b";
    assert_one_way("i8 (i1 %c)", &picked.replace('?', "%g"), &picked.replace('?', "%f"));
}

#[test]
fn a_sign_that_is_copied_from_a_computed_nan_frees_only_the_sign() {
    let doubled =
        "%n = fdiv $ 0.0, 0.0; %s = call $ @llvm.copysign($ 1.0, $ %n); %r = fadd $ %s, %s";
    assert_one_way(HALF, doubled, "%r = fneg $ 2.0");
    assert_one_way(HALF, doubled, "%r = fneg $ -2.0");
    assert_differs(HALF, doubled, "%r = fneg $ 0.0");
}

#[test]
fn undef_in_a_frees_only_the_bits_that_it_can_reach() {
    for (a, allowed, wrong) in [
        ("%r = mul i8 undef, 4", 12, 2),
        ("%u = shl i8 undef, 4; %r = add i8 %u, 3", 19, 4),
        ("%u = and i8 undef, 3; %r = sub i8 7, %u", 4, 8),
        ("%r = urem i8 undef, 8", 7, 8),
        ("%r = udiv i8 undef, 16", 15, 16),
        ("%r = call i8 @llvm.ctpop(i8 undef)", 8, 16),
        ("%u = and i8 undef, 7; %c = icmp slt i8 %u, 8; %r = zext i1 %c to i8", 1, 0),
        ("%u = or i8 undef, 1; %c = icmp eq i8 %u, 2; %r = zext i1 %c to i8", 0, 1),
        (
            "%w = freeze i8 poison; %c = trunc i8 %w to i1; br i1 %c, label %a, label %j; a:; br label %j; \
          j:; %r = phi i8 [1, %0], [2, %a]",
            1,
            3,
        ),
        (
            "%f = freeze i8 undef; switch i8 %f, label %j [i8 5, label %a]; a:; br label %j; \
          j:; %r = phi i8 [1, %0], [2, %a]",
            2,
            0,
        ),
    ] {
        assert_refines(BYTE, a, &format!("%r = add i8 0, {allowed}"));
        assert_differs(BYTE, a, &format!("%r = add i8 0, {wrong}"));
    }
}

#[test]
fn a_bad_access_in_b_is_undefined_behaviour_or_poison() {
    let start = "%p = alloca [8 x i8], align 4; store i64 0, ptr %p, align 4; store i8 %x, ptr %p";
    let load = "%r = load i8, ptr %p";
    for (sound, unsound) in [
        ("%w = load i32, ptr %p, align 4", "%w = load i32, ptr %p, align 8"),
        (
            "%i = and i8 %y, 2; %q = getelementptr i8, ptr %p, i8 %i; %w = load i16, ptr %q",
            "%i = and i8 %y, 1; %q = getelementptr i8, ptr %p, i8 %i; %w = load i16, ptr %q",
        ),
        (
            "%e = getelementptr i8, ptr %p, i8 9; %q = getelementptr i8, ptr %e, i8 -9; store i8 %x, ptr %q",
            "%e = getelementptr inbounds i8, ptr %p, i8 9; %q = getelementptr i8, ptr %e, i8 -9; store i8 %x, ptr %q",
        ),
        (
            "%e = getelementptr inbounds i8, ptr %p, i8 8; %q = getelementptr i8, ptr %e, i8 -8; store i8 %x, ptr %q",
            "%e = getelementptr i8, ptr %p, i8 8; %q = getelementptr nuw i8, ptr %e, i8 -8; store i8 %x, ptr %q",
        ),
        (
            "%q = getelementptr i8, ptr %p, i8 1; call void @llvm.memmove(ptr %q, ptr %p, i64 2, i1 false)",
            "%q = getelementptr i8, ptr %p, i8 1; call void @llvm.memcpy(ptr %q, ptr %p, i64 2, i1 false)",
        ),
        (
            "call void @llvm.lifetime.end(ptr %p); call void @llvm.lifetime.start(ptr %p); store i8 %x, ptr %p",
            "call void @llvm.lifetime.end(ptr %p); store i8 %x, ptr %p",
        ),
        ("", "call void @llvm.lifetime.end(i64 8, ptr %p)"),
        ("", "call void @llvm.lifetime.start(ptr %p)"),
    ] {
        assert_refines(BYTE, X, &format!("{start}; {sound}; {load}"));
        assert_differs(BYTE, X, &format!("{start}; {unsound}; {load}"));
    }
}

#[test]
fn poison_in_memory_stays_in_its_own_bytes() {
    let start = "%p = alloca i16; %q = getelementptr i8, ptr %p, i8 1; store i16 0, ptr %p; store i8 poison, ptr %p";
    for rest in [
        "%c = icmp eq i8 %x, %x; br i1 %c, label %j, label %a; a:; store i16 1, ptr %p; br label %j; \
         j:; %r = load i8, ptr %q",
        "%w = zext i8 %x to i16; store i16 %w, ptr %p; store i8 poison, ptr %q; %t = alloca i16; \
         call void @llvm.memcpy(ptr %t, ptr %p, i64 2, i1 false); %l = load i8, ptr %t; %r = sub i8 %l, %x",
    ] {
        assert_refines(BYTE, "%r = add i8 0, 0", &format!("{start}; {rest}"));
        assert_differs(BYTE, &format!("{start}; {rest}"), "%r = add i8 0, 1");
    }
}

#[test]
fn a_returned_argument_must_be_the_result() {
    let verdict = |heading| compare(&module(BYTE, X), &module(heading, X));
    assert!(matches!(verdict("i8 (i8 returned %x, i8 %y)"), Verdict::Same(_)));
    assert!(matches!(verdict("i8 (i8 %x, i8 returned %y)"), Verdict::Differs(_)));
}

#[test]
fn nothing_is_checked_if_a_is_poison_or_undefined_on_every_input() {
    for a in [
        "%r = udiv i8 %x, 0",
        "%r = udiv i8 %x, undef",
        "%r = shl i8 %x, 8",
        "%r = add i8 %x, poison",
        "%r = add i8 %x, undef",
        "%c = icmp ult i8 %x, 200; br i1 %c, label %a, label %j; a:; unreachable; j:; %r = add nuw i8 %x, 56",
    ] {
        let verdict = verdict(BYTE, a, X);
        assert!(
            matches!(verdict, Verdict::NotChecked(Obstacle::AlwaysUndefined(_))),
            "{a}: {verdict}"
        );
    }
    // Poison is still more than `undef` allows.
    assert!(matches!(
        verdict(BYTE, "%r = add i8 %x, undef", "%r = shl i8 %x, 8"),
        Verdict::Differs(_)
    ));
}

#[test]
fn the_verdict_counts_what_was_not_compared_and_counts_trials_apart() {
    let same = |heading, body| match verdict(heading, body, body) {
        Verdict::Same(coverage) => coverage,
        other => panic!("{other}"),
    };
    let body = "%s = insertelement $ poison, i8 %x, i32 0; %v = insertelement $ %s, i8 %x, i32 1; \
                %r = add nuw $ %v, <i8 2, i8 5>";
    let lanes = same("<2 x i8> (i8 noundef %x)", body);
    assert_eq!(
        (lanes.calls(), lanes.open_calls(), lanes.vacuous_calls(), lanes.poison_trials()),
        (256, 5, 2, 0)
    );
    assert_eq!(
        lanes.to_string(),
        "(exhaustive): 256 calls; 2 of them compared nothing, since A is poison, undefined or \
         nondeterministic; 3 of them compared only the bits that A defines"
    );
    let open = same("i8 (i8 %x)", "%r = mul nsw i8 %x, 2");
    assert_eq!((open.calls(), open.open_calls()), (256, 128));
    assert!(open.poison_trials() > 0 && open.nondeterminism_trials() == 0);
    assert!(same(HALF, "%r = fadd $ %x, %y").nondeterminism_trials() > 0);
}
