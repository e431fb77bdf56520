//! Tokens. They are made on demand, so a place in the text can be kept and read again.

use crate::Read;
use samebits_source::{Fault, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or a number.
    Word,
    /// `%name`.
    Local,
    /// `@name`.
    Global,
    /// `!name`, or a lone `!`.
    Metadata,
    /// `#0` or `#dbg_value`.
    Group,
    /// `name:`.
    Label,
    String,
    /// Any other character.
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub span: Span,
    pub starts_line: bool,
}

impl<'s> Token<'s> {
    /// Its text without a sigil, a colon or quotes.
    pub fn name(self) -> &'s str {
        let bare = match self.kind {
            Kind::Local | Kind::Global | Kind::Metadata | Kind::Group => &self.text[1..],
            Kind::Label => &self.text[..self.text.len() - 1],
            _ => self.text,
        };
        bare.trim_matches('"')
    }

    /// 1 for an opening bracket, and -1 for a closing one.
    pub fn nesting(self) -> i64 {
        match self.text {
            "(" | "[" | "{" | "<" => 1,
            ")" | "]" | "}" | ">" => -1,
            _ => 0,
        }
    }

    /// An error here whose message begins with this token.
    pub fn fault(self, predicate: &str) -> Fault {
        self.span.fault(format!("{self} {predicate}"))
    }

    pub fn unsupported(self) -> Fault {
        self.fault("is not supported")
    }

    pub fn is_not(self, wanted: &str) -> Fault {
        self.span.fault(format!("expected {wanted}, found {self}"))
    }
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.kind == Kind::End {
            return f.write_str("the end of the text");
        }
        let shown =
            self.text.chars().take(200).map(|c| if c.is_control() { '\u{fffd}' } else { c });
        write!(f, "`{}`", shown.collect::<String>())
    }
}

#[derive(Clone, Copy)]
pub struct Lexer<'s> {
    source: &'s str,
    ahead: Token<'s>,
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$-+".contains(byte)).count()
}

/// LLVM escapes a line end in a string, so one that is never closed spoils only its own line.
fn string_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('"')?;
    let end = inside.bytes().position(|byte| byte == b'"' || byte == b'\n')?;
    (inside.as_bytes()[end] == b'"').then_some(end + 2)
}

fn token_at(source: &str, mut start: usize) -> Token<'_> {
    let mut starts_line = start == 0;
    loop {
        let rest = &source[start..];
        start += match rest.as_bytes() {
            [byte, ..] if byte.is_ascii_whitespace() => {
                starts_line |= *byte == b'\n';
                1
            }
            [b';', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ => break,
        };
    }
    let rest = &source[start..];
    let named = |kind| (kind, 1 + string_length(&rest[1..]).unwrap_or(word_length(&rest[1..])));
    let (kind, length) = match rest.chars().next() {
        None => (Kind::End, 0),
        Some('%') => named(Kind::Local),
        Some('@') => named(Kind::Global),
        Some('!') => named(Kind::Metadata),
        Some('#') => named(Kind::Group),
        Some(first) => match (string_length(rest), word_length(rest)) {
            (None, 0) => (Kind::Sign, first.len_utf8()),
            (Some(length), _) | (None, length) if rest[length..].starts_with(':') => {
                (Kind::Label, length + 1)
            }
            (Some(length), _) => (Kind::String, length),
            (None, length) => (Kind::Word, length),
        },
    };
    Token { kind, text: &rest[..length], span: Span { start, end: start + length }, starts_line }
}

impl<'s> Lexer<'s> {
    /// The tokens of `range` of `source`.
    pub fn new(source: &'s str, range: Span) -> Self {
        let source = &source[..range.end];
        Self { source, ahead: token_at(source, range.start) }
    }

    pub fn peek(&self) -> Token<'s> {
        self.ahead
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.ahead.text == text
    }

    pub fn second(mut self) -> Token<'s> {
        self.next();
        self.ahead
    }

    pub fn next(&mut self) -> Token<'s> {
        let following = token_at(self.source, self.ahead.span.end);
        std::mem::replace(&mut self.ahead, following)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is_at(text) && self.next().kind != Kind::End
    }

    pub fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) { Ok(()) } else { Err(self.ahead.is_not(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Read<Token<'s>> {
        if self.ahead.kind == kind { Ok(self.next()) } else { Err(self.ahead.is_not(what)) }
    }

    pub fn count(&mut self) -> Read<u64> {
        let token = self.next();
        token.text.parse().map_err(|_| token.is_not("a whole number"))
    }

    /// Passes one token, or all that a bracket encloses.
    pub fn skip(&mut self) -> Read<()> {
        let (first, mut depth) = (self.ahead, 0);
        loop {
            match self.next() {
                end if end.kind == Kind::End && depth == 0 => return Err(end.is_not("more")),
                end if end.kind == Kind::End => return Err(first.fault("is never closed")),
                token => depth += token.nesting(),
            }
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    /// Passes the parentheses that may follow a word.
    pub fn skip_arguments(&mut self) -> Read<()> {
        if self.is_at("(") { self.skip() } else { Ok(()) }
    }

    /// Whether a list has another item. It takes the comma before that, or else `close`.
    pub fn has_item(&mut self, close: &str, is_first: bool) -> Read<bool> {
        match self.eat(close) {
            true => Ok(false),
            false if is_first || self.eat(",") => Ok(true),
            false => Err(self.ahead.is_not(&format!("`,` or `{close}`"))),
        }
    }
}
