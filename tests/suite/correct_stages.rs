//! Each stage of correctly rounded math by itself. `docs/math.md` has the figures at `SAMEBITS_TEST_SCALE=1000`.

use std::f64::consts::PI;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use samebits::check::native::{NativeFunction, Toolchain};
use samebits::check::oracle::{Draw, Function, scaled};
use samebits::emit::{Emitter, Language};
use samebits::fpenv::{DenormalMode, Float};
use samebits::graph::{Graph, Kernel, MathFunction, Op, OpSet};
use samebits::interp::{Bulk, Machine};
use samebits::math::{Hardware, stages};
use samebits::target::Target;
use samebits::types::{F32, F64, ScalarFloatMode};

use crate::common::scale;
use crate::true_values::{big, true_value};

/// A machine for each way in which a function of `format` is lowered.
fn machines(format: ScalarFloatMode) -> Vec<(String, Hardware)> {
    let (fused, mut all) = (OpSet::of(&[Op::Fma, Op::Div, Op::Sqrt, Op::Lookup]), Vec::new());
    for (name, ops, bytes) in [
        ("no fma", Op::Lookup.into(), 0),
        ("fma", fused, 0),
        ("AVX2", fused, 32),
        ("AVX-512", fused, 128),
    ] {
        let small = Hardware::new(ops).with_table_bytes(bytes);
        all.push((name.into(), small.with_f64(Some(ops))));
        all.extend((format == F32 && bytes == 0).then(|| (format!("{name}, no f64"), small)));
    }
    all
}

fn functions() -> impl Iterator<Item = (MathFunction, Function, ScalarFloatMode)> {
    let each =
        |&it: &MathFunction| [F32, F64].map(|format| (it, it.op().name().parse().unwrap(), format));
    // One function can be picked, as in `SAMEBITS_TEST_ONLY=erf,erfc`.
    let only = std::env::var("SAMEBITS_TEST_ONLY").ok();
    let is_picked = move |it: &&MathFunction| {
        only.as_ref().is_none_or(|only| only.split(',').any(|name| name == it.op().name()))
    };
    MathFunction::ALL.iter().filter(is_picked).flat_map(each)
}

fn rounded(format: ScalarFloatMode, x: f64) -> f64 {
    Float::from_f64(format, x).to_f64()
}

/// Seeded arguments: from every binade, from where the function does its work, and from near its landmarks.
fn samples(
    function: Function,
    format: ScalarFloatMode,
    landmarks: &[f64],
    seed: u64,
    count: usize,
) -> Vec<[f64; 2]> {
    let (mut rng, bits) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), format.significand_bits() as i32);
    let binades = f64::from(bits - format.min_exponent() + 2);
    let sample = |index: usize| {
        let [unit, other]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
        let small = scaled(unit, -rng.random_range(0..bits));
        let everyday = function.everyday([unit, other]);
        let x = match index % 6 {
            0 => Float::from_bits(format, rng.random::<u64>() & format.bits_type().mask()).to_f64(),
            1 => landmarks[rng.random_range(0..landmarks.len())] * (1.0 + small),
            2 => scaled(unit, rng.random_range(-bits..bits / 2)),
            3 => return everyday.map(|it| rounded(format, it)),
            kind => {
                function.samples(Draw { unit, small, binades })[kind - 4].unwrap_or(everyday[0])
            }
        };
        let x = rounded(format, x);
        if function.arity() == 1 {
            [x; 2]
        } else if function != Function::Pow {
            let reach = if index.is_multiple_of(5) { 2 * binades as i32 } else { bits / 2 };
            [x, rounded(format, scaled(x * other, rng.random_range(-reach..reach)))]
        } else {
            [x.abs(), rounded(format, other * binades / x.abs().log2())]
        }
    };
    (0..count).map(sample).collect()
}

/// A kernel that takes and gives f64.
struct Stage {
    kernel: Kernel,
    compiled: Option<NativeFunction>,
}

