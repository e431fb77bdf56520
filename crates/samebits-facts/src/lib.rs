//! What is known about a value: its bounds, its float classes, and whether it is canonical.
//!
//! ```
//! use samebits_facts::fpenv::FloatClass;
//! use samebits_facts::graph::{Graph, Param};
//! use samebits_facts::types::F32;
//!
//! let graph = Graph::new("f");
//! let x = graph.add_param(Param::new("x", F32).with_bounds(-4.0, 3.0)?);
//! let known = samebits_facts::facts(x.abs() * 2.0 + 1.0);
//! assert_eq!(known.float_range(), Some(1.0..=9.0));
//! assert_eq!(known.classes(), FloatClass::POSITIVE_NORMAL);
//! # Ok::<(), samebits_facts::graph::Error>(())
//! ```
#![forbid(unsafe_code)]

mod float;
mod guard;
mod integer;
mod set;

use std::ops::RangeInclusive;

use samebits_fpenv::{Denormal, DenormalMode, FloatClass};
use samebits_graph::{Analysis, Expr, Op};
use samebits_types::ScalarMode;

pub use guard::{Guard, exact_reciprocal};
use integer::Interval;
pub use samebits_graph::{self as graph, fpenv, types};
use set::FloatSet;

/// What holds for every lane of a value, in every mode that its kernel allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts(Known);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    /// An integer, or a `bool` as 0 or 1.
    Integer(Interval),
    Float(FloatSet, DenormalMode),
    Nothing,
}

/// What is known about `expr`. The graph keeps the answers, so asking is cheap.
pub fn facts(expr: Expr<'_>) -> Facts {
    expr.analysis()
}

/// What is known about `expr` wherever `condition` is `truth`. That is more than [`facts`] if the
/// condition compares `expr` with a constant. `x == 0` makes `x` a zero only if inputs are not
/// flushed; otherwise it may be a subnormal too.
pub fn facts_given(expr: Expr<'_>, condition: Expr<'_>, truth: bool) -> Facts {
    facts(expr).given(expr, condition, truth)
}

impl Facts {
    /// The bounds of an integer, or of a `bool` as 0 or 1.
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        self.integer().map(|interval| interval.low..=interval.high)
    }

    /// The bounds of a float when it is not a NaN. `None` if it always is, or is not a float.
    pub fn float_range(self) -> Option<RangeInclusive<f64>> {
        self.float()?.range().map(|(low, high)| low..=high)
    }

    /// The classes that a float may be in. They are empty for other types.
    pub fn classes(self) -> FloatClass {
        self.float().map_or(FloatClass::empty(), FloatSet::classes)
    }

    /// Whether it is in none of `classes`.
    pub fn is_never(self, classes: FloatClass) -> bool {
        !self.classes().intersects(classes)
    }

    /// Whether it is a float that `canonicalize` leaves as it is, raising nothing.
    pub fn is_canonical(self) -> bool {
        let Known::Float(set, mode) = self.0 else { return false };
        let is_flushed_enough =
            mode == DenormalMode::IEEE || (mode.input == Denormal::Ieee && set.is_written);
        set.has_one_nan && (is_flushed_enough || self.is_never(FloatClass::SUBNORMAL))
    }

    /// Whether it is a float that is never a NaN other than the one that arithmetic gives.
    pub fn has_one_nan(self) -> bool {
        self.float().is_some_and(|set| set.has_one_nan)
    }

    /// Whether a lane of `element` with these bits is possible.
    pub fn admits(self, element: ScalarMode, bits: u64) -> bool {
        match self.0 {
            Known::Integer(interval) => interval.contains(Interval::of_bits(element, bits).low),
            Known::Float(set, _) => set.contains(bits),
            Known::Nothing => true,
        }
    }

    fn integer(self) -> Option<Interval> {
        if let Known::Integer(interval) = self.0 { Some(interval) } else { None }
    }

    fn float(self) -> Option<FloatSet> {
        if let Known::Float(set, _) = self.0 { Some(set) } else { None }
    }

    /// The facts of a value like `expr`, from whichever of the two fits its type.
    fn like(
        expr: Expr<'_>,
        integer: impl FnOnce() -> Interval,
        float: impl FnOnce(samebits_types::ScalarFloatMode) -> FloatSet,
    ) -> Self {
        Self(match expr.element() {
            ScalarMode::Float(format) => {
                Known::Float(float(format), expr.graph().attributes().denormals().of(format))
            }
            ScalarMode::Int(_) | ScalarMode::Bool => Known::Integer(integer()),
            _ => Known::Nothing,
        })
    }

    fn unknown(expr: Expr<'_>) -> Self {
        Self::like(expr, || Interval::full(expr.element()), FloatSet::full)
    }

    fn of_bits(expr: Expr<'_>, bits: u64) -> Self {
        Self::like(
            expr,
            || Interval::of_bits(expr.element(), bits),
            |format| FloatSet::of_bits(format, bits),
        )
    }

    fn union(self, other: Self) -> Self {
        Self(match (self.0, other.0) {
            (Known::Integer(a), Known::Integer(b)) => Known::Integer(a.union(b)),
            (Known::Float(a, mode), Known::Float(b, _)) => Known::Float(a.union(b), mode),
            _ => Known::Nothing,
        })
    }

    fn given(self, expr: Expr<'_>, condition: Expr<'_>, truth: bool) -> Self {
        let (op, operands) = (condition.op(), condition.operands());
        let (&[a, b], true) = (&operands[..], op.is_comparison()) else { return self };
        let (is_left, constant) = match (a.constant(), b.constant()) {
            (_, Some(bits)) if a == expr => (true, bits),
            (Some(bits), _) if b == expr => (false, bits),
            _ => return self,
        };
        let holds = |order: Option<std::cmp::Ordering>| {
            let order = if is_left { order } else { order.map(std::cmp::Ordering::reverse) };
            truth == compares(op, order)
        };
        Self(match self.0 {
            Known::Integer(interval) => Known::Integer(
                interval.given(Interval::of_bits(expr.element(), constant).low, holds),
            ),
            Known::Float(set, mode) => Known::Float(set.given(constant, mode.input, holds), mode),
            Known::Nothing => Known::Nothing,
        })
    }
}

