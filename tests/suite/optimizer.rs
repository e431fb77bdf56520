//! The optimiser never changes a result, and is not merely timid.

use samebits::check::generate::{Features, Inputs};
use samebits::check::rules::check_rule;
use samebits::check::verify::Effort;
use samebits::fpenv::{DenormalMode, FloatClass, NanRule};
use samebits::graph::{
    Attributes, Error, Expr, Graph, Kernel, Needs, Node, Op, Rule, Translation, Translator, rule,
};
use samebits::interp::{Machine, Reference};
use samebits::opt::{Facts, Obstacle, Optimizer, facts, facts_given, optimize, rules};
use samebits::text::print_kernel;
use samebits::types::F32;

use crate::common::{RULES, assert_same, for_random_kernels, kernel, run_time_modes};

#[test]
fn random_kernels_give_the_same_results_in_every_mode() {
    for_random_kernels(3000, Features::all(), |seed, kernel| {
        let optimised = optimize(kernel).unwrap();
        for (turn, mode) in (seed as usize..).zip(run_time_modes(kernel)) {
            let machine = Machine::default()
                .with_rules(RULES[turn % RULES.len()])
                .with_denormal(mode)
                .with_vscale(1 + turn as u32 % 3);
            assert_same((kernel, &machine), (&optimised, &machine), 8);
        }
    });
}

/// `kernel`, returning every node, and what is known of each.
fn with_every_node(kernel: &Kernel) -> (Kernel, Vec<Facts>) {
    struct Recorder<'g>(Vec<Expr<'g>>);
    impl<'g> Translator<'g> for Recorder<'g> {
        type Error = Error;
        fn node(
            &mut self,
            graph: &'g Graph,
            node: &Node,
            operands: &[Expr<'g>],
        ) -> Result<Expr<'g>, Error> {
            graph.try_copy(node, operands).inspect(|&copy| self.0.push(copy))
        }
    }
    let (graph, mut recorder) =
        (Graph::with_attributes("all", kernel.attributes()), Recorder(Vec::new()));
    let last = kernel.nodes().next_back().unwrap().0;
    Translation::with_same_signature(kernel, &graph).values(&mut recorder, &[last]).unwrap();
    (graph.finish(&recorder.0).unwrap(), recorder.0.iter().map(|&expr| facts(expr)).collect())
}

#[test]
fn no_fact_is_ever_false() {
    for_random_kernels(
        4000,
        Features::MODES | Features::MATH | Features::VECTORS,
        |seed, kernel| {
            let ((kernel, known), mut inputs) = (with_every_node(kernel), Inputs::new(seed));
            for (turn, mode) in (seed as usize..).zip(run_time_modes(&kernel)) {
                // Facts are about what a kernel means, and hold too where hardware flushes.
                let rules = RULES[turn % RULES.len()].with_nan(NanRule::Fixed);
                let machine = Machine::default().with_rules(rules).with_denormal(mode);
                let mut engine = Reference::new(&kernel, &machine).unwrap();
                for arguments in (0..16).map(|_| inputs.call(&kernel, 1)) {
                    for (index, (value, facts)) in
                        engine.call(&arguments).unwrap().results().iter().zip(&known).enumerate()
                    {
                        let stays = |bits| {
                            value.element().float().is_some_and(|format| {
                                let mut env = machine.environment(&kernel);
                                env.canonicalize(format, bits) == bits && env.raised().is_empty()
                            })
                        };
                        let holds = value.bits().all(|bits| {
                            facts.admits(value.element(), bits)
                                && (!facts.is_canonical() || stays(bits))
                        });
                        assert!(
                            holds,
                            "result {index} is {value:?}, against {facts:?}\n{}on {machine:?} with {arguments:?}",
                            print_kernel(&kernel)
                        );
                    }
                }
            }
        },
    );
}

#[test]
fn every_built_in_rule_passes_the_quick_check() {
    for rule in rules().rules() {
        let report = check_rule(rule, Effort::Quick).unwrap();
        assert!(report.cases > 0, "{rule} was never tried");
        assert!(report.counterexample.is_none(), "{rule}\n{}", report.counterexample.unwrap());
    }
}

#[test]
fn unsound_rules_are_caught() {
    let unsound: Vec<Rule> = samebits::graph::rules![
        rule("add-zero", |[x]| x + 0.0, |[x]| x.canonicalize()),
        rule("loses-the-quieting", |[x]| x * 1.0, |[x]| x).needs(Needs::IEEE),
        rule("loses-the-flush", |[x]| x.canonicalize(), |[x]| x)
            .when(|[x]| facts(x).is_never(FloatClass::NAN))
            .needs(Needs::IEEE_INPUTS),
        rule("wrong-when-only-outputs-flush", |[x, y]| x.canonicalize() + y, |[x, y]| x + y),
        rule("wrong-under-positive-zero", |[x, y]| x + -y, |[x, y]| x - y),
        rule("select-to-min", |[x, y]| x.lt(y).select(x, y), |[x, y]| x.min(y))
            .needs(Needs::UNOBSERVED_FLAGS),
        rule("loses-a-flag", |[x, all]| all.is(x.lt(x)), |[_, all]| all.literal(false)),
        rule("overflows", |[x, all]| all.is(x.lt(x + 1)), |[_, all]| all.literal(true)),
        rule("wrong-on-one-i16", |[x]| x ^ 0, |[x]| x.equals(12345).select(0, x))
            .for_types(|[x]| x.element().size() == 2),
    ];
    for rule in unsound {
        assert!(check_rule(&rule, Effort::Full).unwrap().counterexample.is_some(), "{rule}");
    }
}

