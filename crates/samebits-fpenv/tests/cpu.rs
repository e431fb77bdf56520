//! The model against the processor that runs the test.
#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

mod common;

use std::arch::asm;

use common::Operands;
use rand::RngExt;
use samebits_fpenv::{DenormalMode, Exceptions, Extended, FloatRules, FpEnv, Overflow, ToIntegral};
use samebits_types::{F32, F64, ScalarFloatMode};

/// The status bits of MXCSR and of the x87 have the same order. "Denormal operand" is not IEEE's.
fn exceptions(status: u32) -> Exceptions {
    Exceptions::from_bits_truncate((status & 1 | status >> 1 & 0x1e) as u8)
}

type Instruction = fn(u32, [u64; 3]) -> (u64, u32);

macro_rules! instruction {
    ($text:literal) => {
        (|mut control: u32, [mut a, b, c]: [u64; 3]| {
            let mut saved = 0u32;
            // SAFETY: MXCSR is set and restored inside this block, so no Rust code runs under it.
            // The caller has checked that the CPU has the instruction.
            unsafe {
                asm!(
                    "stmxcsr [{saved}]", "ldmxcsr [{control}]", $text,
                    "stmxcsr [{control}]", "ldmxcsr [{saved}]",
                    saved = in(reg) &raw mut saved, control = in(reg) &raw mut control,
                    inout("xmm0") a, in("xmm1") b, in("xmm2") c,
                );
            }
            (a, control)
        }) as Instruction
    };
}

type Model = fn(&mut FpEnv, ScalarFloatMode, [u64; 3]) -> u64;

fn other(format: ScalarFloatMode) -> ScalarFloatMode {
    if format == F32 { F64 } else { F32 }
}

#[rustfmt::skip]
fn operations() -> Vec<(&'static str, Model, [Instruction; 2])> {
    let mut all: Vec<(_, Model, _)> = vec![
        ("add", |e, f, [a, b, _]| e.add(f, a, b), [instruction!("addss xmm0, xmm1"), instruction!("addsd xmm0, xmm1")]),
        ("sub", |e, f, [a, b, _]| e.sub(f, a, b), [instruction!("subss xmm0, xmm1"), instruction!("subsd xmm0, xmm1")]),
        ("mul", |e, f, [a, b, _]| e.mul(f, a, b), [instruction!("mulss xmm0, xmm1"), instruction!("mulsd xmm0, xmm1")]),
        ("div", |e, f, [a, b, _]| e.div(f, a, b), [instruction!("divss xmm0, xmm1"), instruction!("divsd xmm0, xmm1")]),
        ("sqrt", |e, f, [a, ..]| e.sqrt(f, a), [instruction!("sqrtss xmm0, xmm0"), instruction!("sqrtsd xmm0, xmm0")]),
        ("convert", |e, f, [a, ..]| e.convert(f, other(f), a, Overflow::Plain), [instruction!("cvtss2sd xmm0, xmm0"), instruction!("cvtsd2ss xmm0, xmm0")]),
        ("canonicalize", |e, f, [a, ..]| e.canonicalize(f, a), [instruction!("mulss xmm0, xmm1"), instruction!("mulsd xmm0, xmm1")]),
        ("==", |e, f, [a, b, _]| u64::from(e.equal(f, a, b)).wrapping_neg(), [instruction!("cmpeqss xmm0, xmm1"), instruction!("cmpeqsd xmm0, xmm1")]),
        ("<", |e, f, [a, b, _]| u64::from(e.less(f, a, b)).wrapping_neg(), [instruction!("cmpltss xmm0, xmm1"), instruction!("cmpltsd xmm0, xmm1")]),
        ("<=", |e, f, [a, b, _]| u64::from(e.less_equal(f, a, b)).wrapping_neg(), [instruction!("cmpless xmm0, xmm1"), instruction!("cmplesd xmm0, xmm1")]),
    ];
    let newer: [(_, Model, _); 5] = [
        ("fma", |e, f, [a, b, c]| e.fma(f, a, b, c), [instruction!("vfmadd132ss xmm0, xmm2, xmm1"), instruction!("vfmadd132sd xmm0, xmm2, xmm1")]),
        ("rint", |e, f, [a, ..]| e.to_integral(f, a, ToIntegral::Rint), [instruction!("roundss xmm0, xmm0, 0"), instruction!("roundsd xmm0, xmm0, 0")]),
        ("floor", |e, f, [a, ..]| e.to_integral(f, a, ToIntegral::Floor), [instruction!("roundss xmm0, xmm0, 9"), instruction!("roundsd xmm0, xmm0, 9")]),
        ("ceil", |e, f, [a, ..]| e.to_integral(f, a, ToIntegral::Ceil), [instruction!("roundss xmm0, xmm0, 10"), instruction!("roundsd xmm0, xmm0, 10")]),
        ("trunc", |e, f, [a, ..]| e.to_integral(f, a, ToIntegral::Trunc), [instruction!("roundss xmm0, xmm0, 11"), instruction!("roundsd xmm0, xmm0, 11")]),
    ];
    if is_x86_feature_detected!("fma") {
        all.extend(newer);
    }
    all
}

#[test]
fn ten_million_cases_in_each_ftz_and_daz_setting_give_the_cpus_bits_and_flags() {
    let (mut operands, operations) = (Operands::new(3), operations());
    for (mode, control) in [
        ("ieee,ieee", 0),
        ("preserve-sign,ieee", 0x8000),
        ("ieee,preserve-sign", 0x40),
        ("preserve-sign,preserve-sign", 0x8040),
    ] {
        let mut env = FpEnv::new(mode.parse::<DenormalMode>().unwrap(), FloatRules::X86);
        for (name, model, instructions) in &operations {
            for (format, instruction) in [F32, F64].into_iter().zip(instructions) {
                for _ in 0..5_000_000 / operations.len() + 1 {
                    let mut bits = [(); 3].map(|()| operands.next(format));
                    if *name == "canonicalize" {
                        bits[1] = format.one();
                    }
                    let mask =
                        if *name == "convert" { other(format) } else { format }.bits_type().mask();
                    let (result, status) = instruction(0x1f80 | control, bits);
                    let modelled = (model(&mut env, format, bits) & mask, env.take_raised());
                    assert_eq!(
                        modelled,
                        (result & mask, exceptions(status)),
                        "{format} {name} of {bits:x?} under {mode}"
                    );
                }
            }
        }
    }
}

#[test]
fn x87_forms_become_what_the_fpu_makes_of_them() {
    let mut operands = Operands::new(4);
    for _ in 0..200_000 {
        let rng = &mut operands.0;
        let field = [0, 1, 0x7ffe, 0x7fff, rng.random_range(0..0x8000)][rng.random_range(0..5)];
        let fraction =
            [0, 1, rng.random::<u64>() >> 2][rng.random_range(0..3)] | rng.random::<u64>() << 62;
        let input = u128::from(rng.random::<bool>()) << 79 | field << 64 | u128::from(fraction);
        let (mut bits, mut status) = (input, 0u16);
        // SAFETY: it touches ten bytes of `bits` and two of `status`, and leaves the x87 stack empty.
        unsafe {
            asm!(
                "fnclex", "fld tbyte ptr [{bits}]", "fld1", "fmulp", "fstp tbyte ptr [{bits}]",
                "fnstsw word ptr [{status}]", "fnclex",
                bits = in(reg) &raw mut bits, status = in(reg) &raw mut status,
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            );
        }
        assert_eq!(
            Extended::from_bits(input).canonicalize(),
            (Extended::from_bits(bits), exceptions(status.into())),
            "{input:020x}"
        );
    }
}
