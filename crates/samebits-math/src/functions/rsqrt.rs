//! 1/√x. No result is a tie.

use super::Definition;
use crate::kit::double_word::DoubleWord;
use crate::kit::fast::{Argument, Estimate, Working};
use crate::kit::slow::elementary;
use crate::kit::slow::float::{Scaled, Unpacked};
use crate::kit::slow::multiword::Multiword;

pub(super) const DEFINITION: Definition = Definition {
    is_long: false,
    rows_for_pairs: Some(0),
    ..Definition::new(|w, x| fast(w, x[0]), |m, x| slow(m, &x[0]))
};

/// A guess y is within 3u. With d = 1 - x · y², the result is y · (1 + d/2), less a term of 14u².
fn fast<'g>(w: Working, x: Argument<'g>) -> Estimate<'g> {
    let (p, (a, scale)) = (w.p, w.moderated(x, 2));
    let y = p.root_and_inverse(a).1;
    let value = if w.is_single() {
        w.single(y, 3.0 * w.u())
    } else {
        let root = p.two_product(a, y);
        let d = p.mul_add(-root.low, y, p.residual(-root.high, y, y.literal(1.0)));
        w.double(DoubleWord { high: y, low: d * (y * 0.5) }, 4.0 * w.u(), 48.0 * w.u() * w.u())
    };
    // Without an instruction, a part of a tiny argument may be flushed.
    let unusual =
        x.value.to_bits() | w.outside(x.value, w.least_exponent(), w.result.max_exponent());
    Estimate::new(value.approximation(), unusual)
        .with_scale(scale.map(|it| -it))
        .with_special(x.value.lt(0.0), f64::NAN)
        .with_special(x.value.equals(f64::INFINITY), 0.0)
        .with_special(x.value.equals(0.0), f64::INFINITY)
        .with_special(x.value.equals(0.0) & p.is_marked(x.value.to_bits()), f64::NEG_INFINITY)
}

fn slow<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    elementary::exp2(m, &-&elementary::log2(m, &x.size()).shifted_down(1))
}
