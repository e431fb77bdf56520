//! Tokens, read one at a time. No word is reserved: the parser tells keywords by their place.

use samebits_graph::Location;

use samebits_source::{Fault, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    String,
    Symbol,
    LineEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub span: Span,
}

/// A place in the tokens. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'s> {
    source: &'s str,
    next: Token<'s>,
    previous_end: usize,
    line: u32,
    line_start: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn number_length(bytes: &[u8]) -> usize {
    let marker =
        if bytes.get(1).is_some_and(|x| x.eq_ignore_ascii_case(&b'x')) { b'p' } else { b'e' };
    let continues = |&i: &usize| match bytes[i] {
        b'.' => bytes.get(i + 1) != Some(&b'.'),
        b'+' | b'-' => bytes[i - 1].eq_ignore_ascii_case(&marker),
        byte => is_word_byte(byte),
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

/// Up to the closing quote, or else the end of the line.
fn string_length(bytes: &[u8]) -> usize {
    let mut escaped = true;
    for (i, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => return i,
            b'"' if !escaped => return i + 1,
            _ => escaped = !escaped && byte == b'\\',
        }
    }
    bytes.len()
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Self {
        let next = Token { kind: Kind::End, text: "", span: Span::default() };
        let mut lexer = Self { source, next, previous_end: 0, line: 1, line_start: 0 };
        lexer.take();
        lexer
    }

    pub fn peek(&self) -> Token<'s> {
        self.next
    }

    /// The token after the next.
    pub fn peek_second(mut self) -> Token<'s> {
        self.take();
        self.next
    }

    /// Where the next token is.
    pub fn location(&self) -> Location {
        Location { line: self.line, column: (self.next.span.start - self.line_start) as u32 + 1 }
    }

    /// From the start of `first` to the end of the last token taken.
    pub fn since(&self, first: Span) -> Span {
        Span { start: first.start, end: self.previous_end.max(first.end) }
    }

    pub fn take(&mut self) -> Token<'s> {
        let (taken, bytes) = (self.next, self.source.as_bytes());
        let mut start = taken.span.end;
        self.previous_end = start;
        if taken.kind == Kind::LineEnd {
            (self.line, self.line_start) = (self.line + 1, start);
        }
        start += bytes[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if bytes.get(start) == Some(&b'#') {
            start += bytes[start..].iter().take_while(|&&byte| byte != b'\n').count();
        }
        let rest = &bytes[start..];
        let (kind, length) = match rest {
            [] => (Kind::End, 0),
            [b'\n', ..] => (Kind::LineEnd, 1),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [first, ..] if is_word_byte(*first) => {
                (Kind::Word, rest.iter().take_while(|&&b| is_word_byte(b)).count())
            }
            [b'"', ..] => (Kind::String, string_length(rest)),
            [b'=' | b'!' | b'<' | b'>', b'=', ..]
            | [b'<', b'<', ..]
            | [b'>' | b'-', b'>', ..]
            | [b'.', b'.', ..] => (Kind::Symbol, 2),
            _ => (Kind::Symbol, self.source[start..].chars().next().map_or(1, char::len_utf8)),
        };
        let span = Span { start, end: start + length };
        self.next = Token { kind, text: &self.source[start..span.end], span };
        taken
    }

    /// Takes the next token if it is this word or symbol.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.next.text == text;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Fault> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'s>, Fault> {
        if self.next.kind == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    pub fn expected(&self, what: &str) -> Fault {
        let here = Span { start: self.previous_end, end: self.previous_end };
        match self.next.kind {
            Kind::LineEnd => here.fault(format!("expected {what}, found the end of the line")),
            Kind::End => here.fault(format!("expected {what}, found the end of the file")),
            _ => self.next.span.fault(format!("expected {what}, found {}", quoted(self.next.text))),
        }
    }

    pub fn skip_line_ends(&mut self) {
        while self.eat("\n") {}
    }

    pub fn skip_separators(&mut self) {
        while self.eat("\n") || self.eat(";") {}
    }

    /// Steps through a list that has been opened: true if an item follows, false once `close` is
    /// taken. A list may break after its opening, after a comma and before its end.
    pub fn next_item(&mut self, is_first: bool, close: &str) -> Result<bool, Fault> {
        let may_have_item = is_first || self.eat(",");
        let before_break = *self;
        self.skip_line_ends();
        if self.eat(close) {
            Ok(false)
        } else if may_have_item {
            Ok(true)
        } else {
            Err(before_break.expected(&format!("`,` or `{close}`")))
        }
    }
}

/// Source text for a message: short, and with nothing invisible.
pub(crate) fn quoted(text: &str) -> String {
    let visible = |c: char| {
        if c.is_ascii_graphic() || c == ' ' {
            c.to_string()
        } else {
            c.escape_unicode().to_string()
        }
    };
    let start: String = text.chars().take(40).map(visible).collect();
    format!("`{start}{}`", if text.chars().nth(40).is_some() { "…" } else { "" })
}
