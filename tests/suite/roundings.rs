//! The MX formats and the rounded casts, against a search of each format's values.

use rayon::prelude::*;
use samebits::fpenv::{Overflow, Rounding};
use samebits::graph::{Graph, Kernel, MathFunction};
use samebits::interp::{Argument, Bulk, Machine, Value};
use samebits::target::Target;
use samebits::types::*;

use crate::common::{assert_same, call, example_target, kernel, workspace};

/// A format as its specification gives it.
struct Line {
    /// The magnitude of each finite encoding, and then the one that would come next.
    values: Vec<f64>,
    sign: Option<u64>,
    has_signed_zero: bool,
    infinity: Option<u64>,
    nan: Option<u64>,
}

impl Line {
    fn of(format: ScalarFloatMode) -> Self {
        let (fraction, bias, count, sign, infinity, nan) = match format {
            F4E2M1FN => (1, 1, 8, 8, None, None),
            F6E2M3FN => (3, 1, 32, 32, None, None),
            F6E3M2FN => (2, 3, 32, 32, None, None),
            F8E8M0FNU => (0, 127, 255, 0, None, Some(255)),
            F8E4M3FN => (3, 7, 127, 128, None, Some(127)),
            F8E5M2 => (2, 15, 124, 128, Some(124), Some(126)),
            F8E4M3FNUZ => (3, 8, 128, 128, None, Some(128)),
            F8E5M2FNUZ => (2, 16, 128, 128, None, Some(128)),
            F16 => (10, 15, 0x7c00, 0x8000, Some(0x7c00), Some(0x7e00)),
            _ => (7, 127, 0x7f80, 0x8000, Some(0x7f80), Some(0x7fc0)),
        };
        let value = |bits: i32| match (
            bits >> fraction,
            f64::from(bits % (1 << fraction)) / f64::from(1 << fraction),
        ) {
            (0, part) if sign != 0 => part * 2f64.powi(1 - bias),
            (field, part) => (1.0 + part) * 2f64.powi(field - bias),
        };
        let (values, has_signed_zero) = ((0..=count).map(value).collect(), nan != Some(sign));
        Self { values, sign: (sign != 0).then_some(sign), has_signed_zero, infinity, nan }
    }

    fn value(&self, bits: u64) -> f64 {
        let (sign, count) = (self.sign.unwrap_or(256), self.values.len() as u64 - 1);
        let size = match bits % sign {
            _ if Some(bits) == self.nan => f64::NAN,
            size if size < count => self.values[size as usize],
            size if Some(size) == self.infinity => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & sign == 0 { size } else { -size }
    }

    fn rounded(&self, x: f64, rounding: Rounding, overflow: Overflow) -> u64 {
        let (saturates, count) = (overflow == Overflow::Saturate, self.values.len() - 1);
        if x.is_nan() || (self.sign.is_none() && x <= 0.0) {
            return if saturates && !x.is_nan() { 0 } else { self.nan.unwrap_or(0) };
        }
        let below = self.values.partition_point(|&it| it <= x.abs()).saturating_sub(1);
        let index = self.values.get(below + 1).map_or(count, |above| {
            // A step is a power of two, so the fraction is exact. Without a fraction field, each significand is odd.
            let fraction = (x.abs() - self.values[below]).max(0.0) / (above - self.values[below]);
            below
                + usize::from(goes_away(
                    x,
                    fraction,
                    below % 2 == 1 || self.sign.is_none(),
                    rounding,
                ))
        });
        let is_toward_zero = x.is_finite()
            && !goes_away(x, 1.0 - 1e-12, true, rounding)
            && !matches!(rounding, Rounding::Stochastic(_));
        let size = match (self.infinity, self.nan) {
            _ if index < count => index as u64,
            (Some(infinity), _) if !saturates && !is_toward_zero => infinity,
            (_, Some(nan)) if !saturates && !is_toward_zero => return nan,
            _ => count as u64 - 1,
        };
        size | self
            .sign
            .filter(|_| x.is_sign_negative() && (size != 0 || self.has_signed_zero))
            .unwrap_or(0)
    }
}

fn goes_away(x: f64, fraction: f64, is_odd: bool, rounding: Rounding) -> bool {
    match rounding {
        Rounding::TiesToEven => fraction > 0.5 || (fraction == 0.5 && is_odd),
        Rounding::TiesAway => fraction >= 0.5,
        Rounding::Up => fraction > 0.0 && x > 0.0,
        Rounding::Down => fraction > 0.0 && x < 0.0,
        Rounding::Stochastic(random) => fraction >= 1.0 - f64::from(random) / 2f64.powi(32),
        _ => false,
    }
}

/// Each way to cast, where `random` serves the stochastic one.
fn ways(random: u32) -> impl Iterator<Item = (Rounding, Overflow)> {
    let roundings = [Rounding::TiesToEven].into_iter().chain(Rounding::DIRECTIONS);
    let stated = roundings.flat_map(|it| [(it, Overflow::Plain), (it, Overflow::Saturate)]);
    stated.chain([(Rounding::Stochastic(random), Overflow::Plain)])
}

/// A kernel of a number and a random one, with a result for each way.
fn casts(from: ScalarMode, to: ScalarMode) -> Kernel {
    let graph = Graph::new("casts");
    let (x, random) = (graph.param("x", from), graph.param("random", U32));
    let cast = |way| match way {
        (Rounding::TiesToEven, Overflow::Plain) => x.cast(to),
        (Rounding::TiesToEven, _) => x.cast_sat(to),
        (Rounding::Stochastic(_), _) => x.cast_stochastic(to, random),
        (rounding, overflow) => x.cast_rounded(to, rounding, overflow),
    };
    graph.finish(&Vec::from_iter(ways(0).map(cast))).unwrap()
}

/// Some have few bits, so that they meet a dropped fraction exactly.
fn random_for(input: u64) -> u32 {
    let hash = input.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((hash >> 32) as u32) << (hash >> 20 & 31)).wrapping_sub((hash >> 19 & 1) as u32)
}

