//! The choices in lowering math.

use std::fmt;
use std::str::FromStr;

use samebits_graph::{Node, Op, OpSet};
use samebits_types::F64;

use crate::Error;
use crate::functions::definition;

/// Whether [`Accuracy::Correct`] is offered for `op`.
pub fn can_be_correct(op: Op) -> bool {
    op.math_function().is_some_and(|function| definition(function).correct.is_some())
}

/// How near a lowered function comes to the true value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accuracy {
    /// One of the two values that bracket it. Which one depends on whether there is fma.
    #[default]
    Faithful,
    /// The nearest value, and so the same on every machine. It is offered for `exp2`, `exp`, `log2`,
    /// `log`, `sin` and `cos` in f32 and narrower, and it computes in f64.
    Correct,
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Faithful => "faithful",
            Self::Correct => "correct",
        })
    }
}

impl FromStr for Accuracy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |accuracy: &Self| accuracy.to_string() == name;
        [Self::Faithful, Self::Correct].into_iter().find(named).ok_or(Error::UnknownAccuracy)
    }
}

/// How [`patterns_with`](crate::patterns_with) lowers each op. By default, all are faithful.
///
/// ```
/// use samebits_graph::Op;
/// use samebits_math::{Accuracy, MathOptions};
///
/// let options = MathOptions::default().with_accuracy_of(Op::Sin, Accuracy::Correct);
/// assert_eq!(options.accuracy(Op::Sin), Accuracy::Correct);
/// assert_eq!(options.accuracy(Op::Pow), Accuracy::Faithful);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct MathOptions {
    correct: OpSet,
    pub(crate) has_sqrt_by_xpow: bool,
}

impl MathOptions {
    /// Sets the accuracy of every op.
    pub fn with_accuracy(self, accuracy: Accuracy) -> Self {
        self.with_accuracy_of(OpSet::all(), accuracy)
    }

    /// Sets the accuracy of an op, or of a set of them. `xpow` has that of `exp2` and `log2`.
    pub fn with_accuracy_of(mut self, ops: impl Into<OpSet>, accuracy: Accuracy) -> Self {
        self.correct.set(ops.into(), accuracy == Accuracy::Correct);
        self
    }

    /// Lowers `sqrt(x)` as `xpow(x, 0.5)`, where it is otherwise correctly rounded. That is for a
    /// machine with quick `exp2` and `log2` instructions. It gives +0 at -0 and +∞ at -∞, and it is
    /// tens of ulps off in f32 and hundreds in f64.
    pub fn with_sqrt_by_xpow(self, has_sqrt_by_xpow: bool) -> Self {
        Self { has_sqrt_by_xpow, ..self }
    }

    /// The accuracy that is asked of `op`.
    pub fn accuracy(self, op: Op) -> Accuracy {
        if self.correct.has(op) { Accuracy::Correct } else { Accuracy::Faithful }
    }

    /// Whether lowering `node` takes f64 arithmetic although it is narrower. It is an error if the
    /// node's accuracy is not offered.
    pub fn needs_f64(self, node: &Node) -> Result<bool, Error> {
        let (op, ty) = (node.op(), node.ty());
        let is_wanted = match op {
            Op::XPow => self.correct.has(Op::Exp2) || self.correct.has(Op::Log2),
            Op::Sqrt => self.has_sqrt_by_xpow && self.correct.has(op),
            _ => op.is_math() && self.correct.has(op),
        };
        let is_offered = (can_be_correct(op) || op == Op::XPow) && ty.element() != F64.into();
        if is_wanted && !is_offered { Err(Error::NotOffered { op, ty }) } else { Ok(is_wanted) }
    }
}
