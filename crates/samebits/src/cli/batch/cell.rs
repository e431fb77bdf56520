//! Decimal commas and thousands separators in one cell of a table.

use anyhow::{Result, bail, ensure};

/// `cell` with a decimal point and no thousands separator. `has_decimal_comma` is the user's word
/// for it. Without that, a number that could be read either way is an error.
pub fn with_decimal_point(cell: String, has_decimal_comma: bool) -> Result<String> {
    let is_decimal = !cell.contains(|c: char| c == '#' || c.is_alphabetic() && !"eE".contains(c));
    let commas = cell.matches(',').count();
    if !is_decimal || commas == 0 && !has_decimal_comma {
        return Ok(cell);
    }
    let (thousands, point) = match cell.contains('.') {
        _ if has_decimal_comma => ('.', ','),
        true if cell.rfind('.') < cell.rfind(',') => ('.', ','),
        true => (',', '.'),
        false if commas > 1 => (',', '.'),
        false if is_grouped(&cell, ',') => bail!(
            "`{cell}` could be {} or {}; give `--decimal-comma`, or save it with no thousands separator",
            cell.replace(',', "."),
            cell.replace(',', "")
        ),
        false => ('.', ','),
    };
    let (whole, fraction) = cell.split_once(point).unwrap_or((&cell, ""));
    ensure!(
        !fraction.contains([',', '.'])
            && (!whole.contains(thousands) || is_grouped(whole, thousands)),
        "`{cell}` is not a number with `{point}` as its decimal mark"
    );
    Ok(cell.replace(thousands, "").replace(point, "."))
}

/// Whether `text` is a whole number with `separator` before each three digits.
fn is_grouped(text: &str, separator: char) -> bool {
    let mut groups = text.trim_start_matches(['-', '+', '\u{2212}']).split(separator);
    let has_digits = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    groups.next().is_some_and(|first| has_digits(first, 1) && !first.starts_with('0'))
        && groups.all(|group| has_digits(group, 3))
}
