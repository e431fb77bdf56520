//! What comes between a function's name and its body.

use hashbrown::HashSet;
use samebits_fpenv::{Denormal, DenormalMode, DenormalModes};
use samebits_graph::{Literal, Param, array};
use samebits_types::{Extent, Mode, ScalarFloatMode, Type, U64};

use super::literal;
use crate::lexer::{Kind, Lexer, Token, quoted};
use samebits_source::{At, Fault};

/// What each type parameter of a generic function stands for.
pub(super) type Types<'s> = [(&'s str, Type)];

#[derive(Default)]
pub(super) struct Signature<'s> {
    pub params: Vec<Declared<'s>>,
    pub results: Vec<Type>,
    pub is_strict: bool,
    /// `None` if it states none.
    pub denormals: Option<DenormalModes>,
}

/// A parameter, with the words that gave its name and its type.
pub(super) struct Declared<'s> {
    pub name: Token<'s>,
    pub type_name: &'s str,
    /// Whether lengths are written after that name.
    pub has_lengths: bool,
    pub param: Param,
}

impl<'s> Signature<'s> {
    pub fn read(lexer: &mut Lexer<'s>, types: &Types<'_>) -> Result<Self, Fault> {
        lexer.expect("(")?;
        let mut params = Vec::new();
        while lexer.next_item(params.is_empty(), ")")? {
            let mut ahead = *lexer;
            let (name, _, type_name) = (ahead.take(), ahead.take(), ahead.take().text);
            params.push(Declared {
                name,
                type_name,
                has_lengths: ahead.eat("["),
                param: param(lexer, types)?,
            });
        }
        let arrow = lexer.peek().span;
        let results = results(lexer, types)?;
        let known: HashSet<&Extent> =
            params.iter().flat_map(|it| it.param.ty().extents()).collect();
        let is_unknown = |it: &&Extent| matches!(it, Extent::Named(_)) && !known.contains(it);
        if let Some(name) = results.iter().flat_map(|ty| ty.extents()).find(is_unknown) {
            return Err(lexer.since(arrow).fault(format!("no parameter has the length `{name}`")));
        }
        let (is_strict, denormals) = attributes(lexer, types)?;
        Ok(Self { params, results, is_strict, denormals })
    }
}

pub(super) fn value_type(lexer: &mut Lexer<'_>, types: &Types<'_>) -> Result<Type, Fault> {
    let name = lexer.expect_kind(Kind::Word, "a type")?;
    let ty = match types.iter().find(|entry| entry.0 == name.text) {
        Some(&(_, ty)) => ty,
        None => name
            .text
            .parse()
            .map_err(|error| name.span.fault(format!("{}: {error}", quoted(name.text))))?,
    };
    if !lexer.eat("[") {
        return Ok(ty);
    }
    let mut extents = Vec::new();
    while extents.is_empty() || lexer.eat(",") {
        extents.push(match lexer.peek().kind {
            Kind::Word => array::named(lexer.take().text),
            Kind::Number => Extent::Fixed(literal::take(lexer)?.bits(U64.into())?),
            _ => return Err(lexer.expected("a length, which is a name or a number")),
        });
    }
    lexer.expect("]")?;
    let span = lexer.since(name.span);
    if !ty.is_scalar() {
        return Err(span.fault(format!("the elements of an array are scalars, not {ty}")));
    }
    array::of(ty.element(), extents).at(span)
}

fn param(lexer: &mut Lexer<'_>, types: &Types<'_>) -> Result<Param, Fault> {
    let name = lexer.expect_kind(Kind::Word, "a parameter's name")?;
    lexer.expect(":")?;
    let ty = value_type(lexer, types)?;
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

fn results(lexer: &mut Lexer<'_>, types: &Types<'_>) -> Result<Vec<Type>, Fault> {
    let mut results = Vec::new();
    if !lexer.eat("->") {
        return Ok(results);
    }
    if !lexer.eat("(") {
        return Ok(vec![value_type(lexer, types)?]);
    }
    while lexer.next_item(results.is_empty(), ")")? {
        results.push(value_type(lexer, types)?);
    }
    Ok(results)
}

/// Whether it is strict, and its denormal modes if it states any.
fn attributes(
    lexer: &mut Lexer<'_>,
    types: &Types<'_>,
) -> Result<(bool, Option<DenormalModes>), Fault> {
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
                let (format, mode) = denormal_attribute(lexer, types)?;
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
    Ok((strict, Some(denormals).filter(|_| !modes.is_empty())))
}

fn denormal_attribute(
    lexer: &mut Lexer<'_>,
    types: &Types<'_>,
) -> Result<(Option<ScalarFloatMode>, DenormalMode), Fault> {
    let mut format = None;
    if lexer.eat("<") {
        let (span, ty) = (lexer.peek().span, value_type(lexer, types)?);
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
