//! LLVM IR with calls, pointers and loops.

use std::process::Command;

use samebits::check::diff::{Diff, Verdict};
use samebits::interp::Machine;
use samebits::text::llvm;

use crate::common::{call, files, succeed, workspace};
use crate::diff_langref::{assert_differs, assert_refines, module, verdict};

#[test]
fn both_sides_must_make_the_same_calls() {
    let heading = "declare void @exit(i32) noreturn\ndeclare float @pure(float) memory(none)\nfloat (float %x, i1 noundef %c)";
    let (first, second, end) =
        ("call void @f1(float %x); ", "%y = call float @f2(i1 %c); ", "%r = fneg float %y");
    let a = [first, second, end].concat();
    let cases = [
        ([second, end].concat(), "call 1 of @f1 is not made"),
        ([second, first, end].concat(), "call 1 of @f1 has place 2 among"),
        ([first, first, second, end].concat(), "call 2 of @f1 has place 2 among"),
        (a.replace("float %x", "float 1.0"), "argument 1 of call 1 of @f1 is 0x3f800000"),
        (a.replace("fneg float %y", "fneg float %x"), "f2_call1 = "),
    ];
    for (b, shown) in cases {
        let text = assert_differs(heading, &a, &b);
        assert!(text.contains(shown), "{text}");
    }
    let branches = "br i1 %c, label %t, label %e; t:; call void @f1(float %x); br label %j; e:; call void @f1(float 2.0); br label %j; j:; %r = fneg float %x";
    assert_refines(
        heading,
        branches,
        "%s = select i1 %c, float %x, float 2.0; call void @f1(float %s); %r = fneg float %x",
    );

    let twice =
        "%a = call float @pure(float %x); %b = call float @pure(float %x); %r = fadd float %a, %b";
    let once = "%a = call float @pure(float %x); %r = fadd float %a, %a";
    assert_refines(heading, twice, once);
    assert_differs(heading, twice, &once.replace("(float %x)", "(float 1.0)"));
    assert_differs(heading, &twice.replace("pure", "other"), &once.replace("pure", "other"));

    let (store, opaque) = ("store float %x, ptr %p; ", "%r = call float @f1(float %x); ");
    let [a, b] = [[store, opaque], [opaque, store]].map(|it| it.concat());
    assert!(assert_differs("float (ptr %p, float %x)", &a, &b).contains("at call 1 of @f1"));
    assert_refines("float (ptr noalias %p, float %x)", &a, &b);

    let checked = "br i1 %c, label %t, label %e; t:; call void @exit(i32 1); unreachable; e:; %r = fneg float %x";
    assert_differs(heading, checked, "%r = fneg float %x");
    assert_differs(heading, checked, &checked.replace("i32 1", "i32 2"));
}

#[test]
fn buffers_are_compared_and_may_overlap() {
    let a = "store float 1.0, ptr %p; store float 2.0, ptr %q; %r = load float, ptr %p";
    let b = "store float 1.0, ptr %p; store float 2.0, ptr %q; %r = fadd float 1.0, 0.0";
    assert!(assert_differs("float (ptr %p, ptr %q)", a, b).contains("p = &q[0]"));
    assert_refines("float (ptr noalias %p, ptr %q)", a, b);
    let text = assert_differs("float (ptr noalias %p, ptr %q)", a, &b.replace("2.0", "3.0"));
    assert!(text.contains("q[0] = 0x40400000"), "{text}");

    let wide = "%v = load <2 x float>, ptr %p, align 4; %r = extractelement <2 x float> %v, i32 0";
    assert_differs("float (ptr %p)", "%r = load float, ptr %p", wide);
    assert_refines("float (ptr dereferenceable(8) %p)", "%r = load float, ptr %p", wide);
    assert_differs(
        "@g = global float 0.0\nfloat (float %x)",
        "store float %x, ptr @g; %r = fneg float %x",
        "%r = fneg float %x",
    );
    assert_differs("i1 (ptr %p)", "%r = icmp eq ptr %p, null", "%r = icmp eq i1 true, false");
}

fn across(a: (&str, &str), b: (&str, &str)) -> Verdict {
    let [a, b] = [a, b].map(|(heading, body)| module(heading, body));
    Diff::new().with_samples(1 << 10).compare(&a.functions()[0], &b.functions()[0])
}

