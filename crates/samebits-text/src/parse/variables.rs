//! Variables, and which of them a block assigns.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use samebits_graph::Expr;
use samebits_types::Type;

use crate::lexer::{Kind, Lexer, Token};

/// What a variable stands for.
#[derive(Clone, Copy)]
pub(super) enum Binding<'g> {
    Value(Expr<'g>),
    /// The slot that holds its value, and the type of that.
    Slot(Expr<'g>, Type),
}

impl<'g> Binding<'g> {
    pub fn ty(self) -> Type {
        match self {
            Self::Value(value) => value.ty(),
            Self::Slot(_, ty) => ty,
        }
    }

    /// The value that a loop or a branch must carry. A slot needs no carrying.
    pub fn value(self) -> Option<Expr<'g>> {
        match self {
            Self::Value(value) => Some(value),
            Self::Slot(..) => None,
        }
    }
}

/// What each name stands for, with a trail so that a block's assignments can be undone.
#[derive(Default)]
pub(super) struct Variables<'s, 'g> {
    current: HashMap<&'s str, Binding<'g>>,
    trail: Vec<(&'s str, Option<Binding<'g>>)>,
}

impl<'s, 'g> Variables<'s, 'g> {
    pub fn get(&self, name: &str) -> Option<Binding<'g>> {
        self.current.get(name).copied()
    }

    pub fn set(&mut self, name: &'s str, binding: Binding<'g>) {
        self.trail.push((name, self.current.insert(name, binding)));
    }

    pub fn set_values(&mut self, names: &[&'s str], values: &[Expr<'g>]) {
        names.iter().zip(values).for_each(|(name, &value)| self.set(name, Binding::Value(value)));
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Undoes what was set since `mark`. Gives the last bindings, in the order of first assignment.
    pub fn undo(&mut self, mark: usize) -> Vec<(&'s str, Binding<'g>)> {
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

/// The list of names that a scan has just passed, which an `=` may follow.
#[derive(Default)]
struct Targets<'s> {
    names: Vec<&'s str>,
    is_after_comma: bool,
}

impl<'s> Targets<'s> {
    /// The names that `token` assigns.
    fn after(&mut self, token: Token<'s>) -> Vec<&'s str> {
        let continues = std::mem::replace(&mut self.is_after_comma, token.text == ",");
        match token.text {
            "=" => return std::mem::take(&mut self.names),
            "," => {}
            _ if continues && token.kind == Kind::Word => {}
            _ => self.names.clear(),
        }
        self.names.extend((token.kind == Kind::Word).then_some(token.text));
        Vec::new()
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
        let (mut found, mut open, mut targets) = (Self::default(), Vec::new(), Targets::default());
        loop {
            let token = lexer.take();
            found.names.extend(targets.after(token));
            if token.text == "{" {
                open.push((token.span.start, found.names.len()));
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

/// How a function's body uses its names. Straight-line code never needs this scan.
#[derive(Default)]
pub(super) struct Mentions<'s> {
    /// The offset at which each word is last written.
    last: HashMap<&'s str, usize>,
    /// The names that a nested block assigns, apart from those that are also a loop's index.
    pub nested: HashSet<&'s str>,
}

impl<'s> Mentions<'s> {
    /// Scans the body that `lexer` is at.
    pub fn scan(mut lexer: Lexer<'s>) -> Self {
        let (mut found, mut indices, mut depth) = (Self::default(), Vec::new(), 0);
        let mut targets = Targets::default();
        loop {
            let token = lexer.take();
            found.nested.extend(targets.after(token).into_iter().filter(|_| depth > 1));
            match (token.kind, token.text) {
                (Kind::Word, name) => {
                    found.last.insert(name, token.span.start);
                    indices.extend((lexer.peek().text == "in").then_some(name));
                }
                (_, "{") => depth += 1,
                (_, "}") if depth > 1 => depth -= 1,
                (_, "}") | (Kind::End, _) => break,
                _ => {}
            }
        }
        // An index hides a variable of its name, so the two cannot share a slot.
        indices.iter().for_each(|name| _ = found.nested.remove(name));
        found
    }

    pub fn has_after(&self, name: &str, offset: usize) -> bool {
        self.last.get(name).is_some_and(|&last| last >= offset)
    }
}
