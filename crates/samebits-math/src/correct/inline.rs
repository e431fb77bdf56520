//! The stage that each call has a copy of.

use samebits_fpenv::DenormalMode;
use samebits_graph::Expr;
use samebits_types::{BF16, F32, F64, ScalarFloatMode};

use super::Instance;
use super::rounding::ends;
use crate::functions::{Faithful, Small};
use crate::kit::fast::{Approximation, Argument, Estimate, Working};

pub(super) fn estimate<'g>(instance: Instance, operands: &[Expr<'g>]) -> (Working, Estimate<'g>) {
    let (Instance { format, hardware, .. }, definition) = (instance, instance.definition());
    let rows = definition.rows_for_pairs.filter(|_| format != F64);
    let w = rows.map_or(hardware, |rows| hardware.preferring_pairs(rows)).working(format, false);
    let argument = |&x: &Expr<'g>| Argument {
        value: converted(converted(x, w.result), w.p.format),
        is_lifted: None,
    };
    (w, (definition.fast)(w, &Vec::from_iter(operands.iter().map(argument))))
}

/// A cast to the same format would cost a multiplication, in order to flush.
fn converted(x: Expr<'_>, format: ScalarFloatMode) -> Expr<'_> {
    if x.element() == format.into() { x } else { x.cast(format) }
}

/// A result, and whether it is in doubt.
pub(super) fn stage<'g>(instance: Instance, operands: &[Expr<'g>]) -> (Expr<'g>, Expr<'g>) {
    let ((w, estimate), format) = (estimate(instance, operands), instance.format);
    let is_vague = matches!(instance.definition().faithful, Faithful::Tested | Faithful::Correct);
    // The top bit of `doubt` is set near a tie.
    let (value, doubt) = match estimate.approximation {
        Approximation::Single { value, error } => (value, doubt_of_single(value, error)),
        Approximation::Double { value, error } => {
            let [below, above] = ends(w.p, value, error);
            (
                if instance.has_inline_test() && format == w.result {
                    above
                } else {
                    value.rounded()
                },
                (below - above).to_bits(),
            )
        }
    };
    let scaled =
        estimate.scale.map_or(value, |scale| (value.to_bits() + scale).bitcast(w.p.format));
    let signed = estimate.sign.map_or(scaled, |sign| w.p.flipped(scaled, sign));
    let (signed, doubt) = match instance.least_changed() {
        Some(least) if instance.definition().small != Small::OddAndEstimated => {
            let x = converted(converted(operands[0], w.result), w.p.format);
            let small = w.p.shortfall(x, least);
            (w.p.is_marked(small).select(x, signed), doubt & !small)
        }
        _ => (signed, doubt),
    };
    let result = converted(signed, w.result);
    let unusual = Some(estimate.unusual).filter(|&word| may_be_marked(w, word));
    let is_in_doubt = if format != w.result {
        unusual
            .into_iter()
            .chain(is_vague.then_some(doubt))
            .fold(may_round_twice(result, format), |any, word| w.p.is_marked(word) | any)
    } else if instance.has_inline_test() {
        w.p.is_marked(unusual.map_or(doubt, |word| word | doubt))
    } else {
        w.p.is_marked(estimate.unusual)
    };

    let modes = operands[0].graph().attributes().denormals();
    let is_ieee =
        [format, w.result, w.p.format].iter().all(|&it| modes.of(it) == DenormalMode::IEEE);
    // A subnormal of bf16 is one of f32 too, and the way through that must not flush it.
    let is_subnormal = |x: &Expr<'g>| (x.abs().to_bits() - 1).lt(format.min_normal() - 1);
    let at_risk = operands.iter().filter(|_| format == BF16 && !is_ieee).map(is_subnormal);
    let is_in_doubt = at_risk.fold(is_in_doubt, |any, it| any | it);
    let result = converted(result, format);
    (if is_ieee { result } else { instance.with_small_kept(operands[0], result) }, is_in_doubt)
}

/// Declared bounds can show that the top bit of `word` is never set.
fn may_be_marked(w: Working, word: Expr<'_>) -> bool {
    let range = samebits_facts::facts(word).integer_range();
    range.is_none_or(|range| *range.end() >= w.p.format.sign_mask().into())
}

/// Its top bit is set if the f64 `x` is within 2^`error` of itself from halfway between two normal f32.
fn doubt_of_single(x: Expr<'_>, error: i32) -> Expr<'_> {
    let (place, doubt) = (
        1u32 << (F64.fraction_bits() - F32.fraction_bits()),
        1u32 << (F64.significand_bits() as i32 + error),
    );
    ((x.to_bits() + (place / 2 + doubt)) & (place - 2 * doubt)) - 1
}

/// An f32 that is within an ulp of the true value rounds to a narrower `format` as that does, unless it is a tie
/// there. The ties among subnormals are not looked for.
fn may_round_twice(x: Expr<'_>, format: ScalarFloatMode) -> Expr<'_> {
    let (place, size) = (1u32 << (F32.fraction_bits() - format.fraction_bits()), x.abs().to_bits());
    let least_normal =
        ((format.min_exponent() + F32.exponent_bias()) as u32) << F32.fraction_bits();
    (size & (place - 1)).equals(place / 2) | (size - 1).lt(least_normal - 1)
}
