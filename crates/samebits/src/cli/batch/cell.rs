//! Decimal commas and thousands separators in the cells of a table.

use anyhow::{Result, bail, ensure};

/// What is known of a table's decimal mark. Rows are answered as they come, so only the option and
/// earlier cells can say what `1,500` is.
#[derive(Default)]
pub struct DecimalMark {
    /// `--decimal-comma`.
    is_stated_comma: bool,
    has_seen_comma: bool,
    has_seen_point: bool,
    /// The first cell such as `1.500`, whose point was taken for the decimal mark.
    doubtful: Option<String>,
}

impl DecimalMark {
    pub fn new(is_stated_comma: bool) -> Self {
        Self { is_stated_comma, ..Self::default() }
    }

    /// `cell` with a decimal point and no thousands separator. It fails if that could be either of
    /// two numbers.
    pub fn plain(&mut self, cell: String) -> Result<String> {
        let has_only_points = self.has_seen_point && !self.has_seen_comma;
        if has_only_points && !cell.contains(',') {
            return Ok(cell);
        }
        let is_other = |c: char| c == '#' || c.is_alphabetic() && !"eE".contains(c);
        if !cell.contains([',', '.']) || cell.contains(is_other) {
            return Ok(cell);
        }
        let mark = if self.is_stated_comma { ',' } else { self.infer(&cell)? };
        let thousands = if mark == ',' { '.' } else { ',' };
        if mark == '.' && !cell.contains(thousands) {
            return Ok(cell);
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, ""));
        ensure!(
            !fraction.contains([',', '.'])
                && (!whole.contains(thousands) || is_grouped(whole, thousands)),
            "`{cell}` is not a number with `{mark}` as its decimal mark"
        );
        Ok(cell.replace(thousands, "").replace(mark, "."))
    }

    /// The decimal mark of a cell that has a comma or a point.
    fn infer(&mut self, cell: &str) -> Result<char> {
        let last = if cell.rfind(',') > cell.rfind('.') { ',' } else { '.' };
        let is_repeated = cell.matches(last).count() > 1;
        let mark = match (last, is_grouped(cell, last)) {
            (',', _) if is_repeated => '.',
            (',', true) if self.has_seen_point == self.has_seen_comma => bail!(
                "`{cell}` could be {} or {}; give `--decimal-comma`, or save it with no thousands separator",
                cell.replace(',', "."),
                cell.replace(',', "")
            ),
            (',', true) if self.has_seen_point => '.',
            ('.', true) => {
                self.doubtful.get_or_insert_with(|| cell.into());
                '.'
            }
            (mark, _) => {
                self.has_seen_comma |= mark == ',';
                self.has_seen_point |= mark == '.';
                mark
            }
        };
        if let Some(doubtful) = self.doubtful.as_ref().filter(|_| self.has_seen_comma) {
            bail!(
                "the table has decimal commas, so `{doubtful}` could be {}; give `--decimal-comma`, or use one decimal mark",
                doubtful.replace('.', "")
            );
        }
        Ok(mark)
    }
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
