//! The handle through which nodes are built and read.

use std::fmt;

use samebits_fpenv::{Overflow, Rounding};
use samebits_types::{ByteOrder, I64, Poly, ScalarMode, Type};
use smallvec::SmallVec;

use super::operators::{math_methods, operators};
use crate::error::or_panic;
use crate::{Attr, Graph, Literal, Node, NodeId, Op, Operand, Param};

/// A node of a [`Graph`], with operators. `==` asks whether two are the same node; to build a
/// comparison, use [`equals`](Self::equals).
///
/// # Panics
/// Whatever builds a node panics on a type error, or if the nodes of two graphs are mixed.
/// [`Graph::try_apply`] and [`Graph::try_node`] are the checked twins.
#[derive(Clone, Copy)]
pub struct Expr<'g> {
    graph: &'g Graph,
    id: NodeId,
}

operators!(Expr);

impl<'g> Expr<'g> {
    pub(crate) fn new(graph: &'g Graph, id: NodeId) -> Self {
        Self { graph, id }
    }

    #[track_caller]
    fn apply<const N: usize>(op: Op, operands: [Self; N]) -> Self {
        or_panic(operands[0].graph.try_apply(op, &operands))
    }

    #[track_caller]
    fn build(self, op: Op, ty: Type, others: &[Self], attr: Attr) -> Self {
        let operands: SmallVec<[Self; 3]> = [self].iter().chain(others).copied().collect();
        or_panic(self.graph.try_node(op, ty, &operands, attr))
    }

    /// The graph that it belongs to.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// Its position in the graph. A finished kernel numbers its nodes afresh.
    pub fn id(self) -> NodeId {
        self.id
    }

    /// A copy of the node.
    pub fn node(self) -> Node {
        self.graph.with_node(self.id, Node::clone)
    }

    /// What it computes.
    #[inline]
    pub fn op(self) -> Op {
        self.graph.with_node(self.id, Node::op)
    }

    /// Its type.
    #[inline]
    pub fn ty(self) -> Type {
        self.graph.with_node(self.id, Node::ty)
    }

    /// The type of its lanes.
    pub fn element(self) -> ScalarMode {
        self.ty().element()
    }

    /// Its operands.
    pub fn operands(self) -> SmallVec<[Self; 3]> {
        self.graph.with_node(self.id, |node| {
            node.operands().iter().map(|&id| Self::new(self.graph, id)).collect()
        })
    }

    /// The bits in every lane, if it is an [`Op::Const`].
    #[inline]
    pub fn constant(self) -> Option<u64> {
        self.graph.with_node(self.id, Node::constant)
    }

    /// Whether its value is known once vscale is: a constant of any kind, or a `splat` or `series` of
    /// constants.
    pub fn is_constant(self) -> bool {
        let is_leaf =
            |expr: &Self| matches!(expr.op(), Op::Const | Op::ConstVector | Op::Poly | Op::Vscale);
        is_leaf(&self)
            || (matches!(self.op(), Op::Splat | Op::Series) && self.operands().iter().all(is_leaf))
    }

    /// A node like it on other operands.
    #[track_caller]
    pub fn with_operands(self, operands: &[Self]) -> Self {
        or_panic(self.graph.try_copy(&self.node(), operands))
    }

    /// Its declaration, if it is a parameter.
    pub fn param(self) -> Option<Param> {
        let index = self
            .graph
            .with_node(self.id, |node| node.index().filter(|_| node.op() == Op::Param))?;
        Some(self.graph.params.borrow()[index].0.clone())
    }

    /// A constant of the same type. Beside a pointer it is an `i64`.
    #[track_caller]
    pub fn literal(self, value: impl Into<Literal>) -> Self {
        let ty = self.ty();
        self.graph.constant(if ty.element().pointer().is_some() { I64.into() } else { ty }, value)
    }

    /// Like [`select`](Self::select), and marks `self` as rarely true.
    #[track_caller]
    pub fn select_rare(
        self,
        if_true: impl Into<Operand<Self>>,
        if_false: impl Into<Operand<Self>>,
    ) -> Self {
        let arms = Self::arms(if_true.into(), if_false.into());
        let all = or_panic(self.graph.broadcast(&[self, arms[0], arms[1]]));
        all[0].build(Op::Select, all[1].ty(), &all[1..], Attr::Rare)
    }

    /// Each lane converted to `element`. See [`Op::Cast`].
    #[track_caller]
    pub fn cast(self, element: impl Into<ScalarMode>) -> Self {
        self.build(Op::Cast, self.ty().with_element(element), &[], Attr::None)
    }

    /// Each lane converted to `element`. See [`Op::CastSat`].
    #[track_caller]
    pub fn cast_sat(self, element: impl Into<ScalarMode>) -> Self {
        self.build(Op::CastSat, self.ty().with_element(element), &[], Attr::None)
    }

