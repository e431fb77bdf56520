//! Folding constants whose lanes cannot be listed: polynomials in vscale, and scalable series.

use samebits_graph::{Expr, Literal, Op};
use samebits_types::Poly;

pub(super) fn fold(expr: Expr<'_>) -> Option<Expr<'_>> {
    let operands = expr.operands();
    match (expr.op(), &operands[..]) {
        (Op::Series, &[base, step]) if step.constant() == Some(0) => Some(base.splat(expr.ty())),
        (Op::Reverse, &[vector]) if vector.op() == Op::Splat => Some(vector),
        (Op::Extract, &[vector]) if vector.op() == Op::Splat => {
            let scalar = vector.operands()[0];
            Some(if expr.ty().is_vector() { scalar.splat(expr.ty()) } else { scalar })
        }
        _ if expr.element().int().is_none()
            || !operands.iter().all(|operand| operand.is_constant()) =>
        {
            None
        }
        _ if operands.iter().any(|operand| operand.op() == Op::Series) => series(expr, &operands),
        _ => polynomial(expr, &operands),
    }
}

/// Wrapping the coefficients gives the same value as wrapping the result.
fn polynomial<'g>(expr: Expr<'g>, operands: &[Expr<'g>]) -> Option<Expr<'g>> {
    let int = expr.element().int().filter(|_| !expr.ty().is_vector())?;
    let coefficients = |operand: &Expr<'g>| match operand.op() {
        Op::Const => operand.constant().map(|bits| [bits as i64, 0]),
        _ => operand.node().poly().map(Poly::coefficients),
    };
    let operands: Vec<[i64; 2]> = operands.iter().map(coefficients).collect::<Option<_>>()?;
    let result = match (expr.op(), &operands[..]) {
        (Op::Add, &[a, b]) => [0, 1].map(|i| a[i].wrapping_add(b[i])),
        (Op::Sub, &[a, b]) => [0, 1].map(|i| a[i].wrapping_sub(b[i])),
        (Op::Mul, &[a, [factor, 0]] | &[[factor, 0], a]) => a.map(|c| c.wrapping_mul(factor)),
        (Op::Shl, &[a, [count, 0]]) => a.map(|c| c << (count as u32 % int.bit_size())),
        (Op::Neg, &[a]) => a.map(i64::wrapping_neg),
        _ => return None,
    };
    Some(expr.graph().poly(int, Poly::new(result.map(|c| int.signed().value_of(c as u64) as i64))))
}

/// The scalar arithmetic that this builds is folded in its turn.
fn series<'g>(expr: Expr<'g>, operands: &[Expr<'g>]) -> Option<Expr<'g>> {
    let (graph, int) = (expr.graph(), operands[0].element().int()?);
    let zero = || graph.constant(int, Literal::Bits(0));
    let parts = |vector: &Expr<'g>| match (vector.op(), &vector.operands()[..]) {
        (Op::Series, &[base, step]) => Some((base, Some(step))),
        (Op::Splat, &[base]) => Some((base, None)),
        _ => Some((graph.constant(vector.element(), Literal::Bits(vector.constant()?)), None)),
    };
    let (base, step) =
        match (expr.op(), &operands.iter().map(parts).collect::<Option<Vec<_>>>()?[..]) {
            (Op::Add, &[(a, s), (b, t)]) => (a + b, s.unwrap_or(zero()) + t.unwrap_or(zero())),
            (Op::Sub, &[(a, s), (b, t)]) => (a - b, s.unwrap_or(zero()) - t.unwrap_or(zero())),
            (Op::Mul, &[(a, Some(s)), (k, None)] | &[(k, None), (a, Some(s))]) => (a * k, s * k),
            (Op::Shl, &[(a, Some(s)), (k, None)]) => (a << k, s << k),
            (Op::Neg, &[(a, Some(s))]) => (-a, -s),
            (Op::Reverse, &[(a, Some(s))]) => (a + graph.poly(int, expr.ty().lanes() - 1) * s, -s),
            (Op::Extract, &[(a, Some(s))]) => (a + graph.poly(int, expr.node().poly()?) * s, s),
            _ => return None,
        };
    Some(if expr.ty().is_vector() { base.series(step, expr.ty()) } else { base })
}
