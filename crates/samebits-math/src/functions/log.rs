//! log(x) = e · log(2) - log(c) + log(1 + r), by the reduction in `kit::logarithm`.

use samebits_graph::Expr;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::coefficients::LOG1P;
use crate::kit::faithful::logarithm::{Reduced, logarithm, up_to_linear};
use crate::kit::fast::logarithm::{self as fast, Base};
use crate::kit::primitives::Primitives;
use crate::kit::real::Real;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| fast::logarithm(w, x[0], Base::E),
    rows_for_pairs: Some(32),
    slow: |m, x| (&elementary::log2(m, &x[0].size()) * &m.constant(Real::ln_2())).into(),
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| log(p, x[0]), Subnormals::Logarithmic(std::f64::consts::LN_2)),
};

fn log<'g>(p: Primitives, x: Expr<'g>) -> Expr<'g> {
    logarithm(p, x, |reduced @ Reduced { r, .. }| {
        let linear = up_to_linear(p, reduced);
        linear.high + p.mul_add(r * r, p.fitted(r, &LOG1P), linear.low)
    })
}
