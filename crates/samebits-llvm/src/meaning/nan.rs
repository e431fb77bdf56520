//! The bits of a NaN, by the LangRef's "Behavior of Floating-Point NaN values".
//!
//! Arithmetic gives a NaN of either sign, whose quiet bit and payload are the preferred NaN's or
//! those of a NaN operand, quieted or not. Every other operation keeps the bits that it is given.

use samebits_fpenv::FloatClass;
use samebits_graph::{Expr, Op};
use samebits_types::{ScalarFloatMode, U64};

use super::Builder;
use super::draws::Draws;
use super::lanes::{Data, Lanes};
use super::logic::{
    and, format_of, is_in_class, is_zero, like, mask, nonzero, not, or, pick, resized, retyped,
};
use crate::Role;

fn as_int(x: Expr<'_>) -> Expr<'_> {
    retyped(x, format_of(x).bits_type().signed())
}

fn is_nan(x: Expr<'_>) -> Expr<'_> {
    x.differs(x)
}

/// The bits of the float `x` that may be otherwise, as long as it stays a NaN.
pub fn free_nan_bits(x: Lanes<'_>) -> Expr<'_> {
    match is_zero(x.nan_bits) {
        true => x.nan_bits,
        false => pick(is_nan(x.value), x.nan_bits, like(x.nan_bits, 0)),
    }
}

/// A float as an integer, in which the free bits of a NaN are nondeterministic.
pub(super) fn observed(x: Lanes<'_>) -> Lanes<'_> {
    if !x.data().is_float() {
        return x;
    }
    let nondet = or(x.nondet, free_nan_bits(x));
    Lanes { value: as_int(x.value), nondet, nan_bits: like(nondet, 0), ..x }
}

/// The reverse of [`observed`], for a float that is a NaN whatever its nondeterministic bits are. Arithmetic on
/// it then gives a NaN, rather than any value.
pub(super) fn with_nans_recognised(x: Lanes<'_>) -> Lanes<'_> {
    if is_zero(x.nondet) {
        return x;
    }
    let (format, known) = (format_of(x.value), and(as_int(x.value), not(x.nondet)));
    let magnitude = known & like(known, !format.sign_mask());
    let is_surely_nan = and(magnitude.gt(like(known, format.exponent_mask())), not(x.undef));
    let moved = and(x.nondet, mask(is_surely_nan, known.ty()));
    Lanes { nondet: x.nondet ^ moved, nan_bits: or(x.nan_bits, moved), ..x }
}

/// The fraction of `bits`, a float of the format `from`, where a conversion to `to` puts it.
fn converted_fraction(bits: Expr<'_>, from: ScalarFloatMode, to: ScalarFloatMode) -> Expr<'_> {
    let fraction = and(bits, like(bits, from.fraction_mask()));
    if from == to {
        return fraction;
    }
    let wide = resized(fraction, U64) << (63 - from.fraction_bits());
    resized(wide >> (63 - to.fraction_bits()), to.bits_type().signed())
}

/// The bits in which a NaN that is propagated from `x` may differ from the preferred NaN.
fn propagated(x: Lanes<'_>) -> Expr<'_> {
    let quiet = like(x.nan_bits, format_of(x.value).quiet_mask());
    let own = match x.value.node() {
        // LLVM may drop a `canonicalize` that only feeds arithmetic.
        node if node.op() == Op::Canonicalize => quiet,
        node if node.is_float_arithmetic() => like(quiet, 0),
        _ => as_int(x.value) ^ quiet,
    };
    pick(is_nan(x.value), or(own, x.nan_bits), like(quiet, 0))
}

/// `value`, with each NaN in it replaced by one that LLVM allows for these operands.
fn drawn_nan<'g>(
    draws: &Draws<'g>,
    value: Expr<'g>,
    operands: &[Lanes<'g>],
    is_quiet: bool,
) -> Expr<'g> {
    let (format, random) = (format_of(value), draws.random(value.ty()));
    let coin = |number: usize| nonzero(random & (1u32 << number));
    let [quiet, sign, exponent, none] =
        [format.quiet_mask(), format.sign_mask(), format.exponent_mask(), 0]
            .map(|bits| like(as_int(value), bits));
    let fraction = operands.iter().zip(2..).fold(quiet, |fraction, (x, number)| {
        let own = converted_fraction(as_int(x.value), format_of(x.value), format);
        pick(is_nan(x.value) & coin(number), own, fraction)
    });
    // A narrowed payload may be all zeros, and that would be an infinity.
    let quiet = if is_quiet { quiet } else { pick(coin(1) | fraction.equals(0), quiet, none) };
    let mut sign = pick(coin(0), sign, none);
    // No machine makes a positive NaN negative when it converts it, and instcombine relies on that
    // when it moves `fabs` before `fpext`.
    if let [x] = operands
        && format_of(x.value) != format
    {
        sign = pick(as_int(x.value).lt(0), sign, none);
    }
    let nan = exponent | fraction | quiet | sign;
    pick(is_nan(value), retyped(nan, format), value)
}

impl<'g> Builder<'g> {
    /// The result of arithmetic on `operands`. Each NaN in `value` is the preferred one.
    pub(super) fn computed(&self, value: Expr<'g>, operands: &[Lanes<'g>]) -> Lanes<'g> {
        self.with_nans(value, operands, self.has_quiet_nans)
    }

    /// The result of `llvm.canonicalize`, which must quiet a NaN. LLVM may drop it after arithmetic.
    pub(super) fn canonical(&self, value: Expr<'g>, x: Lanes<'g>) -> Lanes<'g> {
        let result = self.with_nans(value, &[x], true);
        let stays_quiet = and(not(x.nan_bits), like(x.nan_bits, format_of(value).quiet_mask()));
        Lanes { nan_bits: and(result.nan_bits, not(stays_quiet)), ..result }
    }

    fn with_nans(&self, value: Expr<'g>, operands: &[Lanes<'g>], is_quiet: bool) -> Lanes<'g> {
        let format = format_of(value);
        let result = Lanes::derived(value, Data::float(format).width, operands);
        let floats: Vec<_> = operands.iter().copied().filter(|x| x.data().is_float()).collect();
        if let Some(draws) = &self.draws {
            return Lanes { value: drawn_nan(draws, value, &floats, is_quiet), ..result };
        } else if self.role != Some(Role::Original) {
            return result;
        }
        let extra = if self.has_extra_payloads { format.quiet_mask() - 1 } else { 0 };
        let always = like(result.nan_bits, format.sign_mask() | extra);
        let from = |&x: &Lanes<'g>| converted_fraction(propagated(x), format_of(x.value), format);
        Lanes { nan_bits: floats.iter().map(from).fold(always, or), ..result }
    }

    /// The lanes in which arithmetic may read `x` as a signalling NaN.
    pub(super) fn may_signal(&self, x: Lanes<'g>) -> Expr<'g> {
        match self.role {
            Some(Role::Original) => {
                nonzero(and(propagated(x), like(x.nan_bits, format_of(x.value).quiet_mask())))
            }
            _ => is_in_class(x.value, FloatClass::SIGNALLING_NAN),
        }
    }

    /// `llvm.is.fpclass`.
    pub fn class_test(&self, x: Lanes<'g>, classes: FloatClass) -> Lanes<'g> {
        let result = Lanes::derived(is_in_class(x.value, classes), 1, &[x]);
        if !classes.intersects(FloatClass::NAN) || classes.contains(FloatClass::NAN) {
            return result;
        }
        let quiet = like(x.nan_bits, format_of(x.value).quiet_mask());
        Lanes { nondet: or(result.nondet, nonzero(and(free_nan_bits(x), quiet))), ..result }
    }
}
