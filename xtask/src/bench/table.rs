//! The table of functions in `docs/math.md`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use samebits::check::oracle::Function;
use samebits::types::{F32, F64};

use super::Row;
use super::cases::Group;
use super::peers::Unit;

const START: &str = "<!-- `cargo xtask bench` writes this table. -->\n";

/// Rewrites the table that follows [`START`] in the file at `path`.
pub fn write(path: &Path, measured: &[(&Unit, Vec<Row>)]) -> Result<()> {
    let mut table =
        String::from("| Function | Evidence in f32 | In f64 | Slow path in f32 | In f64 |");
    for (unit, _) in measured {
        write!(table, " {} f32 | f64 |", unit.name)?;
    }
    writeln!(table, "\n|{}", "---|".repeat(5 + 2 * measured.len()))?;
    for &function in Function::ALL.iter().filter(|&&it| it != Function::Sqrt) {
        let is_own = |row: &&Row| {
            row.case.claim.function == function
                && matches!(row.case.group, Group::Usual | Group::Other)
        };
        let both = |rows| {
            [F32, F64].map(|format| {
                <[Row]>::iter(rows).filter(is_own).find(|it| it.case.claim.format == format)
            })
        };
        let evidence = if function.arity() == 1 { "Exhaustive" } else { "Derived" };
        write!(table, "| `{function}` | {evidence} | Derived |")?;
        for row in both(&measured[0].1).into_iter().flatten() {
            write!(table, " {} |", row.case.slow_in_a_million()?)?;
        }
        for row in measured.iter().flat_map(|(_, rows)| both(rows)).flatten() {
            write!(table, " {:.2} |", row.against(row.sleef))?;
        }
        table.push('\n');
    }
    let page = std::fs::read_to_string(path)?;
    let (before, rest) = page.split_once(START).context("the page has no place for the table")?;
    let after = rest.split_once("\n\n").map_or("", |it| it.1);
    Ok(std::fs::write(path, format!("{before}{START}{table}\n{after}"))?)
}
