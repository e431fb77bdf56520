//! The contracts of `samebits-math`.

use std::sync::Arc;

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use samebits::check::generate::Inputs;
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::check::verify::{Claim, Effort};
use samebits::fpenv::{DenormalMode, Float, FloatRules, FpEnv};
use samebits::graph::{Attributes, Expr, Graph, Kernel, Op, OpSet, Param};
use samebits::interp::{Machine, Reference, Value};
use samebits::math::*;
use samebits::target::Target;
use samebits::types::*;

use crate::common::{call, count, kernel};

const WITH_FMA: OpSet = OpSet::of(&[Op::Fma, Op::Lookup]);

fn build(ty: impl Into<Type>, body: impl for<'g> Fn(Expr<'g>) -> Vec<Expr<'g>>) -> Kernel {
    let graph = Graph::new("f");
    graph.finish(&body(graph.param("x", ty))).unwrap()
}

fn run(kernel: &Kernel, x: impl Into<Value>) -> Vec<Value> {
    call(kernel, &Machine::default(), &[x.into().into()]).unwrap().results().to_vec()
}

fn bits(value: &Value) -> u64 {
    value.bits().next().unwrap()
}

fn number(value: &Value) -> f64 {
    Float::from_bits(value.element().float().unwrap(), bits(value)).to_f64()
}

#[test]
fn the_helpers_on_bits_keep_their_contracts() {
    assert_eq!(
        [F16, BF16, F32, F64, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ]
            .map(|format| exponent_bias(format).unwrap()),
        [15, 127, 127, 1023, 7, 15, 8, 16]
    );
    assert_eq!(
        run(
            &build(I32, |x| vec![
                shl(x, 3).unwrap(),
                shr(x, 1).unwrap(),
                shl(x, 32).unwrap(),
                shr(x, 40).unwrap()
            ]),
            -5
        ),
        [-40, -3, 0, -1].map(Value::from)
    );
    assert_eq!(
        run(&build(F32, |x| vec![shl(x, 3).unwrap(), shr(x, 1).unwrap()]), -5f32),
        [-40f32, -3.0].map(Value::from)
    );
    let rounded = build(F32, |x| vec![rintk(x).unwrap()]);
    assert_eq!(
        [2.5f32, -2.5, 0.49999997, 8388609.0].map(|x| run(&rounded, x).remove(0)),
        [3, -3, 0, 8388609].map(Value::from)
    );
    assert_eq!(
        run(&build(I64, |q| vec![pow2if(q, F16).unwrap()]), -1022i64),
        [f64::MIN_POSITIVE.into()]
    );
    assert_eq!(
        run(&build(I16, |q| vec![pow2if(q, F16).unwrap()]), 3i16),
        [Float::from_f64(F16, 8.0).into()]
    );

    assert_eq!(
        run(&build(F32, |x| <[_; 2]>::from(frexp(x).unwrap()).into()), -0.1875f32),
        [(-0.75f32).into(), (-2i32 as u32).into()]
    );
    assert_eq!(
        run(&build(F64, |x| <[_; 2]>::from(frexp(x).unwrap()).into()), -12.0),
        [0.75.into(), 4u64.into()]
    );
}

#[test]
fn wrong_arguments_are_typed_errors() {
    let graph = Graph::new("f");
    let (n, h, x) = (graph.param("n", I32), graph.param("h", F16), graph.param("x", F32));
    assert!(matches!(exponent_bias(I32), Err(Error::Type { .. })));
    assert_eq!([shl(n, -1), shr(n, -1)], [Err(Error::NegativeShift(-1)); 2]);
    for wrong in [
        rintk(n),
        pow2if(x, F32),
        xexp2(h, WITH_FMA),
        xlog2(n, WITH_FMA),
        xsin(h, WITH_FMA, SinOptions::default()),
    ] {
        assert!(matches!(wrong, Err(Error::Type { .. })));
    }
    assert_eq!(
        xsin(x, WITH_FMA, SinOptions::default().with_switch_over(39801.0)),
        Err(Error::SwitchOver(39801.0))
    );
}

type Big = FBig<HalfEven, 2>;

