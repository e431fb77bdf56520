//! Literals, which stay text until they have a type, so that floats round once.

use samebits_fpenv::Float;
use samebits_types::{I64, Poly, ScalarMode};

use crate::ParseError;
use crate::diagnostic::{Fault, Span};
use crate::lexer::{Kind, Lexer, Token, quoted};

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

impl Written<'_> {
    pub fn bits(self, element: ScalarMode) -> Result<u64, Fault> {
        let sign = if self.negative { "-" } else { "" };
        let refuse = |why: String| {
            self.span
                .fault(format!("the literal {} is {why}", quoted(&format!("{sign}{}", self.text))))
        };
        match element {
            ScalarMode::Bool if !self.negative && matches!(self.text, "true" | "false") => {
                Ok((self.text == "true").into())
            }
            ScalarMode::Int(int) => {
                let hex = self.text.strip_prefix("0x").or_else(|| self.text.strip_prefix("0X"));
                let (digits, radix) = hex.map_or((self.text, 10), |digits| (digits, 16));
                if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
                    return Err(refuse(format!("not an integer, so it cannot be {int}")));
                }
                let value = i128::from_str_radix(digits, radix)
                    .map(|value| if self.negative { -value } else { value });
                let value = value.ok().filter(|&value| int.holds(value));
                value
                    .map(|value| int.wrap(value))
                    .ok_or_else(|| refuse(format!("out of range for {int}")))
            }
            ScalarMode::Float(format) => match Float::parse(format, self.text) {
                Ok(value) => Ok(format.with_sign(value.bits(), self.negative)),
                Err(error @ samebits_fpenv::ParseFloatError::NoInfinity(_)) => {
                    Err(refuse(format!("out of range: {error}")))
                }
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
        written.bits(element)
    });
    bits.map_err(|fault| ParseError::new(text, fault))
}
