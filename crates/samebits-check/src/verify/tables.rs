//! How a verification is printed.

use std::fmt::{self, Formatter};

use samebits_fpenv::DenormalMode;
use samebits_graph::syntax::counted;
use samebits_target::Accuracy;
use samebits_types::ScalarFloatMode;

use super::report::Measurement;
use super::{Depth, VerifyReport};
use crate::shard::Part;

const HEADINGS: [&str; 9] =
    ["accuracy", "function", "type", "target", "inputs", "", "max ulp", "nearest", "worst input"];

fn write_row(
    f: &mut Formatter<'_>,
    [accuracy, function, format, target, inputs, coverage, error, share, worst]: [&str; 9],
) -> fmt::Result {
    writeln!(
        f,
        "{accuracy:8} {function:8} {format:10} {target:10} {inputs:>10} {coverage:10} {error:>8} {share:>9}  {worst}"
    )
}

fn write_measurement(f: &mut Formatter<'_>, row: &Measurement, note: &str) -> fmt::Result {
    let sweep = &row.sweep;
    let cells = [
        &row.accuracy.to_string(),
        sweep.against(),
        sweep.format().name(),
        &row.target,
        &sweep.inputs().to_string(),
        sweep.coverage(),
        &sweep.max_ulp_text(),
        &sweep.correct_share_text(),
        &(sweep.worst().map(|worst| worst.arguments_text()).unwrap_or_default() + note),
    ];
    write_row(f, cells)
}

/// The first of the rows that are alike under `key` whose error is the largest.
fn worst_by<'a, K: PartialEq>(
    rows: &[&'a Measurement],
    key: impl Fn(&'a Measurement) -> K,
) -> Vec<&'a Measurement> {
    let mut worst: Vec<&Measurement> = Vec::new();
    for &row in rows {
        match worst.iter_mut().find(|other| key(other) == key(row)) {
            Some(other) if row.sweep.max_ulp() > other.sweep.max_ulp() => *other = row,
            Some(_) => {}
            None => worst.push(row),
        }
    }
    worst
}

/// The narrow formats count as one.
fn kind(Measurement { accuracy, sweep, .. }: &Measurement) -> impl PartialEq {
    (accuracy, sweep.against(), sweep.format().size().max(2), sweep.coverage())
}

fn summary_cell(rows: &[&Measurement]) -> String {
    let [worst] = worst_by(rows, |_| ())[..] else { return "-".into() };
    let is_swept = |format| {
        rows.iter().any(|row| row.sweep.format() == format && row.sweep.coverage() == "exhaustive")
    };
    match () {
        () if !rows.iter().all(|row| row.holds()) => "BROKEN".into(),
        () if rows.iter().all(|row| is_swept(row.sweep.format())) => {
            worst.sweep.max_ulp_text() + "*"
        }
        () => worst.sweep.max_ulp_text(),
    }
}

