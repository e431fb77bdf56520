//! The whole pipeline, for built-in targets and for a user's own.

use samebits::check::generate::Features;
use samebits::check::machine_of;
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::fpenv::DenormalMode;
use samebits::graph::{Op, OpSet};
use samebits::interp::Machine;
use samebits::target::{Error, Lowering, Target};
use samebits::types::{BF16, BOOL, F32, F64};

use crate::common::{
    accelerator, assert_same, count, faithful, for_random_kernels, kernel, run_time_modes,
};

#[test]
fn random_kernels_keep_their_meaning_on_every_target() {
    let targets: Vec<Target> =
        Target::all().flat_map(|target| [target.through_compiler(), target]).collect();
    for_random_kernels(2500, Features::all() - Features::MATH, |seed, kernel| {
        let (target, vscale) = (&targets[seed as usize % targets.len()], 1 + seed as u32 / 20 % 2);
        let lowering = match seed % 7 {
            0 => Lowering::default().with_software_flush(true),
            _ => Lowering::default(),
        };
        let lowered = match lowering.with_vscale(vscale).run(kernel, target) {
            Err(Error::Legalize(error)) if kernel.attributes().is_strict() => {
                return assert!(error.to_string().contains("`strict`"));
            }
            lowered => lowered.unwrap_or_else(|error| {
                panic!("{}{}: {error}", samebits::text::print_kernel(kernel), target.name())
            }),
        };
        for mode in run_time_modes(kernel).filter(|&mode| target.check_run_time_mode(mode).is_ok())
        {
            let hardware = machine_of(target).with_denormal(mode).with_vscale(vscale);
            let meaning = hardware.clone().with_rules(lowering.rules(kernel, target.rules()));
            assert_same((kernel, &meaning), (&lowered, &hardware), 5);
        }
    });
}

#[test]
fn faithful_math_on_minimal_has_no_division_and_no_f64_for_f32() {
    let source = kernel("fn f(x: f32) -> (f32, f32, f32) { return exp2(x), log2(x), sin(x) }");
    let lowered = faithful().run(&source, &Target::minimal()).unwrap();
    assert!(lowered.nodes().all(|(_, node)| node.ty().element().size() <= 4
        && !node.op().is_math()
        && ![Op::Div, Op::Fma, Op::Sqrt, Op::Lookup].contains(&node.op())));
}

#[test]
fn an_ieee_kernel_keeps_its_arithmetic_off_neon() {
    let neon: Target = "armv7-neon".parse().unwrap();
    let adds = |attributes: &str| {
        count(
            &neon
                .lower(&kernel(&format!("fn f(x: f32x4) -> f32x4 {attributes} {{ return x + x }}")))
                .unwrap(),
            Op::Add,
        )
    };
    assert_eq!((adds(""), adds("denormal(preserve-sign, preserve-sign)")), (4, 1));
}

#[test]
fn a_users_own_target_gets_faithful_math_in_its_own_nodes() {
    let target = accelerator();
    for (function, ty) in [Function::Exp2, Function::Log2, Function::Sin]
        .into_iter()
        .flat_map(|function| [(function, F32), (function, BF16)])
    {
        for mode in [DenormalMode::PRESERVE_SIGN, DenormalMode::IEEE] {
            let source =
                format!("fn f(x: {ty}) -> {ty} denormal({mode}) {{ return {function}(x) }}");
            let lowered = faithful().run(&kernel(&source), &target).unwrap();
            assert_eq!(lowered.attributes().denormals(), DenormalMode::PRESERVE_SIGN.into());
            assert!(lowered.nodes().all(|(_, node)| node.op().arity() == 0
                || target.ops(node.operand_element()).has(node.op())));
            let report = Sweep::new(function)
                .with_samples(100_000)
                .with_denormal(mode)
                .kernel(&lowered, &Machine::default())
                .unwrap();
            assert!(report.is_faithful(), "{function} {ty} under {mode}: {report}");
        }
    }
}

#[test]
fn what_a_target_lacks_is_named() {
    let error = accelerator().lower(&kernel("fn f(x: f64) -> f64 { return x }")).unwrap_err();
    assert!(matches!(error, Error::Illegal { ty, .. } if ty == F64.into()), "{error}");
    let error = accelerator().lower(&kernel("fn f(x: i32) -> i32 { return 7 / x }")).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`f` needs `div` on i32, which the target `accelerator` does not have"
    );
}

#[test]
fn declared_bounds_remove_work_and_change_no_bit() {
    let [free, bounded] = ["", "in [-20, 20]"].map(|bounds| {
        let source = kernel(&format!("fn f(x: f32 {bounds}) -> f32 {{ return sin(x) + exp2(x) }}"));
        [faithful(), Lowering::default()].map(|it| it.run(&source, &Target::host()).unwrap())
    });
    assert!(bounded[0].nodes().len() * 2 < free[0].nodes().len());
    assert!(bounded[1].nodes().len() < free[1].nodes().len());
    for (bounded, free) in bounded.iter().zip(&free) {
        assert_same((bounded, &Machine::default()), (free, &Machine::default()), 5000);
    }
}

#[test]
fn bounds_remove_the_rare_paths_of_faithful_math() {
    for function in ["exp2", "exp", "log2", "log", "sin", "cos"] {
        let [free, bounded] = ["", "in [0.001, 20]"].map(|bounds| {
            let source = format!("fn f(x: f32 {bounds}) -> f32 {{ return {function}(x) }}");
            faithful().run(&kernel(&source), &Target::host()).unwrap()
        });
        let has_one = [&free, &bounded].map(|it| it.nodes().any(|(_, node)| node.is_rare()));
        assert_eq!(has_one, [true, false], "{function}");
        assert_same((&bounded, &Machine::default()), (&free, &Machine::default()), 1000);
    }
}

#[test]
fn a_target_prints_as_a_file_that_reads_back() {
    let odd =
        Target::new("a \"name\"\n").with_ops(F32, Op::Exp2.into()).with_ops(BOOL, OpSet::empty());
    for target in Target::all().flat_map(|it| [it.through_compiler(), it]).chain([odd]) {
        assert_eq!(Target::from_toml(&target.to_toml()), Ok(target));
    }
}

#[test]
fn a_target_file_extends_another_and_a_mistake_is_located() {
    let own =
        Target::from_toml("name = 'm'\nextends = 's390x'\n[lacks]\nfloats = ['fma']").unwrap();
    let parent: Target = "s390x".parse().unwrap();
    assert_eq!(own.ops(F32), parent.ops(F32) - Op::Fma.into());
    assert_eq!(
        (own.byte_order(), own.architecture()),
        (parent.byte_order(), parent.architecture())
    );
    for (rest, line, message) in [
        ("extends = 'z80'", 2, "no built-in target"),
        ("regs = 128", 2, "no key `regs`"),
        ("registers = -1", 2, "bits"),
        ("[ops]\nf33 = []", 3, "did you mean `f32`"),
        ("[ops]\nf32 = ['add',\n'fmadd']", 4, "did you mean `fma`"),
        ("[architecture]\ncontrol-bits = [1]", 3, "a list of 3"),
        ("nan = é", 2, ""),
    ] {
        let error = Target::from_toml(&format!("name = 'm'\n{rest}")).unwrap_err();
        assert!(error.location().line == line && error.message().contains(message), "{error}");
    }
}
