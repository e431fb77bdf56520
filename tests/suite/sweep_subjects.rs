//! Sweeps of closures, within ranges, against a user's oracle and by a user's metric, and their plots.

use samebits::check::campaign::{Shard, ShardReport};
use samebits::check::oracle::{Comparison, Function, Metric, Oracle};
use samebits::check::sweep::{Sweep, SweepReport};
use samebits::fpenv::DenormalMode;
use samebits::interp::Machine;

use crate::common::kernel;

fn floats(low: f32, high: f32) -> impl Iterator<Item = f32> {
    (low.to_bits()..=high.to_bits()).map(f32::from_bits)
}

#[test]
fn a_range_has_its_ends_and_both_zeros_and_meets_a_kernels_bounds() {
    let count = |range, source: &str| {
        let kernel = kernel(&format!("fn f(x: {source} {{ return x }}"));
        let report =
            Sweep::new(Function::Sin).with_range(range).kernel(&kernel, &Machine::default());
        report.map(|report| report.inputs()).map_err(|error| error.to_string())
    };
    assert_eq!(count(1.0..=2.0, "f16) -> f16"), Ok(1025));
    assert_eq!(count(0.0..=0.0, "f16) -> f16"), Ok(2));
    assert_eq!(count(0.0..=2.0, "f16 in [1, 4]) -> f16"), Ok(1025));
    assert_eq!(count(f64::NEG_INFINITY..=1e9, "f8e4m3fn) -> f8e4m3fn"), Ok(254));
    assert_eq!(count(-1e9..=1e9, "f8e5m2fnuz) -> f8e5m2fnuz"), Ok(255));
    let refusal = "no input within [1.0, 4.0] is from 5.0 to 6.0";
    assert_eq!(count(5.0..=6.0, "f16 in [1, 4]) -> f16"), Err(refusal.into()));
}

/// Division is correctly rounded, and `fma` gives its remainder exactly.
struct Quotient {
    has_rest: bool,
}

impl Oracle for Quotient {
    fn name(&self) -> &str {
        "div"
    }

    fn arity(&self) -> usize {
        2
    }

    fn value(&self, arguments: &[f64]) -> f64 {
        arguments[0] / arguments[1]
    }

    fn rest(&self, arguments: &[f64], value: f64) -> f64 {
        if self.has_rest {
            (-value).mul_add(arguments[1], arguments[0]) / arguments[1]
        } else {
            0.0
        }
    }
}

#[test]
fn a_users_oracle_measures_fractions_of_an_ulp_in_f64() {
    for sign in [1.0, -1.0] {
        // A third is 0x1.555…, which is a third of a last place beyond the nearest f64.
        let third = Sweep::against(&Quotient { has_rest: true })
            .with_range(sign..=sign)
            .with_second_range(3.0..=3.0);
        let error = |step: i64| {
            let divide =
                |x: f64, y: f64| f64::from_bits((x / y).to_bits().wrapping_add_signed(step));
            third.binary(divide).unwrap().max_ulp_text()
        };
        assert_eq!([-1, 0, 1].map(error), ["1.3333", "0.3333", "0.6667"]);
    }
    let everywhere = Sweep::against(&Quotient { has_rest: false }).with_samples(50_000);
    let report = everywhere.binary(|x: f32, y| x / y).unwrap();
    assert!(report.correct() == report.inputs() && report.against() == "div", "{report}");
    assert!(!everywhere.binary(|x: f32, y| x * y.recip()).unwrap().is_faithful());
    assert!(everywhere.unary(f32::recip).is_err());
}

struct Cosine;

impl Oracle for Cosine {
    fn name(&self) -> &str {
        "cos"
    }

    fn value(&self, arguments: &[f64]) -> f64 {
        arguments[0].cos()
    }
}

#[test]
fn a_users_oracle_agrees_with_ours_on_every_f16() {
    let source = kernel("fn f(x: f16) -> f16 { return cos(x) + 0x1p-12 }");
    let [own, ours] = [Sweep::against(&Cosine), Sweep::new(Function::Cos)]
        .map(|sweep| sweep.kernel(&source, &Machine::default()).unwrap().to_string());
    assert_eq!(own, ours);
}