/// The casts as they are and as they are lowered, on the bulk engine, and as the reference engine evaluates them.
struct Engines {
    source: Kernel,
    bulk: Vec<Bulk>,
}

impl Engines {
    fn new(from: ScalarMode, to: ScalarMode, target: &Target) -> Self {
        let source = casts(from, to);
        let bulk = [&source, &target.lower(&source).unwrap()]
            .map(|it| Bulk::new(it, &Machine::default()).unwrap());
        Self { source, bulk: bulk.into() }
    }

    fn check(&self, inputs: &[u64], wanted: impl Fn(u64, Rounding, Overflow) -> u64) {
        let randoms = Vec::from_iter(inputs.iter().map(|&it| u64::from(random_for(it))));
        let mut all = vec![Vec::with_capacity(inputs.len()); ways(0).count()];
        let nodes = Vec::from_iter(self.source.nodes().skip(2).map(|it| it.1));
        let mut env = Machine::default().environment(&self.source);
        for (&x, &random) in inputs.iter().zip(&randoms) {
            for ((way, column), node) in ways(random as u32).zip(&mut all).zip(&nodes) {
                column.push(wanted(x, way.0, way.1));
                let got = node.evaluate([x, random, 0], &mut env);
                assert_eq!(got.as_ref(), column.last(), "{way:?} of {x:#x} in\n{}", self.source);
            }
        }
        for (index, engine) in self.bulk.iter().enumerate() {
            let mut got = vec![vec![0; inputs.len()]; all.len()];
            let mut outputs = Vec::from_iter(got.iter_mut().map(|it| it[..].as_mut().into()));
            engine.clone().run(&[inputs.into(), randoms[..].into()], &mut outputs).unwrap();
            if let Some((way, (got, wanted))) =
                ways(0).zip(got.iter().zip(&all)).find(|it| it.1.0 != it.1.1)
            {
                let row = got.iter().zip(wanted).position(|(a, b)| a != b).unwrap();
                panic!(
                    "engine {index}: {way:?} of {:#x} is {:#x}, not {:#x}, in\n{}",
                    inputs[row], got[row], wanted[row], self.source
                );
            }
        }
    }
}

fn narrow_formats() -> impl Iterator<Item = ScalarFloatMode> + Clone {
    ScalarFloatMode::ALL.iter().copied().filter(|it| it.size() < 4)
}

#[test]
fn every_cast_of_16_bits_or_fewer_to_a_narrow_float_is_exact() {
    let sources = narrow_formats().map(ScalarMode::from).chain([I16.into(), U16.into()]);
    let pairs = Vec::from_iter(sources.flat_map(|from| narrow_formats().map(move |to| (from, to))));
    let chip = example_target("accelerator.toml");
    pairs.into_par_iter().for_each(|(from, to)| {
        let (source, line) = (from.float().map(Line::of), Line::of(to));
        let value = |bits| {
            source
                .as_ref()
                .map_or_else(|| from.int().unwrap().value_of(bits) as f64, |it| it.value(bits))
        };
        let inputs = Vec::from_iter(0..=from.mask());
        Engines::new(from, to.into(), &chip)
            .check(&inputs, |x, rounding, overflow| line.rounded(value(x), rounding, overflow));
    });
}

