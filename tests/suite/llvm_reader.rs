//! The spellings that the LLVM reader takes, and those that it refuses.

use samebits::graph::Kernel;
use samebits::interp::{Machine, Value};
use samebits::text::{self, llvm};
use samebits::types::{F32, F64};

use crate::common::{call, workspace};

#[track_caller]
fn read(source: &str) -> Kernel {
    let module = llvm::parse(source).unwrap_or_else(|error| panic!("{error}"));
    module.functions()[0].kernel().unwrap_or_else(|error| panic!("{error}")).clone()
}

#[test]
fn every_spelling_of_a_constant_has_its_bits() {
    for (ty, constant, bits) in [
        ("i1", "true", "0x1"),
        ("i1", "-1", "0x1"),
        ("i8", "-128", "0x80"),
        ("i8", "255", "0xff"),
        ("i16", "u0x8001", "0x8001"),
        ("i16", "s0x8001", "0x8001"),
        ("i64", "-9223372036854775808", "0x8000000000000000"),
        ("float", "1.500000e+00", "0x3fc00000"),
        ("float", "-0.000000e+00", "0x80000000"),
        ("float", "0x3FB99999A0000000", "0x3dcccccd"),
        ("float", "0x36A0000000000000", "0x00000001"),
        ("float", "0xFFF0000000000000", "0xff800000"),
        ("float", "0x7FF0000020000000", "0x7f800001"),
        ("float", "f0x00800000", "0x00800000"),
        ("float", "-inf", "0xff800000"),
        ("float", "+qnan", "0x7fc00000"),
        ("float", "bitcast (i32 2139095042 to float)", "0x7f800002"),
        ("double", "1.000000e-01", "0x3fb999999999999a"),
        ("double", "4.940660e-324", "0x0000000000000001"),
        ("double", "0x10000000000000", "0x0010000000000000"),
        ("half", "0xH7D00", "0x7d00"),
        ("half", "1.0", "0x3c00"),
        ("bfloat", "0xR8040", "0x8040"),
        ("<2 x i8>", "<i8 1, i8 -1>", "0x01,0xff"),
        ("<2 x half>", "zeroinitializer", "0x0000,0x0000"),
        ("<2 x float>", "splat (float 2.000000e+00)", "0x40000000,0x40000000"),
        (
            "<vscale x 2 x i8>",
            "shufflevector (<vscale x 2 x i8> insertelement (<vscale x 2 x i8> poison, i8 7, i64 0), \
             <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer)",
            "0x07,0x07",
        ),
    ] {
        let kernel = read(&format!("define {ty} @f() {{\n ret {ty} {constant}\n}}"));
        let outcome = call(&kernel, &Machine::default(), &[]).unwrap();
        assert_eq!(format!("{:x}", outcome.results()[0]), bits, "{ty} {constant}");
    }
}

