//! The input of `run --batch`: a table with one call in each row, as a person, a program or a
//! spreadsheet wrote it.

mod cell;
mod fields;
mod heading;
mod lines;

use anyhow::{Context, Result, bail, ensure};

pub use lines::Lines;

use crate::graph::{Param, syntax::counted};
use crate::text::NOT_TEXT;
use cell::DecimalMark;
use fields::Fields;
use heading::{Columns, is_heading, is_spreadsheet_error};

/// The most lines before the first call that may be titles. More are surely calls in a wrong form.
const MAX_TITLES: usize = 16;

/// The most bytes of a row that spans lines. More surely means a quote that is never closed.
const MAX_UNFINISHED: usize = 1 << 16;

/// In order of preference. The comma is last, since it may be a decimal comma.
const DELIMITERS: [u8; 4] = *b";\t|,";

/// What one line is.
pub enum Row {
    /// A word for each parameter.
    Call(Vec<String>),
    /// A blank line, a comment, a header row that names the parameters, or the start of a longer row.
    Nothing,
    /// A heading that could be a mistake, so the user is told that it was skipped.
    Title,
}

#[derive(Default)]
pub struct Table<'a> {
    params: &'a [Param],
    mark: DecimalMark,
    fields: Fields,
    /// A comma is no delimiter once a header has used another, or a cell has had a comma in it.
    splits_at_commas: bool,
    columns: Option<Columns>,
    /// The start of a row whose quoted field goes on in the next line.
    unfinished: String,
    titles: usize,
    has_calls: bool,
}

/// `line` without its comment. A `#` inside a word, as in `1.#INF`, starts none.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let end = line.match_indices(['#', '"']).find(|&(at, mark)| {
        is_quoted ^= mark == "\"";
        mark == "#"
            && !is_quoted
            && line[..at].chars().next_back().is_none_or(char::is_whitespace)
            && !is_spreadsheet_error(&line[at..])
    });
    let code = end.map_or(line, |(at, _)| &line[..at]);
    // Text that is pasted from Markdown has its fences.
    if ["//", "```"].iter().any(|start| code.trim_start().starts_with(start)) { "" } else { code }
}

/// Whether `row` ends inside a field that starts with a quote.
fn ends_in_quotes(row: &str) -> bool {
    row.match_indices('"').fold(false, |is_quoted, (at, _)| {
        let before = row[..at].trim_end_matches(' ').bytes().next_back();
        !is_quoted && before.is_none_or(|it| it == b'"' || DELIMITERS.contains(&it))
    })
}

impl<'a> Table<'a> {
    pub fn new(params: &'a [Param], has_decimal_comma: bool) -> Self {
        let mark = DecimalMark::new(has_decimal_comma);
        Self { params, mark, splits_at_commas: !has_decimal_comma, ..Self::default() }
    }

    pub fn row(&mut self, line: &str) -> Result<Row> {
        ensure!(!line.contains('\0'), NOT_TEXT);
        // Joined files have a byte order mark in the middle, and DOS ends a file with Ctrl-Z.
        let line = line.trim_matches(['\u{feff}', '\u{1a}']);
        if self.params.is_empty() && line.trim().is_empty() {
            return Ok(Row::Call(Vec::new()));
        }
        let joined = std::mem::take(&mut self.unfinished) + line;
        let line = self.content(&joined)?;
        if ends_in_quotes(line) {
            ensure!(joined.len() < MAX_UNFINISHED, "a quote on an earlier line is never closed");
            self.unfinished = joined + " ";
            return Ok(Row::Nothing);
        }
        ensure!(self.width() > 1 || line.trim() != "\"\"", "the cell is empty");
        let (mut fields, delimiter) = self.split(line);
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        if fields.is_empty() || self.columns.as_ref().is_some_and(|it| it.header == fields) {
            return Ok(Row::Nothing);
        }
        if !self.has_calls && !self.params.is_empty() && is_heading(&fields, self.width()) {
            let columns = Columns::named(&fields, delimiter, self.params)?;
            let Some(columns) = columns else { return self.title() };
            self.follow(columns);
            return Ok(Row::Nothing);
        }
        if delimiter.is_some_and(|it| it != b',') && line.contains(',') {
            self.splits_at_commas = false;
        }
        if !std::mem::replace(&mut self.has_calls, true) {
            let fits = delimiter.is_none() && fields.len() == self.width();
            self.columns.take_if(|columns| columns.may_be_title && !fits);
        }
        self.arguments(fields, delimiter).map(Row::Call)
    }

    fn follow(&mut self, columns: Columns) {
        self.splits_at_commas = columns.delimiter.map_or(self.splits_at_commas, |it| it == b',');
        self.columns = Some(columns);
    }