impl Stage {
    /// It is compiled if it has one result, and there will be enough calls to repay that.
    fn new(kernel: &Kernel) -> Self {
        let graph = Graph::new("stage");
        let params = Vec::from_iter(
            kernel.params().iter().map(|it| graph.param(it.name(), F64).cast(it.ty().element())),
        );
        let results = graph.inline(kernel, &params).unwrap();
        let kernel = graph.finish(&Vec::from_iter(results.iter().map(|it| it.cast(F64)))).unwrap();
        let compiled = (scale() >= 10 && results.len() == 1).then(|| {
            let emitter = Emitter::new(Language::C, &Target::host());
            NativeFunction::build(&emitter, &kernel, &Toolchain::default(), DenormalMode::IEEE)
                .unwrap()
        });
        Self { kernel, compiled }
    }

    /// Its results at each of `calls`, by column.
    fn run(&self, calls: &[[f64; 2]]) -> Vec<Vec<f64>> {
        let column = |at: usize| Vec::from_iter(calls.iter().map(|it| it[at]));
        let inputs = Vec::from_iter((0..self.kernel.params().len()).map(column));
        let mut outputs = vec![vec![0.0; calls.len()]; self.kernel.results().len()];
        if let Some(mut function) = self.compiled.clone() {
            let inputs = Vec::from_iter(inputs.iter().map(|it| bytemuck::cast_slice(it)));
            function.run_bytes(&inputs, bytemuck::cast_slice_mut(&mut outputs[0])).unwrap();
            return outputs;
        }
        let mut engine = Bulk::new(&self.kernel, &Machine::default()).unwrap();
        let mut columns = Vec::from_iter(outputs.iter_mut().map(|it| it.as_mut_slice().into()));
        engine
            .run(&Vec::from_iter(inputs.iter().map(|it| it.as_slice().into())), &mut columns)
            .unwrap();
        outputs
    }
}

/// Calls `each` with batches of samples that come to `count` times the scale.
fn batches<T: Send>(
    function: Function,
    format: ScalarFloatMode,
    count: usize,
    each: impl Fn(&[[f64; 2]]) -> T + Sync,
) -> Vec<T> {
    let landmarks = function.landmarks(format);
    (0..scale())
        .into_par_iter()
        .map(|seed| each(&samples(function, format, &landmarks, seed, count)))
        .collect()
}

#[track_caller]
fn assert_nearest(kernel: &Stage, function: Function, format: ScalarFloatMode, calls: &[[f64; 2]]) {
    for (call, &got) in calls.iter().zip(&kernel.run(calls)[0]) {
        let is_right = if format == F64 {
            let wanted = function.nearest(*call);
            got.to_bits() == wanted.to_bits() || (got.is_nan() && wanted.is_nan())
        } else {
            let ([x, y], got) =
                (call.map(|it| Float::from_f64(format, it)), Float::from_f64(format, got));
            function
                .error(&[x, y][..function.arity()], got.bits(), Default::default())
                .unwrap()
                .is_correct()
        };
        assert!(is_right, "{function} {format} of {call:?} is not {got:?}");
    }
}

