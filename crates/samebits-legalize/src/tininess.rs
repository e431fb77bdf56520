//! One flushing rule on hardware that has another.
//!
//! A kernel flushes the results that are subnormal once rounded. x86 and Arm look before that last
//! rounding, so they also flush some results that round up to the least normal number.

use samebits_facts::facts;
use samebits_fpenv::{Denormal, FloatClass, Overflow};
use samebits_graph::{Expr, Kernel, Node, Op, Subroutine};

use crate::fields::Fields;
use crate::grain::Grain;
use crate::{Error, soft};

/// Whether `x` is an operation that may flush, and may round up to the least normal number.
pub(crate) fn may_round_up_to_normal(x: Expr<'_>) -> bool {
    let Some(format) = x.element().float() else { return false };
    // Any other operation is exact if its result is that small.
    let may_be_inexact = matches!(x.op(), Op::Mul | Op::Div | Op::Fma | Op::Cast | Op::CastSat);
    let modes = x.graph().attributes().denormals();
    may_be_inexact
        && modes.of(format).output != Denormal::Ieee
        && Grain::unrounded(x) < Grain::finest(format)
        && !facts(x).is_never(FloatClass::ZERO)
}

/// Whether a node of `kernel` that `is_hardware` accepts may depend on when tininess is detected.
pub fn depends_on_tininess(
    kernel: &Kernel,
    is_hardware: impl Fn(&Node) -> bool,
) -> Result<bool, Error> {
    let mut depends = false;
    for kernel in kernel.subroutines().into_iter().map(Subroutine::kernel).chain([kernel]) {
        kernel.map_nodes(kernel.attributes(), |graph, node, operands| {
            let copy = graph.try_copy(node, operands);
            copy.inspect(|&x| depends = depends || (is_hardware(node) && may_round_up_to_normal(x)))
        })?;
    }
    Ok(depends)
}

/// The hardware's `result`, unless that is a zero that should have rounded up. A rare path finds that
/// out with integers, from the operands as they were `read`.
pub(crate) fn corrected<'g>(result: Fields<'g>, read: &[Fields<'g>]) -> Expr<'g> {
    let value = match result.value.op() {
        Op::Cast | Op::CastSat => soft::convert(read[0], result.format, Overflow::Plain),
        op => soft::arithmetic(op, read),
    };
    let rounds_up = Fields { value, ..result }.magnitude().equals(result.format.min_normal());
    // Zeros are ordinary data, and must not take the rare path.
    let factors = result.value.operands().into_iter().take(2).filter_map(Fields::of);
    let is_suspect = factors.fold(result.is_zero(), |all, factor| all & !factor.is_zero());
    is_suspect.select_rare(rounds_up.select(value, result.value), result.value)
}
