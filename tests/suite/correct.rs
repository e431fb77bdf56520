//! The accuracy `correct`.

use samebits::check::generate::Inputs;
use samebits::check::machine_of;
use samebits::check::native::{Native, Toolchain};
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::emit::{Emitter, Language};
use samebits::fpenv::DenormalMode;
use samebits::graph::{Kernel, Op};
use samebits::interp::{Machine, Reference, Value};
use samebits::math::{Accuracy, MathOptions};
use samebits::target::{Lowering, Target};
use samebits::types::{F32, F64};

use crate::common::{count, kernel};

fn correct() -> Lowering {
    Lowering::default().with_math(MathOptions::default().with_accuracy(Accuracy::Correct))
}

fn all_six() -> Kernel {
    kernel(
        "fn f(x: f32) -> (f32, f32, f32, f32, f32, f32) { return exp2(x), log2(x), sin(x), cos(x), exp(x), log(x) }",
    )
}

/// Seeded inputs, after some whose results are so near a tie that f64 cannot settle them.
fn inputs() -> impl Iterator<Item = Value> {
    let mut inputs = Inputs::new(0);
    let hard = [0xbcf3_a937, 0x3b42_9d37, 0x4619_9998, 0x5f18_b878, 0x3c41_3d3a];
    let seeded = (0..300).map(move |_| inputs.bits(F32));
    hard.into_iter().chain(seeded).map(|bits| Value::from_bits(F32, [bits]))
}

#[test]
fn every_target_gives_the_correctly_rounded_bits() {
    let source = all_six();
    let mut wanted = Reference::new(&source, &Machine::default()).unwrap();
    for target in Target::all() {
        let lowered = correct().run(&source, &target).unwrap();
        assert!(lowered.nodes().all(|(_, node)| !node.op().is_math()));
        let mut got = Reference::new(&lowered, &machine_of(&target)).unwrap();
        for x in inputs() {
            let call = [x.clone().into()];
            let (wanted, got) = (wanted.call(&call).unwrap(), got.call(&call).unwrap());
            assert!(wanted.admits(&got), "{} at {x:x}: {got}, not {wanted}", target.name());
        }
    }
}

fn assert_native_code_is_correct(language: Language, target: &Target) {
    let (source, emitter) = (all_six(), Emitter::new(language, target).with_lowering(correct()));
    let native = Native::build(&emitter, std::slice::from_ref(&source), &Toolchain::default());
    let mut session = native.unwrap().start().unwrap();
    let mut wanted = Reference::new(&source, &Machine::default()).unwrap();
    for x in inputs() {
        let call = [x.clone().into()];
        let got = session.call(0, &call, DenormalMode::IEEE).unwrap();
        assert!(wanted.call(&call).unwrap().admits(&got), "{} at {x:x}: {got}", target.name());
    }
}

#[test]
fn so_does_host_c() {
    assert_native_code_is_correct(Language::C, &Target::host());
}

#[test]
#[ignore = "needs clang, qemu-user, the cross compilers and PoCL"]
fn so_does_native_code_on_every_target() {
    for target in Target::all().filter(|target| target.name() != "x86-64-v4") {
        let language = if target.name() == "opencl" { Language::OpenCl } else { Language::Llvm };
        assert_native_code_is_correct(language, &target);
    }
}

#[test]
fn what_is_not_offered_is_refused() {
    for (source, message) in [
        ("fn f(x: f64) -> f64 { return exp(x) }", "`exp` on f64"),
        ("fn f(x: f32) -> f32 { return tanh(x) }", "`tanh` on f32"),
        ("fn f(x: f16) -> f16 { return pow(x, x) }", "`pow` on f16"),
    ] {
        let error = correct().run(&kernel(source), &Target::host()).unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("offered for"), "{error}");
    }
    let small = Target::minimal().with_ops(F64, Default::default());
    let error = correct().run(&all_six(), &small).unwrap_err().to_string();
    assert!(error.contains("f64"), "{error}");
}

#[test]
fn each_op_has_its_own_accuracy() {
    let only_log = MathOptions::default().with_accuracy_of(Op::Log, Accuracy::Correct);
    let share = |function: Function| {
        let source = kernel(&format!("fn f(x: f32) -> f32 {{ return {function}(x) }}"));
        let lowered = Lowering::default().with_math(only_log).run(&source, &Target::minimal());
        let sweep = Sweep::new(function).with_samples(100_000);
        let report = sweep.kernel(&lowered.unwrap(), &Machine::default()).unwrap();
        report.correct() == report.inputs()
    };
    assert_eq!([Function::Log, Function::Exp].map(share), [true, false]);
}

#[test]
fn it_is_vector_code() {
    let mapped = correct().with_map(true).run(&all_six(), &"x86-64-v4".parse().unwrap());
    let mapped = mapped.unwrap();
    let products = mapped.nodes().filter(|(_, node)| node.op() == Op::Fma && node.ty().is_vector());
    assert!(count(&mapped, Op::Fma) > 50 && products.count() == count(&mapped, Op::Fma));
}
