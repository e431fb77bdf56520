//! The functions and constants of a file, found before any body is read so that they may come in any order.

use hashbrown::HashMap;
use samebits_graph::syntax::is_reserved;
use samebits_types::{F64, Layout, Type};

use super::literal::is_literal;
use super::signature::{Signature, value_type};
use crate::lexer::{Kind, Lexer, Token, quoted};
use samebits_source::{At, Fault};

pub(super) struct Item<'s> {
    pub name: Token<'s>,
    pub is_constant: bool,
    /// Whether it is a subroutine, which is called rather than copied.
    pub is_private: bool,
    pub generics: Vec<&'s str>,
    /// That of a generic function has f64 for each type parameter. A constant's has only its result.
    pub signature: Signature<'s>,
    /// At the `(` of a function.
    pub heading: Lexer<'s>,
    /// At the `{` of a function or the value of a constant, and the offset of the end of that.
    pub body: Lexer<'s>,
    pub end: usize,
}

pub(super) struct Items<'s> {
    pub layout: Layout,
    pub all: Vec<Item<'s>>,
    by_name: HashMap<&'s str, usize>,
    /// What ended the scan early. An error in an earlier body is reported first.
    pub fault: Option<Fault>,
}

impl<'s> Items<'s> {
    pub fn scan(source: &'s str) -> Result<Self, Fault> {
        let mut lexer = Lexer::new(source);
        lexer.skip_separators();
        let mut layout = Layout::default();
        if lexer.eat("layout") {
            let name = lexer.expect_kind(Kind::Word, "a layout")?;
            layout = name.text.parse().at(name.span)?;
        }
        let mut items = Self { layout, all: Vec::new(), by_name: HashMap::new(), fault: None };
        items.fault = items.read_all(&mut lexer).err();
        Ok(items)
    }

    /// The function that a call of `name` means. A reserved name wins over the file's own.
    pub fn function(&self, name: &str) -> Option<usize> {
        self.by_name
            .get(name)
            .copied()
            .filter(|&it| !self.all[it].is_constant && !is_reserved(name))
    }

    pub fn constant(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied().filter(|&it| self.all[it].is_constant)
    }

    /// `unknown`, unless the name may be in the part of the file that could not be scanned.
    pub fn missing(&self, unknown: Fault) -> Fault {
        self.fault.clone().unwrap_or(unknown)
    }

    fn read_all(&mut self, lexer: &mut Lexer<'s>) -> Result<(), Fault> {
        loop {
            lexer.skip_separators();
            let keyword = lexer.peek();
            let item = match keyword.text {
                _ if keyword.kind == Kind::End => return Ok(()),
                "layout" => {
                    return Err(keyword.span.fault("`layout` comes once, before every function"));
                }
                _ if lexer.eat("const") => constant(lexer)?,
                _ => function(lexer)?,
            };
            let (name, open, is_constant) = (item.name, item.body.peek().span, item.is_constant);
            if let Some(&earlier) = self.by_name.get(name.text) {
                let kind = if self.all[earlier].is_constant { "constant" } else { "function" };
                return Err(name
                    .span
                    .fault(format!("there is already a {kind} {}", quoted(name.text))));
            }
            let is_closed = if is_constant { skip_value(lexer) } else { skip_body(lexer) };
            self.by_name.insert(name.text, self.all.len());
            self.all.push(Item { end: lexer.peek().span.start, ..item });
            if !is_closed {
                return Err(open.fault("this `{` is never closed"));
            }
        }
    }
}

fn function<'s>(lexer: &mut Lexer<'s>) -> Result<Item<'s>, Fault> {
    let is_private = lexer.eat("private");
    lexer.expect("fn")?;
    let (name, mut generics) = (lexer.expect_kind(Kind::Word, "the function's name")?, Vec::new());
    let is_generic = lexer.eat("<");
    while is_generic && lexer.next_item(generics.is_empty(), ">")? {
        let generic = lexer.expect_kind(Kind::Word, "a type parameter")?;
        if generics.contains(&generic.text) || generic.text.parse::<Type>().is_ok() {
            return Err(generic.span.fault(format!("{} is already a type", quoted(generic.text))));
        }
        generics.push(generic.text);
    }
    if (is_private || !generics.is_empty()) && is_reserved(name.text) {
        return Err(name
            .span
            .fault(format!("{} is built in, so this could never be called", quoted(name.text))));
    }
    let (heading, types) = (*lexer, Vec::from_iter(generics.iter().map(|&it| (it, F64.into()))));
    let signature = Signature::read(lexer, &types)?;
    let body = *lexer;
    lexer.expect("{")?;
    Ok(Item { name, is_constant: false, is_private, generics, signature, heading, body, end: 0 })
}

fn constant<'s>(lexer: &mut Lexer<'s>) -> Result<Item<'s>, Fault> {
    let name = lexer.expect_kind(Kind::Word, "the constant's name")?;
    if is_literal(name) {
        return Err(name
            .span
            .fault(format!("{} is a literal, and cannot name a constant", quoted(name.text))));
    }
    if !lexer.eat(":") {
        return Err(lexer.expected("`:` and the constant's type"));
    }
    let signature = Signature { results: vec![value_type(lexer, &[])?], ..Signature::default() };
    lexer.expect("=")?;
    Ok(Item {
        name,
        is_constant: true,
        is_private: false,
        generics: Vec::new(),
        signature,
        heading: *lexer,
        body: *lexer,
        end: 0,
    })
}

/// Goes past the `}` of a body that has been opened, and says whether there is one.
fn skip_body(lexer: &mut Lexer<'_>) -> bool {
    let mut depth = 1;
    while depth > 0 && lexer.peek().kind != Kind::End {
        match lexer.take().text {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
    }
    depth == 0
}

/// Goes to the end of a constant's value. Reading it will find any bracket that is left open.
fn skip_value(lexer: &mut Lexer<'_>) -> bool {
    let mut depth = 0;
    while lexer.peek().kind != Kind::End && (depth > 0 || !matches!(lexer.peek().text, "\n" | ";"))
    {
        match lexer.take().text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    true
}
