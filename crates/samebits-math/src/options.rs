//! The choices in lowering math.

use std::fmt;
use std::str::FromStr;

use samebits_graph::{Node, Op, OpSet};

use crate::Error;

/// How near a lowered function comes to the true value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accuracy {
    /// One of the two values that bracket it, in about 0.6 of the time. Which one depends on whether there is fma,
    /// and on the release.
    Faithful,
    /// The nearest value, and so the same on every machine.
    #[default]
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

/// How [`patterns_with`](crate::patterns_with) lowers each op. By default, all are correctly rounded, but an op that
/// the machine has as an instruction is left to that.
///
/// ```
/// use samebits_graph::Op;
/// use samebits_math::{Accuracy, MathOptions};
///
/// let options = MathOptions::default().with_accuracy_of(Op::Sin, Accuracy::Faithful);
/// assert_eq!(options.accuracy(Op::Sin), Accuracy::Faithful);
/// assert_eq!(options.accuracy(Op::Pow), Accuracy::Correct);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct MathOptions {
    faithful: OpSet,
    /// The ops that were asked to be correct, and so are not left to an instruction.
    pub(crate) correct: OpSet,
    pub(crate) has_sqrt_by_xpow: bool,
}

impl MathOptions {
    /// Sets the accuracy of every op.
    pub fn with_accuracy(self, accuracy: Accuracy) -> Self {
        self.with_accuracy_of(OpSet::all(), accuracy)
    }

    /// Sets the accuracy of an op, or of a set of them. `xpow` has that of `exp2` and `log2`.
    ///
    /// An op that is set to be correct is lowered even if the machine has it, because an instruction promises no such thing.
    pub fn with_accuracy_of(mut self, ops: impl Into<OpSet>, accuracy: Accuracy) -> Self {
        let ops = ops.into();
        self.faithful.set(ops, accuracy == Accuracy::Faithful);
        self.correct.set(ops, accuracy == Accuracy::Correct);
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
        if self.faithful.has(op) { Accuracy::Faithful } else { Accuracy::Correct }
    }

    /// Whether `op` was set to be correct, and so is not left to an instruction.
    pub fn insists_on(self, op: Op) -> bool {
        self.correct.has(op) && op.math_function().is_some()
    }

    /// Fails if `node` is a square root that is to go through `xpow`, and was also asked to be correct.
    pub fn check(self, node: &Node) -> Result<(), Error> {
        let is_both = node.op() == Op::Sqrt && self.has_sqrt_by_xpow && self.correct.has(Op::Sqrt);
        if is_both { Err(Error::SqrtByXpow) } else { Ok(()) }
    }
}
