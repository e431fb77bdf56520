//! The guards of rules, as data.

use samebits_fpenv::{Float, FloatClass};
use samebits_graph::{Condition, Expr, Literal};
use samebits_types::{BOOL, U8};

use crate::facts;

/// What a rule [is given](samebits_graph::RuleBuilder::given) about the capture with some number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Guard {
    /// It is in none of these classes. An integer never is.
    Never(usize, FloatClass),
    /// It is a float that is no NaN but the one that arithmetic gives.
    OneNan(usize),
    /// It is a float that `canonicalize` leaves as it is.
    Canonical(usize),
    /// It is an integer that is not negative.
    NotNegative(usize),
    /// It is a constant integer that is a positive power of two.
    PowerOfTwo(usize),
    /// It is a constant float whose [`exact_reciprocal`] exists.
    HasExactReciprocal(usize),
    /// The first is not negative, and is within the low ones of the second, which is a constant.
    WithinMask(usize, usize),
    /// It is not a `select` whose condition is marked as rare.
    NotRare(usize),
}

/// 1/`c`, if both are normal powers of two, so that multiplying by it is exactly dividing by `c`.
pub fn exact_reciprocal(c: Expr<'_>) -> Option<f64> {
    let format = c.element().float()?;
    let divisor = Float::from_bits(format, c.constant()?);
    let is_power =
        |x: Float| FloatClass::NORMAL.contains(x.class()) && x.bits() & format.fraction_mask() == 0;
    let inverse = Float::from_f64(format, 1.0 / divisor.to_f64());
    (is_power(divisor) && is_power(inverse) && inverse.to_f64() * divisor.to_f64() == 1.0)
        .then(|| inverse.to_f64())
}

/// Whether the float `x` is in one of `classes`, by its bits.
fn is_in(x: Expr<'_>, classes: FloatClass) -> Option<Expr<'_>> {
    let format = x.element().float().filter(|it| it.has_infinity())?;
    let (infinity, nan) = (format.exponent_mask(), format.quiet_nan());
    let starts = [0, 1, format.min_normal(), infinity, infinity + 1, nan, format.sign_mask()];
    let runs = [0, format.sign_mask()]
        .into_iter()
        .flat_map(|sign| starts.windows(2).map(move |it| (sign | it[0], it[1] - it[0])));
    let chosen = runs.filter(|&(start, _)| classes.contains(FloatClass::of(format, start)));
    let none = x.graph().constant(x.ty().with_element(BOOL), false);
    Some(chosen.fold(none, |any, (start, length)| any | (x.to_bits() - start).lt(length)))
}

impl Condition for Guard {
    fn is_known(&self, captures: &[Expr<'_>]) -> bool {
        let range =
            |x: usize| facts(captures[x]).integer_range().filter(|range| *range.start() >= 0);
        match *self {
            Self::Never(x, classes) => facts(captures[x]).is_never(classes),
            Self::OneNan(x) => facts(captures[x]).has_one_nan(),
            Self::Canonical(x) => facts(captures[x]).is_canonical(),
            Self::NotNegative(x) => range(x).is_some(),
            Self::PowerOfTwo(c) => {
                captures[c].constant().is_some_and(u64::is_power_of_two) && range(c).is_some()
            }
            Self::HasExactReciprocal(c) => exact_reciprocal(captures[c]).is_some(),
            Self::WithinMask(x, c) => {
                let low_ones = captures[c].constant().map(u64::trailing_ones);
                range(x).zip(low_ones).is_some_and(|(range, low_ones)| range.end() >> low_ones == 0)
            }
            Self::NotRare(x) => !captures[x].node().is_rare(),
        }
    }

    fn meaning<'g>(&self, captures: &[Expr<'g>]) -> Option<Expr<'g>> {
        let integer = |x: usize| match captures[x].element() {
            BOOL => Some(captures[x].cast(U8)),
            element => element.int().map(|_| captures[x]),
        };
        let float = |x: usize| captures[x].element().float().map(|format| (captures[x], format));
        Some(match *self {
            Self::Never(x, classes) => !is_in(captures[x], classes)?,
            Self::OneNan(x) => {
                let (x, format) = float(x)?;
                !is_in(x, FloatClass::NAN)? | x.to_bits().equals(Literal::Bits(format.quiet_nan()))
            }
            Self::Canonical(x) => {
                float(x).map(|(x, _)| x.canonicalize().to_bits().equals(x.to_bits()))?
            }
            Self::NotNegative(x) => integer(x)?.ge(0),
            Self::PowerOfTwo(c) => integer(c).map(|c| c.gt(0) & (c & (c - 1)).equals(0))?,
            Self::WithinMask(x, c) => {
                let (x, c) = (integer(x)?, integer(c)?);
                x.ge(0) & (x & !(c & !(c + 1))).equals(0)
            }
            Self::HasExactReciprocal(_) | Self::NotRare(_) => return None,
        })
    }

    fn constants(&self, captures: &[Expr<'_>]) -> Option<(usize, Vec<u64>)> {
        match *self {
            Self::PowerOfTwo(c) => {
                Some((c, (0..captures[c].element().precision()).map(|bit| 1 << bit).collect()))
            }
            Self::HasExactReciprocal(c) => {
                let format = captures[c].element().float()?;
                Some((
                    c,
                    (0..2 << format.exponent_bits())
                        .map(|field| field << format.fraction_bits())
                        .collect(),
                ))
            }
            _ => None,
        }
    }
}