#[test]
fn each_denormal_attribute_sets_its_modes_in_a_heading_or_a_group() {
    let (ieee, sign) = ("ieee,ieee", "preserve-sign,preserve-sign");
    for (attributes, of_f64, of_f32) in [
        (r#"nounwind "no-trapping-math"="true" "unsafe-fp-math"="false""#, ieee, ieee),
        (r#""denormal-fp-math"="preserve-sign""#, sign, sign),
        (
            r#""denormal-fp-math"="positive-zero,dynamic""#,
            "positive-zero,dynamic",
            "positive-zero,dynamic",
        ),
        (r#""denormal-fp-math-f32"="ieee,preserve-sign""#, ieee, "ieee,preserve-sign"),
        (r#""denormal-fp-math-f32"="ieee,ieee" "denormal-fp-math"="preserve-sign""#, sign, ieee),
        ("denormal_fpenv(preservesign) memory(argmem: read)", sign, sign),
        ("denormal_fpenv(float: positivezero|ieee)", ieee, "positive-zero,ieee"),
        ("denormal_fpenv(ieee|dynamic, float: preservesign)", "ieee,dynamic", sign),
    ] {
        for source in [
            format!("define void @f() {attributes} {{\n ret void\n}}"),
            format!("define void @f() #3 {{\n ret void\n}}\nattributes #3 = {{ {attributes} }}"),
        ] {
            let modes = read(&source).attributes().denormals();
            assert_eq!([F64, F32].map(|f| modes.of(f).to_string()), [of_f64, of_f32], "{source}");
        }
    }
}

#[test]
fn intrinsics_become_the_ops_of_the_same_meaning() {
    for name in ["canonicalize", "exp2", "log2", "sin", "cos", "exp", "log", "tanh"] {
        let kernel = read(&format!(
            "define float @f(float %x) {{\n %r = call float @llvm.{name}.f32(float %x)\n ret float %r\n}}"
        ));
        assert!(text::print_kernel(&kernel).contains(&format!("return {name}(x)")));
    }
}

#[test]
fn every_math_function_is_read_as_an_intrinsic_and_as_a_call_of_the_c_library() {
    for op in samebits::graph::MathFunction::ALL.iter().map(|it| it.op()) {
        let arguments = ["float %x", "float %y"][..op.arity()].join(", ");
        for callee in [format!("llvm.{op}.f32"), format!("{op}f")] {
            let kernel = read(&format!(
                "define float @f({arguments}) {{\n %r = call float @{callee}({arguments})\n ret float %r\n}}"
            ));
            assert!(text::print_kernel(&kernel).contains(&format!("return {op}(x")), "{callee}");
        }
    }
    let both = read(
        "define float @f(float %x) {\n %p = call { float, float } @llvm.sincos.f32(float %x)
         %r = extractvalue { float, float } %p, 1\n ret float %r\n}",
    );
    assert!(text::print_kernel(&both).contains("return cos(x)"));
}

#[test]
fn a_remainder_obeys_the_denormal_mode() {
    for (mode, x, y, wanted) in [
        ("ieee,ieee", 0x8080_0001, 0x0080_0000, 0x8000_0001),
        ("preserve-sign,ieee", 0x8080_0001, 0x0080_0000, 0x8000_0000),
        ("ieee,preserve-sign", 0x8080_0001, 0x0080_0000, 0x8000_0001),
        ("ieee,preserve-sign", 0x8000_0001, 0x0080_0000, 0x8000_0000),
        ("ieee,preserve-sign", 0x3f80_0000, 0x0000_0003, 0x7fc0_0000),
    ] {
        let kernel = read(&format!(
            "define float @f(float %x, float %y) \"denormal-fp-math\"=\"{mode}\" {{
               %r = frem float %x, %y\n ret float %r\n}}"
        ));
        let arguments = [x, y].map(|bits| Value::from_bits(F32, [bits]).into());
        let outcome = call(&kernel, &Machine::default(), &arguments).unwrap();
        assert!(outcome.results()[0].bits().eq([wanted]), "{mode} {x:#x} {y:#x}: {outcome}");
    }
}

#[test]
fn a_refusal_names_the_cause_and_the_line_and_spares_the_other_functions() {
    let refusals = [
        ("%r = call float @j0f(float %x)", "`@j0f`"),
        ("%r = call float @llvm.xpow.f32(float %x, float %x)", "`@llvm.xpow.f32`"),
        ("%r = call float @llvm.sqrt.f32(float %x, float %x)", "`@llvm.sqrt.f32`"),
        ("%r = call float @bad(float %x)", "calls itself"),
        ("%r = call float asm \"nop\", \"=x,0\"(float %x)", "inline assembly"),
        ("%r = load float, ptr @variable", "`@variable`"),
        ("%w = fpext float %x to x86_fp80", "`x86_fp80`"),
        ("%w = zext i8 1 to i128", "`i128`"),
        ("fence seq_cst", "`fence`"),
        ("br label %top\nnever:", "more than 8192 times"),
        (
            "%c = fcmp olt float %x, 1.0 br i1 %c, label %top, label %end end:",
            "the input can keep going",
        ),
        ("%r = fadd float %x, 0.1", "not exactly a value of f32"),
        ("%r = fadd float %x, %y", "`%y` is not defined"),
        ("%r = add float %x, %x", "takes integers"),
        ("%w = add i8 256, 0", "`256`"),
    ];
    for (line, cause) in refusals {
        let module = llvm::parse(&format!(
            "@variable = global float 0.0
             define void @before() {{ ret void }}
             define float @bad(float %x) {{ br label %top
             top:
               {line}
               ret float %x
             }}
             define void @after() {{ ret void }}"
        ))
        .unwrap();
        let [before, bad, after] = module.functions() else { panic!("{line}") };
        let error = bad.kernel().expect_err(line);
        assert!(before.kernel().is_ok() && after.kernel().is_ok(), "{line}");
        assert!(
            error.message().starts_with("in `@bad`: ") && error.message().contains(cause),
            "{error}"
        );
        assert_eq!(error.location().line, 5, "{error}");
    }
}

#[test]
fn a_bad_attribute_refuses_only_the_functions_that_have_it() {
    for (attribute, cause) in [
        (r#""denormal-fp-math"="sometimes""#, "sometimes"),
        ("denormal_fpenv(sometimes)", "sometimes"),
    ] {
        let module = llvm::parse(&format!(
            "define void @f() #0 {{ ret void }}\ndefine void @g() {{ ret void }}
             attributes #0 = {{ {attribute} }}"
        ))
        .unwrap();
        let error = module.functions()[0].kernel().unwrap_err();
        assert!(error.message().contains(cause) && error.location().line == 3, "{error}");
        assert!(module.functions()[1].kernel().is_ok());
    }
}

#[test]
fn what_is_not_ir_is_an_error() {
    let message = |bytes: &[u8]| llvm::parse_bytes(bytes).unwrap_err().message().to_owned();
    assert!(message(b"BC\xc0\xde\x35\x14").contains("llvm-dis"));
    assert!(message(b"int main(void) {}").contains("expected LLVM IR"));
    assert!(
        message(b"define void @f() { ret void }\ndefine void @f() { ret void }").contains("twice")
    );
}

#[test]
fn every_kernel_that_is_read_can_be_printed_and_read_again() {
    for name in ["vectors.ll", "scalable.ll"] {
        let source = std::fs::read_to_string(workspace().join("tests/llvm").join(name)).unwrap();
        let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        for function in llvm::parse_bytes(windows.as_bytes()).unwrap().functions() {
            let printed = text::print_kernel(function.kernel().unwrap());
            assert_eq!(text::print_kernel(&crate::common::kernel(&printed)), printed);
        }
    }
}

#[test]
fn damaged_text_is_refused_or_read_and_never_panics() {
    const STRANGERS: [&str; 8] = ["", "i1", "float", "0", "-1", "}", "<2 x i64>", "poison"];
    let mut refused = 0;
    for name in ["vectors.ll", "scalable.ll"] {
        let source = std::fs::read_to_string(workspace().join("tests/llvm").join(name)).unwrap();
        for function in source.split("\n\n") {
            let words: Vec<&str> = function.split_inclusive([' ', '\n']).collect();
            for (place, stranger) in (0..words.len()).flat_map(|at| STRANGERS.map(|s| (at, s))) {
                let damaged =
                    [&words[..place], &[stranger, " "], &words[place + 1..]].concat().concat();
                let Ok(module) = llvm::parse(&damaged) else { continue };
                for function in module.functions() {
                    let model = function.model(llvm::Modelling::new(llvm::Role::Original));
                    assert_eq!(model.is_ok(), function.kernel().is_ok(), "{damaged}");
                    refused += usize::from(model.is_err());
                }
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn calls_of_the_math_library_are_read() {
    for (callee, wanted) in [
        ("hypotf", 5f32),
        ("llvm.hypot.f32", 5.0),
        ("fmodf", 3.0),
        ("remainderf", -1.0),
        ("nextafterf", 3f32.next_up()),
    ] {
        let source = format!(
            "define float @f(float %x, float %y) {{\n%r = call float @{callee}(float %x, float %y)\nret float %r\n}}"
        );
        let arguments = [3f32, 4.0].map(|it| Value::from_bits(F32, [it.to_bits().into()]).into());
        let outcome = call(&read(&source), &Machine::default(), &arguments).unwrap();
        assert!(
            outcome.to_string().starts_with(&format!("{:#010x}", wanted.to_bits())),
            "{callee}: {outcome}"
        );
    }
}
