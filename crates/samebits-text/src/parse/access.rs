//! Loads, stores and their flags.

use samebits_graph::{Access, AccessFlags, Address, Expr, Metadata};
use samebits_types::{BOOL, Type};

use super::{Parser, literal};
use crate::lexer::{Kind, Lexer, Token, quoted};
use samebits_source::{At, Fault, Span};

impl<'g> Parser<'_, 'g> {
    /// The rest of `load<T>(`.
    pub(super) fn load(&mut self, ty: Type, keyword: Span) -> Result<Expr<'g>, Fault> {
        let pointer = self.argument(None)?;
        let address = self.flags(pointer, ty)?;
        self.graph.load(ty, address).at(self.lexer.since(keyword))
    }

    /// The rest of `store`.
    pub(super) fn store(&mut self, keyword: Span) -> Result<(), Fault> {
        self.lexer.expect("(")?;
        self.lexer.skip_line_ends();
        let pointer = self.argument(None)?;
        self.comma()?;
        let value = self.argument(None)?;
        let address = self.flags(pointer, value.ty())?;
        self.graph.store(value, address).at(self.lexer.since(keyword))
    }

    fn flags(&mut self, pointer: Expr<'g>, ty: Type) -> Result<Address<'g>, Fault> {
        let (mut access, mut mask) = (Access::default(), None);
        while self.lexer.next_item(false, ")")? {
            let word = self.lexer.expect_kind(Kind::Word, "a flag")?;
            let flag =
                AccessFlags::all().iter_names().find(|(name, _)| name.to_lowercase() == word.text);
            let is_repeated;
            (is_repeated, access) = match (word.text, flag) {
                (_, Some((_, flag))) => {
                    let flags = access.flags();
                    (flags.contains(flag), access.with_flags(flags | flag))
                }
                ("little" | "big", _) => {
                    (access.order().is_some(), access.with_order(word.text.parse().ok()))
                }
                ("align", _) => (
                    access.stated_alignment().is_some(),
                    access.with_alignment(literal::take_u32(&mut self.lexer)?),
                ),
                ("meta", _) => {
                    (access.metadata().is_some(), access.with_metadata(metadata(&mut self.lexer)?))
                }
                ("mask", _) => {
                    (mask.replace(self.argument(Some(ty.with_element(BOOL)))?).is_some(), access)
                }
                (other, _) => {
                    let known = "`little`, `big`, `host`, `align N`, `atomic`, `volatile`, `nontemporal`, `singlethread`, `mask M` or `meta(…)`";
                    return Err(word
                        .span
                        .fault(format!("unknown flag {}; expected {known}", quoted(other))));
                }
            };
            if is_repeated {
                return Err(word
                    .span
                    .fault(format!("`{}` repeats or contradicts an earlier flag", word.text)));
            }
        }
        let mut address = Address::new(pointer, access);
        address.mask = mask;
        Ok(address)
    }
}

/// `(VERSION, HOST, "ATTRIBUTE"…)`.
fn metadata(lexer: &mut Lexer<'_>) -> Result<Metadata, Fault> {
    lexer.expect("(")?;
    let version = literal::take_u32(lexer)?;
    lexer.expect(",")?;
    let host = literal::take(lexer)?.bits(BOOL)? != 0;
    let mut attributes = Vec::new();
    while lexer.next_item(false, ")")? {
        attributes.push(unescape(lexer.expect_kind(Kind::String, "an attribute in quotes")?)?);
    }
    Ok(Metadata::new(version, host, attributes))
}

fn unescape(token: Token<'_>) -> Result<String, Fault> {
    let (mut text, mut chars) = (String::new(), token.text[1..].chars());
    loop {
        let next = match chars.next() {
            None => return Err(token.span.fault("this string is never closed")),
            Some('"') => return Ok(text),
            Some(char::REPLACEMENT_CHARACTER) => {
                return Err(token.span.fault("this string is not UTF-8"));
            }
            Some('\\') => match chars.next() {
                Some(plain @ ('"' | '\\')) => Some(plain),
                Some('u') if chars.next() == Some('{') => {
                    let digits: String = chars.by_ref().take_while(|&c| c != '}').collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32)
                }
                _ => None,
            },
            plain => plain,
        };
        text.push(next.ok_or_else(|| {
            token.span.fault(r#"the escapes in a string are `\"`, `\\` and `\u{HEX}`"#)
        })?);
    }
}
