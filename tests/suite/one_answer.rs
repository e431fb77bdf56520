//! One NaN and one flushing rule on hardware that has others, and what that costs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits::check::machine_of;
use samebits::fpenv::DenormalMode;
use samebits::graph::{Effect, Kernel, Op};
use samebits::interp::{Argument, Machine, Reference};
use samebits::target::{Lowering, Target};

use crate::common::{assert_same, count, kernel};

const FLUSHING: &str = "denormal(preserve-sign, preserve-sign)";

fn lowered(source: &str, target: &str) -> Kernel {
    target.parse::<Target>().unwrap().lower(&kernel(source)).unwrap()
}

#[test]
fn a_nan_is_repaired_only_where_its_bits_are_seen() {
    for (body, repairs) in [
        ("return x", 0),
        ("return -(x * y) + abs(x - y) * select(x < y, x * x, y)", 1),
        ("return select(x < y, x * x, y * y)", 1),
        ("return select(x * y < x + y, x, y)", 0),
        ("return copysign(x * x, x / y)", 2),
        ("return exp2(x * y)", 0),
    ] {
        let source = format!("fn f(x: f32, y: f32) -> f32 {{ {body} }}");
        let once = lowered(&source, "minimal");
        assert_eq!(count(&once, Op::Ne), repairs, "{body}");
        let twice = Target::host().lower(&once).unwrap();
        assert!(body.contains("exp2") || count(&twice, Op::Ne) == repairs, "{body}");
        assert_same((&once, &Machine::default()), (&twice, &machine_of(&Target::host())), 200);
    }
}

#[test]
fn an_accumulator_is_repaired_after_its_loop() {
    let sum = "fn f(p: global, n: u64) -> f32 { s = 0:f32; for i in 0..n { s = s + load<f32>(p + i * 4, little) }; return s }";
    let sum = lowered(sum, "x86-64-v3");
    let Effect::For(l) = sum.body().statements()[0].effect() else { panic!() };
    assert_eq!((sum[l.body.yields()[0]].op(), count(&sum, Op::Ne)), (Op::Add, 1));
}

#[test]
fn hardware_flushes_wherever_it_provably_gives_the_one_rule() {
    for (body, is_hardware) in [
        ("x + y - sqrt(x)", true),
        ("fma(x, y, 1.5)", true),
        ("floor(x) * y", true),
        ("x * y", false),
        ("x * 0.5", false),
        ("fma(x, y, 0x1p-110)", false),
    ] {
        let source = format!("fn f(x: f32, y: f32) -> f32 {FLUSHING} {{ return {body} }}");
        let mode = |lowering: Lowering| {
            let lowered = lowering.run(&kernel(&source), &"aarch64".parse().unwrap()).unwrap();
            lowered.attributes().denormals() == DenormalMode::PRESERVE_SIGN.into()
        };
        let choices = [false, true].map(|it| mode(Lowering::default().with_software_flush(it)));
        assert_eq!((mode(Lowering::default()), choices), (is_hardware, [true, false]), "{body}");
    }
}

#[test]
fn results_beside_the_least_normal_number_are_the_same_on_every_machine() {
    let (mut rng, least) = (Xoshiro256PlusPlus::seed_from_u64(0), f64::from(f32::MIN_POSITIVE));
    let mut nudged = |x: f64| f32::from_bits((x as f32).to_bits() + rng.random_range(0..3) - 1);
    let mut calls: Vec<Vec<Argument>> = Vec::new();
    for step in 1..3000 {
        let (x, z) = (
            nudged(least * (1.0 + f64::from(step % 97) / 16.0)),
            nudged(least * f64::from(step % 5 + 1)),
        );
        let (wide, sum) = (f64::from(x), least - f64::from(z) * f64::from(step % 2));
        let y = nudged([least / wide, wide / least, sum / wide + 1e-30][step as usize % 3]);
        let below = least * (1.0 - f64::from(step % 9) * 2f64.powi(-26));
        calls.push(vec![x.into(), y.into(), z.into(), below.into()]);
    }
    for mode in [FLUSHING, "denormal(dynamic, dynamic)"] {
        let source = format!(
            "fn f(x: f32, y: f32, z: f32, w: f64) -> (f32, f32, f32, f32) {mode} {{ return x * y, x / y, fma(x, y, z), cast<f32>(w) }}"
        );
        for name in ["x86-64-v3", "aarch64", "armv7-neon"] {
            let (target, source) = (name.parse().unwrap(), kernel(&source));
            let outcomes = |kernel: &Kernel, machine: Machine| {
                let mut engine =
                    Reference::new(kernel, &machine.with_denormal(DenormalMode::PRESERVE_SIGN))
                        .unwrap();
                calls.iter().map(|call| engine.call(call).unwrap().to_string()).collect::<Vec<_>>()
            };
            let on_hardware = |lowering: Lowering| {
                outcomes(&lowering.run(&source, &target).unwrap(), machine_of(&target))
            };
            let wanted = outcomes(&source, Machine::default());
            assert!(on_hardware(Lowering::default()) == wanted, "{name} {mode}");
            assert!(
                on_hardware(Lowering::default().with_software_flush(false)) != wanted,
                "{name} {mode}"
            );
        }
    }
}
