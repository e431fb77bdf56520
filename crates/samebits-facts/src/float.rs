//! What each op does to sets of floats.

use samebits_fpenv::{DenormalMode, Exceptions, Float, FloatClass, FpEnv, Overflow};
use samebits_graph::{Node, Op};
use samebits_types::{F64, ScalarFloatMode};

use super::set::{FloatSet, greatest, least};
use super::{Facts, Known};

/// Exact results, or ones rounded to f64, before they have a format.
#[derive(Clone, Copy)]
struct Hull {
    low: f64,
    high: f64,
    has_nan: bool,
}

impl Hull {
    /// Every op here is monotonic within a class, so its extremes are at the ends of classes.
    fn ends(set: FloatSet) -> impl Iterator<Item = f64> + Clone {
        set.pieces()
            .flat_map(|(_, low, high)| [low, high])
            .chain(set.may_be(FloatClass::NAN).then_some(f64::NAN))
    }

    fn of(values: impl Iterator<Item = f64>) -> Self {
        let empty = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, has_nan: false };
        values.fold(empty, |hull, value| match value {
            _ if value.is_nan() => Self { has_nan: true, ..hull },
            _ => Self { low: least(hull.low, value), high: greatest(hull.high, value), ..hull },
        })
    }

    fn unary(a: FloatSet, f: impl Fn(f64) -> f64) -> Self {
        Self::of(Self::ends(a).map(f))
    }

    fn binary(a: FloatSet, b: FloatSet, f: impl Fn(f64, f64) -> f64 + Copy) -> Self {
        let ends: Vec<f64> = Self::ends(b).collect();
        Self::of(Self::ends(a).flat_map(|x| ends.iter().map(move |&y| f(x, y))))
    }

    /// One more f64 on either side, to cover a rounding that the real operation does not do.
    fn widened(self) -> Self {
        if self.low > self.high {
            self
        } else {
            Self { low: self.low.next_down(), high: self.high.next_up(), ..self }
        }
    }

    /// Rounding is monotonic, so the ends round to the ends.
    fn rounded(self, format: ScalarFloatMode, overflow: Overflow, classes: FloatClass) -> FloatSet {
        // A scale has no place for the numbers below its range, so its rounding is not monotonic.
        if format.is_scale() {
            return FloatSet::full(format);
        }
        let nan = if self.has_nan {
            FloatClass::of(format, format.quiet_nan())
        } else {
            FloatClass::empty()
        };
        if self.low > self.high {
            return FloatSet::of_classes(format, nan);
        }
        let mut env = FpEnv::default();
        let overflow_or_limit = if format.has_infinity() { overflow } else { Overflow::Saturate };
        let [low, high] = [self.low, self.high].map(|end| {
            Float::from_bits(format, env.convert(F64, format, end.to_bits(), overflow_or_limit))
                .to_f64()
        });
        let overflows_to_nan = overflow != overflow_or_limit
            && format.has_nan()
            && env.raised().intersects(Exceptions::OVERFLOW | Exceptions::INVALID);
        FloatSet::between(format, low, high, classes - FloatClass::NAN).with(if overflows_to_nan {
            FloatClass::QUIET_NAN
        } else {
            nan
        })
    }
}

/// An operand as arithmetic sees it.
pub(super) fn read(facts: Facts) -> Option<FloatSet> {
    if let Known::Float(set, mode) = facts.0 { Some(set.read(mode.input)) } else { None }
}

/// The result of a lanewise node, whose format has `mode`.
pub(super) fn result(node: &Node, operands: &[Facts], mode: DenormalMode) -> Option<FloatSet> {
    let (op, format) = (node.op(), node.ty().element().float()?);
    if !op.is_arithmetic() {
        return sign_op(op, operands);
    }
    if matches!(op, Op::CastRounded | Op::CastStochastic) {
        return Some(FloatSet::full(format).written(mode.output));
    }
    let (hull, classes) = match operands[0].integer() {
        Some(interval) => {
            let hull = Hull::of([interval.low, interval.high].into_iter().map(|end| end as f64));
            let is_exact = interval.low.abs().max(interval.high.abs()) < 1 << 53;
            let hull = if is_exact { hull } else { hull.widened() };
            (hull, !(FloatClass::SUBNORMAL | FloatClass::NEGATIVE_ZERO))
        }
        None => arithmetic(
            op,
            format,
            &operands.iter().map(|&operand| read(operand)).collect::<Option<Vec<_>>>()?,
        )?,
    };
    Some(hull.rounded(format, node.overflow(), classes).written(mode.output))
}

