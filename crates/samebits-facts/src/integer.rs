//! What each op does to intervals of integers. A result that may wrap could be anything.

use std::cmp::Ordering;

use samebits_fpenv::{Float, FloatClass};
use samebits_graph::{Node, Op};
use samebits_types::ScalarMode;

use super::{Facts, compares, float};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    fn of(values: impl IntoIterator<Item = i128>) -> Option<Self> {
        values.into_iter().map(|value| Self::new(value, value)).reduce(Self::union)
    }

    pub fn full(element: ScalarMode) -> Self {
        element.int().map_or(Self::new(0, 1), |int| Self::new(int.min_value(), int.max_value()))
    }

    pub fn of_bits(element: ScalarMode, bits: u64) -> Self {
        let value = element.int().map_or(bits.into(), |int| int.value_of(bits));
        Self::new(value, value)
    }

    pub fn contains(self, value: i128) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The part of it whose order against `limit` satisfies `holds`, or all of it if there is none.
    pub fn given(self, limit: i128, holds: impl Fn(Option<Ordering>) -> bool) -> Self {
        let ends = [self.low, limit - 1, limit, limit + 1, self.high].into_iter();
        Self::of(ends.filter(|&end| self.contains(end) && holds(Some(end.cmp(&limit)))))
            .unwrap_or(self)
    }

    /// The hull of `f` at the corners, for an `f` that is monotonic in each operand.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> i128) -> Option<Self> {
        Self::of(
            [self.low, self.high]
                .into_iter()
                .flat_map(|a| [other.low, other.high].map(|b| f(a, b))),
        )
    }
}

/// The truth values of a comparison between values in these two ranges.
fn comparison<T: PartialOrd>(
    op: Op,
    ranges: Option<((T, T), (T, T))>,
    has_nan: bool,
) -> Option<Interval> {
    let orders = ranges.into_iter().flat_map(|(a, b)| {
        [
            (a.0 < b.1, Ordering::Less),
            (a.0 <= b.1 && b.0 <= a.1, Ordering::Equal),
            (a.1 > b.0, Ordering::Greater),
        ]
    });
    let possible =
        orders.filter(|order| order.0).map(|order| Some(order.1)).chain(has_nan.then_some(None));
    Interval::of(possible.map(|order| compares(op, order).into()))
}

/// The bits of a float with no sign rise with its value.
fn positive_bits(float: Facts) -> Option<Interval> {
    let set =
        float.float().filter(|set| !set.may_be(FloatClass::NAN | FloatClass::NEGATIVE_ZERO))?;
    (set.has_one_nan || set.format.padding_mask() == 0).then_some(())?;
    let (low, high) = set.range().filter(|range| range.0 >= 0.0)?;
    Interval::of([low, high].map(|end| Float::from_f64(set.format, end.abs()).bits().into()))
}

/// The result of a lanewise node that gives an integer or a `bool`.
pub(super) fn result(node: &Node, operands: &[Facts]) -> Option<Interval> {
    let (op, element) = (node.op(), node.ty().element());
    let full = Interval::full(element);
    let saturated = |low: i128, high: i128| {
        Interval::new(low.clamp(full.low, full.high), high.clamp(full.low, full.high))
    };
    let last = *operands.last()?;
    match op {
        Op::ToWord => return Some(Interval::new(0, node.operand_element().mask().into())),
        Op::CastRounded | Op::CastStochastic => return None,
        _ => {}
    }
    if let (Some(a), Some(b)) = (float::read(operands[0]), float::read(last)) {
        let has_nan = a.may_be(FloatClass::NAN) || b.may_be(FloatClass::NAN);
        return match op {
            Op::Cast | Op::CastSat => {
                let numbers = a.range().map(|(low, high)| saturated(low as i128, high as i128));
                numbers
                    .into_iter()
                    .chain(has_nan.then_some(Interval::new(0, 0)))
                    .reduce(Interval::union)
            }
            Op::Bitcast => positive_bits(last),
            _ => comparison(op, a.range().zip(b.range()), has_nan),
        };
    }
    let (a, b) = (operands[0].integer()?, last.integer()?);
    let is_count = b.low >= 0 && b.high < element.bit_size().into();
    let all_ones = |value: i128| (value as u128 + 1).next_power_of_two() as i128 - 1;
    let exact = match op {
        _ if op.is_comparison() => comparison(op, Some(((a.low, a.high), (b.low, b.high))), false),
        Op::Cast | Op::Bitcast => Some(a),
        Op::CastSat => Some(saturated(a.low, a.high)),
        Op::Add => a.corners(b, |x, y| x + y),
        Op::Sub => a.corners(b, |x, y| x - y),
        Op::Mul => a.corners(b, i128::saturating_mul),
        Op::Div if !b.contains(0) => a.corners(b, |x, y| x / y),
        Op::Rem if b.low > 0 => {
            Some(Interval::new(a.low.clamp(1 - b.high, 0), a.high.clamp(0, b.high - 1)))
        }
        Op::Neg => Interval::of([-a.low, -a.high]),
        Op::Not => Interval::of([a.low, a.high].map(|x| full.low + full.high - x)),
        Op::Abs => Interval::of([a.low.abs(), a.high.abs(), 0.clamp(a.low, a.high).abs()]),
        Op::Min => a.corners(b, i128::min),
        Op::Max => a.corners(b, i128::max),
        Op::And if element == ScalarMode::Bool => a.corners(b, i128::min),
        Op::And => [a, b]
            .iter()
            .filter(|side| side.low >= 0)
            .map(|side| side.high)
            .min()
            .map(|high| Interval::new(0, high)),
        Op::Or if a.low >= 0 && b.low >= 0 => {
            Some(Interval::new(a.low.max(b.low), all_ones(a.high | b.high)))
        }
        Op::Xor if a.low >= 0 && b.low >= 0 => Some(Interval::new(0, all_ones(a.high | b.high))),
        Op::Shl if is_count => a.corners(b, |x, count| x << count),
        Op::Shr if is_count => a.corners(b, |x, count| x >> count),
        _ => None,
    };
    exact.filter(|exact| full.contains(exact.low) && full.contains(exact.high))
}
