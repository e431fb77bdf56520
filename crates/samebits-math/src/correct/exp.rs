//! Exponentials. The whole range of an f32 is well inside that of an f64.

use std::f64::consts::{LN_2 as DOUBLING, LOG2_E};

use samebits_graph::Expr;
use samebits_types::{F32, F64};

use super::{Paths, series, to_odd};
use crate::coefficients::{EXP2_ESTIMATE, LN_2};
use crate::exp::{reduce, scaled_bits};
use crate::pair::Pair;
use crate::primitives::{Nearest, Primitives};

/// An argument past this gives what an infinite one does.
const FARTHEST: f64 = 200.0;

pub(super) fn exp2(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let precise = precise(p, x, |x| {
        let (k, ln_2) = (p.nearest(x, 1.0), Pair::literal(x, p.pick(&LN_2)));
        let r = p.product(x - k.value, ln_2.high);
        (k, Pair { low: p.mul_add(x - k.value, ln_2.low, r.low), ..r })
    });
    Paths { estimate: estimate(p, x), is_outside: is_outside(x, 1.0), precise }
}

pub(super) fn exp<'g>(p: Primitives, x: Expr<'g>) -> Paths<'g> {
    let precise = precise(p, x, |x| reduce(p, x, None));
    Paths { estimate: estimate(p, x * LOG2_E), is_outside: is_outside(x, DOUBLING), precise }
}

/// Among the subnormals, the ties are not where they are looked for.
fn is_outside(x: Expr<'_>, doubling: f64) -> Expr<'_> {
    !x.abs().lt(f64::from(-F32.min_exponent()) * doubling)
}

/// 2^`x`.
fn estimate(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let k = p.nearest(x, 1.0);
    scaled_bits(p, p.polynomial(x - k.value, &[&[1.0], EXP2_ESTIMATE].concat()), k).bitcast(F64)
}

/// `reduce` gives `(k, r)` for a result of 2^k · e^r.
fn precise<'g>(
    p: Primitives,
    x: Expr<'g>,
    reduce: impl FnOnce(Expr<'g>) -> (Nearest<'g>, Pair<'g>),
) -> Expr<'g> {
    let (k, r) = reduce(x.lt(FARTHEST).select(x.lt(-FARTHEST).select(-FARTHEST, x), FARTHEST));
    let terms: Vec<Pair<'g>> = (0..17).map(|n| series::inverse_factorial(x, n)).collect();
    let power = scaled_bits(p, to_odd(series::sum(p, r.normalised(), &terms)), k).bitcast(F64);
    x.equals(x).select(power, x)
}
