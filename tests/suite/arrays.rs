//! Arrays and reductions, against exact integer arithmetic.

use num_bigint::{BigInt, Sign};
use rayon::prelude::*;
use samebits::array::{Role, Signature};
use samebits::check::diff::{Diff, Verdict};
use samebits::check::fuzz::{Fuzz, Stage, Stages};
use samebits::check::generate::{Generator, Inputs};
use samebits::check::native::{FlatCall, Native, Toolchain};
use samebits::emit::{Emitter, Language};
use samebits::fpenv::{Accumulator, Float};
use samebits::graph::{Effect, Kernel};
use samebits::interp::{Argument, Engine, Interpreter, Machine, Value};
use samebits::target::{Lowering, Registers, Target};
use samebits::text::{parse, print};
use samebits::types::{BF16, F16, F32, F64, ScalarFloatMode};

use crate::common::{accelerator, call, call_lowered, files, kernel, scale};

/// A finite `x`, in units of 2^-1074.
fn units(x: f64) -> BigInt {
    let (field, fraction) = (x.to_bits() >> 52 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
    let size = BigInt::from(fraction | u64::from(field > 0) << 52) << field.saturating_sub(1);
    if x.is_sign_negative() { -size } else { size }
}

/// The sum of the products, rounded by a search among the numbers of `to`.
fn exact(terms: &[(f64, f64)], to: ScalarFloatMode) -> u64 {
    let specials = terms.iter().filter(|(a, b)| !a.is_finite() || !b.is_finite());
    if let Some(special) = specials.map(|(a, b)| a * b).reduce(|a, b| a + b) {
        return if special.is_nan() { to.quiet_nan() } else { Float::from_f64(to, special).bits() };
    }
    let sum: BigInt = terms.iter().map(|&(a, b)| units(a) * units(b)).sum();
    let is_negative_zero =
        |&(a, b): &(f64, f64)| (a == 0.0 || b == 0.0) && (a * b).is_sign_negative();
    let is_negative =
        sum.sign() == Sign::Minus || (!terms.is_empty() && terms.iter().all(is_negative_zero));
    let (size, top) = (BigInt::from(sum.magnitude().clone()), to.max_finite());
    let finite = |bits| units(Float::from_bits(to, bits).to_f64()) << 1074;
    let value = |bits| if bits > top { finite(top) * 2 - finite(top - 1) } else { finite(bits) };
    let below = (0..to.bit_size() - 1).rev().fold(0, |bits, place| {
        let greater = bits | 1 << place;
        if greater <= top && value(greater) <= size { greater } else { bits }
    });
    let (twice, ends): (BigInt, BigInt) = (size * 2, value(below) + value(below + 1));
    to.with_sign(below + u64::from(twice > ends || (twice == ends && below % 2 == 1)), is_negative)
}

fn numbers(argument: &Argument) -> (Vec<f64>, Vec<usize>) {
    let Argument::Value(value) = argument else { panic!("it is a buffer") };
    let number = |bits| Float::from_bits(value.element().float().unwrap(), bits).to_f64();
    (value.bits().map(number).collect(), value.lengths())
}

/// What the sum, dot or matrix product of `arguments` is.
fn wanted(arguments: &[Argument], to: ScalarFloatMode) -> Vec<u64> {
    let (a, rows) = numbers(&arguments[0]);
    let (b, columns) = arguments.get(1).map_or((vec![1.0; a.len()], rows.clone()), numbers);
    let (m, k, n) = if let [k, n] = columns[..] { (rows[0], k, n) } else { (1, a.len(), 1) };
    let terms = |at: usize| Vec::from_iter((0..k).map(|i| (a[at / n * k + i], b[i * n + at % n])));
    (0..m * n).map(|at| exact(&terms(at), to)).collect()
}

struct Case {
    kernel: Kernel,
    calls: Vec<(Vec<Argument>, Vec<u64>)>,
}

/// Ordinary data, wide exponents, cancellation, ties, subnormals and overflow, at lengths from 0.
fn cases(formats: &[(ScalarFloatMode, ScalarFloatMode)], count: u64) -> Vec<Case> {
    let sources = formats.iter().flat_map(|&(from, to)| {
        [
            format!("fn f(a: {from}[n]) -> {to} {{ return sum<{to}>(a) }}"),
            format!("fn f(a: {from}[n], b: {from}[n]) -> {to} {{ return dot<{to}>(a, b) }}"),
            format!("fn f(a: {from}[m, k], b: {from}[k, n]) -> {to}[m, n] {{ return matmul<{to}>(a, b) }}"),
        ]
        .map(|source| (kernel(&source), to))
    });
    let case = |(seed, (kernel, to)): (usize, (Kernel, ScalarFloatMode))| {
        let (mut inputs, is_product) = (Inputs::new(seed as u64), kernel.results()[0].is_array());
        let is_small = |call: &Vec<Argument>| {
            !is_product || numbers(&call[0]).1[0] * numbers(&call[1]).0.len().max(1) < 600
        };
        let calls = std::iter::repeat_with(|| inputs.call(&kernel, 1)).filter(is_small);
        let calls = calls.take((count * scale() / if is_product { 5 } else { 1 }) as usize);
        let calls =
            calls.map(|call| (wanted(&call, to), call)).map(|(bits, call)| (call, bits)).collect();
        Case { kernel, calls }
    };
    Vec::from_iter(sources).into_par_iter().enumerate().map(case).collect()
}

const FORMATS: [(ScalarFloatMode, ScalarFloatMode); 6] =
    [(F32, F32), (F64, F64), (BF16, F32), (F16, F16), (F64, F32), (F32, F64)];

#[track_caller]
fn assert_gives(case: &Case, place: &str, mut run: impl FnMut(&[Argument]) -> Value) {
    for (arguments, wanted) in &case.calls {
        let got = Vec::from_iter(run(arguments).bits());
        assert!(
            got == *wanted,
            "{}on {place} with {arguments:?}\nwanted {wanted:x?}\ngot {got:x?}",
            case.kernel
        );
    }
}

#[test]
fn both_engines_round_sums_once() {
    for (case, engine) in
        cases(&FORMATS, 300).iter().flat_map(|it| [(it, Engine::Reference), (it, Engine::Bulk)])
    {
        let mut interpreter = Interpreter::new(&case.kernel, &Machine::default(), engine).unwrap();
        let run = |call: &[Argument]| {
            interpreter.call_all(&[call.into()]).remove(0).unwrap().results()[0].clone()
        };
        assert_gives(case, &format!("{engine:?}"), run);
    }
}

fn assert_lowered(cases: &[Case], target: &Target, vscale: u32) {
    cases.par_iter().for_each(|case| {
        let lowered = target.lower(&case.kernel).unwrap();
        let machine = samebits::check::machine_of(target).with_vscale(vscale);
        let run = |call: &[Argument]| {
            call_lowered(&case.kernel, &lowered, &machine, call).results()[0].clone()
        };
        assert_gives(case, &format!("{} at vscale {vscale}", target.name()), run);
    });
}

#[test]
fn every_target_rounds_sums_once() {
    let all = cases(&FORMATS, 25);
    Target::all().for_each(|target| assert_lowered(&all, &target, 1));
    // It has neither f64 nor 64-bit integers, and it flushes.
    assert_lowered(&cases(&[(F32, F32), (BF16, F32)], 25), &accelerator(), 1);
}

#[test]
fn sums_are_the_same_at_every_vector_length() {
    let (all, target) = (cases(&FORMATS[..2], 15), "riscv64-v".parse::<Target>().unwrap());
    assert!(
        target.registers() == Registers::Scalable
            && target.lower(&all[0].kernel).unwrap().uses_vscale()
    );
    (2..=16).for_each(|vscale| assert_lowered(&all, &target, vscale));
}

#[test]
fn compiled_code_rounds_sums_once() {
    let (all, emitter) = (cases(&FORMATS[..3], 300), Emitter::new(Language::C, &Target::host()));
    all.par_iter().for_each(|case| {
        let native =
            Native::build(&emitter, std::slice::from_ref(&case.kernel), &Toolchain::default());
        let mut session = native.unwrap().start().unwrap();
        assert_gives(case, "the host", |call| {
            session.call(0, call, Default::default()).unwrap().results()[0].clone()
        });
    });
}

#[test]
fn a_product_that_is_larger_than_a_block_is_right_in_compiled_code() {
    let product = kernel("fn f(a: f32[m, k], b: f32[k, n]) -> f32[m, n] { return matmul(a, b) }");
    let native = Native::build(
        &Emitter::new(Language::C, &Target::host()),
        &[product],
        &Toolchain::default(),
    );
    let (mut session, (m, k, n)) = (native.unwrap().start().unwrap(), (203, 300, 70));
    let entry = |seed: usize| (seed * seed % 1999) as i64 - 999;
    let matrix = |lengths: [usize; 2], first: usize| {
        let entries =
            Vec::from_iter((first..first + lengths[0] * lengths[1]).map(|at| entry(at) as f32));
        Value::from(&entries[..]).with_lengths(&lengths).unwrap()
    };
    let got = session
        .call(0, &[matrix([m, k], 0).into(), matrix([k, n], 7).into()], Default::default())
        .unwrap();
    let sum = |at: usize| {
        (0..k).map(|i| entry(at / n * k + i) * entry(7 + i * n + at % n)).sum::<i64>() as f32
    };
    assert_eq!(
        got.results(),
        [Value::from(&Vec::from_iter((0..m * n).map(sum))[..]).with_lengths(&[m, n]).unwrap()]
    );
}

#[test]
fn an_accumulator_gives_one_sum_however_it_is_split() {
    for (arguments, wanted) in &cases(&[(F64, F64)], 200)[0].calls {
        let terms = numbers(&arguments[0]).0;
        for size in [1, 7, 600] {
            let mut all = Accumulator::new();
            for part in terms.chunks(size).rev() {
                let mut sum = Accumulator::new();
                sum.add_slice(part);
                assert_eq!(sum, part.iter().copied().collect());
                all.merge(&Accumulator::from_bytes(&sum.to_bytes()).unwrap());
            }
            assert_eq!([all.to_f64().to_bits()], wanted[..], "{terms:?}");
        }
    }
}

#[test]
fn the_stored_form_of_an_accumulator_stays_as_it_is() {
    // 2^0 is bit 4 of limb 67.
    let stored = [1, 24, 67, 1, 24, 0, 0, 0];
    assert_eq!(Accumulator::from_iter([-1.0f32, -0.5]).to_bytes(), stored);
    assert!((0..stored.len()).all(|length| Accumulator::from_bytes(&stored[..length]).is_err()));
}

#[test]
fn reductions_read_and_write_through_the_denormal_mode() {
    let run = |mode: &str, terms: &[f32]| {
        let sum = kernel(&format!("fn f(x: f32[n]) -> f32 denormal({mode}) {{ return sum(x) }}"));
        call(&sum, &Machine::default(), &[Value::from(terms).into()]).unwrap().results()[0]
            .bits()
            .next()
            .unwrap()
    };
    let (half, least) = (f32::MIN_POSITIVE / 2.0, f32::MIN_POSITIVE);
    assert_eq!(run("preserve-sign, ieee", &[half, half]), 0x0080_0000);
    assert_eq!(run("ieee, preserve-sign", &[half, half]), 0);
    assert_eq!(run("preserve-sign, ieee", &[least, -1.5 * least]), 0x8000_0000);
    assert_eq!(run("ieee, preserve-sign", &[least, -1.5 * least]), 0x8040_0000);
}

#[test]
fn lengths_that_differ_are_named() {
    let error = parse("fn f(a: f32[m], b: f32[n]) -> f32[m] {\n  return a + b\n}").unwrap_err();
    assert!(
        error.message().contains("`m` and `n` differ") && error.location().line == 2,
        "{error}"
    );
    let inner = kernel("fn f(a: f32[n], b: f32[n]) -> f32 { return dot(a, b) }");
    let error =
        call(&inner, &Machine::default(), &[2, 3].map(|n| Value::from(&[0f32; 3][..n]).into()))
            .unwrap_err();
    assert_eq!(error.to_string(), "the length `n` is 2 in `a` and 3 in `b`");
}

#[test]
fn only_attention_of_the_examples_needs_scratch_memory() {
    for (name, text) in files("examples", "sb") {
        for kernel in parse(&text).unwrap().kernels() {
            assert_eq!(
                Signature::of(kernel, false).roles().contains(&Role::Scratch),
                name == "attention.sb",
                "{name}"
            );
        }
    }
    let module =
        parse(&files("examples", "sb").iter().find(|it| it.0 == "attention.sb").unwrap().1)
            .unwrap();
    let output = Emitter::new(Language::C, &Target::host()).emit(module.kernels()).unwrap();
    assert!(output.header().contains(
        "float *p_out, size_t p_m, size_t p_d, size_t p_n, size_t p_e, void *p_scratch);"
    ));
    assert!(
        output
            .header()
            .contains("attention_scratch(size_t p_m, size_t p_d, size_t p_n, size_t p_e);")
    );
}

#[test]
fn elementwise_work_is_one_loop() {
    let chain = kernel(
        "fn f(x: f32[n], y: f32[n]) -> (f32[n], f32[n]) { return (x + y) * x, x / y - 1.0 }",
    );
    let lowered = "riscv64-v".parse::<Target>().unwrap().lower(&chain).unwrap();
    assert_eq!(lowered.body().walk().filter(|it| matches!(it.effect(), Effect::For(_))).count(), 1);
}

#[test]
fn a_mapped_kernel_gives_each_row_its_own_result() {
    let norm = kernel(
        "fn f(x: f32[n], k: f32, w: f32[n] uniform) -> (f32[n], f32) { return x * w * k / sum(x), max(x) }",
    );
    let list = |values: &[f32]| Value::from(values);
    let rows = |values: &[f32]| list(values).with_lengths(&[2, 2]).unwrap();
    let arguments =
        [rows(&[1.0, 3.0, 6.0, 2.0]), list(&[1.0, 2.0]), list(&[4.0, 8.0])].map(Argument::Value);
    let wanted = [rows(&[1.0, 6.0, 6.0, 4.0]), list(&[3.0, 6.0])];
    for engine in [Engine::Reference, Engine::Bulk] {
        assert_eq!(
            Interpreter::new(&norm, &Machine::default(), engine).unwrap().map(&arguments).unwrap(),
            wanted
        );
    }
    for target in Target::all() {
        let lowered = Lowering::default().with_map(true).run(&norm, &target).unwrap();
        let order = lowered.attributes().layout().byte_order().unwrap();
        let flat =
            FlatCall::new(&Signature::of(&norm, true), &lowered, &arguments, 1, order).unwrap();
        let outcome =
            call(&lowered, &samebits::check::machine_of(&target), flat.arguments()).unwrap();
        assert_eq!(flat.restore(&outcome).results(), wanted, "{}", target.name());
    }
}

#[test]
fn random_array_kernels_survive_printing_and_every_pass() {
    let generator = Generator::default().with_arrays(1);
    for seed in 0..300 * scale() {
        let module = generator.kernel(seed).into();
        assert_eq!(
            parse(&print(&module)).unwrap_or_else(|error| panic!("{error}")),
            module,
            "{}",
            print(&module)
        );
    }
    for (seed, target) in (0..).step_by(1000).zip(["x86-64-v3", "aarch64-sve", "minimal"]) {
        let stages =
            Stages::new(&target.parse().unwrap()).only(&[Stage::Opt, Stage::Lower, Stage::Bulk]);
        let fuzz = Fuzz::default()
            .with_generator(generator.clone())
            .with_seed(seed)
            .with_count(60 * scale());
        let report = fuzz.stages(&stages).unwrap();
        assert!(report.failures().is_empty(), "{}", report.failures()[0]);
    }
}

#[test]
fn diff_tells_an_exact_sum_from_a_loop() {
    let module = parse(
        "fn exact(x: f32[n]) -> f32 { return sum(x) }
         fn backwards(x: f32[k]) -> f32 { return sum(x[k - 1 - indices(k)]) }
         fn looped(x: f32[n]) -> f32 {
           s = x[0] * 1.0
           for i in 1..n { s = s + x[i] }
           return s
         }
         fn capped(x: f32[n]) -> f32 { return sum(select(indices(n) < 5000, x, -0.0)) }",
    );
    let module = module.unwrap_or_else(|error| panic!("{error}"));
    let [exact, backwards, looped, capped] = module.kernels() else { unreachable!() };
    let diff = Diff::new().with_samples(500);
    assert!(matches!(diff.compare(exact, backwards), Verdict::Same(_)));
    assert!(
        [looped, capped]
            .iter()
            .all(|&other| matches!(diff.compare(exact, other), Verdict::Differs(_)))
    );
}