fn sign_op(op: Op, operands: &[Facts]) -> Option<FloatSet> {
    let a = operands[0].float()?;
    let magnitude = a.union(a.negated()).only(!FloatClass::NEGATIVE);
    match op {
        Op::Neg => Some(a.negated()),
        Op::Abs => Some(magnitude),
        Op::CopySign => {
            let signs = operands[1].classes();
            let choices =
                [(FloatClass::POSITIVE, magnitude), (FloatClass::NEGATIVE, magnitude.negated())];
            choices
                .into_iter()
                .filter(|choice| signs.intersects(choice.0 | FloatClass::NAN))
                .map(|choice| choice.1)
                .reduce(FloatSet::union)
        }
        _ => None,
    }
}

/// The results, and the classes that they are confined to.
fn arithmetic(
    op: Op,
    format: ScalarFloatMode,
    operands: &[FloatSet],
) -> Option<(Hull, FloatClass)> {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let ignoring_nan = |pick: fn(f64, f64) -> f64| {
        move |x: f64, y: f64| {
            if x.is_nan() {
                y
            } else if y.is_nan() {
                x
            } else {
                pick(x, y)
            }
        }
    };
    let passing_nan = |pick: fn(f64, f64) -> f64| {
        move |x: f64, y: f64| if x.is_nan() || y.is_nan() { f64::NAN } else { pick(x, y) }
    };
    let within = |low: f64, high: f64, nan_from: FloatClass| Hull {
        low,
        high,
        has_nan: a.may_be(FloatClass::NAN | nan_from),
    };
    let hull = match op {
        Op::Add => Hull::binary(a, b, |x, y| x + y),
        Op::Sub => Hull::binary(a, b, |x, y| x - y),
        Op::Mul => Hull::binary(a, b, |x, y| x * y),
        Op::Div => Hull::binary(a, b, |x, y| x / y),
        Op::Min => Hull::binary(a, b, ignoring_nan(least)),
        Op::Max => Hull::binary(a, b, ignoring_nan(greatest)),
        Op::Minimum => Hull::binary(a, b, passing_nan(least)),
        Op::Maximum => Hull::binary(a, b, passing_nan(greatest)),
        Op::Fma => {
            let product = Hull::binary(a, b, |x, y| x * y).widened().rounded(
                F64,
                Overflow::Plain,
                FloatClass::all(),
            );
            Hull::binary(product, operands[2], |x, y| x + y).widened()
        }
        Op::Sqrt => Hull::unary(a, f64::sqrt),
        Op::Floor => Hull::unary(a, f64::floor),
        Op::Ceil => Hull::unary(a, f64::ceil),
        Op::Trunc => Hull::unary(a, f64::trunc),
        Op::Rint => Hull::unary(a, f64::round_ties_even),
        Op::Canonicalize | Op::Cast | Op::CastSat => Hull::unary(a, |x| x),
        Op::Sin | Op::Cos => within(-1.0, 1.0, FloatClass::INFINITY),
        Op::Tanh => within(-1.0, 1.0, FloatClass::empty()),
        Op::Exp | Op::Exp2 => within(0.0, f64::INFINITY, FloatClass::empty()),
        _ => within(f64::NEG_INFINITY, f64::INFINITY, FloatClass::all()),
    };
    let is_negative_zero = |set: FloatSet| set.may_be(FloatClass::NEGATIVE_ZERO);
    let least_exponent =
        |format: ScalarFloatMode| format.min_exponent() - format.fraction_bits() as i32;
    let impossible = match op {
        Op::Add if !(is_negative_zero(a) && is_negative_zero(b)) => FloatClass::NEGATIVE_ZERO,
        Op::Sub if !(is_negative_zero(a) && b.may_be(FloatClass::POSITIVE_ZERO)) => {
            FloatClass::NEGATIVE_ZERO
        }
        Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => FloatClass::SUBNORMAL,
        Op::Canonicalize | Op::Min | Op::Max | Op::Minimum | Op::Maximum => {
            !(a.classes() | b.classes())
        }
        Op::Cast | Op::CastSat if least_exponent(a.format) >= format.min_exponent() => {
            FloatClass::SUBNORMAL
        }
        _ => FloatClass::empty(),
    };
    Some((hull, !impossible))
}
