//! Checks the product's claims, and prints what it measured.

use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use samebits_check::{Claim, Effort, Function, Report, check_rule};
use samebits_fpenv::DenormalMode;
use samebits_interp::Simd;
use samebits_target::Accuracy;

#[derive(clap::Args)]
pub struct Options {
    /// Sample f32 and the rules too, and finish in seconds
    #[arg(long, conflicts_with = "all")]
    quick: bool,
    /// Take every f32 of every function and accuracy, flushed too, and every pair of f16 for pow
    #[arg(long)]
    all: bool,
    /// With `--all`, do so under each of the eight flushing modes, not only under `preserve-sign`
    #[arg(long, requires = "all")]
    every_mode: bool,
    /// Only the claims whose name has this in it, such as `tanh f32` or `correct`, and no rules
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

type Measured = Vec<(Claim, Report)>;

/// The main job, which is interpreted.
fn is_main(claim: &Claim) -> bool {
    (claim.mode, claim.accuracy) == (DenormalMode::IEEE, Accuracy::Faithful)
        && matches!(claim.function, Function::Exp2 | Function::Log2 | Function::Sin)
}

impl Options {
    fn effort(&self, claim: &Claim) -> Effort {
        let is_usual = [DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN].contains(&claim.mode);
        let is_full = is_main(claim) || (self.all && (is_usual || self.every_mode));
        if is_full && !self.quick { Effort::Full } else { Effort::Quick }
    }

    fn measure(&self, modes: impl Iterator<Item = DenormalMode>) -> Result<Measured> {
        let measured = |claim: Claim| {
            let (bar, effort) = (progress_bar(&claim.to_string())?, self.effort(&claim));
            let progress = |done, total| {
                bar.set_length(total);
                bar.set_position(done);
            };
            let sweep = claim.sweep(effort).progress(&progress);
            let input_bits = claim.format.bit_size() as usize * claim.function.arity();
            let report = if effort == Effort::Full && input_bits == 32 && !is_main(&claim) {
                claim.compiled(sweep)?
            } else {
                claim.interpreted(sweep)?
            };
            finish(&bar);
            Ok((claim, report))
        };
        let text = self.only.as_deref().unwrap_or("");
        modes
            .flat_map(Claim::all)
            .filter(|claim| claim.to_string().contains(text))
            .map(measured)
            .collect()
    }
}

pub fn run(options: &Options) -> Result<bool> {
    let (effort, started) =
        (if options.quick { Effort::Quick } else { Effort::Full }, Instant::now());
    let plain = options.measure([DenormalMode::IEEE].into_iter())?;
    let flushing = options.measure(DenormalMode::DYNAMIC.concrete().filter(|&mode| {
        mode != DenormalMode::IEEE && (!options.quick || mode == DenormalMode::PRESERVE_SIGN)
    }))?;
    anyhow::ensure!(plain.len() + flushing.len() > 0, "no claim has that text in its name");
    print_table(&plain);
    print_flushing(&flushing);
    let are_rules_sound = options.only.is_some() || check_rules(effort)?;
    let broken: Vec<_> =
        plain.iter().chain(&flushing).filter(|(claim, report)| !claim.holds(report)).collect();
    for (claim, report) in &broken {
        println!("\nBROKEN: {claim}\n{report}");
    }
    let holds = broken.is_empty() && are_rules_sound;
    let verdict = if holds { "Every claim holds" } else { "A claim is broken" };
    let coverage = if options.quick {
        "f32, f64 and the rules were sampled"
    } else {
        "the tables say what was sampled"
    };
    println!(
        "\n{verdict}; {coverage}. It took {:.0} s with {}.",
        started.elapsed().as_secs_f64(),
        Simd::best()
    );
    Ok(holds)
}

fn progress_bar(label: &str) -> Result<ProgressBar> {
    Ok(ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{msg:32} {wide_bar} {percent:>3}% {eta}")?)
        .with_message(label.to_owned()))
}

/// A bar shows only on a terminal, so whatever took a while leaves a line.
fn finish(bar: &ProgressBar) {
    bar.finish_and_clear();
    if bar.elapsed().as_secs() > 0 {
        eprintln!("{}: {:.1} s", bar.message(), bar.elapsed().as_secs_f64());
    }
}

fn print_row(
    [accuracy, function, format, target, inputs, coverage, error, share, worst]: [&str; 9],
) {
    println!(
        "{accuracy:8} {function:8} {format:10} {target:8} {inputs:>10} {coverage:10} {error:>8} {share:>9}  {worst}"
    );
}

fn print_report(claim: &Claim, report: &Report, note: &str) {
    print_row([
        &claim.accuracy.to_string(),
        claim.function.name(),
        claim.format.name(),
        claim.target.name(),
        &report.inputs().to_string(),
        report.coverage(),
        &report.max_ulp_text(),
        &report.correct_share_text(),
        &(report.worst().map(|worst| worst.arguments_text()).unwrap_or_default() + note),
    ]);
}

/// The first of the rows that are alike under `key` whose error is the largest.
fn worst_by<K: PartialEq>(
    measured: &Measured,
    key: impl Fn(&Claim, &Report) -> K,
) -> Vec<&(Claim, Report)> {
    let mut worst: Vec<&(Claim, Report)> = Vec::new();
    for pair @ (claim, report) in measured {
        match worst.iter_mut().find(|other| key(&other.0, &other.1) == key(claim, report)) {
            Some(row) if report.max_ulp() > row.1.max_ulp() => *row = pair,
            Some(_) => {}
            None => worst.push(pair),
        }
    }
    worst
}

/// The narrow formats count as one.
fn kind(claim: &Claim, report: &Report) -> impl PartialEq + use<> {
    (claim.accuracy, claim.function, claim.format.size().max(2), report.is_exhaustive())
}

fn print_table(measured: &Measured) {
    println!("Of the narrow formats, a row shows the worst on either target.\n");
    print_row([
        "accuracy",
        "function",
        "type",
        "target",
        "inputs",
        "",
        "max ulp",
        "nearest",
        "worst input",
    ]);
    let key = |claim: &Claim, report: &Report| {
        (kind(claim, report), (claim.format.size() > 2).then(|| claim.target.name().to_owned()))
    };
    worst_by(measured, key).iter().for_each(|(claim, report)| print_report(claim, report, ""));
}

fn print_flushing(measured: &Measured) {
    println!("\nUnder flushing, the worst of both targets and every mode tried");
    for (claim, report) in worst_by(measured, kind) {
        print_report(claim, report, &format!(" under {}", claim.mode));
    }
}

fn check_rules(effort: Effort) -> Result<bool> {
    let (rules, bar) = (samebits_opt::rules().rules(), progress_bar("rules")?);
    let (mut instances, mut cases, mut is_sound) = (0, 0, true);
    bar.set_length(rules.len() as u64);
    for rule in rules {
        let report = check_rule(rule, effort)?;

        (instances, cases) = (instances + report.instances, cases + report.cases);
        if let Some(counterexample) = report.counterexample {
            bar.suspend(|| println!("\nUNSOUND: {rule}\n{counterexample}"));
            is_sound = false;
        }
        bar.inc(1);
    }
    finish(&bar);
    let coverage = if effort == Effort::Quick {
        "sampled"
    } else {
        "exhaustive on 8-bit types and on each 16-bit operand, else sampled"
    };
    println!(
        "\n{} rules on {instances} choices of types, under all 16 mode pairs: {cases} cases, {coverage}",
        rules.len()
    );
    Ok(is_sound)
}
