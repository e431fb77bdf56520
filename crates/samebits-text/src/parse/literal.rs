//! Literals, which stay text until they have a type, so that floats round once.

use std::fmt::Display;

use samebits_fpenv::{Float, ParseFloatError};
use samebits_graph::{Expr, Graph};
use samebits_types::{I32, I64, Poly, ScalarMode, Type};

use crate::lexer::{Kind, Lexer, Token, quoted};
use samebits_source::ParseError;
use samebits_source::{At, Fault, Span};

#[derive(Clone, Copy, Debug)]
pub(super) struct Written<'s> {
    pub negative: bool,
    text: &'s str,
    pub span: Span,
}

pub(super) fn is_literal(token: Token<'_>) -> bool {
    token.kind == Kind::Number || matches!(token.text, "inf" | "nan" | "true" | "false")
}

pub(super) fn take<'s>(lexer: &mut Lexer<'s>) -> Result<Written<'s>, Fault> {
    let (first, negative) = (lexer.peek().span, lexer.eat("-"));
    if !is_literal(lexer.peek()) {
        return Err(lexer.expected("a literal"));
    }
    Ok(Written { negative, text: lexer.take().text, span: lexer.since(first) })
}

/// A whole number that is part of the syntax, such as an alignment.
pub(super) fn take_u32(lexer: &mut Lexer<'_>) -> Result<u32, Fault> {
    Ok(take(lexer)?.bits(samebits_types::U32.into())? as u32)
}

/// A number, or `poly(C0, C1)`.
pub(super) fn take_poly(lexer: &mut Lexer<'_>) -> Result<Poly, Fault> {
    if lexer.eat("poly") {
        lexer.expect("(")?;
        let poly = take_coefficients(lexer)?;
        return lexer.expect(")").map(|()| poly);
    }
    Ok(Poly::from(take(lexer)?.bits(I64.into())? as i64))
}

/// `C0, C1`.
pub(super) fn take_coefficients(lexer: &mut Lexer<'_>) -> Result<Poly, Fault> {
    let constant = take(lexer)?.bits(I64.into())?;
    lexer.expect(",")?;
    Ok(Poly::new([constant as i64, take(lexer)?.bits(I64.into())? as i64]))
}

impl<'s> Written<'s> {
    fn refused(self, why: String) -> Fault {
        let sign = if self.negative { "-" } else { "" };
        self.span.fault(format!("the literal {} is {why}", quoted(&format!("{sign}{}", self.text))))
    }

    /// The digits of an integer, and their radix.
    fn digits(self, what: impl Display) -> Result<(&'s str, u32), Fault> {
        let hex = self.text.strip_prefix("0x").or_else(|| self.text.strip_prefix("0X"));
        let (digits, radix) = hex.map_or((self.text, 10), |digits| (digits, 16));
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            return Err(self.refused(format!("not an integer, so it cannot be {what}")));
        }
        Ok((digits, radix))
    }

    /// An exponent of any size, as a constant with the lanes of `shape` that gives the same powers.
    /// Those of an odd number repeat every 2^62, and those of an even one are 0 from the 64th on.
    pub fn exponent(self, graph: &Graph, shape: Type) -> Result<Expr<'_>, Fault> {
        const PERIOD: i128 = 1 << 62;
        let (digits, radix) = self.digits("the exponent of an integer")?;
        let magnitude = digits.chars().filter_map(|c| c.to_digit(radix)).fold(0, |value, digit| {
            let value = value * i128::from(radix) + i128::from(digit);
            if value < PERIOD { value } else { PERIOD + value % PERIOD }
        });
        let value = if self.negative { -magnitude } else { magnitude };
        let own = shape.element().int().filter(|int| int.holds(value));
        let int = own.or(Some(I32).filter(|int| int.holds(value))).unwrap_or(I64);
        graph.try_constant(shape.with_element(int), value).at(self.span)
    }

    pub fn bits(self, element: ScalarMode) -> Result<u64, Fault> {
        let refuse = |why: String| self.refused(why);
        match element {
            ScalarMode::Bool if !self.negative && matches!(self.text, "true" | "false") => {
                Ok((self.text == "true").into())
            }
            ScalarMode::Int(int) => {
                let (digits, radix) = self.digits(int)?;
                let value = i128::from_str_radix(digits, radix)
                    .map(|value| if self.negative { -value } else { value });
                let value = value.ok().filter(|&value| int.holds(value));
                value
                    .map(|value| int.wrap(value))
                    .ok_or_else(|| refuse(format!("out of range for {int}")))
            }
            ScalarMode::Float(format) => match Float::parse(format, self.text) {
                Ok(_) if self.negative && format.is_scale() => {
                    Err(refuse(format!("out of range: {}", ParseFloatError::NotPositive(format))))
                }
                Ok(value) => Ok(format.with_sign(value.bits(), self.negative)),
                Err(
                    error @ (ParseFloatError::NoInfinity(_)
                    | ParseFloatError::NoNan(_)
                    | ParseFloatError::NotPositive(_)),
                ) => Err(refuse(format!("out of range: {error}"))),
                Err(error) => Err(refuse(error.to_string())),
            },
            _ => Err(refuse(format!("not a {element}"))),
        }
    }
}

/// The bits of one literal, such as `-3`, `0x1.8p-130`, `inf` or `true`, as a value of `element`.
pub fn parse_literal(element: ScalarMode, text: &str) -> Result<u64, ParseError> {
    let mut lexer = Lexer::new(text);
    lexer.eat("+");
    let bits = take(&mut lexer).and_then(|written| {
        lexer.expect_kind(Kind::End, "nothing after the literal")?;
        let rest = Span { start: written.span.end, end: text.len() };
        // The lexer has skipped any comment, but `1.#INF` must not pass for `1.`.
        if text[rest.start..].contains('#') {
            return Err(rest.fault("expected nothing after the literal, found `#`"));
        }
        written.bits(element)
    });
    bits.map_err(|fault| ParseError::new(text, fault))
}
