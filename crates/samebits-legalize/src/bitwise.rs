//! Ops that only move or compare bits, as simpler ones.

use samebits_graph::{Expr, Op};
use samebits_types::U8;

use crate::fields::Fields;

pub(crate) fn expand(expr: Expr<'_>) -> Option<Expr<'_>> {
    let operands = expr.operands();
    let (a, b) = (*operands.first()?, *operands.last()?);
    Some(match (expr.op(), Fields::of(a)) {
        (Op::Neg, Some(x)) => with_sign(x, x.sign() ^ x.format.sign_mask()),
        (Op::Abs, Some(x)) => with_sign(x, x.sign().literal(0)),
        (Op::CopySign, Some(x)) => {
            let y = Fields { value: b, ..x };
            with_sign(
                x,
                if x.format.has_negative_zero() {
                    y.sign()
                } else {
                    y.is_zero().select(0, y.sign())
                },
            )
        }
        (_, Some(_)) => return None,
        (Op::Neg, _) => 0 - a,
        (Op::Abs, _) => a.lt(0).select(-a, a),
        (Op::Min, _) => a.lt(b).select(a, b),
        (Op::Max, _) => a.lt(b).select(b, a),
        (Op::Rem, _) => a - a / b * b,
        (Op::Bswap, _) => swapped(a),
        (Op::Lookup, _) => a.lookup_by_selects(expr.element(), expr.node().table()?),
        (Op::CastSat, _) => {
            let (from, to) = (a.element().int().unwrap_or(U8), expr.element().int()?);
            let a = a.cast(from);
            a.max(to.min_value().max(from.min_value()))
                .min(to.max_value().min(from.max_value()))
                .cast(to)
        }
        _ => return None,
    })
}

fn with_sign<'g>(x: Fields<'g>, sign: Expr<'g>) -> Expr<'g> {
    let signed =
        (x.bits() & (x.value.element().mask() ^ x.format.sign_mask()) | sign).bitcast(x.format);
    // Without a -0, the zero and the NaN stay as they are.
    if x.format.has_negative_zero() { signed } else { x.is_zero().select(x.value, signed) }
}

/// Swaps neighbouring bytes, then pairs of them, then fours.
fn swapped(x: Expr<'_>) -> Expr<'_> {
    let element = x.element();
    let shifts = [8u32, 16, 32].into_iter().filter(|&shift| shift < element.bit_size());
    let bits = shifts.fold(x.to_bits(), |bits, shift| {
        let mask = element.mask() / ((1 << shift) + 1);
        (bits & mask) << shift | bits >> shift & mask
    });
    if bits.element() == element { bits } else { bits.bitcast(element) }
}
