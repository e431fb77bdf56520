//! Building the nodes of arrays and reductions.

use samebits_types::{Extent, ScalarMode, Type, U64};
use smallvec::SmallVec;

use super::typing::{check_inner, implied_type};
use super::{common_extents, of};
use crate::error::{or_panic, require};
use crate::{Attr, Error, Expr, Graph, Op, Operand};

impl Graph {
    /// A length as a `u64`. A name must be in the type of some parameter.
    pub fn length(&self, extent: impl Into<Extent>) -> Expr<'_> {
        match extent.into() {
            Extent::Fixed(length) => self.constant(U64, length),
            Extent::Named(name) => or_panic(self.try_node(Op::Length, U64, &[], Attr::Name(name))),
        }
    }

    /// The `u64` array 0, 1, 2 and so on. It fails if a fixed length is too great.
    pub fn indices(&self, extent: impl Into<Extent>) -> Result<Expr<'_>, Error> {
        self.try_node(Op::Indices, of(U64, [extent])?, &[], Attr::None)
    }

    /// `operands` in one shape, if any is an array. It fails if their lengths do not fit.
    pub fn broadcast<'g>(
        &'g self,
        operands: &[Expr<'g>],
    ) -> Result<SmallVec<[Expr<'g>; 3]>, Error> {
        let types = self.types_of(operands)?;
        if !types.iter().any(|ty| ty.is_array()) {
            return Ok(operands.into());
        }
        let extents = common_extents(&types)?;
        let spread = |&x: &Expr<'g>| {
            self.try_node(Op::Broadcast, of(x.element(), extents.clone())?, &[x], Attr::None)
        };
        operands.iter().map(spread).collect()
    }

    /// A `sum`, `dot` or `matmul` that is rounded to `element`, or else to the element of its operands. This is the
    /// checked twin of [`Expr::sum`], [`Expr::dot`] and [`Expr::matmul`].
    pub fn try_sum<'g>(
        &'g self,
        op: Op,
        element: Option<ScalarMode>,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let types = self.types_of(operands)?;
        require!(matches!(op, Op::Sum | Op::Dot | Op::MatMul), Type, "`{op}` is no sum");
        crate::typing::check_arity(op, &types)?;
        let (a, b) = (types[0], types[types.len() - 1]);
        let (op, operands) = match (op, a.extents().last(), b.extents()) {
            (Op::Dot, Some(&inner), [.., other]) | (Op::MatMul, Some(&inner), [other]) => {
                check_inner(op.name(), [a, b], [inner, *other])?;
                (Op::Dot, self.broadcast(operands)?)
            }
            _ => (op, operands.into()),
        };
        let ty = implied_type(op, &self.types_of(&operands)?)?;
        let element = element.unwrap_or(ty.element());
        require!(element.is_number(), Type, "`{op}` gives numbers, not {element}");
        self.try_node(op, ty.with_element(element), &operands, Attr::None)
    }
}

macro_rules! methods {
    ($($method:ident $op:ident($($other:ident)?),)*) => {$(
        #[doc = concat!("See [`Op::", stringify!($op), "`].")]
        #[track_caller]
        pub fn $method(self $(, $other: Self)?) -> Self {
            or_panic(self.graph().try_apply(Op::$op, &[self $(, $other)?]))
        }
    )*};
}

impl Expr<'_> {
    methods! {
        sum Sum(), dot Dot(other), matmul MatMul(other), greatest Greatest(), least Least(),
        argmax ArgMax(), column Column(), transpose Transpose(),
    }

    /// The element or row at `index`. See [`Op::Element`].
    #[track_caller]
    pub fn at(self, index: impl Into<Operand<Self>>) -> Self {
        let index = match index.into() {
            Operand::Term(index) => index,
            Operand::Literal(index) => self.graph().constant(U64, index),
        };
        or_panic(self.graph().try_apply(Op::Element, &[self, index]))
    }

    /// It in the shape of the array type `shape`. See [`Op::Broadcast`].
    #[track_caller]
    pub fn broadcast(self, shape: Type) -> Self {
        let ty = shape.with_element(self.element());
        or_panic(self.graph().try_node(Op::Broadcast, ty, &[self], Attr::None))
    }
}