#[test]
fn the_fast_path_is_within_its_bound() {
    for (op, function, format) in functions() {
        let mut kernels: Vec<(String, Stage)> = Vec::new();
        for (name, hardware) in machines(format) {
            for is_general in [false, true] {
                let stage = Stage::new(&stages::fast_path(op, format, hardware, is_general));
                if kernels.iter().all(|(_, known)| known.kernel != stage.kernel) {
                    kernels.push((name.clone(), stage));
                }
            }
        }
        let shares = batches(function, format, 100_000, |calls| {
            let truths = Vec::from_iter(calls.iter().map(|&call| function.precise(call)));
            let (mut most, mut judged) = (0f64, 0);
            for (name, kernel) in &kernels {
                let [high, low, bound, exponent] = &kernel.run(calls)[..] else { panic!() };
                for (at, truth) in
                    truths.iter().enumerate().filter(|&(at, _)| bound[at] != f64::INFINITY)
                {
                    let Some((parts, power)) = *truth else { continue };
                    let [true_high, true_low] =
                        parts.map(|it| scaled(it, power - exponent[at] as i32));
                    let error = (((high[at] - true_high) + low[at]) - true_low).abs();
                    assert!(
                        error <= bound[at],
                        "{function} {format} with {name} at {:?}: {error:e} > {:e}",
                        calls[at],
                        bound[at]
                    );
                    (most, judged) = (most.max(error / bound[at]), judged + 1);
                }
            }
            assert!(judged > kernels.len() * calls.len() / 2, "{function} {format}: {judged}");
            most
        });
        println!(
            "{function} {format}: at most {:.2} of the bound",
            shares.into_iter().fold(0.0, f64::max)
        );
    }
}

#[test]
fn the_slow_path_alone_gives_the_nearest_value() {
    for (op, function, format) in functions() {
        let kernel = Stage::new(&stages::slow_path(op, format, machines(format)[0].1));
        let count = if kernel.compiled.is_some() { 10_000 } else { 1000 };
        batches(function, format, count, |calls| assert_nearest(&kernel, function, format, calls));
    }
}

/// No search of ours can find the hardest cases, so this measures the bits that they need.
#[test]
fn the_slow_path_has_the_bits_that_the_hardest_cases_need() {
    for (op, function, format) in functions() {
        let hardware = machines(format)[0].1;
        let (kernel, estimate) = (
            Stage::new(&stages::slow_value(op, format, hardware)),
            Stage::new(&stages::fast_path(op, format, hardware, true)),
        );
        let needed =
            [[64.0, 110.0], [160.0, 210.0]][usize::from(format == F64)][function.arity() - 1];
        let least = batches(function, format, 30, |calls| {
            let (columns, bounds, mut least) =
                (kernel.run(calls), &estimate.run(calls)[2], f64::INFINITY);
            for at in (0..calls.len()).filter(|&at| bounds[at].is_finite() && bounds[at] > 0.0) {
                let sum =
                    columns[1..].iter().fold(big(0.0, 400), |sum, limb| sum + big(limb[at], 400));
                let ratio = (sum << columns[0][at] as isize) / true_value(function, calls[at]);
                let error = (&ratio * &ratio - big(1.0, 400)).to_f64().value() / 2.0;
                least = least.min(-error.abs().log2());
                assert!(least >= needed, "{function} {format} at {:?} has {least} bits", calls[at]);
            }
            least
        });
        let least = least.into_iter().fold(f64::INFINITY, f64::min);
        assert!(least.is_finite(), "{function} {format} was not measured");
        println!("{function} {format}: at least {least:.0} bits");
    }
}

fn lowerings(op: MathFunction, format: ScalarFloatMode) -> Vec<Stage> {
    Vec::from_iter(
        machines(format)
            .into_iter()
            .map(|(_, hardware)| Stage::new(&stages::whole(op, format, hardware))),
    )
}