    /// `line` without its comment. Under a header, a `#` in a column that is ignored is data.
    fn content<'l>(&mut self, line: &'l str) -> Result<&'l str> {
        let code = without_comment(line);
        let Some(comment) = line[code.len()..].strip_prefix('#') else { return Ok(code) };
        let is_whole_line = code.trim().is_empty();
        let Some(Columns { delimiter, indices, header, .. }) = &self.columns else {
            // `numpy.savetxt` writes its header as a comment.
            if is_whole_line && !self.has_calls && !self.params.is_empty() {
                let (names, delimiter) = self.split(comment);
                let is_only_names = delimiter.is_some() || names.len() == self.params.len();
                let columns = Columns::named(&names, delimiter, self.params).ok().flatten();
                columns.filter(|_| is_only_names).into_iter().for_each(|it| self.follow(it));
            }
            return Ok(code);
        };
        let Some(delimiter) = *delimiter else { return Ok(code) };
        let mut code = code;
        while line[code.len()..].starts_with('#') && !(is_whole_line && comment.starts_with(' ')) {
            let fields = self.fields.split(code, delimiter).len().max(1);
            if fields == header.len() || indices.contains(&(fields - 1)) {
                break;
            }
            let rest = &line[code.len() + 1..];
            if is_whole_line {
                ensure!(
                    self.fields.split(line, delimiter).len() != header.len(),
                    "this could be a comment, or a row whose `{}` starts with `#`; put a space after the `#` of a comment, or quote the cell",
                    header[0]
                );
                break;
            }
            // The rest of this cell is data, so a comment can start only in a later one.
            let Some(cell) = rest.find(char::from(delimiter)) else { break };
            code = &line[..code.len() + 1 + cell + without_comment(&rest[cell..]).len()];
        }
        Ok(code)
    }

    /// How many fields a row may have.
    fn width(&self) -> usize {
        self.columns.as_ref().map_or(self.params.len(), |columns| columns.header.len())
    }

    fn has_vectors(&self) -> bool {
        self.params.iter().any(|param| !param.ty().is_scalar())
    }

    /// Fails if every line was taken for a title, or the last row has no end.
    pub fn finish(&self) -> Result<()> {
        ensure!(self.unfinished.is_empty(), "the input ends inside a quoted field");
        ensure!(
            self.has_calls || self.titles == 0,
            "no line is a call; expected {}",
            self.expectation()
        );
        Ok(())
    }

    fn title(&mut self) -> Result<Row> {
        self.titles += 1;
        if self.titles > MAX_TITLES {
            self.finish()?;
        }
        Ok(Row::Title)
    }

    fn expectation(&self) -> String {
        let params = self.params.iter().map(|param| format!("{}: {}", param.name(), param.ty()));
        format!(
            "{} ({})",
            counted(self.params.len(), "argument"),
            params.collect::<Vec<_>>().join(", ")
        )
    }

    /// The fields of `line`, and the delimiter between them unless that is white space.
    fn split(&mut self, line: &str) -> (Vec<String>, Option<u8>) {
        let words: Vec<String> = line.split_whitespace().map(Into::into).collect();
        let is_argument = |(word, param): (&String, &Param)| match word.starts_with('@') {
            true => !word.ends_with([',', ';']),
            false => !word.bytes().any(|byte| {
                matches!(byte, b';' | b'|' | b'"') || byte == b',' && param.ty().is_scalar()
            }),
        };
        if self.columns.is_none()
            && words.len() == self.params.len()
            && words.iter().zip(self.params).all(is_argument)
        {
            return (words, None);
        }
        // A comma may also join lanes or be a decimal mark, but not in a header or outside quotes.
        let commas_split = self.splits_at_commas && !self.has_vectors()
            || line.contains('"')
            || !self.has_calls && is_heading(&words, words.len());
        let may_split = |&delimiter: &u8| {
            let mut unquoted = line.split('"').step_by(2);
            (delimiter != b',' || commas_split)
                && unquoted.any(|part| part.contains(char::from(delimiter)))
        };
        let of_header = self.columns.as_ref().and_then(|columns| columns.delimiter);
        if let Some(delimiter) = of_header.into_iter().chain(DELIMITERS).find(may_split) {
            return (self.fields.split(line, delimiter), Some(delimiter));
        }
        if !line.contains('"') {
            return (words, None);
        }
        let fields = self.fields.split(line, b' ');
        (fields.into_iter().filter(|field| !field.is_empty()).collect(), None)
    }

    /// The word for each parameter, from the fields of a row.
    fn arguments(&mut self, mut fields: Vec<String>, delimiter: Option<u8>) -> Result<Vec<String>> {
        let (found, width) = (fields.len(), self.width());
        let is_too_wide = found > width;
        let advice = match delimiter {
            Some(b',') if is_too_wide => {
                "; if the commas are decimal commas, give `--decimal-comma`"
            }
            _ if self.has_vectors() => {
                "; commas join the lanes of a vector or an array, and spaces or semicolons go between arguments"
            }
            _ if is_too_wide => "; a header row that names the parameters picks their columns",
            _ => "",
        };
        match &self.columns {
            None if found != width => {
                bail!("expected {}, found {found}{advice}", self.expectation())
            }
            None => {}
            Some(_) if is_too_wide => {
                bail!(
                    "the header has {}, but this row has {found}{advice}",
                    counted(width, "column")
                )
            }
            Some(columns) => {
                fields.resize(width, String::new());
                fields = columns.indices.iter().map(|&i| std::mem::take(&mut fields[i])).collect();
            }
        }
        let word = |(field, param): (String, &Param)| {
            if !param.ty().is_scalar() || !param.ty().element().is_number() {
                return Ok(field);
            }
            self.mark
                .plain(field)
                .with_context(|| format!("bad argument for `{}: {}`", param.name(), param.ty()))
        };
        fields.into_iter().zip(self.params).map(word).collect()
    }
}