#[track_caller]
fn check(signature: &str, attributes: &str, before: &str, after: &str) {
    let function = |body: &str| kernel(&format!("fn f{signature} {attributes} {{ {body} }}"));
    assert_eq!(
        print_kernel(&optimize(&function(before)).unwrap()),
        print_kernel(&function(after)),
        "under {attributes}"
    );
}

const FLUSHING: &str = "denormal(preserve-sign, preserve-sign)";
const OUTPUTS: &str = "denormal(preserve-sign, ieee)";
const INPUTS: &str = "denormal(ieee, preserve-sign)";
const DYNAMIC: &str = "denormal(dynamic, dynamic)";

#[test]
fn canonicalize_goes_exactly_where_that_is_sound() {
    check("(x: f32 in [-1, 1]) -> f32", "", "return x * 1.0", "return x");
    check("(x: f32 in [1, 2]) -> f32", DYNAMIC, "return x / 1.0", "return x");
    check("(x: f32 in [-1, 1]) -> f32", FLUSHING, "return x + -0.0", "return canonicalize(x)");
    check("(x: f32) -> f32", "", "return x * 1.0", "return canonicalize(x)");
    let two = "(x: f32, y: f32) -> f32";
    for (attributes, outer_goes, inner_goes) in [
        ("", true, true),
        (FLUSHING, true, true),
        (OUTPUTS, true, false),
        (INPUTS, false, true),
        (DYNAMIC, false, false),
    ] {
        for (before, goes) in
            [("return canonicalize(x + y)", outer_goes), ("return canonicalize(x) + y", inner_goes)]
        {
            check(two, attributes, before, if goes { "return x + y" } else { before });
        }
    }
}

#[test]
fn a_strict_kernel_keeps_canonicalize_unless_it_cannot_signal() {
    check("(x: f32) -> f32", "", "y = canonicalize(x); return x", "return x");
    check(
        "(x: f32) -> f32",
        "strict",
        "y = canonicalize(x); return x",
        "y = canonicalize(x); return x",
    );
    check(
        "(x: f32) -> f32",
        "strict",
        "return canonicalize(x) + 2",
        "y = canonicalize(x); return x + 2",
    );
    check("(x: f32 in [0, 1]) -> f32", "strict", "y = canonicalize(x); return x", "return x");
}

#[test]
fn constants_fold_as_the_mode_says() {
    let half = "return 0x1p-126:f32 * 0.5";
    check("() -> f32", "", half, "return 0x1p-127");
    check("() -> f32", FLUSHING, half, "return 0");
    check("() -> f32", DYNAMIC, half, half);
    check("() -> f32", DYNAMIC, "return 1.5:f32 * 3 + 0x1p-149", "return 4.5");
    check("() -> bool", DYNAMIC, "return 0x1p-1023:f64 != -0.0", "return 0x1p-1023:f64 != -0.0");
    let edge = "return bitcast<f32>(0x3f7ffffe) * bitcast<f32>(0x00800001)";
    check("() -> f32", FLUSHING, edge, "return 0x1p-126");
    check(
        "() -> f16",
        "",
        "return canonicalize(bitcast<f16>(0x7d00))",
        "return bitcast<f16>(0x7e00)",
    );
    check("() -> f32", "", "return exp2(0.5:f32)", "return 0x1.6a09e6p0");
    check("() -> f32", "strict", "return 1:f32 / 4 + 1:f32 / 3", "return 0.25 + 1:f32 / 3");
}

#[test]
fn splats_series_and_polynomials_fold_as_constants() {
    check(
        "() -> i32x4n",
        "",
        "return (series<i32x4n>(1, 3) + splat<i32x4n>(7)) * 2",
        "return series<i32x4n>(16, 6)",
    );
    check(
        "() -> i32x4n",
        "",
        "return reverse(series<i32x4n>(0, 1))",
        "return series<i32x4n>(poly<i32>(3, 4), -1)",
    );
    check(
        "() -> u8x4",
        "",
        "return reverse(series<u8x4>(254, 1))",
        "return vector<u8x4>([1, 0, 255, 254])",
    );
    check("() -> u64", "", "return lanes<f32x4n>() * 2 - lanes<u8x8n>() + 1", "return 1");
}

#[test]
fn equal_to_zero_means_a_zero_only_if_inputs_are_not_flushed() {
    for (mode, classes) in [
        (DenormalMode::IEEE, FloatClass::ZERO),
        (DenormalMode::PRESERVE_SIGN, FloatClass::ZERO | FloatClass::SUBNORMAL),
        (DenormalMode::DYNAMIC, FloatClass::ZERO | FloatClass::SUBNORMAL),
    ] {
        let graph = Graph::with_attributes("f", Attributes::default().with_denormals(mode));
        let x = graph.param("x", F32);
        assert_eq!(facts_given(x, x.equals(0.0), true).classes(), classes);
    }
}

#[test]
fn an_explanation_names_what_fired_and_what_the_mode_held_back() {
    let source = format!(
        "fn f(x: f32 in [-1, 1]) -> (f32, f32) {DYNAMIC} {{ return x * 1.0, 0x1p-126:f32 * 0.5 }}"
    );
    let (optimised, explanation) = Optimizer::default().explain(&kernel(&source)).unwrap();
    assert_eq!(crate::common::count(&optimised, Op::Canonicalize), 1);
    assert_eq!(explanation.fired().collect::<Vec<_>>(), [("mul-one", 1)]);
    let dynamic = DenormalMode::DYNAMIC;
    assert_eq!(
        explanation.held_back().collect::<Vec<_>>(),
        [
            ("canonicalize-quiet", Obstacle::Needs(Needs::IEEE, dynamic), 1),
            ("fold-constants", Obstacle::ModesDisagree(dynamic), 1)
        ]
    );
}
