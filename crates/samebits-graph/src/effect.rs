//! The ordered skeleton: memory accesses and control flow.

use std::fmt;

use smallvec::SmallVec;

use crate::{Access, Error, Location, NodeId};

/// Reads memory. Lane 0 is at the lowest address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// The value read.
    pub result: NodeId,
    /// Where it is read from.
    pub pointer: NodeId,
    /// Which lanes are read. The others touch no memory and are zero.
    pub mask: Option<NodeId>,
    /// How it is read.
    pub access: Access,
}

/// Writes memory. Lane 0 goes to the lowest address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Store {
    /// The value written.
    pub value: NodeId,
    /// Where it is written.
    pub pointer: NodeId,
    /// Which lanes are written. The others touch no memory.
    pub mask: Option<NodeId>,
    /// How it is written.
    pub access: Access,
}

/// Runs its body for `index` = `start`, `start + step`, … while that is below `end`. It reads the
/// three once, never wraps, and runs zero times unless `step` is positive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The first index.
    pub start: NodeId,
    /// The bound, which is excluded.
    pub end: NodeId,
    /// The distance between indices.
    pub step: NodeId,
    /// The index, inside the body.
    pub index: NodeId,
    /// The carried values before the first iteration.
    pub initial: Vec<NodeId>,
    /// The carried values, inside the body.
    pub carried: Vec<NodeId>,
    /// It yields the next carried values.
    pub body: Block,
    /// The carried values after the loop.
    pub results: Vec<NodeId>,
}

/// Runs one of two blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct If {
    /// A scalar `bool`.
    pub condition: NodeId,
    /// Runs if it is true.
    pub then: Block,
    /// Runs if it is false.
    pub otherwise: Block,
    /// What the block that ran yields.
    pub results: Vec<NodeId>,
}

/// What a statement does. It is exhaustive, so that a consumer who misses a new kind does not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// In a `strict` kernel, this node runs here and its exceptions are observed.
    Anchor(NodeId),
    /// Reads memory.
    Load(Load),
    /// Writes memory.
    Store(Store),
    /// A counted loop.
    For(Box<Loop>),
    /// A branch.
    If(Box<If>),
    /// Ends the call with these results.
    Return(Vec<NodeId>),
}

impl Effect {
    /// The nodes that it reads before any of its blocks runs.
    pub fn operands(&self) -> SmallVec<[NodeId; 4]> {
        match self {
            Self::Anchor(node) => [*node].into_iter().collect(),
            Self::Load(load) => [load.pointer].into_iter().chain(load.mask).collect(),
            Self::Store(store) => {
                [store.pointer, store.value].into_iter().chain(store.mask).collect()
            }
            Self::For(l) => [l.start, l.end, l.step].iter().chain(&l.initial).copied().collect(),
            Self::If(branch) => [branch.condition].into_iter().collect(),
            Self::Return(values) => values.iter().copied().collect(),
        }
    }

    /// The values that it defines for the statements after it.
    pub fn results(&self) -> &[NodeId] {
        match self {
            Self::Load(load) => std::slice::from_ref(&load.result),
            Self::For(l) => &l.results,
            Self::If(branch) => &branch.results,
            Self::Anchor(_) | Self::Store(_) | Self::Return(_) => &[],
        }
    }

    /// Whether it is a `return`, or has one at any depth. This takes constant time.
    pub fn may_return(&self) -> bool {
        matches!(self, Self::Return(_)) || self.blocks().iter().any(|block| block.may_return)
    }

    /// The blocks nested in it.
    pub fn blocks(&self) -> SmallVec<[&Block; 2]> {
        match self {
            Self::For(l) => [&l.body].into_iter().collect(),
            Self::If(branch) => [&branch.then, &branch.otherwise].into(),
            _ => SmallVec::new(),
        }
    }
}

/// An effect, and where it was written. It prints as a phrase for messages, and `==` compares only
/// the effect.
#[derive(Clone, Debug, Eq)]
pub struct Statement {
    pub(crate) effect: Effect,
    pub(crate) location: Option<Location>,
    pub(crate) number: u32,
}

impl Statement {
    /// What it does.
    pub fn effect(&self) -> &Effect {
        &self.effect
    }

    /// Where it was written, if it came from text.
    pub fn location(&self) -> Option<Location> {
        self.location
    }
}

impl Error {
    /// This error, at `statement`. The innermost statement names the place, so a place that is
    /// already set stays.
    #[must_use]
    pub fn at(self, statement: &Statement) -> Self {
        self.or_at(statement, statement.location)
    }
}

impl PartialEq for Statement {
    fn eq(&self, other: &Self) -> bool {
        self.effect == other.effect
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyword = match self.effect {
            Effect::Anchor(_) => "operation",
            Effect::Load(_) => "`load`",
            Effect::Store(_) => "`store`",
            Effect::For(_) => "`for`",
            Effect::If(_) => "`if`",
            Effect::Return(_) => "`return`",
        };
        match self.location {
            Some(location) => write!(f, "the {keyword} at {location}"),
            None => write!(f, "the {keyword} that is statement {}", self.number),
        }
    }
}

/// Statements in order, and the values that they hand to the enclosing `for` or `if`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub(crate) statements: Vec<Statement>,
    pub(crate) yields: Vec<NodeId>,
    pub(crate) returns: bool,
    /// Whether some path through it ends the call.
    pub(crate) may_return: bool,
}

impl Block {
    /// Its statements.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// What it yields. That is nothing if it [`returns`](Self::returns).
    pub fn yields(&self) -> &[NodeId] {
        &self.yields
    }

    /// Whether every path through it ends the call.
    pub fn returns(&self) -> bool {
        self.returns
    }

    /// Every statement in it at any depth, in the order of writing.
    pub fn walk(&self) -> impl Iterator<Item = &Statement> {
        let mut stack = vec![self.statements.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(statement) = stack.last_mut()?.next() {
                    stack.extend(
                        statement.effect.blocks().iter().rev().map(|b| b.statements.iter()),
                    );
                    return Some(statement);
                }
                stack.pop();
            }
        })
    }
}
