//! Calls of a subroutine that has a loop. That is a slow path, so it runs only for the lanes that ask for it.

use std::sync::OnceLock;

use samebits_graph::Node;

use super::Bulk;
use super::compile::Compiler;
use super::routine::{Routine, Width, with_word};
use super::tape::Reg;
use crate::Machine;

/// Up to so many lanes are quicker one at a time.
const FEW: usize = 2;

impl Compiler<'_> {
    pub fn call(&mut self, node: &Node, operands: &[Reg]) -> Reg {
        let (one_lane, callee) =
            (self.one_lane(node), node.callee().expect("it is a call").clone());
        // A subroutine has limits of its own.
        let machine = self.machine.clone().with_step_limit(u64::MAX).with_memory_limit(usize::MAX);
        let machine = Machine { math: None, ..machine };
        let compiled = OnceLock::new();
        let run = move |[a, b]: [&[u64]; 2]| {
            if a.len() <= FEW {
                return a.iter().zip(b).map(|(&a, &b)| one_lane([a, b, 1])).collect();
            }
            let (kernel, mut results) = (callee.kernel(), vec![0; a.len()]);
            let engine = compiled.get_or_init(|| Bulk::new(kernel, &machine).expect("it is plain"));
            let columns = &[a.into(), b.into()][..kernel.params().len()];
            engine
                .clone()
                .run(columns, &mut [results[..].as_mut().into()])
                .expect("it has no limits");
            results
        };
        let routine = with_word!(operands[0].width, A => with_word!(operands[1].width, B => {
            with_word!(Width::of(node.ty().element()), R => Routine::gathered::<A, B, R>(run))
        }));
        self.tape.emit(routine, operands)
    }
}
