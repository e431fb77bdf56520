//! Telling titles and header rows from calls, and matching columns to parameters.

use anyhow::{Result, ensure};

use crate::check::arguments::parse_scalar;
use crate::graph::Param;
use crate::types::{BOOL, F64};

/// How programs write a missing value. It is bad data, and must not pass for a heading.
const MISSING: [&str; 8] = ["na", "n/a", "null", "none", "missing", "-", "--", "?"];

const BUFFERS: [&str; 4] = ["hex:", "zero:", "alias:", "@"];

/// Whether `text` begins with an error of a spreadsheet, such as `#N/A`, `#DIV/0!` or `Err:502`.
pub fn is_spreadsheet_error(text: &str) -> bool {
    let Some(name) = text.strip_prefix('#') else { return text.starts_with("Err:") };
    let rest = name.trim_start_matches(|c: char| c.is_ascii_uppercase() || "/0".contains(c));
    // A cell that is too narrow is shown as hashes. With no other cell, that is a ruled line.
    let is_overflow =
        name.starts_with("##") && name.trim_start_matches('#').starts_with([',', ';', '\t']);
    is_overflow
        || name.starts_with("N/A")
        || rest.len() < name.len() && rest.starts_with(['!', '?'])
}

/// Whether `field` is a number, a buffer or a missing value.
fn is_value(field: &str) -> bool {
    let is_number =
        |lane| [F64.into(), BOOL].into_iter().any(|element| parse_scalar(element, lane).is_ok());
    BUFFERS.iter().any(|prefix| field.starts_with(prefix))
        || MISSING.iter().any(|word| field.eq_ignore_ascii_case(word))
        || is_spreadsheet_error(field)
        || field.starts_with("###")
        || field.split(',').any(is_number)
}

fn starts_like_number(field: &str) -> bool {
    let is_mark = |c: char| "+-\u{2212}.,([$€£ ".contains(c);
    field.trim_start_matches(is_mark).starts_with(char::is_numeric)
}

/// Whether a line before the first call is a title or a header row. `width` is how many fields a call
/// has. A title such as `Run 7 of 12` may have numbers, but not if it could be a call with a typo.
pub fn is_heading(fields: &[String], width: usize) -> bool {
    let mut filled = fields.iter().filter(|field| !field.is_empty());
    !filled.next().is_some_and(|first| is_value(first) || starts_like_number(first))
        && (fields.len() != width || !filled.any(|field| is_value(field)))
}

/// Where each parameter's argument is in a row.
pub struct Columns {
    pub header: Vec<String>,
    pub delimiter: Option<u8>,
    pub indices: Vec<usize>,
    /// The header may be a title that only mentions the parameters, such as `Values of x and y`.
    pub may_be_title: bool,
}

impl Columns {
    /// The columns under `header`, if it names every parameter. It fails if the names are at odds
    /// with taking the columns in order, and yet do not say which to take.
    pub fn named(
        header: &[String],
        delimiter: Option<u8>,
        params: &[Param],
    ) -> Result<Option<Self>> {
        let mut indices = Vec::new();
        for param in params {
            // Case counts only if the exact name is there. A unit may follow, as in `x (mm)`.
            let is_exact = header.iter().any(|name| name == param.name());
            let is_its = |name: &str| match is_exact {
                true => name == param.name(),
                false => bare(name).eq_ignore_ascii_case(param.name()),
            };
            let mut found = (0..header.len()).filter(|&index| is_its(&header[index]));
            indices.push(found.next());
            ensure!(found.next().is_none(), "two columns are named `{}`", param.name());
        }
        let is_distinct = (1..indices.len()).all(|i| !indices[..i].contains(&indices[i]));
        if let Some(indices) = indices.iter().copied().collect::<Option<Vec<_>>>()
            && is_distinct
        {
            let may_be_title =
                delimiter.is_none() && header.len() > params.len() && indices.is_sorted();
            return Ok(Some(Self { header: header.into(), delimiter, indices, may_be_title }));
        }
        for (position, (param, index)) in params.iter().zip(indices).enumerate() {
            ensure!(
                header.len() != params.len() || index.is_none_or(|index| index == position),
                "`{}` is parameter {}, but this header has it in another column; name every parameter in the header, or put the columns in order",
                param.name(),
                position + 1
            );
        }
        Ok(None)
    }
}

fn bare(name: &str) -> &str {
    name.split(['(', '[', ':']).next().unwrap_or(name).trim_end()
}
