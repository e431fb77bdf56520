//! The bulk engine against the reference engine.

use samebits::check::generate::{Features, Inputs};
use samebits::fpenv::{DenormalMode, Float};
use samebits::graph::Kernel;
use samebits::interp::{Argument, Bulk, ErrorKind, Machine, Reference, Simd, Value};
use samebits::target::Target;
use samebits::text::print_kernel;
use samebits::types::{F32, F64, ScalarFloatMode};

use crate::common::{RULES, for_random_kernels, kernel, run_time_modes};

/// The engines model one machine, so even their NaNs must be the same.
fn assert_engines_agree(kernel: &Kernel, machine: &Machine, calls: &[Vec<Argument>]) {
    let mut reference = Reference::new(kernel, machine).unwrap();
    let wanted: Vec<_> = calls.iter().map(|arguments| reference.call(arguments).unwrap()).collect();
    for simd in Simd::available() {
        let got = Bulk::new(kernel, machine).unwrap().with_simd(simd).call_all(calls).unwrap();
        for ((wanted, got), arguments) in wanted.iter().zip(got).zip(calls) {
            assert_eq!(
                got.results(),
                wanted.results(),
                "{}with {simd} on {machine:?}, {arguments:?}",
                print_kernel(kernel)
            );
        }
    }
}

#[test]
fn random_kernels_give_the_same_bits() {
    for_random_kernels(
        1500,
        Features::all() - Features::MEMORY - Features::STRICT,
        |seed, kernel| {
            let (mut inputs, vscale) = (Inputs::new(seed), 1 + seed as u32 % 3);
            let calls: Vec<_> = (0..70).map(|_| inputs.call(kernel, vscale)).collect();
            let mode = run_time_modes(kernel).take(1 + seed as usize % 9).last().unwrap();
            assert_engines_agree(
                kernel,
                &Machine::default()
                    .with_rules(RULES[seed as usize % RULES.len()])
                    .with_denormal(mode)
                    .with_vscale(vscale),
                &calls,
            );
        },
    );
}

#[test]
fn fused_steps_choose_each_machines_nan() {
    let kernel = kernel(
        "fn f(a: f32, x: f32, c: f32) -> (f32, f32, f32, f32, f32, f32) {
           v = ((a * x + 1) * x + 2) * x + 3; w = x * (x * (x * c + 1) + 2) + 3
           y = fma(fma(fma(a, x, 1), x, 2), x, 3); z = fma(x, fma(x, fma(x, c, 1), 2), 3)
           return v, w, y, z, c - a * a, select(a < 0, nan, c * c + x)
         }",
    );
    let mut inputs = Inputs::new(0);
    let calls: Vec<_> = (0..5000).map(|_| inputs.call(&kernel, 1)).collect();
    RULES.iter().for_each(|&rules| {
        assert_engines_agree(&kernel, &Machine::default().with_rules(rules), &calls)
    });
}

#[test]
fn narrowing_gives_the_same_bits_around_each_midpoint() {
    for &format in ScalarFloatMode::ALL.iter().filter(|&&format| format != F64) {
        // The least values, those around the least normal one, and the greatest.
        let starts =
            [0, format.min_normal().saturating_sub(64), format.max_finite().saturating_sub(64)];
        let value = |bits: u64| Float::from_bits(format, bits).to_f64();
        let around = |bits: u64| {
            let step = value(bits + 1) - value(bits);
            (0..=8).map(move |quarters| value(bits) + step * f64::from(quarters) / 4.0)
        };
        let calls: Vec<Vec<Argument>> = (starts.into_iter().flat_map(|start| start..start + 64))
            .flat_map(around)
            .chain([f64::MAX, f64::INFINITY, f64::NAN, f64::from_bits(0x7ff4_0000_0000_0001)])
            .flat_map(|x| [x.next_down(), x, x.next_up(), -x])
            .map(|x| vec![Value::from(x).into()])
            .collect();
        let source = kernel(&format!(
            "fn f(x: f64) -> ({format}, {format}) denormal(dynamic, dynamic) {{ return cast<{format}>(x), cast_sat<{format}>(x) }}"
        ));
        for (mode, rules) in
            DenormalMode::DYNAMIC.concrete().flat_map(|it| RULES.map(|rules| (it, rules)))
        {
            let machine = Machine::default().with_denormal(mode).with_rules(rules);
            assert_engines_agree(&source, &machine, &calls);
        }
    }
}

/// Consecutive inputs make registers uniform, and a block boundary or a new binade ends that.
#[test]
fn runs_of_consecutive_inputs_give_the_same_bits() {
    let lowered = Target::minimal()
        .lower(&kernel("fn f(x: f32) -> (f32, f32, f32) { return sin(x), exp2(x), log2(x) }"))
        .unwrap();
    let bits = [0x007f_fa00, 0x41ef_f900, 0x42ff_fb00, 0x7f7f_f800, 0xffff_f000]
        .into_iter()
        .flat_map(|first: u64| first..first + 2500);
    let calls: Vec<_> = bits.map(|bits| vec![Value::from_bits(F32, [bits]).into()]).collect();
    assert_engines_agree(&lowered, &Machine::default(), &calls);
}

#[test]
fn both_refuse_what_is_out_of_bounds_or_too_long() {
    let bounded = kernel("fn f(x: f32 in [0, 1]) -> f32 { return x }");
    let endless =
        kernel("fn f(x: f32) -> f32 { for i in 0..0xffffffffffff { x = x + 1 }; return x }");
    let machine = Machine::default().with_step_limit(10_000);
    for (kernel, argument, kind) in [
        (&bounded, 1.5, ErrorKind::Bounds),
        (&bounded, f32::NAN, ErrorKind::Bounds),
        (&endless, 0.0, ErrorKind::Limit),
    ] {
        assert_eq!(
            Reference::new(kernel, &machine).unwrap().call(&[argument.into()]).unwrap_err().kind(),
            kind
        );
        let outcome = Bulk::new(kernel, &machine)
            .unwrap()
            .run(&[[0.5, argument][..].into()], &mut [(&mut [0f32; 2][..]).into()]);
        assert_eq!(outcome.unwrap_err().kind(), kind);
    }
}
