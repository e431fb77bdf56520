//! log10(x) = log(x) / log(10). The logarithm has 11 bits to spare, so a power of ten gives an integer.

use std::f64::consts::LOG10_2;

use samebits_graph::Expr;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::double_word::DoubleWord;
use crate::kit::faithful::logarithm::{logarithm, precise_log};
use crate::kit::fast::logarithm::{self as fast, Base};
use crate::kit::primitives::Primitives;
use crate::kit::real::Real;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| fast::logarithm(w, x[0], Base { name: "log10", ln: Some(Real::ln_10) }),
    rows_for_pairs: Some(32),
    slow: |m, x| {
        (&elementary::log2(m, &x[0].size()) * &m.constant(Real::ln_2() / Real::ln_10())).into()
    },
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| log10(p, x[0]), Subnormals::Logarithmic(LOG10_2)),
};

fn log10(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let inverse = Real::ln_10().inverse().parts([p.format.significand_bits(); 2]);
    logarithm(p, x, |it| p.multiply(precise_log(p, it), DoubleWord::literal(x, &inverse)).rounded())
}
