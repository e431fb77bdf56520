//! How a verification is printed.

use std::fmt::{self, Formatter};

use samebits_fpenv::DenormalMode;
use samebits_graph::syntax::counted;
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
        "{accuracy:8} {function:8} {format:10} {target:8} {inputs:>10} {coverage:10} {error:>8} {share:>9}  {worst}"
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

impl VerifyReport {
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
        format!("checked {}", parts.join(", "))
    }

    fn write_rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rules, mut instances, mut cases) = (&self.results.rules, 0, 0);
        for rule in rules {
            instances += u64::from(rule.instances);
            cases += u128::from(rule.cases);
            if let Some(counterexample) = &rule.counterexample {
                writeln!(f, "\nUNSOUND: {}\n{counterexample}", rule.rule)?;
            }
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

impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_claims(f)?;
        if self.job.total_rules > 0 {
            self.write_rules(f)?;
        }
        for row in self.results.claims.iter().filter(|row| !row.holds()) {
            writeln!(f, "\nBROKEN: {}", row.sweep.label())?;
            row.sweep.write_figures(f)?;
        }
        let verdict = match self.holds() {
            true if !self.is_complete() => "No claim is broken in this share".into(),
            true => match &self.job.only {
                Some(text) => format!("Every claim with `{text}` in its name holds"),
                None => "Every claim holds".into(),
            },
            false => "A claim is broken".into(),
        };
        write!(f, "\n{verdict}; {}.", self.coverage())
    }
}
