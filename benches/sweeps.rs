//! The three exhaustive f32 sweeps, beside a scalar C loop on the same cores.

use std::process::Command;

use anyhow::{Result, ensure};
use samebits::check::oracle::Function;
use samebits::check::verify::{Claim, Effort};
use samebits::fpenv::DenormalMode;
use samebits::interp::Simd;
use samebits::math::Accuracy;
use samebits::types::F32;
use samebits_benches::{baseline, output_of, timed};

fn main() -> Result<()> {
    let (folder, cores) = (tempfile::tempdir()?, std::thread::available_parallelism()?);
    let program = folder.path().join("sweep");
    output_of(
        Command::new("cc")
            .args(["-O2", "-pthread", "-o"])
            .arg(&program)
            .arg(baseline("sweep.c"))
            .arg("-lm"),
        "gcc",
    )?;

    println!(
        "All 2^32 inputs, in seconds, on {cores} cores with {}\n{:8} {:>8} {:>8} {:>8}",
        Simd::best(),
        "",
        "C loop",
        "minimal",
        "host"
    );
    let mut totals = [0.0; 3];
    for function in [Function::Exp2, Function::Log2, Function::Sin] {
        let mut row = vec![
            timed(|| {
                output_of(Command::new(&program).arg(function.name()).arg(cores.to_string()), "gcc")
            })?
            .0,
        ];
        for claim in Claim::all(DenormalMode::IEEE).iter().filter(|claim| {
            (claim.function, claim.format, claim.accuracy) == (function, F32, Accuracy::Faithful)
        }) {
            let (seconds, report) = timed(|| Ok(claim.interpreted(claim.sweep(Effort::Full))?))?;
            ensure!(report.is_exhaustive() && report.is_faithful(), "{report}");
            row.push(seconds);
        }
        println!("{function:8} {:8.1} {:8.1} {:8.1}", row[0], row[1], row[2]);
        totals.iter_mut().zip(row).for_each(|(total, seconds)| *total += seconds);
    }
    let [c, minimal, host] = totals;
    println!(
        "{:8} {c:8.1} {minimal:8.1} {host:8.1}\n{:8} {:8} {:8.2} {:8.2}",
        "total",
        "ratio",
        "",
        minimal / c,
        host / c
    );
    Ok(())
}