#[test]
fn a_callee_reads_and_writes_what_its_attributes_allow() {
    let (load, store) = ("%r = load float, ptr %p; ", "store float %x, ptr %p; ");
    // Whether it may write `p`, and whether it may read it.
    let cases = [
        ("", "ptr %q", "ptr %p", true, true),
        ("", "ptr %q", "ptr noalias %p", false, false),
        ("", "ptr %p", "ptr noalias %p", true, true),
        ("", "ptr readonly %p", "ptr noalias %p", false, true),
        ("", "ptr writeonly %p", "ptr noalias %p", true, false),
        ("memory(argmem: readwrite)", "ptr %p", "ptr %p", true, true),
        ("memory(argmem: readwrite)", "ptr %q", "ptr %p", false, false),
        ("memory(read, inaccessiblemem: write)", "ptr %q", "ptr %p", false, true),
        ("memory(inaccessiblemem: readwrite)", "ptr %p", "ptr %p", false, false),
        ("memory(read)", "ptr %q", "ptr %p", false, true),
        ("memory(none)", "ptr %p", "ptr %p", false, false),
    ];
    for (effects, argument, parameter, writes, reads) in cases {
        let heading = format!(
            "declare float @g(ptr) {effects}\nfloat ({parameter}, ptr noalias %q, float %x)"
        );
        let call = format!("%y = call float @g({argument}); ");
        let is_same = |access: &str, end: &str| {
            let found =
                verdict(&heading, &[access, &call, end].concat(), &[&call, access, end].concat());
            assert!(!matches!(found, Verdict::NotChecked(_)), "{found}");
            matches!(found, Verdict::Same(_))
        };
        assert_eq!(is_same(load, ""), !writes, "{heading} {call}");
        assert_eq!(is_same(store, "%r = fneg float %y"), !writes && !reads, "{heading} {call}");
    }

    let constant = "!0 = !{!1, !1, i64 0, i64 1}\nfloat (ptr %p)";
    for metadata in ["!invariant.load !{}", "!tbaa !0"] {
        let (load, call) = (format!("%r = load float, ptr %p, {metadata}; "), "call void @g(); ");
        assert_refines(constant, &[&load, call].concat(), &[call, &load].concat());
    }
    let ranged = "%v = load i8, ptr %p, !range !{i8 0, i8 9}; %r = icmp ult i8 %v, 9";
    assert_refines("i1 (ptr %p)", ranged, "%r = and i1 true, true");
    assert_differs("i1 (ptr %p)", &ranged.replace("i8 9}", "i8 10}"), "%r = and i1 true, true");

    let twice = "%a = call float @get(); call void @set(); %r = call float @get()";
    let once = "%r = call float @get(); call void @set()";
    assert_differs("declare float @get() memory(read)\nfloat (float %x)", twice, once);
    assert_refines("declare float @get() memory(none)\nfloat (float %x)", twice, once);
    let tested = "%y = call float @get(); %r = fcmp uno float %y, 0.0";
    let assumed = "%y = call float @get(); %r = and i1 false, false";
    assert_refines("declare nofpclass(nan) float @get()\ni1 (float %x)", tested, assumed);
    assert_differs("declare float @get()\ni1 (float %x)", tested, assumed);
}

#[test]
fn only_the_original_says_what_a_pointer_is() {
    let (plain, copy) =
        ("i32 (ptr %p, ptr %q, i1 noundef %c)", "%r = load i32, ptr %q; store i32 1, ptr %p");
    let optional = "br i1 %c, label %t, label %e; t:; store i32 1, ptr %p; br label %e; e:; %r = load i32, ptr %q";
    let cases = [
        ("nonnull noundef", copy, optional),
        ("dereferenceable(4)", copy, optional),
        ("align 16", "%r = load i32, ptr %p, align 16", copy),
        ("noalias", "%r = load i32, ptr %p", copy),
    ];
    for (attribute, justified, unjustified) in cases {
        let stronger = plain.replace("ptr %p", &format!("ptr {attribute} %p"));
        let same = [
            across((plain, justified), (&stronger, justified)),
            across((&stronger, unjustified), (plain, unjustified)),
        ];
        assert!(same.iter().all(|it| matches!(it, Verdict::Same(_))), "{attribute}: {same:?}");
        let found = across((plain, unjustified), (&stronger, unjustified));
        assert!(matches!(found, Verdict::Differs(_)), "{attribute}: {found}");
    }
    let wide = "%v = load <4 x i32>, ptr %p, align 4; %r = extractelement <4 x i32> %v, i32 3";
    let text = assert_differs(plain, wide, &wide.replace("align 4", "align 16"));
    assert!(text.contains("undefined behaviour at line 3"), "{text}");

    let guarded = "e:; %s = load i32, ptr %q; br i1 %c, label %t, label %j; t:; %v = load i32, ptr %p; br label %j; j:; %r = phi i32 [%s, %e], [%v, %t]";
    let hoisted = "%s = load i32, ptr %q; %v = load i32, ptr %p; %r = select i1 %c, i32 %v, i32 %s";
    assert!(assert_differs(plain, guarded, hoisted).contains("p = null"));
    assert!(
        assert_differs(&plain.replace("ptr %p", "ptr nonnull %p"), guarded, hoisted)
            .contains("p has no elements")
    );
    assert_refines(&plain.replace("ptr %p", "ptr dereferenceable(4) %p"), guarded, hoisted);
}