/// Where a function is flat, the argument nearest to that of a midpoint has a value very near that midpoint.
fn near_a_tie(
    function: Function,
    format: ScalarFloatMode,
    rng: &mut Xoshiro256PlusPlus,
) -> [f64; 2] {
    let bits = format.significand_bits() as i32;
    let odd = (rng.random::<u32>() >> rng.random_range(32 - bits / 2..32)) | 1;
    let (below, above) = (scaled(odd.into(), -bits - 1), scaled(odd.into(), -bits));
    let (off_one, base) =
        (if rng.random() { above } else { -below }, rounded(format, rng.random_range(0.1..9.0)));
    let power = rng.random_range(bits / 3..=bits / 2);
    // The second term of the series is an odd number of half places.
    let second = scaled((odd % 64).into(), -power - bits);
    use Function::*;
    let x = match function {
        Exp => off_one.ln_1p(),
        Exp2 => off_one.ln_1p() / 2f64.ln(),
        Exp10 => off_one.ln_1p() / 10f64.ln(),
        Expm1 if rng.random() => below.ln(),
        Expm1 | Log1p => (2.0 * scaled(second, -bits / 3)).sqrt(),
        Cos => 2.0 * (below / 2.0).sqrt().asin(),
        Cospi => 2.0 * (below / 2.0).sqrt().asin() / PI,
        Cosh => 2.0 * (above / 2.0).sqrt().asinh(),
        Sin if rng.random() => PI / 2.0 + 2.0 * (below / 2.0).sqrt().asin(),
        Sinpi => 0.5 + 2.0 * (below / 2.0).sqrt().asin() / PI,
        Tanh if rng.random() => ((2.0 - below) / below).ln() / 2.0,
        // The cosine of the float nearest to π/2 is what that lacks.
        Acos => (rounded(format, PI / 2.0).cos() + above).sin(),
        Erfc => off_one * -PI.sqrt() / 2.0,
        // The estimate is so good that a case must be the best of many.
        Cbrt | Lgamma if format == F32 => {
            let tries = (0..4096).map(|_| f64::from(rng.random_range(1f32..8.0)));
            let from_tie =
                |x: &f64| (function.nearest([*x; 2]).to_bits() % (1 << 29)).abs_diff(1 << 28);
            tries.min_by_key(from_tie).unwrap()
        }
        Rsqrt => 1.0 - 2.0 * above,
        Pow => return [base, rounded(format, off_one.ln_1p() / base.ln())],
        Hypot => return [1.0, rounded(format, (above * (2.0 + above)).sqrt())],
        // The slope is a tie among the subnormals.
        Atan2 => return [scaled(odd.into(), format.min_exponent() + 1 - bits), 2.0],
        Sin | Asin | Sinh | Asinh => (6.0 * second).cbrt(),
        Tan | Atan | Tanh | Atanh => (3.0 * second).cbrt(),
        _ => 1.0 + 2.0 * off_one,
    };
    [rounded(format, x); 2]
}

/// Of 2^24 consecutive f64 arguments, the one whose value is nearest to a tie. A parabola stands for the function.
fn searched(function: Function, seed: u64) -> [f64; 2] {
    const HALF: i128 = 1 << 23;
    const PLACES: i32 = 88;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let [x, y] = function.everyday([(); 2].map(|()| rng.random_range(-1.0..1.0)));
    let call = |steps: i128| [f64::from_bits(x.to_bits() + steps as u64), y];
    let values = [0, HALF, 2 * HALF].map(|steps| {
        let (parts, power) = function.precise(call(steps)).unwrap();
        parts.map(|it| scaled(it, power))
    });
    let ulp = values[0][0].abs().next_up() - values[0][0].abs();
    let fixed = |it: f64| scaled(it / ulp, PLACES) as i128;
    let [a, b, c] = values.map(|[high, low]| fixed(high - values[0][0]).wrapping_add(fixed(low)));
    let curve = c.wrapping_sub(b).wrapping_sub(b.wrapping_sub(a)) / (HALF * HALF);
    let (slope, top) = (b.wrapping_sub(a) / HALF - curve * (HALF - 1) / 2, |it: i128| {
        (it >> (PLACES - 64)) as u64
    });
    let (mut nearest, mut distance) = (0, u64::MAX / 2);
    // 64 places are enough for a short run.
    for first in (0..2 * HALF).step_by(1 << 12) {
        let value = a
            .wrapping_add(slope.wrapping_mul(first))
            .wrapping_add(curve * (first * (first - 1) / 2));
        let (mut from_tie, mut step, curve) =
            (top(value) ^ 1 << 63, top(slope + curve * first), top(curve));
        for offset in 0..1u32 << 12 {
            if from_tie.wrapping_add(distance) < 2 * distance {
                // A branch is quicker than a chain of conditional moves.
                std::hint::black_box(());
                (nearest, distance) =
                    (first + i128::from(offset), (from_tie as i64).unsigned_abs());
            }
            (from_tie, step) = (from_tie.wrapping_add(step), step.wrapping_add(curve));
        }
    }
    call(nearest)
}

