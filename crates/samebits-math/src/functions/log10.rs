//! log10(x) = log(x) / log(10). The logarithm has 11 bits to spare, so a power of ten gives an integer.

use std::f64::consts::LOG10_2;

use samebits_graph::Expr;

use super::{Definition, Subnormals};
use crate::kit::double_word::DoubleWord;
use crate::kit::logarithm::{logarithm, precise_log};
use crate::kit::primitives::Primitives;
use crate::kit::real::Real;

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| log10(p, x[0]),
    correct: None,
    subnormals: Subnormals::Logarithmic(LOG10_2),
};

fn log10(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    let ln_10 = Real::from(1.25).log() + Real::from(2.0).log() * 3.0;
    let inverse = (Real::from(1.0) / ln_10).parts([p.format.significand_bits(); 2]);
    logarithm(p, x, |it| p.multiply(precise_log(p, it), DoubleWord::literal(x, &inverse)).rounded())
}