#[test]
fn any_two_buffers_may_overlap_unless_a_callee_says_otherwise() {
    let (store, load) =
        ("%s = load i32, ptr %q; store i32 %s, ptr %p; ", "%r = load i32, ptr FROM; ");
    let heading = "@g = external global i32\ni32 (ptr %p, ptr %q, ptr %t)";
    for from in ["%t", "@g"] {
        let load = load.replace("FROM", from);
        assert_differs(heading, &[store, &load].concat(), &[&load, store].concat());
    }
    let inner = "define i32 @inner(ptr noalias %p, ptr %t) {\nstore i32 1, ptr %p\n%r = load i32, ptr %t\nret i32 %r\n}";
    let is_same = |inner: &str| {
        let [a, b] =
            ["%r = call i32 @inner(ptr %p, ptr %t)", "%r = load i32, ptr %t; store i32 1, ptr %p"]
                .map(|body| module(&format!("{inner}\ni32 (ptr %p, ptr %t)"), body));
        matches!(
            Diff::new().with_samples(256).compare(&a.functions()[1], &b.functions()[1]),
            Verdict::Same(_)
        )
    };
    assert!(is_same(inner) && !is_same(&inner.replace("noalias", "")));
}

#[test]
fn what_llvm_knows_of_callees_and_addresses_raises_no_alarm() {
    let (first, moved) =
        ("%y = call i8 @g(i8 %x); ", "%q = getelementptr inbounds i8, ptr %p, i64 %n; ");
    let invoke = "%y = invoke i8 @g(i8 %x) to label %a unwind label %b, !range !{i8 0, i8 9}; b:; unreachable; a:; ";
    let cases = [
        (
            "declare i8 @g(i8 returned)\ni8 (i8 %x)",
            "returned",
            first,
            "%r = add i8 %y, 0",
            "%r = add i8 %x, 0",
        ),
        ("i8 (i8 %x)", ", !range !{i8 0, i8 9}", invoke, "%r = and i8 %y, 15", "%r = add i8 %y, 0"),
        (
            "declare i8 @g(i8) speculatable\ni8 (i8 %x) #7",
            "speculatable",
            "",
            "%r = add i8 %x, 0",
            &format!("{first}%r = add i8 %x, 0"),
        ),
        (
            "i1 (ptr %p, i64 %n)",
            "inbounds",
            moved,
            "%r = icmp eq ptr %q, null",
            "%r = icmp eq ptr %p, null",
        ),
        (
            "i8 (ptr sret(i32) %p)",
            "sret(i32)",
            "",
            "%r = load i8, ptr %p",
            "%r = load i8, ptr %p, align 4",
        ),
        (
            "target datalayout = \"i24:8\"\nptr (ptr %p)",
            "i24:8",
            "",
            "%r = getelementptr i24, ptr %p, i8 1",
            "%r = getelementptr i8, ptr %p, i8 3",
        ),
        (
            "ptr (ptr %p, i64 %n)",
            "nuw",
            "",
            "%r = getelementptr nuw i32, ptr %p, i64 %n",
            "%m = shl nuw i64 %n, 2; %r = getelementptr nuw i8, ptr %p, i64 %m",
        ),
    ];
    for (heading, reason, start, a, b) in cases {
        let [a, b] = [a, b].map(|end| [start, end].concat());
        assert_refines(heading, &a, &b);
        let (heading, a) = (heading.replace(reason, ""), a.replace(reason, ""));
        assert_differs(&heading, &a, &if start == invoke { b.replace(reason, "") } else { b });
    }
    for refused in [
        "%r = call ptr @strpbrk(ptr %p, ptr %p)",
        "%r = call ptr @g(ptr %p) allockind(\"alloc\")",
        "%r = call ptr @h()",
        "%r = getelementptr [2 x <vscale x 2 x i32>], ptr %p, i64 1",
    ] {
        let found = verdict("declare ptr @h(ptr)\nptr (ptr %p)", refused, refused);
        assert!(matches!(found, Verdict::NotChecked(_)), "{found}");
    }
}