    /// Each lane converted to `element`, in one of [`Rounding::DIRECTIONS`]. See [`Op::CastRounded`].
    #[track_caller]
    pub fn cast_rounded(
        self,
        element: impl Into<ScalarMode>,
        rounding: Rounding,
        overflow: Overflow,
    ) -> Self {
        let attr = Attr::Rounding(rounding, overflow);
        self.build(Op::CastRounded, self.ty().with_element(element), &[], attr)
    }

    /// Each lane converted to `element`, by that lane of the `u32` `random`. See [`Op::CastStochastic`].
    #[track_caller]
    pub fn cast_stochastic(self, element: impl Into<ScalarMode>, random: Self) -> Self {
        self.build(Op::CastStochastic, self.ty().with_element(element), &[random], Attr::None)
    }

    /// Each lane's bits in the wider unsigned integer `word`. See [`Op::ToWord`].
    #[track_caller]
    pub fn to_word(self, word: impl Into<ScalarMode>) -> Self {
        self.build(Op::ToWord, self.ty().with_element(word), &[], Attr::None)
    }

    /// The low bits of each unsigned lane as the narrower `element`. See [`Op::FromWord`].
    #[track_caller]
    pub fn low_bits_as(self, element: impl Into<ScalarMode>) -> Self {
        self.build(Op::FromWord, self.ty().with_element(element), &[], Attr::None)
    }

    /// Each lane's bits as an `element` of the same size.
    #[track_caller]
    pub fn bitcast(self, element: impl Into<ScalarMode>) -> Self {
        self.build(Op::Bitcast, self.ty().with_element(element), &[], Attr::None)
    }

    /// Each lane's bits as an unsigned integer.
    #[track_caller]
    pub fn to_bits(self) -> Self {
        let unsigned = self.element().bits_type();
        if self.element() == unsigned.into() { self } else { self.bitcast(unsigned) }
    }

    /// What a load of `ty` would give after a store of `self`, both in `order`, or in the machine's.
    #[track_caller]
    pub fn bitcast_lanes(self, ty: Type, order: Option<ByteOrder>) -> Self {
        self.build(Op::Bitcast, ty, &[], order.map_or(Attr::None, Attr::Order))
    }

    /// The entry of `table` at this index, which is clamped. The table holds bits of `element`.
    #[track_caller]
    pub fn lookup(self, element: impl Into<ScalarMode>, table: &[u64]) -> Self {
        self.build(Op::Lookup, self.ty().with_element(element), &[], Attr::Table(table.into()))
    }

    /// The value of [`lookup`](Self::lookup), from comparisons and selects.
    #[track_caller]
    pub fn lookup_by_selects(self, element: impl Into<ScalarMode>, table: &[u64]) -> Self {
        let ty = self.ty().with_element(element);
        let entry = |bits| self.graph.constant(ty, Literal::Bits(bits));
        let last = self.element().int().map_or(i128::MAX, |int| int.max_value());
        let reachable = (1..=last).zip(table.windows(2)).filter(|(_, pair)| pair[0] != pair[1]);
        reachable.fold(entry(table[0]), |below, (index, pair)| {
            self.lt(index).select(below, entry(pair[1]))
        })
    }

    /// This scalar in every lane of a vector with the lanes of `shape`.
    #[track_caller]
    pub fn splat(self, shape: Type) -> Self {
        self.build(Op::Splat, shape.with_element(self.element()), &[], Attr::None)
    }

    /// The vector `self`, `self + step`, … with the lanes of `shape`.
    #[track_caller]
    pub fn series(self, step: impl Into<Operand<Self>>, shape: Type) -> Self {
        self.build(Op::Series, shape.with_element(self.element()), &[self.beside(step)], Attr::None)
    }

    /// A mask with the lanes of `shape`, of which the first `self` are true.
    #[track_caller]
    pub fn first_lanes(self, shape: Type) -> Self {
        self.build(Op::FirstLanes, shape.with_element(ScalarMode::Bool), &[], Attr::None)
    }

    /// The lane or subvector of type `part` that starts at lane `offset`.
    #[track_caller]
    pub fn extract(self, part: impl Into<Type>, offset: impl Into<Poly>) -> Self {
        self.build(Op::Extract, part.into(), &[], Attr::Poly(offset.into()))
    }

    /// This vector with the lane or subvector `part` put at lane `offset`.
    #[track_caller]
    pub fn insert(self, part: Self, offset: impl Into<Poly>) -> Self {
        self.build(Op::Insert, self.ty(), &[part], Attr::Poly(offset.into()))
    }

    /// The listed lanes of this fixed vector followed by `other`.
    #[track_caller]
    pub fn shuffle(self, other: Self, lanes: &[u64]) -> Self {
        let ty = Type::fixed(self.element(), lanes.len().try_into().unwrap_or(u32::MAX));
        let ty = or_panic(ty.map_err(|error| crate::Error::of_type(error.to_string())));
        self.build(Op::Shuffle, ty, &[other], Attr::Table(lanes.into()))
    }
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.graph, other.graph) && self.id == other.id
    }
}

impl Eq for Expr<'_> {}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}: {}", self.op(), self.id.index(), self.ty())
    }
}
