//! `xpow`, `xpow_int`, and `sqrt` by way of `xpow`.

use num_bigint::BigInt;
use samebits::check::generate::Inputs;
use samebits::check::oracle::Function;
use samebits::check::sweep::Sweep;
use samebits::fpenv::Float;
use samebits::graph::{Graph, Kernel, Op};
use samebits::interp::{Machine, Reference, Value};
use samebits::math::{Error, Exponent, MathOptions, xpow, xpow_int};
use samebits::target::{Lowering, Target};
use samebits::types::*;

use crate::common::{call, count, kernel};

fn result(kernel: &Kernel, arguments: &[Value]) -> u64 {
    let arguments: Vec<_> = arguments.iter().cloned().map(Into::into).collect();
    call(kernel, &Machine::default(), &arguments).unwrap().results()[0].bits().sum()
}

/// The power of true integers, modulo the width.
fn true_power(int: ScalarIntMode, base: u64, exponent: &BigInt) -> u64 {
    let is_unit = base == 1 || (int.is_signed() && base == int.mask());
    if *exponent < BigInt::ZERO && !is_unit {
        return 0;
    }
    let modulus = BigInt::from(1) << int.bit_size();
    BigInt::from(base).modpow(&exponent.magnitude().clone().into(), &modulus).try_into().unwrap()
}

fn integer(int: ScalarIntMode, bits: u64) -> BigInt {
    let is_negative = int.is_signed() && bits >> (int.bit_size() - 1) == 1;
    BigInt::from(bits) - (BigInt::from(is_negative) << int.bit_size())
}

#[test]
fn integer_powers_wrap_for_every_pair_of_types() {
    let mut inputs = Inputs::new(0);
    for &int in ScalarIntMode::ALL {
        for &other in ScalarIntMode::ALL {
            let source =
                kernel(&format!("fn f(x: {int}, n: {other}) -> {int} {{ return pow(x, n) }}"));
            let lowered = Target::minimal().lower(&source).unwrap();
            assert_eq!(count(&lowered, Op::PowInt), 0);
            for _ in 0..200 {
                let (x, n) = (inputs.bits(int), inputs.bits(other));
                let arguments = [Value::from_bits(int, [x]), Value::from_bits(other, [n])];
                assert_eq!(
                    [&source, &lowered].map(|kernel| result(kernel, &arguments)),
                    [true_power(int, x, &integer(other, n)); 2],
                    "{int} {x:#x} to the {other} {n:#x}"
                );
            }
        }
    }
}

#[test]
fn a_literal_exponent_is_exact_at_any_size() {
    let mut inputs = Inputs::new(1);
    for &int in ScalarIntMode::ALL {
        for (shift, rest, sign) in
            [(0, -1, 1), (16, 0, 1), (62, 5, 1), (64, 0, 1), (64, 1, -1), (200, 3, 1), (200, 0, -1)]
        {
            let exact = ((BigInt::from(1) << shift) + rest) * sign;
            let graph = Graph::new("f");
            let exponent = ((Exponent::from(1) << shift) + rest) * sign;
            let power = xpow_int(graph.param("x", int), exponent, int).unwrap().unwrap();
            let built = graph.finish(&[power]).unwrap();
            let read = kernel(&format!("fn f(x: {int}) -> {int} {{ return pow(x, {exact}) }}"));
            for x in (0..40).map(|_| inputs.bits(int)) {
                assert_eq!(
                    [&built, &read].map(|kernel| result(kernel, &[Value::from_bits(int, [x])])),
                    [true_power(int, x, &exact); 2],
                    "{int} {x:#x} to the {exact}"
                );
            }
        }
    }
}

#[test]
fn an_untyped_exponent_does_not_wrap_and_is_refused_if_no_type_holds_it() {
    let graph = Graph::new("f");
    let (x, n, any) = (graph.param("x", I16), graph.param("n", U8), graph.param("any", U64));
    assert_eq!(xpow_int(x, Exponent::from(any) - 1, I16), Err(Error::Exponent));
    assert_eq!(xpow_int(x, n, F32), Ok(None));
    let power = xpow_int(x, Exponent::from(n) * 65536 - 70000, I16).unwrap().unwrap();
    let built = graph.finish(&[power]).unwrap();
    for (x, n) in [-1i16, 2, 3].into_iter().flat_map(|x| [0u8, 1, 2, 255].map(|n| (x, n))) {
        assert_eq!(
            result(&built, &[x.into(), n.into(), 0u64.into()]),
            true_power(I16, (x as u16).into(), &(BigInt::from(n) * 65536 - 70000))
        );
    }
}

/// What the rules for signs make of `magnitude`, worked out in the host's f64.
fn signed(x: f64, y: f64, magnitude: f64) -> f64 {
    match () {
        () if y == 0.0 => 1.0,
        () if x < 0.0 && x.is_finite() && y != y.trunc() => f64::NAN,
        () if x < 0.0 && y.abs() % 2.0 == 1.0 => -magnitude,
        () => magnitude,
    }
}

#[test]
fn xpow_is_its_formula_with_its_special_cases() {
    let mut inputs = Inputs::new(2);
    for format in [F32, F64] {
        let graph = Graph::new("f");
        let (x, y) = (graph.param("x", format), graph.param("y", format));
        let both = graph.finish(&[xpow(x, y).unwrap(), (y * x.abs().log2()).exp2()]).unwrap();
        let mut engine = Reference::new(&both, &Machine::default()).unwrap();
        for _ in 0..20_000 {
            let [x, y] = [(); 2].map(|()| Float::from_bits(format, inputs.bits(format)));
            let outcome = engine.call(&[x, y].map(|it| Value::from(it).into())).unwrap();
            let [got, magnitude] = [0, 1]
                .map(|at| Float::from_bits(format, outcome.results()[at].bits().sum()).to_f64());
            let wanted = signed(x.to_f64(), y.to_f64(), magnitude);
            assert!(
                got.to_bits() == wanted.to_bits() || (got.is_nan() && wanted.is_nan()),
                "xpow({x}, {y}) is {got}"
            );
        }
    }
}

#[test]
fn sqrt_by_xpow_is_an_option_with_a_larger_error() {
    let lowering = Lowering::default().with_math(MathOptions::default().with_sqrt_by_xpow(true));
    for (format, errors) in [(F32, 10.0..100.0), (F64, 100.0..1000.0)] {
        let lowered = |bounds: &str| {
            let source = format!("fn f(x: {format}{bounds}) -> {format} {{ return sqrt(x) }}");
            lowering.run(&kernel(&source), &Target::minimal()).unwrap()
        };
        let sweep = Sweep::new(Function::Sqrt).with_samples(100_000);
        let report = sweep.kernel(&lowered(" in [0x1p-149, inf]"), &Machine::default()).unwrap();
        assert!(errors.contains(&report.max_ulp()), "{report}");
        let at = |x: f64| result(&lowered(""), &[Float::from_f64(format, x).into()]);
        assert_eq!([at(-0.0), at(f64::NEG_INFINITY)], [0, format.exponent_mask()]);
    }
}