#[test]
fn hard_cases_are_rounded_correctly() {
    for (op, function, format) in functions() {
        let (all, mut rng) = (machines(format), Xoshiro256PlusPlus::seed_from_u64(0));
        let filter = Stage::new(&stages::is_slow(op, format, all[0].1));
        let hard = |calls: &[[f64; 2]]| {
            let flags = filter.run(calls).remove(0);
            Vec::from_iter(calls.iter().zip(flags).filter(|it| it.1 != 0.0).map(|it| *it.0))
        };
        let mut built =
            Vec::from_iter((0..1000 * scale()).map(|_| near_a_tie(function, format, &mut rng)));
        let seeds = 0..if format == F64 { 4 * scale() } else { 0 };
        built.par_extend(seeds.into_par_iter().map(|seed| searched(function, seed)));
        let found = batches(function, format, 300_000, hard).concat();
        let slow = hard(&built).len() + found.len();
        println!("{function} {format}: {slow} take the slow path");
        // These two estimates are too good for any search of ours to find a doubtful case.
        let is_sure = matches!((function, format), (Function::Cbrt, F64) | (Function::Rsqrt, F32));
        assert!(slow > 0 || is_sure, "{function} {format}");
        let calls = [built, found].concat();
        lowerings(op, format)
            .par_iter()
            .for_each(|kernel| assert_nearest(kernel, function, format, &calls));
    }
}

#[test]
fn exact_results_are_exact() {
    for (op, function, format) in functions() {
        let exponents =
            format.min_exponent() - format.significand_bits() as i32 - 2..format.max_exponent() + 3;
        let each = |n: i32| [f64::from(n), scaled(1.0, n), format!("1e{n}").parse().unwrap()];
        let calls = Vec::from_iter(exponents.flat_map(each).map(|x| [rounded(format, x); 2]));
        lowerings(op, format)
            .iter()
            .for_each(|kernel| assert_nearest(kernel, function, format, &calls));
    }
}

/// A power is a float or a tie only if it is (m^2^k · 2^e)^(n / 2^k) for an odd m, with m^n short enough.
/// At the scale 1000 this takes every m, unless the exponent is 1.
#[test]
fn powers_that_are_exact_or_ties() {
    for format in [F32, F64] {
        let (kernels, bits) = (lowerings(MathFunction::Pow, format), format.significand_bits());
        let check = |calls: &[[f64; 2]]| {
            kernels.iter().for_each(|kernel| assert_nearest(kernel, Function::Pow, format, calls))
        };
        let least = format.min_exponent() - bits as i32;
        for (k, n) in
            (0..6).flat_map(|k| (1..35).map(move |n| (k, n))).filter(|&(k, n)| k == 0 || n % 2 == 1)
        {
            let most = (f64::from(bits) / f64::from(1 << k))
                .min(f64::from(bits + 1) / f64::from(n))
                .exp2() as usize;
            let stride = (most / (135 * scale().pow(2) as usize) + 1) * 2;
            let calls = |m: usize| {
                // The result is near 1, near the subnormals, or among them.
                let places = [0, least, least - 1, least + (m % 61) as i32][m / stride % 4];
                let x = scaled((m as u64).pow(1 << k) as f64, (places / n) << k);
                [
                    if k == 0 && m.is_multiple_of(3) { -x } else { x },
                    f64::from(n) / f64::from(1 << k),
                ]
                .map(|it| rounded(format, it))
            };
            let count = (most + 1).div_ceil(stride);
            let batch = |first: usize| {
                Vec::from_iter(
                    (first..count.min(first + (1 << 16))).map(|at| calls(1 + at * stride)),
                )
            };
            (0..count).into_par_iter().step_by(1 << 16).for_each(|first| check(&batch(first)));
        }
        // A power of two takes any exponent whose product with its own is whole.
        let ends =
            [least - 1, least, least + 1, -1, 1, format.max_exponent(), format.max_exponent() + 1];
        let bases = (least + 1..=format.max_exponent())
            .flat_map(|e| ends.map(|end| (e, f64::from(end) / f64::from(e))));
        check(&Vec::from_iter(bases.map(|(e, y)| [scaled(1.0, e), rounded(format, y)])));
    }
}