#[test]
fn every_narrow_float_rounds_to_integers_exactly() {
    let pairs =
        Vec::from_iter(narrow_formats().flat_map(|from| [I8, U8, I32].map(|to| (from, to))));
    let chip = example_target("accelerator.toml");
    pairs.into_par_iter().for_each(|(from, to)| {
        let (line, inputs) = (Line::of(from), Vec::from_iter(0..=from.bits_type().mask()));
        Engines::new(from.into(), to.into(), &chip).check(&inputs, |bits, rounding, _| {
            let x = line.value(bits);
            let is_away =
                rounding != Rounding::TiesToEven && goes_away(x, x.abs().fract(), false, rounding);
            to.saturate((x.trunc() + if is_away { x.signum() } else { 0.0 }) as i128)
        });
    });
}

#[test]
fn wide_floats_round_exactly_around_each_value_and_tie() {
    narrow_formats()
        .flat_map(|to| [(F32, to), (F64, to)])
        .collect::<Vec<_>>()
        .into_par_iter()
        .for_each(|(from, to)| {
            let line = Line::of(to);
            let points = line
                .values
                .windows(2)
                .step_by(if to.size() == 2 { 29 } else { 1 })
                .chain(line.values.windows(2).last());
            let points = points
                .flat_map(|it| [it[0], it[0].midpoint(it[1]), it[1], it[1] / 2f64.powi(33)])
                .chain([f64::MAX, 0.0]);
            let bits = |x: f64| if from == F32 { (x as f32).to_bits().into() } else { x.to_bits() };
            let near =
                points.flat_map(|x| [-1, 0, 1].map(|step| bits(x).saturating_add_signed(step)));
            let inputs = Vec::from_iter(near.flat_map(|it| [it, it | from.sign_mask()]));
            let value = |x: u64| {
                if from == F32 { f32::from_bits(x as u32).into() } else { f64::from_bits(x) }
            };
            let engines = Engines::new(from.into(), to.into(), &Target::host());
            engines
                .check(&inputs, |x, rounding, overflow| line.rounded(value(x), rounding, overflow));
        });
}

#[test]
fn wide_integers_round_to_wide_floats_exactly() {
    for (from, to) in [U32, I32, U64, I64].into_iter().flat_map(|from| [(from, F32), (from, F64)]) {
        let mut inputs = samebits::check::generate::Inputs::new(1);
        let inputs = Vec::from_iter((0..4000).map(|_| inputs.bits(from)));
        Engines::new(from.into(), to.into(), &Target::host()).check(
            &inputs,
            |bits, rounding, _| {
                let x = from.value_of(bits);
                let step =
                    1i128 << (128 - x.abs().leading_zeros()).saturating_sub(to.significand_bits());
                let (whole, fraction) = (x.abs() / step, (x.abs() % step) as f64 / step as f64);
                let rounded = (whole
                    + i128::from(goes_away(x as f64, fraction, whole % 2 == 1, rounding)))
                    * step
                    * x.signum();
                if to == F32 {
                    (rounded as f32).to_bits().into()
                } else {
                    (rounded as f64).to_bits()
                }
            },
        );
    }
}

#[test]
#[ignore = "takes a minute in a release build"]
fn fp4_is_exact_on_every_f32() {
    let (line, graph) = (Line::of(F4E2M1FN), Graph::new("cast"));
    let source = graph.finish(&[graph.param("x", F32).cast(F4E2M1FN)]).unwrap();
    let node = source.nodes().next_back().unwrap().1;
    let engines = [&source, &Target::host().lower(&source).unwrap()]
        .map(|it| Bulk::new(it, &Machine::default()).unwrap());
    let exact =
        |x: u32| line.rounded(f32::from_bits(x).into(), Rounding::TiesToEven, Overflow::Plain);
    (0..1u32 << 20).into_par_iter().for_each_with(engines, |engines, block| {
        let inputs = Vec::from_iter(block << 12..=block << 12 | 0xfff);
        // Rounding is monotonic, so the ends of a block settle what lies between them.
        let wanted = match (exact(inputs[0]), exact(inputs[0xfff])) {
            (first, last) if first == last => vec![first; inputs.len()],
            _ => Vec::from_iter(inputs.iter().map(|&x| exact(x))),
        };
        let mut env = Machine::default().environment(&source);
        let mut got = Vec::from_iter(
            inputs.iter().map(|&x| node.evaluate([x.into(), 0, 0], &mut env).unwrap()),
        );
        assert!(got == wanted, "block {block:#x}");
        for engine in engines {
            got.fill(u64::MAX);
            engine.run(&[inputs[..].into()], &mut [got[..].as_mut().into()]).unwrap();
            assert!(got == wanted, "block {block:#x}");
        }
    });
}

