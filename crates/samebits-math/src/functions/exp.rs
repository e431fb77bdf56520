//! e^x = 2^k · e^r, where k is the integer that makes r least.

use std::f64::consts::LN_2 as DOUBLING;

use samebits_graph::Expr;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::coefficients::LN_2;
use crate::kit::faithful::exponential::{Power, beyond_linear, reduce};
use crate::kit::fast::exponential::{Base, exponential};
use crate::kit::primitives::Primitives;
use crate::kit::real::Real;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| exponential(w, x[0], Base::E),
    rows_for_pairs: Some(8),
    slow: |m, x| elementary::exp2(m, &x[0].times(&m.constant(Real::ln_2().inverse()))),
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| exp(p, x[0]), Subnormals::Exponential(DOUBLING)),
};

fn exp(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let (k, r) = reduce(p, x, None);
    Power::new(p, x, p.pick(&LN_2)[0], k, 1.0 + (r.high + beyond_linear(p, r))).value()
}