#[test]
fn inputs_on_which_the_obvious_formula_fails() {
    use MathFunction::*;
    for (op, format, x, y, wanted) in [
        (Tan, F32, "0x1.38e38ap-1", "0", "0x1.66b19ep-1"),
        (Cbrt, F64, "0x1.7e43c8800759cp+996", "0", "0x1.249ad2594c37dp+332"),
        (Expm1, F64, "1", "0", "0x1.b7e151628aed3p+0"),
        (Expm1, F64, "0x1p-60", "0", "0x1p-60"),
        (Log1p, F32, "0x1.2ced32p+127", "0", "0x1.60c3fap+6"),
        (Log1p, F32, "0x1p-30", "0", "0x1p-30"),
        (
            Hypot,
            F64,
            "0x1.78530f71a242dp-1021",
            "0x1.0687b83795c9ep-1021",
            "0x1.cad947cd94c99p-1021",
        ),
        (Atan2, F64, "0x3p-1074", "2", "0x1p-1074"),
    ] {
        let [x, y, wanted] = [x, y, wanted].map(|it| Float::parse(format, it).unwrap().to_f64());
        for stage in lowerings(op, format) {
            assert_eq!(stage.run(&[[x, y]]), [[wanted]], "{op:?} of {x:e}");
        }
    }
}

/// The hypotenuse of a Pythagorean triple is exact, or is a tie if it has one bit too many.
#[test]
fn hypotenuses_that_are_exact_or_ties() {
    for format in [F32, F64] {
        let (bits, mut rng) = (format.significand_bits(), Xoshiro256PlusPlus::seed_from_u64(0));
        let (mut calls, mut ties) = (Vec::new(), 0);
        while calls.len() < 2000 * scale() as usize {
            let [m, n] = [(); 2].map(|()| rng.random_range(1..3u64 << (bits / 2 - 1)));
            let (legs, hypotenuse) = ([(m * m).abs_diff(n * n), 2 * m * n], m * m + n * n);
            let least = format.min_exponent() + 1 - bits as i32;
            let exponent = [0, least, format.max_exponent() - bits as i32][calls.len() % 3];
            if legs.iter().all(|&leg| rounded(format, leg as f64) as u64 == leg) {
                ties += u64::from(hypotenuse >> bits == 1) & hypotenuse;
                calls.push(legs.map(|leg| rounded(format, scaled(leg as f64, exponent))));
            }
        }
        assert!(ties > 20, "{format}: {ties}");
        for kernel in lowerings(MathFunction::Hypot, format) {
            assert_nearest(&kernel, Function::Hypot, format, &calls);
        }
    }
}

/// Every cube that is a float, and the multiples of a quarter, which hold the exact cases of the other functions.
#[test]
fn cubes_and_quarters() {
    for (op, function, format) in functions().filter(|it| it.1.arity() == 1) {
        let quarters = (-1000..1000).map(|n| f64::from(n) / 4.0);
        let roots = if function == Function::Cbrt { 1..208_064u32 } else { 0..0 };
        let cubes = roots.map(|n| scaled(f64::from(n).powi(3), 3 * (n as i32 % 90 - 60)));
        let calls = Vec::from_iter(quarters.chain(cubes).map(|x| [rounded(format, x); 2]));
        lowerings(op, format).iter().for_each(|it| assert_nearest(it, function, format, &calls));
    }
}