#[test]
fn the_reductions_are_within_an_ulp_of_the_exact_remainder() {
    let half_pi = Big::pi(1400) / 2u8;
    for (format, ops, is_large) in [F32, F64]
        .into_iter()
        .flat_map(|format| [OpSet::empty(), WITH_FMA].map(|ops| (format, ops)))
        .flat_map(|(f, o)| [(f, o, false), (f, o, true)])
    {
        let reduce = if is_large { payne_hanek_reduction } else { cody_waite_reduction };
        let (reduction, mut inputs) =
            (build(format, |x| <[_; 2]>::from(reduce(x, ops).unwrap()).into()), Inputs::new(0));
        let multiples = (1..25_000).step_by(97).map(|q| f64::from(q) * std::f64::consts::FRAC_PI_2);
        let samples =
            (0..1500).map(|_| Float::from_bits(format, inputs.bits(format)).to_f64().abs());
        for d in samples
            .chain(multiples)
            .chain([6381956970095103.0 * 2f64.powi(797)])
            .map(|d| Float::from_f64(format, d))
        {
            if !(1.0..=if is_large { f64::MAX } else { 39800.0 }).contains(&d.to_f64()) {
                continue;
            }
            let [r, q] = &run(&reduction, d)[..] else { panic!() };
            let exact = |x: f64| Big::try_from(x).unwrap().with_precision(1400).value();
            let turns = ((exact(d.to_f64()) - exact(number(r))) / &half_pi).round();
            let remainder = (exact(d.to_f64()) - &turns * &half_pi).to_f64().value();
            assert_eq!(u64::try_from(turns.to_int().value() % 4).unwrap(), bits(q) % 4, "{d}");
            assert!(
                format
                    .rank(Float::from_f64(format, remainder).bits())
                    .abs_diff(format.rank(bits(r)))
                    <= 1
                    && remainder.abs() < 0.8,
                "{d}: {r} for {remainder}"
            );
        }
    }
}

#[test]
fn bounds_or_fast_leave_out_payne_hanek_and_any_switch_over_is_faithful() {
    let sine = |param: Param, options| {
        let graph = Graph::new("f");
        graph.finish(&[xsin(graph.add_param(param), WITH_FMA, options).unwrap()]).unwrap()
    };
    let (any, default) = (Param::new("x", F32), SinOptions::default());
    let within = |limit: f64| any.clone().with_bounds(-limit, limit).unwrap();
    let kernels = [
        sine(any.clone(), default),
        sine(any.clone(), default.with_fast(true)),
        sine(within(29.0), default),
        sine(within(31.0), default),
    ];
    assert_eq!(kernels.map(|kernel| count(&kernel, Op::Lookup) > 0), [true, false, false, true]);
    for (switch_over, format) in
        [0.0, 1000.0, 39800.0].into_iter().flat_map(|at| [(at, F32), (at, F64)])
    {
        let report = Sweep::new(Function::Sin)
            .with_samples(100_000)
            .kernel(
                &sine(Param::new("x", format), default.with_switch_over(switch_over)),
                &Machine::default(),
            )
            .unwrap();
        assert!(report.is_faithful(), "{switch_over}: {report}");
    }
}

#[test]
fn patterns_are_cached_and_leave_what_a_machine_has() {
    let (ops, both) = (OpSet::from(Op::Sin), kernel("fn f(x: f16) -> f16 { return sin(exp2(x)) }"));
    assert!(Arc::ptr_eq(&patterns(false, ops), &patterns(false, ops)));
    let left = [false, true]
        .map(|force| both.rewrite(&patterns(force, ops)).unwrap())
        .map(|kernel| (count(&kernel, Op::Sin), count(&kernel, Op::Exp2)));
    assert_eq!(left, [(1, 0), (0, 0)]);
}

#[test]
fn inputs_that_other_libraries_got_wrong() {
    for (function, input, correct) in [
        ("sin", Float::from_bits(F64, 0x40e3_6f00_0000_0000), 0x3fe7_c57c_8312_afd6),
        ("sin", 1e22.into(), (-0.852_200_849_767_188_8f64).to_bits()),
        ("sin", (6381956970095103.0 * 2f64.powi(797)).into(), 1f64.to_bits()),
        ("log2", Float::from_bits(F32, 0x006c_e3ee), 0xc2fc_776f),
        ("exp", Float::from_bits(F32, 0x42b1_6666), 0x7f7a_37fc),
    ] {
        let source =
            kernel(&format!("fn f(x: {0}) -> {0} {{ return {function}(x) }}", input.format()));
        assert_eq!(bits(&run(&source, input)[0]), correct);
        for target in [Target::minimal(), Target::host()] {
            assert!(
                bits(&run(&target.lower(&source).unwrap(), input)[0]).abs_diff(correct) <= 1,
                "{function}({input})"
            );
        }
    }
}

