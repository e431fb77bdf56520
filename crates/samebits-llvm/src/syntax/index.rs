//! Where each thing in a module is written. Only what a function uses is ever read in full.

use hashbrown::HashMap;
use samebits_graph::Location;

use super::attributes::FunctionAttributes;
use super::layout::DataLayout;
use super::lexer::{Kind, Lexer, Token};
use crate::Read;
use samebits_source::ParseError;
use samebits_source::{Fault, Span};

/// The most bytes that an error shows on each side of its place.
const EXCERPT: usize = 400;
/// How their triples begin.
const X86_AND_ARM: [&str; 9] =
    ["x86", "amd64", "i386", "i486", "i586", "i686", "arm", "thumb", "aarch64"];

#[derive(Debug, Default)]
pub struct Index {
    pub source: String,
    line_starts: Vec<usize>,
    pub layout: DataLayout,
    /// LLVM's vscale over ours. On RISC-V it counts 64 bits rather than 128.
    pub vscale_unit: u32,
    /// Whether arithmetic may give a NaN a payload that no operand has. The LangRef rules that out
    /// for x86 and Arm, and IR with no triple must be right for those too.
    pub has_extra_payloads: bool,
    /// The names of the functions that are defined, in order.
    pub order: Vec<String>,
    /// Each function from after its `define` or `declare`, and each other thing from after its `=`.
    pub functions: HashMap<String, Span>,
    pub declarations: HashMap<String, Span>,
    pub types: HashMap<String, Span>,
    pub globals: HashMap<String, Span>,
    pub metadata: HashMap<String, Span>,
    pub groups: HashMap<String, Read<FunctionAttributes>>,
}

/// Passes the rest of something other than a function, which ends with a line outside brackets.
fn rest_of_entity(lexer: &mut Lexer<'_>) -> Span {
    let (start, mut depth) = (lexer.peek().span.start, 0);
    loop {
        let token = lexer.peek();
        if token.kind == Kind::End || token.text == "define" || (token.starts_line && depth <= 0) {
            return Span { start, end: token.span.start };
        }
        depth += lexer.next().nesting();
    }
}

/// Passes a function, and gives its name. One with a brace too few ends where the next begins.
fn definition<'s>(lexer: &mut Lexer<'s>) -> Read<(Token<'s>, Span)> {
    let (start, mut name, mut depth) = (lexer.peek().span.start, None, 0);
    let end = loop {
        let token = lexer.peek();
        if token.kind == Kind::End || matches!(token.text, "define" | "declare" | "attributes") {
            break token.span.start;
        }
        lexer.next();
        match token.text {
            _ if token.kind == Kind::Global => name = name.or(Some(token)),
            "{" | "(" => depth += 1,
            "}" if name.is_some() && (depth <= 1 || token.starts_line) => break token.span.end,
            "}" | ")" => depth -= 1,
            _ => {}
        }
    };
    let nameless = || Span { start, end: start }.fault("this function has no `@name`");
    Ok((name.ok_or_else(nameless)?, Span { start, end }))
}

fn group(mut lexer: Lexer<'_>) -> Read<FunctionAttributes> {
    let mut attributes = FunctionAttributes::default();
    lexer.expect("{")?;
    while !lexer.eat("}") {
        attributes.read(&mut lexer)?;
    }
    Ok(attributes)
}

impl Index {
    pub fn new(source: String) -> Result<Self, ParseError> {
        let line_ends = source.match_indices('\n').map(|(end, _)| end + 1);
        let line_starts = [0].into_iter().chain(line_ends).collect();
        let mut index = Self { line_starts, vscale_unit: 1, ..Self::default() };
        let mut lexer = Lexer::new(&source, Span { start: 0, end: source.len() });
        while lexer.peek().kind != Kind::End {
            index.entity(&source, &mut lexer).map_err(|fault| ParseError::new(&source, fault))?;
        }
        Ok(Self { source, ..index })
    }

    fn entity(&mut self, source: &str, lexer: &mut Lexer<'_>) -> Read<()> {
        let first = lexer.next();
        let table = match (first.kind, first.text) {
            (_, "define") => {
                let (name, span) = definition(lexer)?;
                self.order.push(name.name().into());
                return match self.functions.insert(name.name().into(), span) {
                    Some(_) => Err(name.fault("is defined twice")),
                    None => Ok(()),
                };
            }
            (_, "declare") => {
                let span = rest_of_entity(lexer);
                let mut heading = Lexer::new(source, span);
                while !matches!(heading.peek().kind, Kind::Global | Kind::End) {
                    heading.next();
                }
                self.declarations.insert(heading.peek().name().into(), span);
                return Ok(());
            }
            (_, "attributes") => {
                let name = lexer.expect_kind(Kind::Group, "a group such as `#0`")?;
                lexer.expect("=")?;
                let attributes = group(Lexer::new(source, rest_of_entity(lexer)));
                self.groups.insert(name.name().into(), attributes);
                return Ok(());
            }
            (_, "target") => {
                let key = lexer.next();
                lexer.expect("=")?;
                let value = lexer.expect_kind(Kind::String, "a string")?.name();
                match key.text {
                    "datalayout" => self.layout = DataLayout::new(value),
                    "triple" => {
                        self.vscale_unit = if value.starts_with("riscv") { 2 } else { 1 };
                        let is_named = |family: &&str| value.starts_with(family);
                        self.has_extra_payloads =
                            !value.is_empty() && !X86_AND_ARM.iter().any(is_named);
                    }
                    _ => return Err(key.is_not("`datalayout` or `triple`")),
                }
                return Ok(());
            }
            (Kind::Local, _) => &mut self.types,
            (Kind::Global, _) => &mut self.globals,
            (Kind::Metadata, _) => &mut self.metadata,
            (_, word)
                if matches!(word, "source_filename" | "module" | "^")
                    || word.starts_with('$')
                    || word.starts_with("uselistorder") =>
            {
                rest_of_entity(lexer);
                return Ok(());
            }
            _ => return Err(first.is_not("LLVM IR, such as `define`")),
        };
        lexer.expect("=")?;
        table.insert(first.name().into(), rest_of_entity(lexer));
        Ok(())
    }

    /// The column counts bytes, as LLVM's do.
    pub fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Location { line: line as u32, column: (offset - self.line_starts[line - 1]) as u32 + 1 }
    }

    /// This takes no longer for a long text, since every function of one may be refused.
    pub fn error(&self, fault: Fault) -> ParseError {
        let (offset, source) = (fault.span().start, &self.source);
        let location = self.location(offset);
        let line_start = self.line_starts[location.line as usize - 1];
        let boundary = |from: usize| (from..source.len()).find(|&at| source.is_char_boundary(at));
        let [start, end] = [line_start.max(offset.saturating_sub(EXCERPT)), offset + EXCERPT]
            .map(|near| boundary(near).unwrap_or(source.len()));
        ParseError::in_excerpt(&source[start..end], start, location, fault)
    }
}