#[test]
fn a_callee_may_exit_or_change_what_only_other_callees_read() {
    let (check, divide) = ("call void @check(i8 %n); ", "%r = udiv i8 7, %n; ");
    let [a, b] = [[check, divide], [divide, check]].map(|it| it.concat());
    assert!(assert_differs("i8 (i8 noundef %n)", &a, &b).contains("call_that_exits = 0x01"));
    assert_refines("declare void @check(i8) willreturn nounwind\ni8 (i8 noundef %n)", &a, &b);

    let heading = "declare i8 @get(ptr) memory(argmem: read)\ndeclare void @set(ptr) memory(argmem: write) willreturn nounwind\n\
        i8 (ptr %p, ptr %q)";
    for (read, write) in [
        ("%r = call i8 @get(ptr %p); ", "call void @set(ptr %p); "),
        ("%r = load i8, ptr %p; ", "call void @set(ptr %q); "),
        ("%r = call i8 @get(ptr %p); ", "store float 1.0, ptr %q; "),
    ] {
        assert_differs(heading, &[read, write].concat(), &[write, read].concat());
    }
    let exit = "br i1 %r, label %t, label %e; t:; store i8 1, ptr @g; call void @exit() noreturn; unreachable; e:";
    assert_differs(
        "@g = global i8 0\ni1 (i1 noundef %r)",
        exit,
        &exit.replace("store i8 1, ptr @g; ", ""),
    );
}

#[test]
fn a_buffer_may_end_early_or_start_before_its_pointer() {
    let (first, second) = (
        "e:; %s = load i8, ptr %p; %c = icmp eq i8 %s, 0; ",
        "%q = getelementptr i8, ptr %p, i64 1; %v = load i8, ptr %q; ",
    );
    let guarded = format!(
        "{first}br i1 %c, label %j, label %t; t:; {second}br label %j; j:; %r = phi i8 [%s, %e], [%v, %t]"
    );
    assert_differs(
        "i8 (ptr %p)",
        &guarded,
        &format!("{first}{second}%r = select i1 %c, i8 %s, i8 %v"),
    );

    let [signed, unsigned] = ["sext", "zext"].map(|it| format!("%w = {it} i8 %i to i64; %q = getelementptr float, ptr %p, i64 %w; %r = load float, ptr %q"));
    assert!(
        assert_differs("float (ptr %p, i8 %i)", &signed, &unsigned).contains("p starts at p[-1]")
    );
    assert_differs("float (ptr %p, i8 %i)", &unsigned, &signed);

    let bounded = "e:; %s = alloca ptr; store ptr %p, ptr %s; %end = getelementptr inbounds float, ptr %p, i64 %n; %t = alloca ptr; br i1 %r, label %a, label %x; \
        a:; store ptr %end, ptr %t; br label %h; h:; %at = load ptr, ptr %s; %last = load ptr, ptr %t; %done = icmp eq ptr %at, %last; br i1 %done, label %x, label %b; \
        b:; store float 0.0, ptr %at; %next = getelementptr inbounds nuw float, ptr %at, i64 1; store ptr %next, ptr %s; br label %h; x:";
    assert_differs("i1 (ptr nonnull %p, i64 %n, i1 %r)", bounded, &bounded.replace("0.0", "1.0"));
}

#[test]
fn a_masked_access_touches_only_its_lanes() {
    let (heading, mask) = ("<2 x i8> (ptr %p, <2 x i8> %x)", "<2 x i1> <i1 true, i1 false>");
    let load = "%v = load i8, ptr %p; %r = insertelement $ %x, i8 %v, i32 0";
    let store = "%v = extractelement $ %x, i32 0; store i8 %v, ptr %p; %r = bitcast $ %x to $";
    for (plain, masked) in [
        (load, format!("%r = call $ @llvm.masked.load(ptr %p, i32 1, {mask}, $ %x)")),
        (
            store,
            format!(
                "call void @llvm.masked.store($ %x, ptr align 1 %p, {mask}); %r = bitcast $ %x to $"
            ),
        ),
    ] {
        assert_refines(heading, plain, &masked);
        assert_differs(heading, plain, &masked.replace("false", "true"));
        assert_differs(
            heading,
            plain,
            &masked.replace("i32 1,", "i32 2,").replace("align 1", "align 2"),
        );
    }
}

const SUM: &str = "entry:; br label %head; head:; %i = phi i32 [0, %entry], [%j, %body]; %r = phi float [0.0, %entry], [%t, %body]; \
    %more = icmp slt i32 %i, %n; br i1 %more, label %body, label %end; body:; %at = getelementptr inbounds float, ptr %p, i32 %i; \
    %x = load float, ptr %at; %t = fadd float %r, %x; %j = add nsw i32 %i, 1; br label %head; end:";

