//! `samebits sweep --lib PATH --all`.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::check::oracle::Function;
use crate::check::sweep::{LibraryFunction, Sweep};
use crate::types::{BF16, F16, F32, ScalarFloatMode};

/// Prints a row for each function of ours that `library` has in one of `formats`, and says whether all hold the bound.
pub fn run<'a>(
    library: &Path,
    formats: &[ScalarFloatMode],
    time_limit: Duration,
    sweep: impl Fn(Function) -> Sweep<'a>,
    out: &mut impl Write,
) -> Result<bool> {
    let (mut found, mut refusal) = (Vec::new(), None);
    for (&function, &format) in
        Function::ALL.iter().flat_map(|it| formats.iter().map(move |format| (it, format)))
    {
        let suffix = match format {
            F32 => "f",
            F16 => "f16",
            BF16 => "_bf16",
            _ => "",
        };
        let symbol = format!("{function}{suffix}");
        match LibraryFunction::load_with_time_limit(
            library,
            &symbol,
            format,
            function.arity(),
            time_limit,
        ) {
            Ok(loaded) => found.push((symbol, function, loaded)),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    if let Some(error) = refusal.filter(|_| found.is_empty()) {
        bail!("found no math function in {}; for example, {error}", library.display());
    }

    let mut row = |[a, b, c, d, e, f, g]: [&str; 7]| {
        writeln!(out, "{a:10} {b:>21} {c:>10} {d:>12} {e:>14}  {f:7} {g}")
    };
    row(["function", "inputs", "correct", "largest ulp", "wrong special", "bound", "worst input"])?;
    let mut broken = 0;
    for (symbol, function, loaded) in &found {
        let report = sweep(*function).library(loaded);
        broken += usize::from(!report.as_ref().is_ok_and(|it| it.holds()));
        match report {
            Ok(report) => row([
                symbol,
                &format!("{} {}", report.inputs(), report.coverage()),
                &report.correct_share_text(),
                &report.max_finite_ulp_text(),
                &report.wrong_specials().to_string(),
                if report.holds() { "holds" } else { "BROKEN" },
                &report
                    .worst_finite()
                    .or(report.worst())
                    .map(|it| it.arguments_text())
                    .unwrap_or_default(),
            ])?,
            Err(error) => row([symbol, "-", "-", "-", "-", "FAILED", &error.to_string()])?,
        }
    }
    writeln!(out, "\n{} of {} functions hold the bound", found.len() - broken, found.len())?;
    Ok(broken == 0)
}
