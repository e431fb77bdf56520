//! What is known while reading. It decides how often a loop goes round, and where an access is.

use samebits_fpenv::FpEnv;
use samebits_graph::{Expr, Op};

use super::Builder;
use super::lanes::Lanes;
use super::logic::{is_full, is_zero, like};
use super::memory::{Leaf, Place};

/// One instruction makes no chain of nodes that is longer and can be folded.
const MAX_DEPTH: u32 = 32;
/// How many nodes of a path's condition are searched.
const MAX_STEPS: u32 = 256;

/// Whether `path` is true only where `condition` is `truth`.
fn implies<'g>(path: Expr<'g>, condition: Expr<'g>, truth: bool, steps: &mut u32) -> bool {
    *steps += 1;
    let is_spent = *steps > MAX_STEPS;
    let mut part = |index: usize| implies(path.operands()[index], condition, truth, steps);
    match path.op() {
        _ if path == condition => truth,
        Op::Not => !truth && path.operands()[0] == condition,
        _ if is_spent => false,
        Op::And => part(1) || part(0),
        Op::Or => part(0) && part(1),
        _ => false,
    }
}

impl<'g> Builder<'g> {
    /// `x`, or a constant or an operand that it is sure to equal. Float arithmetic depends on the mode, and stays.
    pub fn folded(&mut self, x: Expr<'g>) -> Expr<'g> {
        self.folded_within(x, MAX_DEPTH)
    }

    fn folded_within(&mut self, x: Expr<'g>, depth: u32) -> Expr<'g> {
        if x.is_constant() || depth == 0 {
            return x;
        } else if let Some(&known) = self.folds.get(&x.id()) {
            return known;
        }
        let node = x.node();
        if !node.is_lanewise() || node.is_float_arithmetic() || node.op() == Op::Call {
            return x;
        }
        let mut operands = x.operands();
        operands.iter_mut().for_each(|it| *it = self.folded_within(*it, depth - 1));
        let folded = match (node.op(), &operands[..]) {
            (Op::Select, &[condition, a, b]) if condition.constant().is_some() => {
                if is_zero(condition) { b } else { a }
            }
            (Op::And, &[a, b]) if is_zero(a) || is_zero(b) => like(x, 0),
            (Op::Or, &[a, b]) if is_full(a) || is_full(b) => like(x, u64::MAX),
            _ if operands.iter().all(|it| it.constant().is_some()) => {
                let bits = std::array::from_fn(|at| {
                    operands.get(at).and_then(|it| it.constant()).unwrap_or(0)
                });
                node.evaluate(bits, &mut FpEnv::default()).map_or(x, |bits| like(x, bits))
            }
            _ => x,
        };
        self.folds.insert(x.id(), folded);
        folded
    }

    pub fn folded_lanes(&mut self, x: Lanes<'g>) -> Lanes<'g> {
        Lanes::from_parts(x.parts().map(|part| self.folded(part)), x.width)
    }

    /// What `condition` is wherever control comes here, if that is plain.
    fn decided(&self, condition: Expr<'g>) -> Option<bool> {
        [true, false].into_iter().find(|&truth| implies(self.reached, condition, truth, &mut 0))
    }

    fn part_here(&self, mut x: Expr<'g>) -> Expr<'g> {
        while x.op() == Op::Select
            && let Some(truth) = self.decided(x.operands()[0])
        {
            x = x.operands()[if truth { 1 } else { 2 }];
        }
        x
    }

    /// `leaf` wherever control comes here. A store that must have happened then hides what was there before.
    pub(super) fn here(&self, leaf: Leaf<'g>) -> Leaf<'g> {
        match leaf {
            _ if is_full(self.reached) => leaf,
            Leaf::Lanes(x) => {
                Leaf::Lanes(Lanes::from_parts(x.parts().map(|it| self.part_here(it)), x.width))
            }
            Leaf::Pointer(places) => {
                match places.iter().find(|it| self.decided(it.applies) == Some(true)) {
                    Some(&place) => {
                        Leaf::Pointer([Place { applies: like(place.applies, 1), ..place }].into())
                    }
                    None => Leaf::Pointer(places),
                }
            }
        }
    }
}