/// What a comparison gives for operands in this order, where `None` is a NaN.
fn compares(op: Op, order: Option<std::cmp::Ordering>) -> bool {
    match op {
        Op::Eq => order.is_some_and(|order| order.is_eq()),
        Op::Ne => !order.is_some_and(|order| order.is_eq()),
        Op::Lt => order.is_some_and(|order| order.is_lt()),
        _ => order.is_some_and(|order| order.is_le()),
    }
}

impl Analysis for Facts {
    fn of(expr: Expr<'_>, operands: &[Self]) -> Self {
        let node = expr.node();
        let union = |all: &mut dyn Iterator<Item = Self>| all.reduce(Self::union);
        let known = match node.op() {
            Op::Const => node.constant().map(|bits| Self::of_bits(expr, bits)),
            Op::ConstVector | Op::Lookup => union(
                &mut node.table().into_iter().flatten().map(|&bits| Self::of_bits(expr, bits)),
            ),
            Op::Param => expr.param().and_then(|param| param.bounds()).map(|bounds| {
                let interval = || {
                    Interval::of_bits(expr.element(), bounds.low())
                        .union(Interval::of_bits(expr.element(), bounds.high()))
                };
                Self::like(expr, interval, |format| FloatSet::of_bounds(format, bounds))
            }),
            Op::Select => {
                let parts = expr.operands();
                let arms = [(1, true), (2, false)]
                    .into_iter()
                    .filter(|&(_, truth)| operands[0].admits(ScalarMode::Bool, truth.into()));
                union(
                    &mut arms.map(|(arm, truth)| operands[arm].given(parts[arm], parts[0], truth)),
                )
            }
            Op::Splat
            | Op::InterleaveLo
            | Op::InterleaveHi
            | Op::ExtractEven
            | Op::ExtractOdd
            | Op::Reverse
            | Op::Shuffle
            | Op::Extract
            | Op::Insert
            | Op::Broadcast
            | Op::Column
            | Op::Transpose
            | Op::Any
            | Op::All => union(&mut operands.iter().copied()),
            _ if !node.is_lanewise() => None,
            _ => Some(Self::like(
                expr,
                || integer::result(&node, operands).unwrap_or(Interval::full(expr.element())),
                |format| {
                    float::result(&node, operands, expr.graph().attributes().denormals().of(format))
                        .unwrap_or(FloatSet::full(format))
                },
            )),
        };
        known.unwrap_or_else(|| Self::unknown(expr))
    }
}
