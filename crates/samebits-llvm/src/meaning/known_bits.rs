//! Which bits of an integer result stay known when some bits of its operands are nondeterministic.
//!
//! An original may have too many nondeterministic bits, but each one hides a difference there.

use samebits_graph::Expr;

use super::lanes::Lanes;
use super::logic::{and, is_zero, like, nonzero, not, or};

/// The least and the greatest that `x` may be, unsigned, once the bits `flipped` are flipped.
fn range(x: Lanes<'_>, flipped: u64) -> [Expr<'_>; 2] {
    let (value, nondet) = (x.unsigned(), x.nondet_bits().unsigned());
    let value = if flipped == 0 { value } else { value ^ like(value, flipped) };
    [and(value, not(nondet)), or(value, nondet)]
}

/// The greatest that `x` may be, unsigned.
pub fn greatest(x: Lanes<'_>) -> Expr<'_> {
    range(x, 0)[1]
}

/// `result`, of which no bit outside the integer `mask` is nondeterministic.
fn narrowed<'g>(result: Lanes<'g>, mask: impl FnOnce() -> Expr<'g>) -> Lanes<'g> {
    match is_zero(result.nondet) {
        true => result,
        false => Lanes { nondet: and(result.nondet, result.data().wrap(mask())), ..result },
    }
}

/// `result`, which is never above the unsigned `limit`.
pub fn at_most<'g>(result: Lanes<'g>, limit: impl FnOnce() -> Expr<'g>) -> Lanes<'g> {
    let shifts = (0..6).map(|power| 1u32 << power).filter(|&shift| shift < result.width);
    narrowed(result, || shifts.fold(limit(), |bits, shift| bits | bits >> shift))
}

/// The `result` of `add`, `sub`, `mul` or a division on `a` and `b`.
pub fn of_arithmetic<'g>(opcode: &str, result: Lanes<'g>, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
    if is_zero(result.nondet) {
        return result;
    }
    let [[a_least, a_most], [b_least, b_most]] = [a, b].map(|x| range(x, 0));
    let [a_nondet, b_nondet] = [a, b].map(|x| x.nondet_bits().unsigned());
    let negated = |x: Expr<'g>| !x + 1;
    let lowest = |x: Expr<'g>| x & negated(x);
    match opcode {
        // A carry is known where it is the same for the least and the greatest result.
        "add" => {
            narrowed(result, || ((a_least + b_least) ^ (a_most + b_most)) | a_nondet | b_nondet)
        }
        "sub" => {
            narrowed(result, || ((a_least - b_most) ^ (a_most - b_least)) | a_nondet | b_nondet)
        }
        // A nondeterministic bit changes nothing below its product with the other operand's lowest set bit.
        "mul" => narrowed(result, || {
            let first = (lowest(a_nondet) * lowest(b_most)) | (lowest(b_nondet) * lowest(a_most));
            negated(lowest(first))
        }),
        "udiv" => at_most(result, || a_most / b_least.max(1)),
        "urem" => at_most(result, || a_most.min(b_most - 1)),
        _ => result,
    }
}

/// The `result` of `icmp` with this predicate.
pub fn of_comparison<'g>(
    predicate: &str,
    result: Lanes<'g>,
    a: Lanes<'g>,
    b: Lanes<'g>,
) -> Lanes<'g> {
    if is_zero(result.nondet) {
        return result;
    }
    let sign = if predicate.starts_with('s') { 1 << (a.width - 1) } else { 0 };
    let [[a_least, a_most], [b_least, b_most]] = [a, b].map(|x| range(x, sign));
    let is_open = match predicate {
        "eq" | "ne" => not(nonzero(and(a.value ^ b.value, not(or(a.nondet, b.nondet))))),
        "slt" | "ult" | "sge" | "uge" => a_most.lt(b_least) ^ a_least.lt(b_most),
        _ => a_most.le(b_least) ^ a_least.le(b_most),
    };
    Lanes { nondet: and(result.nondet, is_open), ..result }
}
