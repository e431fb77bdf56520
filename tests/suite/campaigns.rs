//! Shards add up to the whole, and saved reports stay readable.

use samebits::check::campaign::{Findings, Shard, ShardReport, merge};
use samebits::check::oracle::Function;
use samebits::check::sweep::{Sweep, SweepReport};
use samebits::check::verify::{Depth, Verification};
use samebits::interp::Machine;
use samebits::target::Target;

use crate::common::{kernel, workspace};

/// Each shard's report, after being saved and read.
fn in_shards<F: Into<Findings>>(count: u32, run: impl Fn(Shard) -> F) -> Vec<(u32, ShardReport)> {
    let saved = |index| {
        let shard = Shard::new(index, count).unwrap();
        let json = ShardReport::new(shard, run(shard)).to_json();
        (index, ShardReport::from_json(json.as_bytes()).unwrap())
    };
    (1..=count).rev().map(saved).collect()
}

#[track_caller]
fn assert_shards_add_up(sweep: Sweep<'_>, run: impl Fn(Sweep<'_>) -> SweepReport) {
    let sweep = sweep.with_profile(true);
    let whole = ShardReport::new(Shard::WHOLE, run(sweep));
    assert_eq!(merge(in_shards(5, |shard| run(sweep.with_shard(shard)))).unwrap(), whole);
}

#[test]
fn the_shards_of_any_sweep_add_up_to_the_whole() {
    for (sweep, source) in [
        (Sweep::new(Function::Log2).with_range(0.98..=1.02), "(x: f32) -> f32 { return log2(x) }"),
        (Sweep::new(Function::Exp).with_range(-1e-40..=1e-40), "(x: f32) -> f32 { return exp(x) }"),
        // With one input, most shards are empty.
        (Sweep::new(Function::Sin).with_range(2.0..=2.0), "(x: f32) -> f32 { return sin(x) }"),
        (Sweep::new(Function::Sin), "(x: bf16) -> bf16 { return sin(x) }"),
        (Sweep::new(Function::Log), "(x: f16) -> f16 { return x }"),
        (
            Sweep::new(Function::Exp).with_samples(70_000).with_seed(5),
            "(x: f64) -> f64 { return exp(x) }",
        ),
        (Sweep::new(Function::Pow), "(x: f8e5m2, y: f8e5m2) -> f8e5m2 { return pow(x, y) }"),
    ] {
        let lowered = Target::minimal().lower(&kernel(&format!("fn f{source}"))).unwrap();
        assert_shards_add_up(sweep, |sweep| sweep.kernel(&lowered, &Machine::default()).unwrap());
    }
    let powers = Sweep::new(Function::Pow).with_range(0.5..=3.0).with_samples(40_000);
    assert_shards_add_up(powers, |sweep| sweep.binary(f32::powf).unwrap());
}

#[test]
fn a_shard_reports_its_own_worst_case_and_never_claims_to_be_exhaustive() {
    // Every input is 1 ulp off, but for one stretch that is much worse.
    let flawed = |x: f32| {
        let is_worse = (0x3f80_8000..0x3f80_8400).contains(&x.to_bits());
        f32::from_bits(x.sqrt().to_bits() + if is_worse { 100 } else { 1 })
    };
    let sweep = Sweep::new(Function::Sqrt).with_range(1.0..=1.01).with_bound(2.0);
    let run = |index| sweep.with_shard(Shard::new(index, 4).unwrap()).unary(flawed).unwrap();
    let reports = [1, 2, 3, 4].map(run);
    assert!(reports.iter().all(|report| report.max_ulp() > 1.4 && !report.is_exhaustive()));
    assert_eq!(reports.iter().filter(|report| !report.holds()).count(), 1);
}

#[test]
fn the_shards_of_a_verification_add_up_to_the_whole() {
    // The first has claims that are dealt whole, and the second one that is split by input.
    for verification in [
        Verification::new(Depth::Quick).only("tanh f8"),
        Verification::new(Depth::Standard).only("faithful exp2 f64 on minimal"),
    ] {
        let whole = ShardReport::new(Shard::WHOLE, verification.run().unwrap());
        let shards = in_shards(3, |shard| verification.with_shard(shard).run().unwrap());
        assert_eq!(merge(shards).unwrap(), whole);
    }
}

#[test]
fn a_broken_claim_or_an_unsound_rule_in_one_shard_fails_the_whole() {
    let run =
        |shard| Verification::new(Depth::Quick).only(" sqrt f16").with_shard(shard).run().unwrap();
    let damage = |change: fn(&mut serde_json::Value)| {
        let mut shards = in_shards(2, run);
        for (index, report) in &mut shards {
            let mut json = serde_json::from_str::<serde_json::Value>(&report.to_json()).unwrap();
            json["job"]["total_rules"] = 2.into();
            json["results"]["rules"] = serde_json::json!([
                { "number": *index - 1, "rule": "x + 0 => x", "instances": 1, "cases": 1 }
            ]);
            if *index == 1 {
                change(&mut json["results"]);
            }
            *report = ShardReport::from_json(json.to_string().as_bytes()).unwrap();
        }
        let whole = merge(shards).unwrap();
        (whole.findings().holds(), whole.to_string())
    };
    assert!(damage(|_| {}).0);
    let (holds, text) =
        damage(|all| all["claims"][0]["sweep"]["results"]["correctly_rounded"] = 9.into());
    assert!(!holds && text.contains("BROKEN: correct sqrt f16 on minimal"), "{text}");
    let (holds, text) = damage(|all| all["rules"][0]["counterexample"] = "at -0".into());
    assert!(!holds && text.contains("UNSOUND: x + 0 => x\nat -0"), "{text}");
}

/// The example in the manual, which is of version 1.
fn documented_report() -> String {
    let page = std::fs::read_to_string(workspace().join("docs/campaigns.md")).unwrap();
    page.split("```").find_map(|block| block.strip_prefix("json")).unwrap().to_owned()
}

#[test]
fn a_report_of_version_1_is_read_and_written_as_the_manual_shows() {
    let json = documented_report();
    let report = ShardReport::from_json(json.as_bytes()).unwrap();
    let [shown, written] = [&json, &report.to_json()]
        .map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    assert_eq!(shown, written);
    let grown = json.replace("\"seed\"", "\"later\": [], \"seed\"");
    assert_eq!(ShardReport::from_json(grown.as_bytes()).unwrap(), report);
}

#[test]
fn a_damaged_report_is_refused_or_read_and_never_panics() {
    let sweep = Sweep::new(Function::Sqrt).with_range(1.0..=1.0).with_profile(true);
    let json = ShardReport::new(Shard::WHOLE, sweep.unary(|x: f32| x * 2.0).unwrap()).to_json();
    let lines: Vec<&str> = json.lines().filter(|line| line.trim() != "null,").collect();
    let mut read = 0;
    for (place, line) in lines.iter().enumerate() {
        let key = line.split_once(": ").map_or(String::new(), |(key, _)| format!("{key}: "));
        let comma = if line.ends_with(',') { "," } else { "" };
        for value in ["null", "[]", "-1e308", "1e308", "18446744073709551615", "\"inf\"", "\"f16\""]
        {
            let line = format!("{key}{value}{comma}");
            let damaged = [&lines[..place], &[&line], &lines[place + 1..]].concat().concat();
            let Ok(report) = ShardReport::from_json(damaged.as_bytes()) else { continue };
            let Findings::Sweep(sweep) = report.findings() else { unreachable!() };
            assert!(
                sweep.plot().unwrap().contains("</svg>") && report.to_string().contains("bound")
            );
            read += 1;
        }
    }
    assert!(read > 20);
}
