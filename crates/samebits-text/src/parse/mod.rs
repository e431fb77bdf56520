//! The parser. It lists the functions and constants of a file, and then reads each body.

mod access;
mod advice;
mod array;
mod builtin;
mod call;
mod exact;
mod expansion;
mod expression;
mod instance;
mod item;
mod literal;
mod signature;
mod spill;
mod statement;
mod untyped;
mod variables;

use std::cell::OnceCell;

use hashbrown::HashSet;
use samebits_graph::{Graph, Module, NodeId};
use samebits_types::Type;

pub use literal::parse_literal;

use crate::lexer::Lexer;
use samebits_source::{Fault, ParseError, check_size, decode};

use instance::Instances;
use item::Items;
use signature::Types;
use spill::Storage;
use variables::{Assignments, Mentions, Variables};

/// Reads a module.
pub fn parse(source: &str) -> Result<Module, ParseError> {
    check_size(source.as_bytes())?;
    let source = &*samebits_source::normalised(source);
    module(source).map_err(|fault| ParseError::new(source, fault))
}

/// Reads a module from the bytes of a file, which [`decode`] turns into text.
pub fn parse_bytes(bytes: &[u8]) -> Result<Module, ParseError> {
    parse(&decode(bytes)?)
}

/// The state of reading one function's body.
struct Parser<'s, 'g> {
    name: &'s str,
    lexer: Lexer<'s>,
    graph: &'g Graph,
    instances: &'g Instances<'s>,
    types: &'g Types<'s>,
    results: Vec<Type>,
    variables: Variables<'s, 'g>,
    /// The nodes of the named constants that have been used. Beside a vector, they fill its lanes.
    constants: HashSet<NodeId>,
    assignments: Assignments<'s>,
    storage: Storage<'s, 'g>,
    /// The start of the body, and what a scan from there finds.
    body: Lexer<'s>,
    mentions: OnceCell<Mentions<'s>>,
    /// It starts at the depth of the call that is being read, since the parser recurses for both.
    expression_depth: usize,
    block_depth: usize,
    /// The open branches that an `else if` began.
    else_ifs: usize,
}

fn module(source: &str) -> Result<Module, Fault> {
    let items = Items::scan(source)?;
    expansion::check(&items)?;
    Instances::new(source, items).into_module()
}
