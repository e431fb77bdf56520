//! Errors that show their line and a caret.

use std::{borrow::Cow, fmt, ops::Range};

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use samebits_graph::Location;

const MAX_SHOWN_CALLS: usize = 4;

/// Why a line that has a NUL cannot be read.
pub const NOT_TEXT: &str =
    "this has NUL bytes, so it is not text; save it as UTF-8, or as UTF-16 with a byte order mark";

/// `source` with no byte order mark, and with `\n` at the end of each line.
pub fn normalised(source: &str) -> Cow<'_, str> {
    let source = source.trim_start_matches('\u{feff}');
    match source.contains('\r') {
        true => source.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => source.into(),
    }
}

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// The word that starts at `location`.
    pub fn at(source: &str, location: Location) -> Self {
        let lines = source.split_inclusive('\n').take(location.line.saturating_sub(1) as usize);
        let start = lines.map(str::len).sum::<usize>() + location.column.saturating_sub(1) as usize;
        let start = if source.is_char_boundary(start) { start } else { source.len() };
        let word = source[start..]
            .bytes()
            .take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        Self { start, end: start + word.count() }
    }

    /// An error here.
    pub fn fault(self, message: impl fmt::Display) -> Fault {
        Fault { message: message.to_string(), span: self, calls: Vec::new() }
    }
}

/// An error that has not yet been joined with its source.
#[derive(Clone, Debug)]
pub struct Fault {
    message: String,
    span: Span,
    /// The calls that led to it, innermost first, each with its label.
    calls: Vec<(Span, String)>,
}

impl Fault {
    /// This error in a callee, with the call that reached it. Of a long chain only the ends are kept.
    pub fn reached_from(mut self, call: Span, label: String) -> Self {
        self.calls.truncate(MAX_SHOWN_CALLS - 1);
        self.calls.push((call, label));
        self
    }

    /// Where it is.
    pub fn span(&self) -> Span {
        self.span
    }

    /// This error, with `context` before its message.
    pub fn after(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }
}

/// Gives any error a place.
pub trait At<T> {
    /// The result, with its error at `span`.
    fn at(self, span: Span) -> Result<T, Fault>;
}

impl<T, E: fmt::Display> At<T> for Result<T, E> {
    fn at(self, span: Span) -> Result<T, Fault> {
        self.map_err(|error| span.fault(error))
    }
}

/// What is wrong with some source text. It prints with the line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    path: String,
    place: Place,
    calls: Vec<(Place, String)>,
}

/// A span, with its line.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    location: Location,
    line: String,
    /// Within `line`.
    range: Range<usize>,
}

impl Place {
    fn new(source: &str, span: Span) -> Self {
        let before = &source[..span.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[line_start..].split('\n').next().unwrap_or_default();
        let range =
            (span.start - line_start).min(line.len())..(span.end - line_start).min(line.len());
        let location = Location {
            line: before.bytes().filter(|&byte| byte == b'\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
        };
        Self { location, line: line.into(), range }
    }

    fn snippet<'a>(&'a self, path: &'a str) -> Snippet<'a, Annotation<'a>> {
        Snippet::source(&self.line)
            .line_start(self.location.line as usize)
            .path(path)
            .annotation(AnnotationKind::Primary.span(self.range.clone()))
    }
}

impl ParseError {
    /// The error of a `fault` in `source`, which has been [`normalised`].
    pub fn new(source: &str, Fault { message, span, calls }: Fault) -> Self {
        let place = Place::new(source, span);
        let message = if place.line.contains('\0') { NOT_TEXT.into() } else { message };
        let calls =
            calls.into_iter().map(|(span, label)| (Place::new(source, span), label)).collect();
        Self(Box::new(Details { message, path: "<text>".into(), place, calls }))
    }

    /// An error at `location`, from only the part of a source that begins at the byte `start`.
    pub fn in_excerpt(excerpt: &str, start: usize, location: Location, fault: Fault) -> Self {
        let span = Span { start: fault.span.start - start, end: fault.span.end - start };
        let mut error = Self::new(excerpt, Fault { span, ..fault });
        error.0.place.location = location;
        error
    }

    /// An error about the statement at `location` in `source`, such as one found by running it.
    pub fn at(source: &str, location: Location, message: impl fmt::Display) -> Self {
        let source = &*normalised(source);
        Self::new(source, Span::at(source, location).fault(message))
    }

    /// This error, saying which file it is in.
    #[must_use]
    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.0.path = path.into();
        self
    }

    /// What is wrong, without where.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is.
    pub fn location(&self) -> Location {
        self.0.place.location
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, path, place, calls } = &*self.0;
        let mut report =
            vec![Level::ERROR.no_name().primary_title(message).element(place.snippet(path))];
        for (call, label) in calls {
            report.push(Level::NOTE.primary_title(label).element(call.snippet(path)));
        }
        f.write_str(&Renderer::plain().render(&report))
    }
}

impl std::error::Error for ParseError {}
