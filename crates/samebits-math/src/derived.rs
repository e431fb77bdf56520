//! Functions from a machine's own instructions for related ones.
//!
//! These are the plain formulas that such machines are programmed with. They are quick, and no accuracy is promised.

use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E};

use samebits_graph::{Expr, Op, OpSet};
use samebits_types::{F32, ScalarFloatMode};

use crate::MathOptions;
use crate::functions::pow::Parity;

/// In the bases 2, e and 10.
const EXPONENTIALS: [Op; 3] = [Op::Exp2, Op::Exp, Op::Exp10];
const LOGARITHMS: [Op; 3] = [Op::Log2, Op::Log, Op::Log10];
/// The logarithm of the first base in the second.
const CHANGES: [[f64; 3]; 3] =
    [[1.0, LN_2, LOG10_2], [LOG2_E, 1.0, LOG10_E], [LOG2_10, LN_10, 1.0]];

/// The math op `x` by way of the instructions that a machine has, given its `ops` on each format. It is `None` if the
/// machine has that very op, or none that gives it. An op that `options` ask to be correct has no part in this.
///
/// An exponential comes from one in another base, and so does a logarithm. `pow` comes from one of each. A narrow float
/// takes whatever f32 can.
pub fn derived(
    x: Expr<'_>,
    ops: impl Fn(ScalarFloatMode) -> OpSet,
    options: MathOptions,
) -> Option<Expr<'_>> {
    let (op, format, operands) = (x.op(), x.element().float()?, x.operands());
    op.math_function().filter(|_| !ops(format).has(op) && !options.correct.has(op))?;
    let own = |format| ops(format) - options.correct;
    from(op, &operands, own(format)).or_else(|| {
        (format.size() < 4).then_some(())?;
        let wide = Vec::from_iter(operands.iter().map(|it| it.cast(F32)));
        Some(from(op, &wide, own(F32))?.cast(format))
    })
}

fn from<'g>(op: Op, operands: &[Expr<'g>], own: OpSet) -> Option<Expr<'g>> {
    let apply = |op, operands: &[Expr<'g>]| operands[0].graph().try_apply(op, operands).ok();
    // The base of `op`, and that of an instruction, in a family that has both.
    let bases = |family: [Op; 3]| {
        family.iter().position(|&it| it == op).zip(family.iter().position(|&it| own.has(it)))
    };
    let x = operands[0];
    if own.has(op) {
        apply(op, operands)
    } else if let Some((wanted, had)) = bases(EXPONENTIALS) {
        apply(EXPONENTIALS[had], &[x * CHANGES[wanted][had]])
    } else if let Some((wanted, had)) = bases(LOGARITHMS) {
        Some(apply(LOGARITHMS[had], operands)? * CHANGES[had][wanted])
    } else if op == Op::Pow {
        power(x, operands[1], own)
    } else {
        None
    }
}

/// It has C's special values.
fn power<'g>(x: Expr<'g>, y: Expr<'g>, own: OpSet) -> Option<Expr<'g>> {
    let format = x.element().float().filter(|it| it.size() >= 4)?;
    let size = from(Op::Exp2, &[y * from(Op::Log2, &[x.abs()], own)?], own)?;
    let (size, parity) = (x.abs().equals(1.0).select(1.0, size), Parity::of(format, y));
    let signed =
        parity.has_no_root(x).select(f64::NAN, parity.is_odd.select(size.copysign(x), size));
    let is_one = y.equals(0.0) | x.equals(1.0);
    // The last operation leaves the one NaN, whatever sign was copied.
    Some(is_one.select(1.0, signed).canonicalize())
}
