//! What a lowering is compared with.

use samebits_graph::{Kernel, Op, Rewriter};
use samebits_target::{Accuracy, Lowering, Target};
use samebits_types::F32;

/// `kernel` with each math op that is not correctly rounded as what `target` gets for it, and nothing else changed.
/// Such a result need not be the nearest, so this is what a lowering is compared with. It is for sweeps to check the
/// arithmetic.
pub(crate) fn expand_math(
    kernel: &Kernel,
    target: &Target,
    lowering: Lowering,
) -> Result<Kernel, samebits_graph::Error> {
    let math = lowering.math();
    let is_root_inexact = math != math.with_sqrt_by_xpow(false);
    Rewriter::default().run(&lowering.derive(kernel.clone(), target)?, |expr| {
        let (op, format) = (expr.op(), expr.element().float()?);
        let is_faithful = |op| math.accuracy(op) == Accuracy::Faithful;
        let needs_expanding = match op {
            Op::Sqrt => is_root_inexact,
            Op::XPow => is_faithful(Op::Exp2) || is_faithful(Op::Log2),
            // The model of an instruction must not stand for an op that lowering keeps from it.
            _ => {
                op.is_math()
                    && (is_faithful(op) || math.insists_on(op) && target.ops(format).has(op))
            }
        };
        needs_expanding.then_some(())?;
        let ops = target.ops(if format.size() < 4 { F32 } else { format });
        let hardware = target.math_hardware(target.resolve(kernel.attributes().denormals()));
        samebits_math::patterns_on(hardware, false, ops, math).apply(expr)
    })
}
