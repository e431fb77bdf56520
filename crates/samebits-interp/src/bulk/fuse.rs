//! Several float operations as one instruction. Each still rounds; it saves trips through memory.

use samebits_fpenv::{DenormalMode, Float, FpEnv};
use samebits_graph::{Kernel, NodeId, Op};
use samebits_types::{F32, F64};

/// The steps of Horner's rule that one instruction does.
pub(super) const HORNER_STEPS: usize = 3;

/// How a node is computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fusion {
    /// By itself.
    None,
    /// By its one user.
    Absorbed,
    /// It is a sum or difference, and computes the product that is this operand of it.
    Product(u8),
    /// It ends [`HORNER_STEPS`] steps, in which the variable is this factor.
    Horner(u8),
}

/// `factors[0] * factors[1] + term`, for a finite constant `term`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub id: NodeId,
    /// It is the same as `id` if the step is an fma.
    pub product: NodeId,
    pub factors: [NodeId; 2],
    pub term: f64,
}

fn step(kernel: &Kernel, id: NodeId) -> Option<Step> {
    let (product, term) = match (kernel[id].op(), kernel[id].operands()) {
        (Op::Fma, &[_, _, term]) => (id, term),
        (Op::Add, &[product, term] | &[term, product]) if kernel[product].op() == Op::Mul => {
            (product, term)
        }
        _ => return None,
    };
    let term =
        Float::from_bits(kernel[id].ty().element().float()?, kernel[term].constant()?).to_f64();
    let factors = kernel[product].operands();
    term.is_finite().then_some(Step { id, product, factors: [factors[0], factors[1]], term })
}

/// The steps that end at `id`, last first, if they are alike and their factor `side` is the same.
pub(super) fn horner(kernel: &Kernel, id: NodeId, side: usize) -> Option<[Step; HORNER_STEPS]> {
    let mut steps = [step(kernel, id)?; HORNER_STEPS];
    for i in 1..HORNER_STEPS {
        let is_like = |step: &Step| {
            kernel[step.id].op() == kernel[id].op() && step.factors[side] == steps[0].factors[side]
        };
        steps[i] = step(kernel, steps[i - 1].factors[1 - side]).filter(is_like)?;
    }
    Some(steps)
}

/// How each node of `kernel` is computed.
pub(super) fn plan(kernel: &Kernel, env: &FpEnv) -> Vec<Fusion> {
    let uses = kernel.use_counts();
    let mut plan = vec![Fusion::None; uses.len()];
    let is_plain = |format| matches!(format, F32 | F64) && env.mode(format) == DenormalMode::IEEE;
    for (id, node) in kernel.nodes().rev() {
        if plan[id.index()] != Fusion::None || !node.ty().element().float().is_some_and(is_plain) {
            continue;
        }
        let chains = [0, 1].into_iter().filter_map(|side| {
            let parts = horner(kernel, id, side.into())?
                .into_iter()
                .flat_map(|step| [step.id, step.product]);
            Some((Fusion::Horner(side), parts.filter(|&part| part != id).collect::<Vec<_>>()))
        });
        let products = (0..)
            .zip(node.operands())
            .filter(|&(_, &operand)| {
                matches!(node.op(), Op::Add | Op::Sub) && kernel[operand].op() == Op::Mul
            })
            .map(|(side, &product)| (Fusion::Product(side), vec![product]));
        let is_private = |parts: &[NodeId]| parts.iter().all(|part| uses[part.index()] == 1);
        if let Some((fusion, parts)) = chains.chain(products).find(|(_, parts)| is_private(parts)) {
            plan[id.index()] = fusion;
            parts.iter().for_each(|part| plan[part.index()] = Fusion::Absorbed);
        }
    }
    plan
}
