//! Runs the file tests on every platform.

use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use samebits::check::cross::{Platform, Specimen, Suite};
use samebits::check::file_test::FileTest;

#[derive(clap::Args)]
pub struct Options {
    /// Only the platforms whose name has this in it, such as `s390x` or `LLVM 19`. It may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
}

fn file_tests() -> Result<Vec<Specimen>> {
    let mut paths: Vec<_> = fs::read_dir(crate::workspace().join("tests/files"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    paths.sort();
    let mut specimens = Vec::new();
    for path in paths {
        let test = FileTest::parse(&samebits::text::decode(&fs::read(&path)?)?)
            .with_context(|| path.display().to_string())?;
        specimens.extend(Specimen::all_of(&test));
    }
    Ok(specimens)
}

pub fn run(options: &Options) -> Result<bool> {
    let specimens = file_tests()?;
    let (count, suite) = (specimens.len(), Suite::new(specimens).as_lowered());
    let (mut platforms, has) =
        (Platform::matrix(), |it: &Platform, text: &str| it.to_string().contains(text));
    for text in &options.only {
        ensure!(platforms.iter().any(|it| has(it, text)), "no platform has `{text}` in its name");
    }
    platforms.retain(|it| options.only.is_empty() || options.only.iter().any(|text| has(it, text)));
    let passes = |platform: &Platform| match platform.run(&suite) {
        Ok(report) => {
            // Only a strict kernel, whose flags cannot be kept, may be left out.
            let unexpected = report.refusals.iter().filter(|why| !why.contains("`strict`"));
            let differences: String =
                report.differences.iter().chain(unexpected).map(|it| format!("\n{it}")).collect();
            let verdict = if differences.is_empty() { "same" } else { "DIFFERS" };
            say!(
                "{platform:24} {verdict:8} {:6} calls, {} strict kernels refused{differences}",
                report.calls,
                report.refusals.len()
            );
            differences.is_empty()
        }
        Err(error) => {
            say!("{platform:24} FAILED: {error}");
            false
        }
    };
    let failures = platforms.iter().par_bridge().filter(|platform| !passes(platform)).count();
    say!("\n{} kernels on {} platforms, of which {failures} failed.", count, platforms.len());
    Ok(failures == 0)
}
