//! Patterns as data, and the handle that builds them with operators.

use std::cell::RefCell;
use std::fmt;

use samebits_fpenv::Float;
use samebits_types::ScalarMode;

use crate::build::operators::{math_methods, operators};
use crate::{Expr, Literal, Op};

/// The shape of the nodes that a rule matches. It says nothing of types or attributes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pattern {
    /// Any node. Where one capture stands twice, it must be the same node.
    Capture(usize),
    /// Any [`Op::Const`], captured.
    Constant(usize),
    /// The constant with exactly this value: `0.0` is not `-0.0`, an integer matches only integers,
    /// and `-1` is all ones in any integer type.
    Literal(Literal),
    /// An op on operands that match. A commutative one matches in either order.
    Apply(Op, Vec<Pattern>),
    /// What the inner pattern matches, also captured whole.
    Named(usize, Box<Pattern>),
}

impl Pattern {
    /// The bits of the one constant of `element` that `literal` matches, if there is one.
    pub fn literal_bits(literal: Literal, element: ScalarMode) -> Option<u64> {
        match (literal, element) {
            (Literal::Int(-1), ScalarMode::Int(int)) => Some(int.mask()),
            (Literal::Int(value), ScalarMode::Int(int)) => {
                int.holds(value).then(|| int.wrap(value))
            }
            (Literal::Float(value), ScalarMode::Float(format)) => {
                let nearest = Float::from_f64(format, value);
                (nearest.to_f64() == value).then_some(nearest.bits())
            }
            (Literal::Bool(value), ScalarMode::Bool) => Some(value.into()),
            (Literal::Bits(bits), _) => (bits <= element.mask()).then_some(bits),
            _ => None,
        }
    }

    /// The op of the nodes that it can match, or `None` for any.
    pub(super) fn root(&self) -> Option<Op> {
        match self {
            Self::Capture(_) => None,
            Self::Constant(_) | Self::Literal(_) => Some(Op::Const),
            Self::Apply(op, _) => Some(*op),
            Self::Named(_, inner) => inner.root(),
        }
    }

    pub(super) fn binds(&self, capture: usize) -> bool {
        match self {
            Self::Capture(index) | Self::Constant(index) => *index == capture,
            Self::Literal(_) => false,
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.binds(capture)),
            Self::Named(index, inner) => *index == capture || inner.binds(capture),
        }
    }

    /// This pattern with its commutative operands in every order, so that matching need not
    /// backtrack.
    pub(super) fn orders(&self) -> Vec<Self> {
        match self {
            Self::Named(index, inner) => {
                inner.orders().into_iter().map(|p| Self::Named(*index, Box::new(p))).collect()
            }
            Self::Apply(op, operands) => {
                let mut lists: Vec<Vec<Self>> = vec![Vec::new()];
                for choices in operands.iter().map(Self::orders) {
                    let extended = |list: &Vec<Self>| {
                        choices
                            .iter()
                            .map(|c| [&list[..], std::slice::from_ref(c)].concat())
                            .collect::<Vec<_>>()
                    };
                    lists = lists.iter().flat_map(extended).collect();
                }
                if op.is_commutative() && operands[0] != operands[1] {
                    let mut swapped = lists.clone();
                    swapped.iter_mut().for_each(|list| list.swap(0, 1));
                    lists.append(&mut swapped);
                }
                lists.into_iter().map(|list| Self::Apply(*op, list)).collect()
            }
            leaf => vec![leaf.clone()],
        }
    }

    /// Whether `expr` has this shape, with its operands in this order.
    pub(super) fn matches<'g>(&self, expr: Expr<'g>, captures: &mut [Option<Expr<'g>>]) -> bool {
        let mut bind = |index: usize| *captures[index].get_or_insert(expr) == expr;
        match self {
            Self::Capture(index) => bind(*index),
            Self::Constant(index) => expr.op() == Op::Const && bind(*index),
            Self::Literal(literal) => expr
                .constant()
                .is_some_and(|bits| Self::literal_bits(*literal, expr.element()) == Some(bits)),
            Self::Named(index, inner) => bind(*index) && inner.matches(expr, captures),
            Self::Apply(op, patterns) => {
                let mut operands = [expr.id(); 3];
                let is_op = expr.graph().with_node(expr.id(), |node| {
                    operands[..node.operands().len()].copy_from_slice(node.operands());
                    node.op() == *op
                });
                is_op
                    && patterns
                        .iter()
                        .zip(operands)
                        .all(|(p, id)| p.matches(Expr::new(expr.graph(), id), captures))
            }
        }
    }
}

/// Prints like the text format, with the captures as `a`, `b`, ….
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |index: &usize| char::from(b'a' + (index % 26) as u8);
        let nested = |operand: &Self| match operand {
            Self::Apply(op, _) if op.symbol().is_some() => format!("({operand})"),
            _ => operand.to_string(),
        };
        match self {
            Self::Capture(index) => write!(f, "{}", name(index)),
            Self::Constant(index) => write!(f, "const {}", name(index)),
            Self::Literal(literal) => literal.fmt(f),
            Self::Named(_, inner) => inner.fmt(f),
            Self::Apply(op, operands) => match (op.symbol(), &operands[..]) {
                (Some(symbol), [a]) => write!(f, "{symbol}{}", nested(a)),
                (Some(symbol), [a, b]) => write!(f, "{} {symbol} {}", nested(a), nested(b)),
                _ => write!(
                    f,
                    "{op}({})",
                    operands.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
                ),
            },
        }
    }
}

/// A [`Pattern`] under construction, with the operators of [`Expr`].
#[derive(Clone, Copy, Debug)]
pub struct Pat<'p> {
    parts: &'p RefCell<Vec<Pattern>>,
    index: usize,
}

operators!(Pat);

impl<'p> Pat<'p> {
    pub(super) fn new(parts: &'p RefCell<Vec<Pattern>>, pattern: Pattern) -> Self {
        parts.borrow_mut().push(pattern);
        Self { parts, index: parts.borrow().len() - 1 }
    }

    pub(super) fn pattern(self) -> Pattern {
        self.parts.borrow()[self.index].clone()
    }

    /// Any op, on as many operands as it takes. This is how a cast to any type is matched.
    ///
    /// # Panics
    /// If the number of operands is wrong, or zero.
    #[track_caller]
    pub fn apply<const N: usize>(op: Op, operands: [Self; N]) -> Self {
        assert!(N > 0 && op.arity() == N, "`{op}` takes {} operands, not {N}", op.arity());
        Self::new(operands[0].parts, Pattern::Apply(op, operands.map(Self::pattern).into()))
    }

    /// The constant with exactly this value.
    pub fn literal(self, value: impl Into<Literal>) -> Self {
        Self::new(self.parts, Pattern::Literal(value.into()))
    }

    /// This capture, if it is a constant.
    ///
    /// # Panics
    /// If `self` is not a capture.
    #[track_caller]
    pub fn constant(self) -> Self {
        Self::new(self.parts, Pattern::Constant(self.capture()))
    }

    /// This capture, if it matches `pattern`.
    ///
    /// # Panics
    /// If `self` is not a capture.
    #[track_caller]
    pub fn is(self, pattern: Self) -> Self {
        Self::new(self.parts, Pattern::Named(self.capture(), Box::new(pattern.pattern())))
    }

    #[track_caller]
    fn capture(self) -> usize {
        match self.pattern() {
            Pattern::Capture(index) => index,
            other => panic!("`{other}` is not a capture"),
        }
    }
}