struct Absolute;

impl Metric for Absolute {
    fn unit(&self) -> &str {
        "<&> away"
    }

    fn error(&self, comparison: &Comparison) -> f64 {
        comparison.true_value() - comparison.result().to_f64()
    }
}

#[test]
fn a_users_metric_picks_the_worst_case_and_is_what_the_bound_is_for() {
    let (rough, high) = (|x: f32| x - 1.0 + 1e-6, 1.03125);
    let sweep = Sweep::new(Function::Log).with_range(1.0..=high.into());
    let report = sweep.with_metric(&Absolute).with_bound(1e-3).unary(rough).unwrap();
    let wanted =
        floats(1.0, high).map(|x| f64::from(rough(x)) - f64::from(x).ln()).fold(0.0, f64::max);
    assert!((report.max_error() - wanted).abs() < 1e-15 && report.holds());
    assert!(report.worst().unwrap().arguments()[0].to_f64() > 1.03);
    assert!(!sweep.with_metric(&Absolute).with_bound(1e-4).unary(rough).unwrap().holds());
    // In ulps the worst case is at 1, where the logarithm must be 0.
    assert_eq!(report.max_ulp(), f64::INFINITY);

    let specials = Sweep::new(Function::Log).with_samples(10).with_metric(&Absolute);
    assert!(specials.unary(|x: f64| x.ln() + 0.0).unwrap().max_error() < 1e-12);
    assert_eq!(specials.unary(|x: f64| x.abs().ln() + 0.0).unwrap().max_error(), f64::INFINITY);
}

fn profile(report: SweepReport) -> Vec<f64> {
    let json = ShardReport::new(Shard::WHOLE, report).to_json();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    json["results"]["profile"].as_array().unwrap().iter().map(|x| x.as_f64().unwrap()).collect()
}

#[test]
fn a_profile_has_the_largest_error_of_each_stretch_and_changes_no_figure() {
    // Its error rises and falls, so most stretches are far below the worst.
    let wavy = |x: f32| f32::from_bits(x.sqrt().to_bits() + (x.to_bits() >> 14) % 9);
    let (low, high) = (1.0f32, 1.4);
    let mut wanted = vec![0.0f64; 512];
    for x in floats(low, high) {
        let stretch = (f64::from(x - low) / f64::from(high - low) * 512.0) as usize;
        let error = Function::Sqrt.error(&[x.into()], wavy(x).to_bits().into(), DenormalMode::IEEE);
        wanted[stretch.min(511)] = wanted[stretch.min(511)].max(error.unwrap().ulps());
    }
    let sweep = Sweep::new(Function::Sqrt).with_range(low.into()..=high.into());
    let [plain, profiled] = [false, true].map(|on| sweep.with_profile(on).unary(wavy).unwrap());
    assert!(plain.to_string() == profiled.to_string() && plain.plot().is_none());
    assert_eq!(profile(profiled), wanted);
}

#[test]
fn a_plot_marks_what_breaks_the_bound_and_keeps_names_as_text() {
    let sweep = Sweep::new(Function::Sqrt)
        .with_range(1.0..=1.01)
        .with_profile(true)
        .with_label("</text><a>\0");
    let bars = |svg: &str| {
        ["#0969DA", "#CF222E"].map(|colour| svg.matches(&format!("fill=\"{colour}\"")).count())
    };
    let flawed = |x: f32| if x == 1.005 { f32::NAN } else { x.sqrt() };
    assert_eq!(bars(&sweep.unary(f32::sqrt).unwrap().plot().unwrap()), [512, 0]);
    assert_eq!(bars(&sweep.unary(flawed).unwrap().plot().unwrap()), [511, 1]);

    let svg = sweep.with_metric(&Absolute).unary(flawed).unwrap().plot().unwrap();
    assert!(svg.contains("&lt;/text&gt;&lt;a&gt;") && svg.contains("&lt;&amp;&gt; away"));
    assert!(!svg.contains("<a>") && !svg.contains('\0'));
}
