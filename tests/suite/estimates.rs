//! Division and square roots from estimates that err as badly as their bounds allow. This CPU gives the right values.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use samebits::check::generate::Inputs;
use samebits::fpenv::{DenormalMode, Float};
use samebits::graph::{Kernel, Op};
use samebits::interp::{Bulk, Machine, Math};
use samebits::target::{Instruction, Lowering, Target};
use samebits::types::{F32, F64, ScalarFloatMode};

use crate::common::{count, example_target, kernel};

/// Estimates that are off by `error` of the true value. With `sign` 0, each argument has an error of its own within that.
#[derive(Clone, Copy, Debug)]
struct Adversary {
    error: f64,
    sign: f64,
}

impl Math for Adversary {
    fn has(&self, op: Op, _: ScalarFloatMode) -> bool {
        op.is_estimate()
    }

    fn evaluate(&self, op: Op, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        let x = Float::from_bits(format, operands[0]).to_f64();
        let exact = if op == Op::RcpEstimate { 1.0 / x } else { 1.0 / x.sqrt() };
        let hash = operands[0].wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let share = if self.sign == 0.0 { hash as i64 as f64 / i64::MAX as f64 } else { self.sign };
        let is_normal = |it: u64| {
            samebits::fpenv::FloatClass::NORMAL.contains(Float::from_bits(format, it).class())
        };
        // The bound says nothing unless both values are normal.
        if !is_normal(operands[0]) || !is_normal(Float::from_f64(format, exact).bits()) {
            return hash >> (64 - format.bit_size());
        }
        let room = if format == F64 { self.error - 2.0 * f64::EPSILON } else { self.error };
        let farthest = Float::from_f64(format, exact * (1.0 + share * room));
        let is_beyond = (farthest.to_f64() / exact - 1.0).abs() > self.error;
        farthest.bits().wrapping_add_signed(if is_beyond { -share.signum() as i64 } else { 0 })
    }
}

/// A machine with no division and no square root.
fn machine(format: ScalarFloatMode, bits: Option<f64>, has_fma: bool, mode: &str) -> Target {
    let fma = if has_fma { "'fma'" } else { "" };
    let text = format!(
        "name = 'm'\nextends = 'minimal'\ndenormal-modes = ['{mode}']\nops.floats = [{fma}]\nlacks.floats = ['div']"
    );
    let estimates =
        bits.into_iter().flat_map(|bits| [Op::RcpEstimate, Op::RsqrtEstimate].map(|op| (op, bits)));
    estimates.fold(Target::from_toml(&text).unwrap(), |target, (op, bits)| {
        target.with_instruction(op, format, Instruction::estimate((-bits).exp2()))
    })
}

/// Significands whose quotient is `distance` / b of half a last place from a tie.
fn near_a_tie(format: ScalarFloatMode, rng: &mut Xoshiro256PlusPlus, distance: i128) -> [u64; 2] {
    let p = format.significand_bits();
    loop {
        let (b, shift) =
            (rng.random_range(1i128 << (p - 1)..1 << p) | 1, p + rng.random_range(0..2));
        let inverse =
            (0..6).fold(b, |it, _| it.wrapping_mul(2i128.wrapping_sub(b.wrapping_mul(it))));
        let odd = (-distance).wrapping_mul(inverse).rem_euclid(1 << shift) | 1 << p;
        let (a, rest) = ((odd * b + distance) >> shift, (odd * b + distance) % (1 << shift));
        if rest == 0 && a >> (p - 1) == 1 {
            return [a, b].map(|it| it as u64 & format.fraction_mask());
        }
    }
}

/// Half are edge cases and any bits. The others are from the hardest to those that the quick path only just settles.
fn pairs(format: ScalarFloatMode, seed: u64, count: usize) -> [Vec<u64>; 2] {
    let (mut rng, mut inputs) = (Xoshiro256PlusPlus::seed_from_u64(seed), Inputs::new(seed));
    let pair = |index: usize| {
        if index.is_multiple_of(2) {
            return (inputs.bits(format), inputs.bits(format));
        }
        let size = rng.random_range(0..format.significand_bits() - 5);
        let distance = (rng.random_range(0..1i128 << size) | 1) * if rng.random() { 1 } else { -1 };
        let [a, b] = near_a_tie(format, &mut rng, distance).map(|fraction| {
            let moderate = format.one() + (rng.random_range(0..16) << format.fraction_bits());
            fraction
                | if index % 4 == 1 {
                    moderate
                } else {
                    rng.random::<u64>() & (format.sign_mask() | format.exponent_mask())
                }
        });
        (a, b)
    };
    <(Vec<_>, Vec<_>)>::from_iter((0..count).map(pair)).into()
}

/// The first arguments on which `lowered` does not give this CPU's quotient or root, flushed as `mode` says.
fn first_wrong(
    lowered: &Kernel,
    machine: &Machine,
    mode: DenormalMode,
    columns: &[Vec<u64>],
) -> Option<String> {
    let (format, mut results) =
        (lowered.results()[0].element().float().unwrap(), vec![0; columns[0].len()]);
    let inputs = Vec::from_iter(columns.iter().map(|it| it[..].into()));
    Bulk::new(lowered, machine).unwrap().run(&inputs, &mut [results[..].as_mut().into()]).unwrap();
    results.iter().enumerate().find_map(|(row, &got)| {
        let [a, b] = [0, columns.len() - 1].map(|at| mode.input.flush(format, columns[at][row]));
        let [x, y] = [a, b].map(|it| f32::from_bits(it as u32));
        let wanted = match (format, columns.len()) {
            (F32, 2) => (x / y).to_bits().into(),
            (F32, _) => x.sqrt().to_bits().into(),
            (_, 2) => (f64::from_bits(a) / f64::from_bits(b)).to_bits(),
            _ => f64::from_bits(a).sqrt().to_bits(),
        };
        let wanted = if format.is_nan(wanted) {
            format.quiet_nan()
        } else {
            mode.output.flush(format, wanted)
        };
        (got != wanted).then(|| format!("{a:#x} {b:#x} gives {got:#x}, not {wanted:#x}"))
    })
}

