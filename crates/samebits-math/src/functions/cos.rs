//! The cosine is the sine one quadrant on.

use samebits_graph::Expr;

use super::{Definition, Faithful, Small, Subnormals};
use crate::kit::angle::Reduced;
use crate::kit::faithful::sine::{SinOptions, half_turns, in_quadrant, of_angle};
use crate::kit::fast::sine::sine;
use crate::kit::primitives::Primitives;
use crate::kit::slow::elementary;

pub(super) const DEFINITION: Definition = Definition {
    fast: |w, x| sine(w, x[0], true),
    rows_for_pairs: Some(32),
    slow: |m, x| {
        elementary::sin_pi(m, &(&elementary::half_turns(m, &x[0]) + &m.constant(0.5))).into()
    },
    is_long: false,
    small: Small::Other,
    faithful: Faithful::Own(|p, x| cos(p, x[0]), Subnormals::Ignored),
};

fn cos(p: Primitives, x: Expr<'_>) -> Expr<'_> {
    of_angle(p, x, SinOptions::default(), |Reduced { r, q }| {
        p.flipped(in_quadrant(p, r, q + 1), half_turns(p, q + 1))
    })
}
