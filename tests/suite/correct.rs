//! The accuracy `correct`.

use rayon::prelude::*;
use samebits::check::generate::Inputs;
use samebits::check::machine_of;
use samebits::check::native::{Native, Toolchain};
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::emit::{Emitter, Language};
use samebits::fpenv::{DenormalMode, Float};
use samebits::graph::{Kernel, MathFunction, Op};
use samebits::interp::{Machine, Reference, Value};
use samebits::math::{Accuracy, MathOptions};
use samebits::target::{Lowering, Target};
use samebits::types::{BF16, F32, F64, ScalarFloatMode};

use crate::common::{accelerator, count, kernel};

fn every_function(format: ScalarFloatMode, attributes: &str) -> Kernel {
    let call =
        |it: &MathFunction| format!("{}({})", it.op(), ["x", "y"][..it.op().arity()].join(", "));
    let calls = Vec::from_iter(MathFunction::ALL.iter().map(call));
    let types = vec![format.name(); calls.len()].join(", ");
    kernel(&format!(
        "fn f(x: {format}, y: {format}) -> ({types}) {attributes} {{ return {} }}",
        calls.join(", ")
    ))
}

/// Checks `run` against the interpreter on seeded inputs, and on some whose results are very near a tie.
fn assert_correct(
    source: &Kernel,
    name: &str,
    mut run: impl FnMut(&[samebits::interp::Argument]) -> samebits::interp::Outcome,
) {
    let (format, mut inputs) = (source.results()[0].element().float().unwrap(), Inputs::new(0));
    let hard = [0xbcf3_a937, 0x3b42_9d37, 0x4619_9998, 0x5f18_b878, 0x3c41_3d3a]
        .map(|bits| f64::from(f32::from_bits(bits)));
    let hard = hard.into_iter().chain([f64::EPSILON / 2.0, 1.0 - f64::EPSILON, -1075.0, -150.0]);
    let mut all = Vec::from_iter(hard.map(|x| Float::from_f64(format, x).bits()));
    all.extend((0..200).map(|_| inputs.bits(format)));
    let mut wanted = Reference::new(source, &Machine::default()).unwrap();
    for x in all {
        let call = [x, inputs.bits(format)].map(|bits| Value::from_bits(format, [bits]).into());
        let (wanted, got) = (wanted.call(&call).unwrap(), run(&call));
        assert!(wanted.matches(&got), "{name} at {call:?}: {got}, not {wanted}");
    }
}

fn assert_lowering_is_correct(source: &Kernel, target: &Target) {
    let lowered = target.lower(source).unwrap();
    assert!(lowered.nodes().all(|(_, node)| !node.op().is_math()));
    let mut got = Reference::new(&lowered, &machine_of(target)).unwrap();
    assert_correct(source, target.name(), |call| got.call(call).unwrap());
}

#[test]
fn every_target_gives_the_correctly_rounded_bits() {
    Vec::from_iter(Target::all()).par_iter().for_each(|target| {
        [F32, F64]
            .into_iter()
            .for_each(|it| assert_lowering_is_correct(&every_function(it, ""), target));
    });
}

#[test]
fn so_does_a_machine_with_only_32_bit_words_and_no_calls() {
    [F32, BF16].par_iter().for_each(|&format| {
        let source = every_function(format, "denormal(preserve-sign, preserve-sign)");
        assert_lowering_is_correct(&source, &accelerator());
    });
}

fn assert_native_code_is_correct(language: Language, target: &Target) {
    let sources = [F32, F64].map(|format| every_function(format, ""));
    sources.par_iter().for_each(|source| {
        let native = Native::build(
            &Emitter::new(language, target),
            std::slice::from_ref(source),
            &Toolchain::default(),
        );
        let mut session = native.unwrap().start().unwrap();
        assert_correct(source, target.name(), |call| {
            session.call(0, call, DenormalMode::IEEE).unwrap()
        });
    });
}

#[test]
fn so_does_host_c() {
    assert_native_code_is_correct(Language::C, &Target::host());
}

#[test]
#[ignore = "needs clang, qemu-user, the cross compilers and PoCL"]
fn so_does_native_code_on_every_target() {
    for target in Target::all().filter(|target| target.name() != "x86-64-v4") {
        let language =
            if target.is_device() { Language::default_for(&target) } else { Language::Llvm };
        assert_native_code_is_correct(language, &target);
    }
}

#[test]
fn each_op_has_its_own_accuracy() {
    let only_exp = MathOptions::default().with_accuracy_of(Op::Exp, Accuracy::Faithful);
    let is_correct = |function: Function| {
        let source = kernel(&format!("fn f(x: f32) -> f32 {{ return {function}(x) }}"));
        let lowered = Lowering::default().with_math(only_exp).run(&source, &Target::minimal());
        let sweep = Sweep::new(function).with_samples(100_000);
        let report = sweep.kernel(&lowered.unwrap(), &Machine::default()).unwrap();
        report.correct() == report.inputs()
    };
    assert_eq!([Function::Log, Function::Exp].map(is_correct), [true, false]);
}

#[test]
fn it_is_vector_code() {
    let mapped = Lowering::default()
        .with_map(true)
        .run(&every_function(F64, ""), &"x86-64-v4".parse().unwrap());
    let mapped = mapped.unwrap();
    let products = mapped.nodes().filter(|(_, node)| node.op() == Op::Fma && node.ty().is_vector());
    assert!(count(&mapped, Op::Fma) > 50 && products.count() == count(&mapped, Op::Fma));
}

#[test]
fn many_calls_share_one_slow_path() {
    let lines = |calls: usize| {
        let body = "x = sin(x)\n".repeat(calls);
        let source = kernel(&format!("fn f(x: f64) -> f64 {{\n{body}return x }}"));
        let emitter = Emitter::new(Language::C, &"x86-64-v3".parse().unwrap());
        emitter.emit(&[source]).unwrap().source().lines().count()
    };
    let (one, hundred) = (lines(1), lines(100));
    assert!((hundred - one) / 99 < one / 10, "{one} lines, and then {hundred}");
}

#[test]
fn math_on_constants_is_folded() {
    let source = kernel("fn f() -> f64 { return sin(1e22:f64) }");
    let wanted = kernel("fn f() -> f64 { return -0.8522008497671888 }");
    assert_eq!(Target::minimal().lower(&source).unwrap(), wanted);
}
