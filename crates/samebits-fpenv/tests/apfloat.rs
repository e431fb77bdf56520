//! Arithmetic and casts against `rustc_apfloat` and the CPU.

mod common;

use common::Operands;
use rand::RngExt;
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use samebits_fpenv::{Exceptions, FpEnv, Overflow, ToIntegral};
use samebits_types::*;

/// Underflow is left to the hardware tests, because `rustc_apfloat` misses some.
fn flags(status: Status) -> Exceptions {
    let mut flags = Exceptions::empty();
    flags.set(Exceptions::INVALID, status.contains(Status::INVALID_OP));
    flags.set(Exceptions::DIVIDE_BY_ZERO, status.contains(Status::DIV_BY_ZERO));
    flags.set(Exceptions::OVERFLOW, status.contains(Status::OVERFLOW));
    flags.set(Exceptions::INEXACT, status.contains(Status::INEXACT));
    flags
}

#[track_caller]
fn agree<T: Float>(
    format: ScalarFloatMode,
    inputs: &[u64],
    want: StatusAnd<T>,
    op: impl Fn(&mut FpEnv) -> u64,
) {
    let mut env = FpEnv::default();
    let got = op(&mut env);
    if want.value.is_nan() {
        assert!(format.is_nan(got) && !format.is_signalling(got), "{format} {inputs:x?}: {got:x}");
    } else {
        let got = (got, env.raised() - Exceptions::UNDERFLOW);
        assert_eq!(got, (want.value.to_bits() as u64, flags(want.status)), "{format} {inputs:x?}");
    }
}

fn arithmetic<T: Float>(format: ScalarFloatMode, [a, b, c]: [u64; 3]) {
    let [x, y, z] = [a, b, c].map(|bits| T::from_bits(bits.into()));
    agree(format, &[a, b], x + y, |env| env.add(format, a, b));
    agree(format, &[a, b], x - y, |env| env.sub(format, a, b));
    agree(format, &[a, b], x * y, |env| env.mul(format, a, b));
    agree(format, &[a, b], x / y, |env| env.div(format, a, b));
    agree(format, &[a, b, c], x.mul_add(y, z), |env| env.fma(format, a, b, c));
    agree(format, &[a, b], Status::OK.and(x.minimum(y)), |env| env.minimum(format, a, b));
    agree(format, &[a, b], Status::OK.and(x.maximum(y)), |env| env.maximum(format, a, b));
    let nearest = x.round_to_integral(Round::NearestTiesToEven);
    agree(format, &[a], nearest, |env| env.to_integral(format, a, ToIntegral::Rint));
    assert_eq!(FpEnv::default().compare(format, a, b), x.partial_cmp(&y));
}

fn casts<T>(format: ScalarFloatMode, a: u64, wide: u64, integer: i128)
where
    T: Float + FloatConvert<Double>,
    Double: FloatConvert<T>,
{
    let x = T::from_bits(a.into());
    let widened: StatusAnd<Double> = x.convert(&mut false);
    agree(F64, &[a], widened, |env| env.convert(format, F64, a, Overflow::Plain));
    let narrowed: StatusAnd<T> = Double::from_bits(wide.into()).convert(&mut false);
    agree(format, &[wide], narrowed, |env| env.convert(F64, format, wide, Overflow::Plain));
    agree(format, &[integer as u64], T::from_i128(integer), |env| {
        env.int_to_float(format, integer, Overflow::Plain)
    });
    for &int in ScalarIntMode::ALL {
        let width = int.bit_size() as usize;
        let want =
            if int.is_signed() { x.to_i128(width) } else { x.to_u128(width).map(|v| v as i128) };
        let mut env = FpEnv::default();
        let got = int.value_of(env.float_to_int(format, int, a));
        assert_eq!(
            (got, env.raised()),
            (want.value, flags(want.status)),
            "{format} {a:x} to {int}"
        );
    }
}

fn sampled<T>(format: ScalarFloatMode)
where
    T: Float + FloatConvert<Double>,
    Double: FloatConvert<T>,
{
    let mut operands = Operands::new(2);
    for _ in 0..200_000 {
        let inputs = [(); 3].map(|()| operands.next(format));
        arithmetic::<T>(format, inputs);
        let integer = operands.0.random::<i128>() >> operands.0.random_range(63..128);
        casts::<T>(format, inputs[0], operands.next(F64), integer);
    }
}

#[test]
fn every_format_agrees_with_apfloat_on_samples() {
    sampled::<Half>(F16);
    sampled::<BFloat>(BF16);
    sampled::<Single>(F32);
    sampled::<Double>(F64);
    sampled::<Float8E5M2>(F8E5M2);
    sampled::<Float8E4M3FN>(F8E4M3FN);
}

#[test]
fn fp8_agrees_with_apfloat_on_every_pair() {
    for (a, b) in (0..256).flat_map(|a| (0..256).map(move |b| (a, b))) {
        arithmetic::<Float8E5M2>(F8E5M2, [a, b, a ^ b]);
        arithmetic::<Float8E4M3FN>(F8E4M3FN, [a, b, a ^ b]);
    }
}

macro_rules! against_the_cpu {
    ($test:ident, $native:ty, $format:ident, $other:ty, $other_format:ident) => {
        #[test]
        fn $test() {
            let (mut operands, mut env) = (Operands::new(3), FpEnv::default());
            for _ in 0..500_000 {
                let [a, b, c] = [(); 3].map(|()| operands.next($format));
                let [x, y, z] = [a, b, c].map(|bits| <$native>::from_bits(bits as _));
                let other = env.convert($format, $other_format, a, Overflow::Plain);
                let integer = operands.0.random::<i64>() >> operands.0.random_range(0..64);
                let rows = [
                    (env.add($format, a, b), x + y),
                    (env.sub($format, a, b), x - y),
                    (env.mul($format, a, b), x * y),
                    (env.div($format, a, b), x / y),
                    (env.fma($format, a, b, c), x.mul_add(y, z)),
                    (env.sqrt($format, a), x.sqrt()),
                    (env.to_integral($format, a, ToIntegral::Floor), x.floor()),
                    (env.to_integral($format, a, ToIntegral::Ceil), x.ceil()),
                    (env.to_integral($format, a, ToIntegral::Trunc), x.trunc()),
                    (env.to_integral($format, a, ToIntegral::Rint), x.round_ties_even()),
                    (env.convert($other_format, $format, other, Overflow::Plain), x as $other as _),
                    (env.int_to_float($format, integer.into(), Overflow::Plain), integer as _),
                ];
                for (row, (got, want)) in rows.into_iter().enumerate() {
                    let same =
                        got == u64::from(want.to_bits()) || (want.is_nan() && $format.is_nan(got));
                    assert!(same, "row {row} of {a:x} {b:x} {c:x}: {got:x}");
                }
                assert_eq!(env.float_to_int($format, I32, a), u64::from(x as i32 as u32));
                assert_eq!(env.float_to_int($format, U64, a), x as u64);
                let order = [
                    env.equal($format, a, b),
                    env.less($format, a, b),
                    env.less_equal($format, a, b),
                ];
                assert_eq!(order, [x == y, x < y, x <= y]);
            }
        }
    };
}

against_the_cpu!(f32_agrees_with_the_cpu_on_samples, f32, F32, f64, F64);
against_the_cpu!(f64_agrees_with_the_cpu_on_samples, f64, F64, f32, F32);
