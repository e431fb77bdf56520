//! Pure nodes.

use std::sync::Arc;

use samebits_fpenv::{Overflow, Rounding};
use samebits_types::{ByteOrder, Poly, ScalarMode, Type};

use crate::{Op, Subroutine};

/// The position of a node in its graph or kernel. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The constant part of a node. Each [`Op`] says which it has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// There is none.
    #[default]
    None,
    /// The bits of a constant, zero-extended.
    Bits(u64),
    /// Which parameter, slot or statement value this is.
    Index(u32),
    /// The bits of several constants, or the lane numbers of a shuffle.
    Table(Arc<[u64]>),
    /// A polynomial constant or lane offset.
    Poly(Poly),
    /// The byte order of a bitcast.
    Order(ByteOrder),
    /// The condition of this `select` is rarely true. Its meaning is unchanged, but engines and back
    /// ends may skip what only its first arm needs.
    Rare,
    /// How a cast rounds, which is one of [`Rounding::DIRECTIONS`], and whether it saturates.
    Rounding(Rounding, Overflow),
    /// The name of a length.
    Name(&'static str),
    /// What a `call` runs.
    Callee(Subroutine),
}

/// A pure operation on earlier nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    op: Op,
    ty: Type,
    operand_element: ScalarMode,
    /// Only the first `op.arity()` count; the rest are zero.
    operands: [NodeId; 3],
    attr: Attr,
}

impl Node {
    pub(crate) fn new(
        op: Op,
        ty: Type,
        operand_element: ScalarMode,
        ids: &[NodeId],
        attr: Attr,
    ) -> Self {
        let operands = std::array::from_fn(|i| ids.get(i).copied().unwrap_or(NodeId(0)));
        Self { op, ty, operand_element, operands, attr }
    }

    pub(crate) fn leaf(op: Op, ty: Type, attr: Attr) -> Self {
        Self::new(op, ty, ty.element(), &[], attr)
    }

    pub(crate) fn renumbered(&self, new_id: impl Fn(NodeId) -> NodeId) -> Self {
        let mut node = self.clone();
        node.operands[..self.op.arity()].iter_mut().for_each(|id| *id = new_id(*id));
        node
    }

    /// What it computes.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
    }

    /// The type of its result.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The element type of its first operand, or its own if it has none. For [`Op::PowInt`], whose
    /// base has its own type, it is that of the exponent.
    #[inline]
    pub fn operand_element(&self) -> ScalarMode {
        self.operand_element
    }

    /// Its operands.
    #[inline]
    pub fn operands(&self) -> &[NodeId] {
        &self.operands[..self.op.arity()]
    }

    /// Its constant part.
    #[inline]
    pub fn attr(&self) -> &Attr {
        &self.attr
    }

    /// The bits in every lane, if it is an [`Op::Const`].
    #[inline]
    pub fn constant(&self) -> Option<u64> {
        if let Attr::Bits(bits) = self.attr { Some(bits) } else { None }
    }

    /// Its [`Attr::Index`].
    pub fn index(&self) -> Option<usize> {
        if let Attr::Index(index) = self.attr { Some(index as usize) } else { None }
    }

    /// Its [`Attr::Table`].
    pub fn table(&self) -> Option<&[u64]> {
        if let Attr::Table(table) = &self.attr { Some(table) } else { None }
    }

    /// Its [`Attr::Poly`].
    pub fn poly(&self) -> Option<Poly> {
        if let Attr::Poly(poly) = self.attr { Some(poly) } else { None }
    }

    /// Its [`Attr::Callee`].
    #[inline]
    pub fn callee(&self) -> Option<&Subroutine> {
        if let Attr::Callee(callee) = &self.attr { Some(callee) } else { None }
    }

    /// The op whose name the text format gives it: `pow` for a power of integers, and `cast` or `cast_sat` for a cast
    /// that states its direction.
    pub fn written_op(&self) -> Op {
        match (self.op, self.overflow()) {
            (Op::PowInt, _) => Op::Pow,
            (Op::CastRounded, Overflow::Plain) => Op::Cast,
            (Op::CastRounded, Overflow::Saturate) => Op::CastSat,
            (op, _) => op,
        }
    }

    /// What it gives for a value that is too large, if it is a cast.
    #[inline]
    pub fn overflow(&self) -> Overflow {
        match (self.op, &self.attr) {
            (Op::CastSat, _) => Overflow::Saturate,
            (_, &Attr::Rounding(_, overflow)) => overflow,
            _ => Overflow::Plain,
        }
    }

    /// How it rounds, if it is a cast. `random` is the second operand of a stochastic one.
    #[inline]
    pub fn rounding(&self, random: u32) -> Rounding {
        match (self.op, &self.attr) {
            (Op::CastStochastic, _) => Rounding::Stochastic(random),
            (_, &Attr::Rounding(rounding, _)) => rounding,
            _ if self.ty.element().int().is_some() => Rounding::TowardZero,
            _ => Rounding::TiesToEven,
        }
    }

    /// Whether it is a `select` whose condition is rarely true.
    pub fn is_rare(&self) -> bool {
        matches!(self.attr, Attr::Rare)
    }

    /// Whether it reads or writes a float as a number, and so obeys the denormal mode and may raise
    /// exceptions. A `call` does not, although the nodes of its subroutine may.
    #[inline]
    pub fn is_float_arithmetic(&self) -> bool {
        let is_float = |element: ScalarMode| element.float().is_some();
        (self.op.is_arithmetic() || self.op.is_reduction())
            && (is_float(self.operand_element) || is_float(self.ty.element()))
    }
}