#[test]
fn arithmetic_on_the_mx_formats_is_the_exact_result_rounded_once() {
    type Exact = fn(f64, f64) -> f64;
    let ops: [(&str, Exact); 8] = [
        ("x + y", |x, y| x + y),
        ("x - y", |x, y| x - y),
        ("x * y", |x, y| x * y),
        ("x / y", |x, y| x / y),
        ("fma(x, y, x)", |x, y| x.mul_add(y, x)),
        ("sqrt(x)", |x, _| x.sqrt()),
        ("ceil(x)", |x, _| x.ceil()),
        ("select(x < y, x * 1.0, y * 1.0)", |x, y| if x < y { x } else { y }),
    ];
    let [xs, ys]: [Vec<u64>; 2] =
        <(Vec<_>, Vec<_>)>::from_iter((0..1u64 << 16).map(|it| (it >> 8, it & 255))).into();
    for (format, (body, exact)) in
        narrow_formats().filter(|it| it.is_microscaling()).flat_map(|it| ops.map(|op| (it, op)))
    {
        let (line, source) = (
            Line::of(format),
            kernel(&format!("fn f(x: {format}, y: {format}) -> {format} {{ return {body} }}")),
        );
        let wanted = Vec::from_iter(xs.iter().zip(&ys).map(|(&x, &y)| {
            line.rounded(exact(line.value(x), line.value(y)), Rounding::TiesToEven, Overflow::Plain)
        }));
        for kernel in [
            example_target("accelerator.toml").lower(&source).unwrap(),
            Target::host().lower(&source).unwrap(),
            source.clone(),
        ] {
            let mut got = vec![0; xs.len()];
            Bulk::new(&kernel, &Machine::default())
                .unwrap()
                .run(&[xs[..].into(), ys[..].into()], &mut [got[..].as_mut().into()])
                .unwrap();
            assert_eq!(got.iter().zip(&wanted).position(|(a, b)| a != b), None, "{kernel}");
            assert_same((&source, &Machine::default()), (&kernel, &Machine::default()), 300);
        }
    }
}

#[test]
fn math_on_fp4_and_fp6_is_correctly_rounded() {
    use samebits::check::sweep::Sweep;
    MathFunction::ALL.par_iter().for_each(|function| {
        for format in [F4E2M1FN, F6E2M3FN, F6E3M2FN] {
            let (op, graph) = (function.op(), Graph::new("f"));
            let params = Vec::from_iter(
                ["x", "y"][..op.arity()].iter().map(|name| graph.param(*name, format)),
            );
            let source = graph.finish(&[graph.try_apply(op, &params).unwrap()]).unwrap();
            for kernel in [Target::host().lower(&source).unwrap(), source] {
                let report = Sweep::new(op.name().parse().unwrap())
                    .with_correct_rounding(true)
                    .kernel(&kernel, &Machine::default())
                    .unwrap();
                assert!(report.is_exhaustive() && report.holds(), "{op}: {report}");
            }
        }
    });
}

#[test]
fn the_example_quantises_blocks_as_the_specification_says() {
    let module = samebits::text::parse(
        &std::fs::read_to_string(workspace().join("examples/mx.sb")).unwrap(),
    )
    .unwrap();
    let mut inputs = samebits::check::generate::Inputs::new(5);
    for (name, format, top) in [("fp4", F4E2M1FN, 2), ("fp6", F6E3M2FN, 4), ("fp8", F8E4M3FN, 8)] {
        let (line, run) = (Line::of(format), |stem: &str, arguments: &[Argument]| {
            call(module.kernel(&format!("{stem}_{name}")).unwrap(), &Machine::default(), arguments)
                .unwrap()
                .results()
                .to_vec()
        });
        for _ in 0..200 {
            let peak = f32::from_bits(inputs.bits(F32) as u32);
            let block = Vec::from_iter(
                (0..32).map(|index| peak * (1.0 - index as f32 / 17.0).powi(index % 4)),
            );
            let value = Value::from_bits(F32, block.iter().map(|it| it.to_bits().into()))
                .with_lengths(&[1, 32])
                .unwrap();
            let results = run("quantise", &[value.into()]);
            if !peak.is_finite() {
                assert_eq!(Vec::from_iter(results[0].bits()), [255]);
                continue;
            }
            let exponent = ((f64::from(peak).abs().to_bits() >> 52) as i32 - 1023 - top).max(-127);
            let scale = 2f64.powi(exponent);
            let elements = Vec::from_iter(block.iter().map(|&it| {
                line.rounded(f64::from(it) / scale, Rounding::TiesToEven, Overflow::Saturate)
            }));
            assert_eq!(
                results.iter().flat_map(Value::bits).collect::<Vec<_>>(),
                [&[(exponent + 127) as u64], &elements[..]].concat()
            );
            let restored = run("restore", &Vec::from_iter(results.into_iter().map(Argument::from)));
            assert!(restored[0].bits().eq(
                elements.iter().map(|&it| u64::from(((line.value(it) * scale) as f32).to_bits()))
            ));
        }
    }
}
