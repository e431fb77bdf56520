//! Checks the product's claims, and prints what it measured.

use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use samebits_check::{Accuracy, Effort, Function, Report, check_rule};
use samebits_fpenv::DenormalMode;
use samebits_interp::{Simd, Value};

#[derive(clap::Args)]
pub struct Options {
    /// Sample f32 and the rules too, and finish in seconds
    #[arg(long, conflicts_with = "all")]
    quick: bool,
    /// Take every f32 input of exp, log and cos too, and under each flushing mode; this is far slower
    #[arg(long)]
    all: bool,
}

type Measured = Vec<(Accuracy, Report)>;

pub fn run(options: &Options) -> Result<bool> {
    let (effort, started) =
        (if options.quick { Effort::Quick } else { Effort::Full }, Instant::now());
    let effort_for = |claim: &Accuracy| {
        let is_main = claim.mode == DenormalMode::IEEE
            && matches!(claim.function, Function::Exp2 | Function::Log2 | Function::Sin);
        if is_main || options.all { effort } else { Effort::Quick }
    };
    let plain = measure(Accuracy::claims(DenormalMode::IEEE), effort_for)?;
    let modes = DenormalMode::DYNAMIC.concrete().filter(|&mode| {
        mode != DenormalMode::IEEE && (!options.quick || mode == DenormalMode::PRESERVE_SIGN)
    });
    let flushing = measure(modes.flat_map(Accuracy::claims).collect(), effort_for)?;
    print_table(&plain);
    print_flushing(&flushing);
    let are_rules_sound = check_rules(effort)?;
    let broken: Vec<_> =
        plain.iter().chain(&flushing).filter(|(_, report)| !report.is_faithful()).collect();
    for (claim, report) in &broken {
        println!("\nBROKEN: {}\n{report}", label(claim));
    }
    let holds = broken.is_empty() && are_rules_sound;
    let verdict = if holds {
        "Every result is under 1 ulp, and no rule changed one"
    } else {
        "A claim is broken"
    };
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

fn label(claim: &Accuracy) -> String {
    let mode = if claim.mode == DenormalMode::IEEE {
        String::new()
    } else {
        format!(" under {}", claim.mode)
    };
    format!("{} {} on {}{mode}", claim.function, claim.format, claim.target.name())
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

fn measure(claims: Vec<Accuracy>, effort: impl Fn(&Accuracy) -> Effort) -> Result<Measured> {
    let measured = |claim: Accuracy| {
        let bar = progress_bar(&label(&claim))?;
        let report = claim.measure(effort(&claim), &|done, total| {
            bar.set_length(total);
            bar.set_position(done);
        })?;
        finish(&bar);
        Ok((claim, report))
    };
    claims.into_iter().map(measured).collect()
}

fn worst_input(report: &Report) -> String {
    report.worst().map_or(String::new(), |worst| format!("{:x}", Value::from(worst.input)))
}

fn print_table(measured: &Measured) {
    let row = |[function, format, target, inputs, coverage, error, worst, share]: [&str; 8]| {
        println!(
            "{function:8} {format:10} {target:8} {inputs:>10} {coverage:10} {error:>8}  {worst:18} {share:>17}"
        );
    };
    row([
        "function",
        "type",
        "target",
        "inputs",
        "",
        "max ulp",
        "worst input",
        "correctly rounded",
    ]);
    for (claim, report) in measured {
        let inputs = report.inputs().to_string();
        row([
            claim.function.name(),
            claim.format.name(),
            claim.target.name(),
            &inputs,
            report.coverage(),
            &report.max_ulp_text(),
            &worst_input(report),
            &report.correct_share_text(),
        ]);
    }
}

/// For each function and type, the worst over the targets and the flushing modes.
fn print_flushing(measured: &Measured) {
    println!("\nUnder flushing, the worst of both targets and every mode tried");
    let mut worst: Vec<&(Accuracy, Report)> = Vec::new();
    for pair @ (claim, report) in measured {
        match worst
            .iter_mut()
            .find(|(other, _)| (other.function, other.format) == (claim.function, claim.format))
        {
            Some(row) if report.max_ulp() > row.1.max_ulp() => *row = pair,
            Some(_) => {}
            None => worst.push(pair),
        }
    }
    for (claim, report) in worst {
        println!(
            "{:8} {:10} {:8} {:>10} {:10} {:>8}  {:18} {}",
            claim.function,
            claim.format,
            claim.target.name(),
            report.inputs(),
            report.coverage(),
            report.max_ulp_text(),
            worst_input(report),
            claim.mode
        );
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
