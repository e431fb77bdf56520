//! A sweep finds what is wrong, and its oracle is right.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use samebits::check::generate::Inputs;
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::fpenv::{DenormalMode, Float};
use samebits::interp::{Bulk, Machine};
use samebits::target::Target;
use samebits::types::{F16, F32, F64, ScalarFloatMode};

use crate::common::kernel;

#[test]
fn one_wrong_input_in_two_to_the_32_fails_and_is_named() {
    // The square root is correctly rounded everywhere else, and the fault is only one ulp.
    let wrong = kernel(
        "fn f(x: f32) -> f32 { y = sqrt(x); return select(bitcast<u32>(x) == 0x4b7fe001, bitcast<f32>(bitcast<u32>(y) + 1), y) }",
    );
    let report = Sweep::new(Function::Sqrt).kernel(&wrong, &Machine::default()).unwrap();
    assert!(report.is_exhaustive() && !report.is_faithful(), "{report}");
    assert_eq!(
        (report.inputs(), report.correct(), report.worst().unwrap().arguments()[0].bits()),
        (1 << 32, (1 << 32) - 1, 0x4b7f_e001)
    );
    assert!(report.to_string().contains("0x4b7fe001"));
}

#[test]
fn special_values_must_be_exact() {
    for (function, input, wrong) in [
        (Function::Sin, -0.0f32, 0),
        (Function::Exp2, f32::INFINITY, f32::MAX.to_bits()),
        (Function::Log2, -1.0, 0x7f80_0001),
        (Function::Log2, 1.0, 0x8000_0000),
    ] {
        assert_eq!(
            function.error(&[input.into()], wrong.into(), DenormalMode::IEEE).unwrap().ulps(),
            f64::INFINITY,
            "{function}({input})"
        );
    }
}

/// A sweep screens its results, and must report just what asking the exact oracle about each does.
fn check_screening(format: ScalarFloatMode, ranges: &[(u64, u64)]) {
    let (unary, word) = (Function::ALL.iter().filter(|it| it.arity() == 1), format.bits_type());
    for (&function, &(low, high)) in
        unary.flat_map(|it| ranges.iter().map(move |range| (it, range)))
    {
        for (mode, noise) in
            [(DenormalMode::IEEE, 0), (DenormalMode::IEEE, 3), (DenormalMode::PRESERVE_SIGN, 0)]
        {
            let [from, to] = [low, high].map(|bits| Float::from_bits(format, bits));
            let source = kernel(&format!(
                "fn f(x: {format} in [{from:x}, {to:x}]) -> {format} denormal({mode}) {{ return bitcast<{format}>(bitcast<{word}>({function}(x)) ^ bitcast<{word}>(x) >> 9 & {noise}) }}"
            ));
            let subject = Target::minimal().lower(&source).unwrap_or(source);
            let (inputs, machine): (Vec<u64>, _) =
                ((low.min(high)..=low.max(high)).collect(), Machine::default());
            let mut results = vec![0u64; inputs.len()];
            Bulk::new(&subject, &machine)
                .unwrap()
                .run(&[inputs[..].into()], &mut [(&mut results[..]).into()])
                .unwrap();
            let errors: Vec<_> = inputs
                .iter()
                .zip(results)
                .map(|(&x, y)| function.error(&[Float::from_bits(format, x)], y, mode).unwrap())
                .collect();
            let wanted = (
                errors.iter().filter(|error| error.is_correct()).count() as u64,
                errors.iter().map(|error| error.ulps()).fold(0.0, f64::max),
            );
            let report = Sweep::new(function).kernel(&subject, &machine).unwrap();
            assert_eq!(
                (report.correct(), report.max_ulp()),
                wanted,
                "{function} from {low:x} under {mode} with noise {noise}"
            );
        }
    }
}

#[test]
fn the_filter_agrees_with_the_exact_oracle() {
    let ranges = [
        (0x007f_8000, 0x0080_7fff),
        (0x3f7f_8000, 0x3f80_7fff),
        (0x4048_8000, 0x4049_7fff),
        (0x42ff_8000, 0x4300_7fff),
        (0xc2fc_7fff, 0xc2fb_8000),
        (0xc316_7fff, 0xc315_8000),
        (0x7e00_0000, 0x7e00_7fff),
    ];
    check_screening(F32, &ranges);
}

#[test]
fn what_the_nearest_f64_settles_agrees_with_the_exact_oracle() {
    let around = |x: f64| (x.to_bits() - 1500, x.to_bits() + 1500);
    check_screening(F64, &[f64::MIN_POSITIVE, 1.0, 3.7, 1024.0].map(around));
    check_screening(F16, &[(1, 0x7bff), (0xfbff, 0x8001)]);
}

#[test]
fn the_oracle_measures_errors_as_arbitrary_precision_does() {
    let exact = |x: f64| FBig::<HalfEven, 2>::try_from(x).unwrap().with_precision(200).value();
    let mut inputs = Inputs::new(0);
    use Function::*;
    for function in [Exp2, Log2, Sin, Cos, Exp, Log, Tanh, Pow] {
        let samples =
            std::iter::repeat_with(|| f64::from_bits(inputs.bits(F64)).abs()).filter(|x| {
                (1e-9..if function == Tanh { 18.0 } else { 600.0 }).contains(x)
                    && x.log2().fract() != 0.0
                    && x.fract() != 0.0
            });
        for x in samples.take(150) {
            let exponent = 30.0 * x.sin();
            let truth = match function {
                Function::Exp2 => (exact(x) * exact(2.0).ln()).exp(),
                Function::Log2 => exact(x).ln() / exact(2.0).ln(),
                Function::Sin => exact(x).sin(),
                Function::Cos => exact(x).cos(),
                Function::Exp => exact(x).exp(),
                Function::Log => exact(x).ln(),
                Function::Tanh => exact(1.0) - exact(2.0) / (exact(2.0 * x).exp() + exact(1.0)),
                _ => (exact(x).ln() * exact(exponent)).exp(),
            };
            let nearest = truth.to_f64().value();
            let beyond =
                if truth > exact(nearest) { nearest.next_up() } else { nearest.next_down() };
            let wanted = ((truth - exact(nearest)) / exact(beyond - nearest)).to_f64().value();
            let arguments = &[x.into(), exponent.into()][..function.arity()];
            let [near, far] = [nearest, beyond]
                .map(|y| function.error(arguments, y.to_bits(), DenormalMode::IEEE).unwrap());
            assert!(
                near.is_correct()
                    && !far.is_correct()
                    && (near.ulps() - wanted).abs() < 1e-9
                    && (far.ulps() - (1.0 - wanted)).abs() < 1e-9,
                "{function}({x:e})"
            );
        }
    }
}
