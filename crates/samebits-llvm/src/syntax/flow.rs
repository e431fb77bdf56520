//! The blocks of a function, an order in which each follows those that lead to it, and dominance.

use hashbrown::HashMap;

use super::lexer::{Kind, Lexer, Token};
use crate::Read;

pub struct Block<'s> {
    /// At its first instruction.
    pub start: Lexer<'s>,
    targets: Vec<Token<'s>>,
    /// Its immediate dominator, and one further up that makes a climb take logarithmic time.
    parent: usize,
    jump: usize,
    depth: usize,
}

#[derive(Default)]
pub struct Flow<'s> {
    pub blocks: Vec<Block<'s>>,
    names: HashMap<&'s str, usize>,
    /// The entry block has a number even if it has no label.
    entry_number: Option<u64>,
}

impl<'s> Flow<'s> {
    /// Finds the blocks of the body whose `{` was just read.
    pub fn new(mut lexer: Lexer<'s>, next_number: u64) -> Read<Self> {
        let block = |start| Block { start, targets: Vec::new(), parent: 0, jump: 0, depth: 0 };
        let mut flow = Self::default();
        if lexer.peek().kind != Kind::Label {
            flow.entry_number = Some(next_number);
            flow.blocks.push(block(lexer));
        }
        let mut depth = 0;
        loop {
            let token = lexer.next();
            match (token.kind, token.text) {
                (Kind::End, _) => return Err(token.is_not("the `}` that ends this function")),
                (_, "}") if lexer.peek().kind == Kind::End => return Ok(flow),
                (_, "(") => depth += 1,
                (_, ")") => depth -= 1,
                (Kind::Label, _) if depth == 0 => {
                    if flow.names.insert(token.name(), flow.blocks.len()).is_some() {
                        return Err(token.fault("is defined twice"));
                    }
                    flow.blocks.push(block(lexer));
                }
                (_, "label") if lexer.peek().kind == Kind::Local => {
                    flow.blocks.last_mut().into_iter().for_each(|at| at.targets.push(lexer.peek()));
                }
                _ => {}
            }
        }
    }

    pub fn block(&self, label: Token<'_>) -> Read<usize> {
        let is_entry = self.entry_number.is_some_and(|number| label.name().parse() == Ok(number));
        let known = self.names.get(label.name()).copied().or(is_entry.then_some(0));
        known.ok_or_else(|| label.fault("is not a block of this function"))
    }

    /// The blocks that can be reached, each after all that branch to it.
    pub fn order(&self) -> Read<Vec<usize>> {
        let (mut is_seen, mut is_done) =
            (vec![false; self.blocks.len()], vec![false; self.blocks.len()]);
        let (mut finished, mut path) = (Vec::new(), vec![(0, self.blocks[0].targets.iter())]);
        is_seen[0] = true;
        while let Some((block, targets)) = path.last_mut() {
            let Some(&label) = targets.next_back() else {
                is_done[*block] = true;
                finished.push(*block);
                path.pop();
                continue;
            };
            let target = self.block(label)?;
            if !std::mem::replace(&mut is_seen[target], true) {
                path.push((target, self.blocks[target].targets.iter()));
            } else if !is_done[target] {
                let message =
                    format!("the branch back to {label} makes a loop, which is not supported");
                return Err(label.span.fault(message));
            }
        }
        finished.reverse();
        Ok(finished)
    }

    /// Places `block` in the dominator tree, which already has its predecessors.
    pub fn dominate(&mut self, block: usize, predecessors: impl Iterator<Item = usize>) {
        let Some(parent) = predecessors.reduce(|a, b| self.common_dominator(a, b)) else { return };
        let depth = |block: usize| self.blocks[block].depth;
        let near = self.blocks[parent].jump;
        let far = self.blocks[near].jump;
        let jump =
            if depth(parent) - depth(near) == depth(near) - depth(far) { far } else { parent };
        let depth = depth(parent) + 1;
        let block = &mut self.blocks[block];
        (block.parent, block.jump, block.depth) = (parent, jump, depth);
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.climb(below, self.blocks[above].depth) == above
    }

    fn climb(&self, mut block: usize, depth: usize) -> usize {
        while self.blocks[block].depth > depth {
            let Block { parent, jump, .. } = self.blocks[block];
            block = if self.blocks[jump].depth >= depth { jump } else { parent };
        }
        block
    }

    fn common_dominator(&self, a: usize, b: usize) -> usize {
        let (mut a, mut b) =
            (self.climb(a, self.blocks[b].depth), self.climb(b, self.blocks[a].depth));
        while a != b {
            let (x, y) = (&self.blocks[a], &self.blocks[b]);
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }
}
