//! The cosine is the sine one quadrant on.

use std::f64::consts::FRAC_1_PI;

use samebits_graph::Expr;

use super::{Definition, Subnormals};
use crate::kit::angle::Reduced;
use crate::kit::primitives::Nearest;
use crate::kit::primitives::Primitives;
use crate::kit::rounding_test::Paths;
use crate::kit::sine::{SinOptions, half_turns, in_quadrant, of_angle, paths};

pub(super) const DEFINITION: Definition = Definition {
    faithful: |p, x| cos(p, x[0]),
    correct: Some(correct),
    subnormals: Subnormals::Ignored,
};

fn cos(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    of_angle(p, x, SinOptions::default(), |Reduced { r, q }| {
        p.flipped(in_quadrant(p, r, q + 1), half_turns(p, q + 1))
    })
}

fn correct(p: Primitives, x: Expr<'_>) -> Paths<'_> {
    let n = p.nearest(p.mul_add(x.abs(), FRAC_1_PI, 0.5), 1.0);
    paths(p, x.abs(), Nearest { value: n.value - 0.5, ..n }, 1)
}
