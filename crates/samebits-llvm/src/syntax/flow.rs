//! The blocks of a function: an order in which each follows those that lead to it, dominance, and loops.

use hashbrown::HashMap;

use super::lexer::{Kind, Lexer, Token};
use crate::Read;

const MAX_LOOP_DEPTH: usize = 16;

pub struct Block<'s> {
    /// At its first instruction.
    pub start: Lexer<'s>,
    /// Whether it ends with `unreachable`, as after a panic.
    pub is_dead_end: bool,
    /// If it is the header of a loop, that loop's other blocks in order. An inner loop is there as its header. For the
    /// entry it is those that are in no loop.
    pub members: Vec<usize>,
    /// The branch back to it, if it is the header of a loop.
    pub back_edge: Option<Token<'s>>,
    /// The header of the loop that has it among its members.
    outer: Option<usize>,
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
        let block = |start| Block {
            start,
            is_dead_end: false,
            members: Vec::new(),
            back_edge: None,
            outer: None,
            targets: Vec::new(),
            parent: 0,
            jump: 0,
            depth: 0,
        };
        let mut flow = Self::default();
        if lexer.peek().kind != Kind::Label {
            flow.entry_number = Some(next_number);
            flow.blocks.push(block(lexer));
        }
        let mut depth = 0;
        loop {
            let token = lexer.next();
            match (token.kind, token.text, flow.blocks.last_mut()) {
                (Kind::End, ..) => return Err(token.is_not("the `}` that ends this function")),
                (_, "}", _) if lexer.peek().kind == Kind::End => break,
                (_, "(", _) => depth += 1,
                (_, ")", _) => depth -= 1,
                (Kind::Label, ..) if depth == 0 => {
                    if flow.names.insert(token.name(), flow.blocks.len()).is_some() {
                        return Err(token.fault("is defined twice"));
                    }
                    flow.blocks.push(block(lexer));
                }
                (_, "label", Some(at)) if lexer.peek().kind == Kind::Local => {
                    at.targets.push(lexer.peek())
                }
                (_, "unreachable", Some(at)) => at.is_dead_end = at.targets.is_empty(),
                _ => {}
            }
        }
        flow.analyse()?;
        Ok(flow)
    }

    pub fn block(&self, label: Token<'_>) -> Read<usize> {
        let is_entry = self.entry_number.is_some_and(|number| label.name().parse() == Ok(number));
        let known = self.names.get(label.name()).copied().or(is_entry.then_some(0));
        known.ok_or_else(|| label.fault("is not a block of this function"))
    }

    /// The headers of the loops that `block` is in, from the innermost.
    pub fn loops(&self, block: usize) -> impl Iterator<Item = usize> {
        let own = &self.blocks[block];
        std::iter::successors(own.back_edge.map(|_| block).or(own.outer), |&it| {
            self.blocks[it].outer
        })
    }

    fn analyse(&mut self) -> Read<()> {
        let count = self.blocks.len();
        let (mut is_seen, mut is_done) = (vec![false; count], vec![false; count]);
        let (mut sources, mut latches) = (vec![Vec::new(); count], vec![Vec::new(); count]);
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
            if is_seen[target] && !is_done[target] {
                latches[target].push((*block, label));
                continue;
            }
            sources[target].push(*block);
            if !std::mem::replace(&mut is_seen[target], true) {
                path.push((target, self.blocks[target].targets.iter()));
            }
        }
        finished
            .iter()
            .rev()
            .for_each(|&block| self.dominate(block, sources[block].iter().copied()));
        // Inner loops come first.
        for &header in &finished {
            for &(latch, label) in &latches[header] {
                if header == 0 || !self.dominates(header, latch) {
                    return Err(label
                        .fault("begins a loop that has another way in, which is not supported"));
                }
                self.blocks[header].back_edge = Some(label);
                self.enclose(header, latch, &sources).ok_or_else(|| {
                    label.span.fault(format!("loops may nest at most {MAX_LOOP_DEPTH} deep"))
                })?;
            }
        }
        for &block in finished.iter().rev().skip(1) {
            let outer = self.blocks[block].outer.unwrap_or(0);
            self.blocks[outer].members.push(block);
        }
        Ok(())
    }

    /// Puts each block from `header` to `latch` in that loop, unless that nests too deep.
    fn enclose(&mut self, header: usize, latch: usize, sources: &[Vec<usize>]) -> Option<()> {
        let mut pending = vec![latch];
        while let Some(block) = pending.pop() {
            let (depth, outermost) = self.loops(block).enumerate().last().unwrap_or((0, block));
            if depth >= MAX_LOOP_DEPTH {
                return None;
            } else if outermost != header {
                self.blocks[outermost].outer = Some(header);
                pending.extend(&sources[outermost]);
            }
        }
        Some(())
    }

    /// Places `block` in the dominator tree, which already has its predecessors.
    fn dominate(&mut self, block: usize, predecessors: impl Iterator<Item = usize>) {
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
