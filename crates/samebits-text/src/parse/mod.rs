//! The parser: modules and signatures here, and their bodies in the modules below.

mod access;
mod call;
mod expression;
mod literal;
mod spill;
mod statement;
mod untyped;
mod variables;

use std::borrow::Cow;
use std::cell::OnceCell;

use samebits_fpenv::{Denormal, DenormalMode, DenormalModes};
use samebits_graph::{Attributes, Graph, Kernel, Literal, Module, Param};
use samebits_types::{Layout, Mode, ScalarFloatMode, Type};

pub(crate) use call::states_type;
pub use literal::parse_literal;

use crate::diagnostic::{At, Fault, Span};
use crate::lexer::{Kind, Lexer, Token, quoted};
use crate::{MAX_SOURCE_SIZE, ParseError, to_text};
use spill::Storage;
use variables::{Assignments, Mentions, Variables};

/// Reads a module.
pub fn parse(source: &str) -> Result<Module, ParseError> {
    check_size(source.as_bytes())?;
    let source = &*crate::lexer::normalised(source);
    module(source).map_err(|fault| ParseError::new(source, fault))
}

/// Reads a module from the bytes of a file, which [`decode`] turns into text.
pub fn parse_bytes(bytes: &[u8]) -> Result<Module, ParseError> {
    parse(&decode(bytes)?)
}

/// What [`to_text`] makes of a source file. It fails if the file is too large.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    check_size(bytes).map(|()| to_text(bytes))
}

pub(crate) fn check_size(bytes: &[u8]) -> Result<(), ParseError> {
    let too_large = || {
        Span::default().fault(format!("source text may be at most {} MiB", MAX_SOURCE_SIZE >> 20))
    };
    if bytes.len() > MAX_SOURCE_SIZE { Err(ParseError::new("", too_large())) } else { Ok(()) }
}

/// The state of reading one function's body.
struct Parser<'s, 'g> {
    lexer: Lexer<'s>,
    graph: &'g Graph,
    results: Vec<Type>,
    variables: Variables<'s, 'g>,
    assignments: Assignments<'s>,
    storage: Storage<'s, 'g>,
    /// The start of the body, and what a scan from there finds.
    body: Lexer<'s>,
    mentions: OnceCell<Mentions<'s>>,
    expression_depth: usize,
    /// The open branches that an `else if` began.
    else_ifs: usize,
}

/// What comes before a function's body.
struct Signature<'s> {
    name: Token<'s>,
    params: Vec<(Token<'s>, Param)>,
    results: Vec<Type>,
    attributes: Attributes,
}

fn module(source: &str) -> Result<Module, Fault> {
    let mut lexer = Lexer::new(source);
    lexer.skip_separators();
    let mut layout = Layout::default();
    if lexer.eat("layout") {
        let name = lexer.expect_kind(Kind::Word, "a layout")?;
        layout = name.text.parse().at(name.span)?;
    }
    let mut module = Module::new(layout);
    loop {
        lexer.skip_separators();
        match lexer.peek() {
            end if end.kind == Kind::End => return Ok(module),
            word if word.text == "layout" => {
                return Err(word.span.fault("`layout` comes once, before every function"));
            }
            _ => lexer.expect("fn")?,
        }
        let name = lexer.peek().span;
        module.push(function(source, &mut lexer, layout)?).at(name)?;
    }
}

fn function<'s>(source: &'s str, lexer: &mut Lexer<'s>, layout: Layout) -> Result<Kernel, Fault> {
    let name = lexer.expect_kind(Kind::Word, "the function's name")?;
    lexer.expect("(")?;
    let mut params = Vec::new();
    while lexer.next_item(params.is_empty(), ")")? {
        params.push((lexer.peek(), param(lexer)?));
    }
    let results = results(lexer)?;
    let attributes = attributes(lexer)?.with_layout(layout);
    let signature = Signature { name, params, results, attributes };
    match body(source, lexer, &signature, false)? {
        Some(kernel) => Ok(kernel),
        None => Ok(body(source, lexer, &signature, true)?.expect("slots have no budget")),
    }
}

/// Reads a body. If it must be read again with `has_slots`, this gives `None` and takes nothing.
fn body<'s>(
    source: &'s str,
    lexer: &mut Lexer<'s>,
    Signature { name, params, results, attributes }: &Signature<'s>,
    has_slots: bool,
) -> Result<Option<Kernel>, Fault> {
    let graph = Graph::with_attributes(name.text, *attributes);
    let mut parser = Parser {
        lexer: *lexer,
        graph: &graph,
        results: results.clone(),
        variables: Variables::default(),
        assignments: Assignments::default(),
        storage: match has_slots {
            true => Storage::Slots { names: Mentions::scan(*lexer).nested, slots: <_>::default() },
            false => Storage::default(),
        },
        body: *lexer,
        mentions: OnceCell::new(),
        expression_depth: 0,
        else_ifs: 0,
    };
    for (name, param) in params {
        if parser.variables.get(name.text).is_some() {
            return Err(name
                .span
                .fault(format!("there are two parameters named {}", quoted(name.text))));
        }
        parser.write(name.text, graph.add_param(param.clone()), name.span)?;
    }
    let end = match parser.statements() {
        Err(_) if parser.storage.needs_slots() => return Ok(None),
        end => end?,
    };
    if !graph.has_returned() && !results.is_empty() {
        return Err(end.fault(format!("{} can end without a `return`", quoted(name.text))));
    }
    *lexer = parser.lexer;
    graph.finish(&[]).map(Some).map_err(|error| {
        error.location().map_or(name.span, |at| Span::at(source, at)).fault(error.message())
    })
}

