//! Checks the product's claims, and prints what it measured.

use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use samebits_check::{Accuracy, Effort, Report};
use samebits_interp::{Simd, Value};

#[derive(clap::Args)]
pub struct Options {
    /// Sample f32 too, and finish in seconds
    #[arg(long)]
    quick: bool,
}

pub fn run(options: &Options) -> Result<bool> {
    let (effort, started) =
        (if options.quick { Effort::Quick } else { Effort::Full }, Instant::now());
    let mut measured: Vec<(Accuracy, Report)> = Vec::new();
    for claim in Accuracy::claims() {
        let label = format!("{} {} on {}", claim.function, claim.format, claim.target.name());
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{msg:32} {wide_bar} {percent:>3}% {eta}")?)
            .with_message(label.clone());
        let report = claim.measure(effort, &|done, total| {
            bar.set_length(total);
            bar.set_position(done);
        })?;
        bar.finish_and_clear();
        if bar.elapsed().as_secs() > 0 {
            eprintln!("{label}: {:.1} s", bar.elapsed().as_secs_f64());
        }
        measured.push((claim, report));
    }
    print_table(&measured);

    let broken: Vec<_> = measured.iter().filter(|(_, report)| !report.is_faithful()).collect();
    for (claim, report) in &broken {
        println!(
            "\nBROKEN: {} {} on {}\n{report}",
            claim.function,
            claim.format,
            claim.target.name()
        );
    }
    let verdict =
        if broken.is_empty() { "Every result is under 1 ulp" } else { "A bound is broken" };
    let coverage = if options.quick { "f32 and f64 were sampled" } else { "f64 was sampled" };
    println!(
        "\n{verdict}; {coverage}. It took {:.0} s with {}.",
        started.elapsed().as_secs_f64(),
        Simd::best()
    );
    Ok(broken.is_empty())
}

fn print_table(measured: &[(Accuracy, Report)]) {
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
        let worst =
            report.worst().map_or(String::new(), |worst| format!("{:x}", Value::from(worst.input)));
        let (function, format, inputs) =
            (claim.function.name(), claim.format.name(), report.inputs().to_string());
        row([
            function,
            format,
            claim.target.name(),
            &inputs,
            report.coverage(),
            &report.max_ulp_text(),
            &worst,
            &report.correct_share_text(),
        ]);
    }
}
