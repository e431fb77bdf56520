//! Variables, and which of them a block assigns.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use samebits_graph::Expr;

use crate::lexer::{Kind, Lexer};

/// What each name stands for, with a trail so that a block's assignments can be undone.
#[derive(Default)]
pub(super) struct Variables<'s, 'g> {
    current: HashMap<&'s str, Expr<'g>>,
    trail: Vec<(&'s str, Option<Expr<'g>>)>,
}

impl<'s, 'g> Variables<'s, 'g> {
    pub fn get(&self, name: &str) -> Option<Expr<'g>> {
        self.current.get(name).copied()
    }

    pub fn set(&mut self, name: &'s str, value: Expr<'g>) {
        self.trail.push((name, self.current.insert(name, value)));
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Undoes what was set since `mark`. Gives the last values, in the order of first assignment.
    pub fn undo(&mut self, mark: usize) -> Vec<(&'s str, Expr<'g>)> {
        let mut seen = HashSet::new();
        let names =
            self.trail[mark..].iter().map(|entry| entry.0).filter(|&name| seen.insert(name));
        let assigned = names.map(|name| (name, self.current[name])).collect();
        for (name, old) in self.trail.drain(mark..).rev() {
            match old {
                Some(old) => self.current.insert(name, old),
                None => self.current.remove(name),
            };
        }
        assigned
    }
}

/// The names that blocks assign. A loop must know them before its body is read, so an outermost
/// loop is scanned once, for itself and the loops in it.
#[derive(Default)]
pub(super) struct Assignments<'s> {
    names: Vec<&'s str>,
    /// By the offset of its `{`, the part of `names` that is in a block.
    blocks: HashMap<usize, Range<usize>>,
}

impl<'s> Assignments<'s> {
    /// The names assigned in the block that `lexer` is at, in order and with repeats.
    pub fn in_block(&mut self, lexer: Lexer<'s>) -> &[&'s str] {
        let start = lexer.peek().span.start;
        if !self.blocks.contains_key(&start) {
            *self = Self::scan(lexer);
        }
        &self.names[self.blocks.get(&start).cloned().unwrap_or_default()]
    }

    fn scan(mut lexer: Lexer<'s>) -> Self {
        let (mut found, mut open) = (Self::default(), Vec::new());
        loop {
            let token = lexer.take();
            if token.text == "{" {
                open.push((token.span.start, found.names.len()));
            } else if token.kind == Kind::Word && lexer.peek().text == "=" {
                found.names.push(token.text);
            } else if token.text == "}" || token.kind == Kind::End {
                found
                    .blocks
                    .extend(open.pop().map(|(start, first)| (start, first..found.names.len())));
            }
            if open.is_empty() {
                return found;
            }
        }
    }
}