#[test]
fn a_loop_is_followed_past_its_own_constants() {
    let heading = "float (ptr %p, i32 noundef %n)";
    assert!(
        verdict(heading, SUM, SUM)
            .to_string()
            .contains("counts up to 33 and buffers of up to 33 elements")
    );
    let limited = SUM
        .replace("entry:; ", "entry:; %m = call i32 @llvm.smin.i32(i32 %n, i32 200); ")
        .replace("%i, %n", "%i, %m");
    for wrong in [
        limited.replace("call i32 @llvm.smin.i32(i32 %n, i32 200)", "srem i32 %n, 64"),
        limited,
        SUM.replace("slt", "sle"),
        SUM.replace("slt", "ult"),
        SUM.replace("[0.0", "[-0.0"),
        SUM.replace("%i, 1", "%i, 2"),
    ] {
        assert_differs(heading, SUM, &wrong);
    }
    let range = SUM.replace(
        "%more = icmp slt i32 %i, %n",
        "%next = getelementptr float, ptr %p, i32 %i; %more = icmp ult ptr %next, %q",
    );
    assert_differs("float (ptr %p, ptr %q)", &range, &range.replace("%i, 1", "%i, 2"));
}

/// The phis swap their values, which they must read before either changes.
#[test]
fn a_loop_that_always_ends_becomes_a_kernel() {
    let euclid = "entry:; br label %head; head:; %r = phi i8 [%x, %entry], [%b, %body]; %b = phi i8 [%y, %entry], [%rest, %body]; \
        %i = phi i8 [0, %entry], [%j, %body]; %done = icmp eq i8 %b, 0; br i1 %done, label %end, label %body; \
        body:; %rest = urem i8 %r, %b; %j = add i8 %i, 1; %more = icmp ult i8 %j, 20; br i1 %more, label %head, label %end; end:";
    let module = module("i8 (i8 %x, i8 %y)", euclid);
    let kernel = module.functions()[0].kernel().unwrap();
    for (x, y) in (1..=255u8).step_by(5).flat_map(|x| (0..=255u8).step_by(3).map(move |y| (x, y))) {
        let divisor = (1..=x).rfind(|it| x % it == 0 && y % it == 0).unwrap() as i8;
        let outcome =
            call(kernel, &Machine::default(), &[(x as i8).into(), (y as i8).into()]).unwrap();
        assert_eq!(outcome.results(), [divisor.into()], "{x} {y}");
    }
}

/// Each is compared with what `opt` makes of it, and with a copy that has one operation changed.
#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn numeric_functions_of_c_and_rust_are_checked_at_each_level() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let clang = ["clang-22", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-O"];
    for (extension, command) in
        [("c", &clang[..]), ("rs", &["rustc", "--emit=llvm-ir", "-Copt-level="])]
    {
        let [(name, source)] = &files("tests/numeric", extension)[..] else { panic!() };
        for (level, passes) in [(0, "-O1"), (1, "-O3")] {
            let (last, others) = command[1..].split_last().unwrap();
            let input = workspace().join("tests/numeric").join(name);
            succeed(
                Command::new(command[0])
                    .args(others)
                    .arg(format!("{last}{level}"))
                    .arg(input)
                    .arg("-o")
                    .arg(path("a.ll")),
            );
            let before = std::fs::read_to_string(path("a.ll")).unwrap();
            let after = succeed(Command::new("opt-22").args(["-S", passes]).arg(path("a.ll")));
            let wrong = after
                .replace("= fadd", "= fsub")
                .replace("= fmul", "= fdiv")
                .replace("call double @llvm.fmuladd.f64(", "call double @other(")
                .replace("call float @llvm.fmuladd.f32(", "call float @other(")
                .replace("@atan2", "@pow")
                .replace("@llvm.fabs", "@llvm.sqrt");
            let [a, b, wrong] = [before, after, wrong].map(|text| llvm::parse(&text).unwrap());
            let own = Vec::from_iter(
                a.functions().iter().filter(|it| source.contains(&format!(" {}(", it.name()))),
            );
            assert_eq!(own.len(), 10);
            let diff = Diff::new().with_samples(256).with_time_budget(std::time::Duration::ZERO);
            for function in own {
                let [right, wrong] = [&b, &wrong]
                    .map(|it| diff.compare(function, it.function(function.name()).unwrap()));
                assert!(
                    matches!(right, Verdict::Same(_)),
                    "{name} {level} {}: {right}",
                    function.name()
                );
                assert!(
                    matches!(wrong, Verdict::Differs(_)),
                    "{name} {level} {}: {wrong}",
                    function.name()
                );
            }
        }
    }
}