fn value_type(lexer: &mut Lexer<'_>) -> Result<Type, Fault> {
    let name = lexer.expect_kind(Kind::Word, "a type")?;
    name.text.parse().map_err(|error| name.span.fault(format!("{}: {error}", quoted(name.text))))
}

fn param(lexer: &mut Lexer<'_>) -> Result<Param, Fault> {
    let name = lexer.expect_kind(Kind::Word, "a parameter's name")?;
    lexer.expect(":")?;
    let ty = value_type(lexer)?;
    let mut param = Param::new(name.text, ty);
    let mut is_uniform = lexer.eat("uniform");
    let keyword = lexer.peek().span;
    if lexer.eat("in") {
        lexer.expect("[")?;
        let low = literal::take(lexer)?.bits(ty.element())?;
        lexer.expect(",")?;
        let high = literal::take(lexer)?.bits(ty.element())?;
        lexer.expect("]")?;
        param =
            param.with_bounds(Literal::Bits(low), Literal::Bits(high)).at(lexer.since(keyword))?;
        is_uniform = is_uniform || lexer.eat("uniform");
    }
    Ok(if is_uniform { param.uniform() } else { param })
}

fn results(lexer: &mut Lexer<'_>) -> Result<Vec<Type>, Fault> {
    let mut types = Vec::new();
    if !lexer.eat("->") {
        return Ok(types);
    }
    if !lexer.eat("(") {
        return Ok(vec![value_type(lexer)?]);
    }
    while lexer.next_item(types.is_empty(), ")")? {
        types.push(value_type(lexer)?);
    }
    Ok(types)
}

fn attributes(lexer: &mut Lexer<'_>) -> Result<Attributes, Fault> {
    let mut strict = false;
    let mut modes: Vec<(Option<ScalarFloatMode>, DenormalMode)> = Vec::new();
    loop {
        lexer.skip_line_ends();
        if lexer.peek().kind != Kind::Word {
            break;
        }
        let word = lexer.take();
        let is_repeated = match word.text {
            "strict" => std::mem::replace(&mut strict, true),
            "denormal" => {
                let (format, mode) = denormal_attribute(lexer)?;
                modes.push((format, mode));
                modes.iter().filter(|(other, _)| *other == format).count() > 1
            }
            other => {
                let known = "`denormal(OUT, IN)`, `denormal<T>(OUT, IN)` or `strict`";
                return Err(word
                    .span
                    .fault(format!("unknown attribute {}; expected {known}", quoted(other))));
            }
        };
        if is_repeated {
            return Err(lexer.since(word.span).fault("this attribute is given twice"));
        }
    }
    let general = modes
        .iter()
        .find(|(format, _)| format.is_none())
        .map_or(DenormalMode::IEEE, |entry| entry.1);
    let overrides = modes.iter().filter_map(|&(format, mode)| Some((format?, mode)));
    let denormals = overrides
        .fold(DenormalModes::from(general), |all, (format, mode)| all.with_override(format, mode));
    Ok(Attributes::default().with_denormals(denormals).with_strict(strict))
}

fn denormal_attribute(
    lexer: &mut Lexer<'_>,
) -> Result<(Option<ScalarFloatMode>, DenormalMode), Fault> {
    let mut format = None;
    if lexer.eat("<") {
        let (span, ty) = (lexer.peek().span, value_type(lexer)?);
        format = Some(ty.dyn_cast().ok_or_else(|| {
            span.fault(format!("only a float format has a denormal mode, not {ty}"))
        })?);
        lexer.expect(">")?;
    }
    lexer.expect("(")?;
    let output = denormal(lexer)?;
    let input = if lexer.eat(",") { denormal(lexer)? } else { output };
    lexer.expect(")")?;
    Ok((format, DenormalMode::new(output, input)))
}

fn denormal(lexer: &mut Lexer<'_>) -> Result<Denormal, Fault> {
    let first = lexer.expect_kind(Kind::Word, "a denormal mode")?;
    let mut name = first.text.to_owned();
    while lexer.eat("-") {
        name.extend(["-", lexer.expect_kind(Kind::Word, "the rest of a denormal mode")?.text]);
    }
    name.parse().at(lexer.since(first.span))
}