/// Whether it has a faithful algorithm of its own. The others share one driver, and get fewer tries here.
fn is_main(function: Function) -> bool {
    use Function::*;
    matches!(function, Exp2 | Exp | Log2 | Log | Log10 | Sin | Cos | Tanh | Pow | Sqrt)
}

fn check_on_samples(claims: impl Iterator<Item = Claim>) {
    for claim in claims {
        let count = if is_main(claim.function) { 200_000 } else { 20_000 };
        let report = claim.interpreted(claim.sweep(Effort::Quick).with_samples(count)).unwrap();
        assert!(claim.holds(&report), "{claim}: {report}");
    }
}

#[test]
fn every_claim_holds_on_samples() {
    let claims = [DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN].into_iter().flat_map(Claim::all);
    // `verify` has the rest.
    let is_tried = |it: &Claim| match it.mode {
        _ if is_main(it.function) => true,
        DenormalMode::IEEE => [F32, F64, BF16].contains(&it.format) && it.target.name() == "host",
        _ => [F32, F64].contains(&it.format) && it.target.name() == "minimal",
    };
    check_on_samples(claims.filter(is_tried));
}

#[test]
fn a_narrow_power_that_underflows_keeps_its_sign_in_every_mode() {
    let claims = DenormalMode::DYNAMIC.concrete().flat_map(Claim::all);
    check_on_samples(claims.filter(|it| it.function == Function::Pow && it.format.size() == 1));
}

#[test]
fn one_dynamic_lowering_keeps_its_bound_in_every_mode_on_every_machine() {
    for (function, format) in
        Function::ALL.iter().flat_map(|&function| [F32, F64, BF16].map(|format| (function, format)))
    {
        let (params, arguments) = match function.arity() {
            1 => (format!("x: {format}"), "x"),
            _ => (format!("x: {format}, y: {format}"), "x, y"),
        };
        let source = kernel(&format!(
            "fn f({params}) -> {format} denormal(dynamic, dynamic) {{ return {function}({arguments}) }}"
        ));
        let lowered = Target::minimal().lower(&source).unwrap();
        for (mode, rules) in DenormalMode::DYNAMIC
            .concrete()
            .zip([FloatRules::X86, FloatRules::ARM].into_iter().cycle())
            .skip(usize::from(!is_main(function)))
            .step_by(if is_main(function) { 1 } else { 2 })
        {
            let report = Sweep::new(function)
                .with_samples(5000)
                .kernel(&lowered, &Machine::default().with_denormal(mode).with_rules(rules))
                .unwrap();
            assert!(report.is_faithful(), "{function} under {mode}: {report}");
        }
    }
}

#[test]
fn frexp_on_canonicalize_is_right_for_every_input_in_every_mode() {
    for (format, mode) in ScalarFloatMode::ALL
        .iter()
        .filter(|format| !format.is_microscaling())
        .flat_map(|&format| DenormalMode::DYNAMIC.concrete().map(move |mode| (format, mode)))
    {
        let graph = Graph::with_attributes(
            "f",
            Attributes::default().with_denormals(DenormalMode::DYNAMIC),
        );
        let split = graph
            .finish(&<[_; 2]>::from(frexp_canonical(graph.param("x", format)).unwrap()))
            .unwrap();
        let split = samebits::opt::optimize(&split).unwrap();
        let (mut engine, mut inputs) = (
            Reference::new(&split, &Machine::default().with_denormal(mode)).unwrap(),
            Inputs::new(0),
        );
        for index in 0..1 << format.bit_size().min(16) {
            let x = if format.size() <= 2 { index } else { inputs.bits(format) };
            let canonical = Float::from_bits(
                format,
                FpEnv::new(mode, FloatRules::PORTABLE).canonicalize(format, x),
            );
            let outcome = engine.call(&[Value::from_bits(format, [x]).into()]).unwrap();
            let (m, e) = (&outcome.results()[0], bits(&outcome.results()[1]) as i32);
            if canonical.to_f64().is_finite() && canonical.to_f64() != 0.0 {
                assert!(
                    (0.5..1.0).contains(&number(m).abs())
                        && number(m) * 2f64.powi(e / 2) * 2f64.powi(e - e / 2)
                            == canonical.to_f64(),
                    "{format} {x:x} under {mode}"
                );
            } else {
                assert_eq!((bits(m), e), (canonical.bits(), 0), "{format} {x:x} under {mode}");
            }
        }
    }
}
