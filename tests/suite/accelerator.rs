//! Targets of a user's own: their files, their narrow and wide types, and their own instructions.

use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::fuzz::{Fuzz, Stage, Stages};
use samebits::check::generate::{Generator, Inputs};
use samebits::check::machine_of;
use samebits::check::native::Toolchain;
use samebits::check::sweep::{Sweep, WideFunction};
use samebits::emit::{Emitter, Language};
use samebits::graph::{Attr, Graph, Op, OpSet};
use samebits::interp::{Machine, Value};
use samebits::target::{Accuracy, Instruction, Lowering, MathOptions, Target};
use samebits::text::parse;
use samebits::types::*;

use crate::common::{assert_same, call, call_lowered, count, example_target, files, kernel};

fn chip() -> Target {
    example_target("accelerator.toml")
}

#[test]
fn the_example_kernels_lower_for_the_chip_with_the_same_bits() {
    let (chip, mut inputs) = (chip(), Inputs::new(0));
    let wanted = [
        "activations.sb",
        "gelu.sb",
        "softmax.sb",
        "rms_norm.sb",
        "layer_norm.sb",
        "attention.sb",
        "mx.sb",
    ];
    for (name, text) in files("examples", "sb").into_iter().filter(|it| wanted.contains(&&*it.0)) {
        for source in parse(&text).unwrap().kernels() {
            let lowered = chip.lower(source).unwrap_or_else(|error| panic!("{name}: {error}"));
            let mapped = Lowering::default().with_map(true).run(source, &chip).unwrap();
            let is_computed = |op| {
                !matches!(
                    op,
                    Op::Param | Op::Value | Op::Const | Op::FromWord | Op::Slot | Op::Offset
                )
            };
            for node in
                lowered.all_nodes().chain(mapped.all_nodes()).filter(|it| is_computed(it.op()))
            {
                assert!(
                    [BOOL, I32.into(), U32.into(), F32.into()].contains(&node.ty().element()),
                    "{name}: {node:?}"
                );
                assert!(!matches!(node.op(), Op::Div | Op::Fma | Op::Sqrt), "{name}: {node:?}");
            }
            let calls = if source.has_arrays() { 2 } else { 300 };
            for _ in 0..if matches!(&*name, "activations.sb" | "mx.sb") { calls } else { 0 } {
                let arguments = inputs.call(source, 1);
                let got = call_lowered(source, &lowered, &machine_of(&chip), &arguments);
                assert!(
                    call(source, &Machine::default(), &arguments).unwrap().matches(&got),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn narrow_types_need_only_a_wider_integer() {
    let wide_ops = Target::minimal().ops(U32) | OpSet::of(&[Op::Lookup]);
    let chip = chip().with_ops(U32, wide_ops).with_ops(I32, wide_ops);
    let with_u16 = chip.clone().with_ops(U16, wide_ops).with_ops(I16, wide_ops);
    let narrow = || ScalarMode::data_types().filter(|it| it.is_number() && it.size() < 4);
    for (element, op) in narrow().flat_map(|it| Op::ALL.iter().map(move |&op| (it, op))) {
        let (graph, ty) = (Graph::new("f"), Type::fixed(element, 2).unwrap());
        let params =
            Vec::from_iter(["x", "y", "z"][..op.arity()].iter().map(|name| graph.param(*name, ty)));
        let results = match op {
            Op::Cast | Op::CastSat => {
                let others =
                    [I8.into(), U16.into(), I32.into(), F32.into(), ScalarMode::from(BF16)];
                let cast =
                    |x, to| graph.try_node(op, ty.with_element(to), &[x], Attr::None).unwrap();
                Vec::from_iter(others.into_iter().flat_map(|to| {
                    [
                        cast(params[0], to),
                        cast(graph.param(to.name(), ty.with_element(to)), element),
                    ]
                }))
            }
            Op::Select => vec![params[0].lt(params[1]).select(params[1], params[2])],
            Op::Lookup => {
                vec![params[0].bitcast(element.bits_type().signed()).lookup(element, &[1, 2, 7])]
            }
            _ if (op.is_math() && op != Op::Exp)
                || op.is_reduction()
                || params.is_empty()
                || op.is_cast() =>
            {
                continue;
            }
            _ => Vec::from_iter(
                graph
                    .try_apply(op, &params)
                    .ok()
                    .filter(|it| op.is_homogeneous() == (it.ty() == ty)),
            ),
        };
        let source = graph.finish(&results).unwrap();
        for target in [&chip, &with_u16].into_iter().filter(|_| !results.is_empty()) {
            let target = target
                .clone()
                .with_ops(F32, target.ops(F32) | wide_ops.filter(|op| !op.is_arithmetic()));
            let lowered = target.lower(&source).unwrap_or_else(|error| panic!("{error}"));
            assert_same((&source, &Machine::default()), (&lowered, &machine_of(&target)), 30);
        }
    }
}

#[test]
fn a_loop_of_plain_literals_needs_no_64_bit_integers() {
    let source = kernel(
        "fn f(x: f32) -> f32 { for i in 1..9 step 2 { x = x * cast<f32>(3 * i + 1) + lookup<f32>(i >> 1, [1.0, 2.0, 3.0]) }; return x }",
    );
    assert_same(
        (&source, &Machine::default()),
        (&chip().lower(&source).unwrap(), &machine_of(&chip())),
        50,
    );
    Lowering::default().with_map(true).run(&source, &chip()).unwrap();
    // This one wraps.
    let source =
        kernel("fn f(x: f32) -> f32 { for i in 0..9 { x = x + cast<f32>(i - 1) }; return x }");
    assert!(chip().lower(&source).is_err());
}

#[test]
fn an_error_names_what_was_written() {
    let error = |target: &Target, maps, text| {
        Lowering::default().with_map(maps).run(&kernel(text), target).unwrap_err().to_string()
    };
    let without = |op: Op| chip().without(ScalarMode::data_types(), op.into());
    let end = "which the target `accelerator` does not have";
    assert_eq!(
        error(&chip(), true, "fn f(x: f64) -> f64 { return sin(x) }"),
        format!("`f` needs the type f64 for `x`, {end}")
    );
    for sum in [
        "fn f(x: f32[n]) -> f32 { return cast<f32>(sum(cast<f64>(x))) }",
        "fn f(x: f32[m, n]) -> f64[n] { return dot(2.0:f64[n, m], 1.875:f64[n, m]) }",
    ] {
        let message = error(&chip(), false, sum);
        assert!(message.contains("64") && message.contains(end), "{message}");
    }
    assert_eq!(
        error(&chip(), false, "fn f(x: i32) -> i32 { return 7 / x }"),
        format!("`f` needs `div` on i32, {end}")
    );
    assert_eq!(
        error(&without(Op::Shr), false, "fn f(x: f32) -> f32 { return floor(x) }"),
        format!("`f` needs `floor` on f32, {end}, and cannot make without `shr` on u32")
    );
    assert_eq!(
        error(&without(Op::Splat), true, "fn f(x: f32) -> f32 { return -x }"),
        format!("the loop of `--map` in `f` needs `splat` on u32, {end}")
    );
}

#[test]
fn random_kernels_have_the_same_bits_on_both_chips() {
    for target in [chip(), example_target("accelerator-fast.toml")] {
        let stages = Stages::new(&target).only(&[Stage::Lower, Stage::Map]);
        let report = Fuzz::default()
            .with_generator(Generator::default().with_size(6))
            .with_count(300)
            .stages(&stages)
            .unwrap();
        assert!(
            report.failures().is_empty() && report.tallies().iter().all(|it| it.same > 0),
            "{report}"
        );
    }
}

#[test]
fn related_functions_come_from_a_target_s_own_instructions() {
    let with =
        |ops: &[Op]| Target::minimal().with_ops(F32, Target::minimal().ops(F32) | OpSet::of(ops));
    for own in [[Op::Exp2, Op::Log2], [Op::Exp, Op::Log], [Op::Exp10, Op::Log10]] {
        for name in ["exp2", "exp", "exp10", "log2", "log", "log10", "pow"] {
            let arguments = if name == "pow" { ["x: T, y: T", "x, y"] } else { ["x: T", "x"] };
            let source = |ty| {
                kernel(
                    &format!("fn f({}) -> T {{ return {name}({}) }}", arguments[0], arguments[1])
                        .replace('T', ty),
                )
            };
            let sweep = Sweep::new(name.parse().unwrap()).with_samples(2000);
            for (ty, bound) in [("f32", 400.0), ("f16", 1.0)] {
                let lowered = with(&own).lower(&source(ty)).unwrap();
                assert!(
                    own.iter().any(|&op| count(&lowered, op) == 1)
                        && count(&lowered, Op::Call) == 0,
                    "{lowered}"
                );
                let report = sweep.with_bound(bound).kernel(&lowered, &Machine::default()).unwrap();
                assert!(report.holds(), "{name} from {own:?}: {report}");
            }
            let correct = Lowering::default()
                .with_math(MathOptions::default().with_accuracy(Accuracy::Correct));
            assert!(
                correct
                    .run(&source("f32"), &with(&own))
                    .unwrap()
                    .nodes()
                    .all(|it| !it.1.op().is_math())
            );
        }
    }
}

#[test]
fn a_sweep_shows_what_the_model_of_an_instruction_costs() {
    let (fast, source) =
        (example_target("accelerator-fast.toml"), kernel("fn f(x: f32) -> f32 { return exp2(x) }"));
    let sweep = Sweep::new("exp2".parse().unwrap()).with_range(1.0..=1.01);
    let report = sweep.kernel(&fast.lower(&source).unwrap(), &machine_of(&fast)).unwrap();
    assert!((3.4..=3.5).contains(&report.max_ulp()), "{report}");

    let endless =
        kernel("fn f(x: f32) -> f32 { for i in 0..1000000000000 { x = x + 1.0 }; return x }");
    let broken = fast.with_instruction(Op::Exp2, F32, Instruction::default().with_model(endless));
    let error = call(&source, &machine_of(&broken), &[1f32.into()]).unwrap_err();
    assert!(error.to_string().starts_with("the model of `exp2` on f32 failed"), "{error}");
}

fn hooked() -> Target {
    let estimate = Instruction::estimate(1.0 / 4096.0).with_hook("chip_rcp");
    example_target("accelerator-fast.toml").with_instruction(Op::RcpEstimate, F32, estimate)
}

const SILU: &str =
    "fn silu(x: f32) -> f32 denormal(preserve-sign, preserve-sign) { return x / (1.0 + exp(-x)) }";

fn assert_runs(platform: Platform) {
    let report = platform
        .run(&Suite::new(vec![Specimen::from(kernel(SILU))]))
        .unwrap_or_else(|error| panic!("{platform}: {error}"));
    assert!(
        report.calls > 0 && report.differences.is_empty() && report.refusals.is_empty(),
        "{platform}: {report:?}"
    );
}

#[test]
fn emitted_code_calls_hooks() {
    let emit = |target: &Target| Emitter::new(Language::C, target).emit(&[kernel(SILU)]).unwrap();
    assert_eq!(emit(&chip()).functions()[0].hooks().count(), 0);
    let output = emit(&hooked());
    assert_eq!(
        Vec::from_iter(output.functions()[0].hooks().map(|it| it.0)),
        ["chip_rcp", "samebits_hook_exp2_f32"]
    );
    assert!(output.header().contains("exp2 on f32. Its bits depend on that."));
    assert_runs(Platform::new("C", Emitter::new(Language::C, &hooked()), Toolchain::default()));
}

#[test]
#[ignore = "needs clang"]
fn every_language_calls_hooks() {
    let own = |target: &Target| {
        hooked().instructions().fold(target.clone(), |it, (op, format, own)| {
            it.with_instruction(op, format, own.clone())
        })
    };
    for (language, target) in
        [(Language::Llvm, "aarch64-sve"), (Language::Llvm, "host"), (Language::Rust, "host")]
    {
        assert_runs(Platform::new(
            "",
            Emitter::new(language, &own(&target.parse().unwrap())),
            Toolchain::default(),
        ));
    }
    for (language, target) in [(Language::OpenCl, "opencl"), (Language::Cuda, "cuda")] {
        let output =
            Emitter::new(language, &own(&target.parse().unwrap())).emit(&[kernel(SILU)]).unwrap();
        assert!(output.source().contains("float samebits_hook_exp2_f32(float);"));
    }
}

#[test]
fn a_target_with_instructions_survives_printing() {
    assert_eq!(Target::from_toml(&hooked().to_toml()).unwrap(), hooked());
}

#[test]
fn a_sweep_against_a_wider_function_has_three_kinds_of_error() {
    let wide = WideFunction::kernel(&kernel("fn g(x: f64) -> f64 { return x / 3.0 }")).unwrap();
    let source = kernel("fn f(x: f16) -> f16 { return x * 0.333 }");
    let report = Sweep::against_wide(&wide).kernel(&source, &Machine::default()).unwrap();
    let (mut absolute, mut relative) = (0f64, 0f64);
    for bits in 0..0x7c00 {
        let value = |bits| samebits::fpenv::Float::from_bits(F16, bits).to_f64();
        let got = call(&source, &Machine::default(), &[Value::from_bits(F16, [bits]).into()])
            .unwrap()
            .results()[0]
            .bits()
            .sum();
        let (wanted, error) = (value(bits) / 3.0, (value(got) - value(bits) / 3.0).abs());
        (absolute, relative) = (
            absolute.max(error),
            relative.max(if wanted >= 1.0 / 16384.0 { error / wanted } else { 0.0 }),
        );
    }
    assert_eq!((report.max_absolute(), report.max_relative()), (Some(absolute), Some(relative)));
    let holds = |bound| {
        Sweep::against_wide(&wide)
            .with_relative_bound(bound)
            .kernel(&source, &Machine::default())
            .unwrap()
            .holds()
    };
    assert!(
        report.is_exhaustive() && !report.holds() && holds(relative) && !holds(relative * 0.99)
    );
}