impl VerifyReport {
    /// A row for each function, and a column for each accuracy and size of type.
    fn write_summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let claims = Vec::from_iter(&self.results.claims);
        let columns = [Accuracy::Correct, Accuracy::Faithful].map(|it| [(it, 4), (it, 8), (it, 2)]);
        let mut write_line = |first: &str, cells: &[String]| {
            let cells: String = cells.iter().map(|cell| format!("{cell:10}")).collect();
            writeln!(f, "{}", format!("{first:10}{cells}").trim_end())
        };
        write_line("max ulp", &["correct", "", "", "faithful"].map(String::from))?;
        write_line(
            "",
            &[["f32", "f64", "narrow"]; 2]
                .concat()
                .into_iter()
                .map(String::from)
                .collect::<Vec<_>>(),
        )?;
        for first in worst_by(&claims, |row| row.sweep.against()) {
            let cell = |&(accuracy, size): &(Accuracy, u32)| {
                let alike = claims.iter().filter(|row| {
                    (row.accuracy, row.sweep.against(), row.sweep.format().size().max(2))
                        == (accuracy, first.sweep.against(), size)
                });
                summary_cell(&Vec::from_iter(alike.copied()))
            };
            write_line(
                first.sweep.against(),
                &Vec::from_iter(columns.as_flattened().iter().map(cell)),
            )?;
        }
        writeln!(
            f,
            "\nA figure is the worst of the targets and denormal modes tried. One with a star is for"
        )?;
        write!(f, "every input of each type, on one target at least. The others are sampled.")
    }

    fn write_claims(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (plain, flushing): (Vec<_>, Vec<_>) =
            self.results.claims.iter().partition(|row| row.sweep.mode() == DenormalMode::IEEE);
        if self.results.claims.iter().any(|row| row.sweep.format().size() < 4) {
            writeln!(
                f,
                "Of the narrow formats, a row shows the worst of the types and targets tried.\n"
            )?;
        }
        write_row(f, HEADINGS)?;
        let by_target = |row| (kind(row), (row.sweep.format().size() > 2).then_some(&row.target));
        for row in worst_by(&plain, by_target) {
            write_measurement(f, row, "")?;
        }
        if !flushing.is_empty() {
            writeln!(f, "\nUnder flushing, the worst of the targets and modes tried")?;
        }
        for row in worst_by(&flushing, kind) {
            write_measurement(f, row, &format!(" under {}", row.sweep.mode()))?;
        }
        Ok(())
    }

    /// How many claims were measured in each way, on which types, and how many rules were checked.
    fn coverage(&self) -> String {
        let mut parts = Vec::new();
        for (coverage, how) in
            [("exhaustive", "on every input"), ("sampled", "on samples"), ("partial", "in part")]
        {
            let rows = self.results.claims.iter().filter(|row| row.sweep.coverage() == coverage);
            let formats: Vec<_> = rows.map(|row| row.sweep.format()).collect();
            let present = ScalarFloatMode::ALL.iter().filter(|format| formats.contains(format));
            let names: Vec<&str> = present.map(|format| format.name()).collect();
            if !formats.is_empty() {
                parts.push(format!(
                    "{} {how} ({})",
                    counted(formats.len(), "claim"),
                    names.join(", ")
                ));
            }
        }
        parts.push(match self.results.rules.len() {
            0 => "no rules".into(),
            rules if self.job.depth == Depth::Quick => counted(rules, "rule") + " on samples",
            rules => counted(rules, "rule"),
        });
        parts.iter().map(|part| format!("  {part}\n")).collect()
    }

    fn write_proofs(&self, f: &mut Formatter<'_>, solver: &str) -> fmt::Result {
        let rules = &self.results.rules;
        let sound = Vec::from_iter(rules.iter().filter(|rule| rule.counterexample.is_none()));
        let proved = sound.iter().filter(|rule| rule.unproved.is_none()).count();
        let share = if self.is_complete() { "" } else { " in this share" };
        write!(
            f,
            "{solver} proved {proved} of {}{share}, on f32, f64 and every integer type, under all 16 mode pairs.",
            counted(rules.len(), "rule")
        )?;
        for rule in sound {
            rule.unproved
                .iter()
                .try_for_each(|why| write!(f, "\nsampled: {}: {why}", rule.rule))?;
        }
        Ok(())
    }

    fn write_rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rules, mut instances, mut cases) = (&self.results.rules, 0, 0);
        for rule in rules {
            instances += u64::from(rule.instances);
            cases += u128::from(rule.cases);
        }
        let coverage = match self.job.depth {
            Depth::Quick => "sampled",
            _ => "exhaustive on 8-bit types and on each 16-bit operand, else sampled",
        };
        writeln!(
            f,
            "\n{} rules on {instances} choices of types, under all 16 mode pairs: {cases} cases, {coverage}",
            rules.len()
        )
    }
}

/// The verdict, a summary and what is broken. The alternate form, `{:#}`, adds a row for each target and each
/// one's worst input.
impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verdict = match self.holds() {
            true if !self.is_complete() => "No claim is broken in this share".into(),
            true => match &self.job.only {
                Some(text) => format!("Every claim with `{text}` in its name holds"),
                None => "Every claim holds".into(),
            },
            false => "A claim is broken".into(),
        };
        if let Some(solver) = &self.job.solver {
            self.write_proofs(f, solver)?;
        } else {
            writeln!(f, "{verdict}. Checked:\n{}", self.coverage())?;
            self.write_summary(f)?;
        }
        if f.alternate() && self.job.solver.is_none() {
            writeln!(f, "\n")?;
            self.write_claims(f)?;
            if self.job.total_rules > 0 {
                self.write_rules(f)?;
            }
        }
        for rule in &self.results.rules {
            if let Some(counterexample) = &rule.counterexample {
                write!(f, "\n\nUNSOUND: {}\n{counterexample}", rule.rule)?;
            }
        }
        for row in self.results.claims.iter().filter(|row| !row.holds()) {
            writeln!(f, "\n\nBROKEN: {}", row.sweep.label())?;
            row.sweep.write_figures(f)?;
        }
        Ok(())
    }
}