fn quotient_and_root(format: ScalarFloatMode, mode: &str) -> [Kernel; 2] {
    [("a: T, b: T", "a / b"), ("a: T", "sqrt(a)")].map(|(params, body)| {
        kernel(
            &format!("fn f({params}) -> T denormal({mode}, {mode}) {{ return {body} }}")
                .replace('T', format.name()),
        )
    })
}

#[test]
fn any_estimate_within_its_bound_gives_the_correctly_rounded_result() {
    let bounds =
        [(F32, [4.0, 8.0, 11.0, 11.4, 14.0, 23.0]), (F64, [4.0, 12.0, 23.0, 25.5, 29.0, 50.0])];
    let cases = bounds.into_iter().flat_map(|(format, all)| {
        all.map(Some).into_iter().chain([None]).map(move |bits| (format, bits))
    });
    cases.collect::<Vec<_>>().into_par_iter().for_each(|(format, bits)| {
        let columns = pairs(format, bits.map_or(0, f64::to_bits), 12_000);
        let modes =
            [("ieee", "ieee"), ("preserve-sign", "preserve-sign"), ("ieee", "preserve-sign")];
        for (has_fma, (wanted, hardware)) in
            [false, true].into_iter().flat_map(|it| modes.map(|mode| (it, mode)))
        {
            let target = machine(format, bits, has_fma, hardware);
            for source in quotient_and_root(format, wanted) {
                let (lowered, columns) =
                    (target.lower(&source).unwrap(), &columns[..source.params().len()]);
                assert_eq!(
                    count(&lowered, Op::RcpEstimate) + count(&lowered, Op::RsqrtEstimate),
                    bits.iter().len()
                );
                for sign in [-1.0, 1.0, 0.0].into_iter().take(1 + 2 * bits.iter().len()) {
                    let model = Adversary { error: (-bits.unwrap_or(0.0)).exp2(), sign };
                    let machine = Machine::default().with_rules(target.rules()).with_math(model);
                    let wrong = first_wrong(&lowered, &machine, wanted.parse().unwrap(), columns);
                    assert_eq!(
                        wrong, None,
                        "{format}, {model:?}, fma {has_fma}, {wanted} on {hardware}"
                    );
                }
            }
        }
    });
}

#[test]
fn an_estimate_beyond_its_bound_does_not() {
    let (target, columns) = (machine(F32, Some(14.0), false, "ieee"), pairs(F32, 0, 12_000));
    let machine = Machine::default().with_math(Adversary { error: 1.0 / 512.0, sign: 1.0 });
    for source in quotient_and_root(F32, "ieee") {
        let columns = &columns[..source.params().len()];
        assert!(
            first_wrong(&target.lower(&source).unwrap(), &machine, DenormalMode::IEEE, columns)
                .is_some()
        );
    }
}

#[test]
fn division_on_the_example_chip_is_short() {
    let [quotient, _] = quotient_and_root(F32, "preserve-sign");
    let stats = Lowering::default().stats(&quotient, &example_target("accelerator.toml")).unwrap();
    assert!(stats.common() <= 30, "{stats}");
}

#[test]
#[ignore = "takes a minute in a release build"]
fn the_example_chip_divides_a_billion_samples() {
    let (target, mode) = (example_target("accelerator.toml"), DenormalMode::PRESERVE_SIGN);
    let lowered = target.lower(&quotient_and_root(F32, "preserve-sign")[0]).unwrap();
    (0..1100).into_par_iter().for_each(|seed| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        // Half have exponents that keep them on the quick path.
        let mask = if seed % 2 == 0 { !0 } else { 0x9fff_ffff };
        let mut any = || {
            Vec::from_iter(
                (0..1_000_000).map(|_| u64::from(rng.random::<u32>() & mask | !mask & 0x2000_0000)),
            )
        };
        let columns = if seed < 1000 { [any(), any()] } else { pairs(F32, seed, 1_000_000) };
        let model = Adversary { error: 1.0 / 4096.0, sign: (seed % 3) as f64 - 1.0 };
        let machine = Machine::default().with_rules(target.rules()).with_math(model);
        assert_eq!(first_wrong(&lowered, &machine, mode, &columns), None, "{model:?}");
    });
}

/// Only the significand and the parity of the exponent reach the estimate.
#[test]
#[ignore = "takes half a minute in a release build"]
fn roots_from_estimates_are_right_on_every_f32_from_1_to_4() {
    let column = [Vec::from_iter(F32.one()..F32.one() + (2 << 23))];
    [4.0, 7.0, 8.0, 12.0, 14.0, 22.0].into_par_iter().for_each(|bits| {
        for (has_fma, sign) in
            [false, true].into_iter().flat_map(|it| [-1.0, 0.0, 1.0].map(|sign| (it, sign)))
        {
            let lowered = machine(F32, Some(bits), has_fma, "ieee")
                .lower(&quotient_and_root(F32, "ieee")[1])
                .unwrap();
            let machine = Machine::default().with_math(Adversary { error: f64::exp2(-bits), sign });
            assert_eq!(
                first_wrong(&lowered, &machine, DenormalMode::IEEE, &column),
                None,
                "{bits} bits"
            );
        }
    });
}
