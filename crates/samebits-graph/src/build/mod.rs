//! Building kernels.

mod analysis;
mod arena;
mod expr;
mod freeze;
mod literal;
pub(crate) mod operators;
mod skeleton;

use std::cell::{Cell, RefCell};

use samebits_types::{AddressSpace, PRIVATE, Poly, ScalarMode, Type, U64};
use smallvec::SmallVec;

pub use analysis::Analysis;
pub use expr::Expr;
pub use literal::{Literal, Operand};
pub use skeleton::{Address, OpenIf, OpenLoop};

use crate::error::{or_panic, require};
use crate::{
    Attr, Attributes, Effect, Error, Kernel, MAX_NODES, Node, NodeId, Op, Origin, Param, Slot,
    View, typing,
};
use arena::Arena;
use skeleton::Skeleton;

/// A kernel under construction.
///
/// Nodes are interned, so building the same one twice gives the same [`Expr`]. Constructors check
/// types and never simplify. Those that return an `Expr` panic on a type error, and have a checked
/// twin; [`try_node`](Self::try_node) can build any node.
pub struct Graph {
    name: String,
    attributes: Attributes,
    params: RefCell<Vec<(Param, NodeId)>>,
    slots: RefCell<Vec<Slot>>,
    arena: RefCell<Arena>,
    skeleton: RefCell<Skeleton>,
    analyses: analysis::Cache,
    /// Whether building float arithmetic also anchors it. A translation copies anchors instead.
    anchors: Cell<bool>,
    /// What new nodes are built for.
    origin: Cell<Option<Origin>>,
}

impl Graph {
    /// An empty, portable kernel that does not flush.
    pub fn new(name: impl Into<String>) -> Self {
        Self::with_attributes(name, Attributes::default())
    }

    /// An empty kernel.
    pub fn with_attributes(name: impl Into<String>, attributes: Attributes) -> Self {
        Self {
            name: name.into(),
            attributes,
            params: RefCell::default(),
            slots: RefCell::default(),
            arena: RefCell::default(),
            skeleton: RefCell::default(),
            analyses: analysis::Cache::default(),
            anchors: Cell::new(attributes.is_strict()),
            origin: Cell::default(),
        }
    }

    /// The kernel's layout, denormal modes and strictness.
    pub fn attributes(&self) -> Attributes {
        self.attributes
    }

    /// The number of nodes built so far, used or not.
    pub fn node_count(&self) -> usize {
        self.arena.borrow().nodes().len()
    }

    /// Fails if more than [`MAX_NODES`] have been built. Constructors do not, so that a large input
    /// cannot make an operator panic.
    pub fn check_size(&self) -> Result<(), Error> {
        if self.node_count() > MAX_NODES {
            return Err(Error::too_many_nodes().near(self.skeleton.borrow().location));
        }
        Ok(())
    }

    /// Runs `build`, and gives its new nodes this `origin`. With `None`, they have that of the work in hand.
    pub fn on_behalf_of<T>(&self, origin: Option<Origin>, build: impl FnOnce() -> T) -> T {
        let outer = self.origin.replace(origin.or(self.origin.get()));
        let built = build();
        self.origin.set(outer);
        built
    }

    /// Adds a parameter that takes any value of its type.
    pub fn param(&self, name: impl Into<String>, ty: impl Into<Type>) -> Expr<'_> {
        self.add_param(Param::new(name, ty))
    }

    /// Adds a parameter.
    pub fn add_param(&self, param: Param) -> Expr<'_> {
        let mut params = self.params.borrow_mut();
        let expr = self.intern(Node::leaf(Op::Param, param.ty(), Attr::Index(params.len() as u32)));
        params.push((param, expr.id()));
        expr
    }

    /// Adds a private slot, and gives its address.
    pub fn add_slot(&self, slot: Slot) -> Expr<'_> {
        let mut slots = self.slots.borrow_mut();
        slots.push(slot);
        self.intern(Node::leaf(Op::Slot, PRIVATE.into(), Attr::Index(slots.len() as u32 - 1)))
    }

    /// The constant with `value` in every lane.
    #[track_caller]
    pub fn constant(&self, ty: impl Into<Type>, value: impl Into<Literal>) -> Expr<'_> {
        or_panic(self.try_constant(ty, value))
    }

    /// The checked twin of [`constant`](Self::constant).
    pub fn try_constant(
        &self,
        ty: impl Into<Type>,
        value: impl Into<Literal>,
    ) -> Result<Expr<'_>, Error> {
        let ty = ty.into();
        Ok(self.intern(Node::leaf(Op::Const, ty, Attr::Bits(value.into().bits_in(ty.element())?))))
    }

    /// The integer C0 + C1·(vscale - 1), wrapped to `ty`. It is an [`Op::Const`] if C1 is 0.
    pub fn poly(&self, ty: samebits_types::ScalarIntMode, value: Poly) -> Expr<'_> {
        self.intern(match value.to_constant() {
            Some(constant) => {
                Node::leaf(Op::Const, ty.into(), Attr::Bits(ty.wrap(constant.into())))
            }
            None => Node::leaf(Op::Poly, ty.into(), Attr::Poly(value)),
        })
    }

    /// The number of lanes of `ty`, as a `u64`.
    pub fn lanes(&self, ty: Type) -> Expr<'_> {
        self.poly(U64, ty.lanes())
    }

    /// An op whose operands imply its type, and that has no attribute. This is the checked twin of
    /// the operators. Adding an integer to a pointer, or subtracting one, gives an [`Op::Offset`].
    /// Beside an array, the other operands are [broadcast](Self::broadcast).
    pub fn try_apply<'g>(&'g self, op: Op, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let types = self.types_of(operands)?;
        let is_array = types.iter().any(|ty| ty.is_array());
        match (op, op.view()) {
            (Op::Sum | Op::Dot | Op::MatMul, _) => return self.try_sum(op, None, operands),
            (Op::Any, _) if is_array => return self.try_apply(Op::Greatest, operands),
            (Op::All, _) if is_array => return self.try_apply(Op::Least, operands),
            (_, View::Lanewise(_) | View::Math(_))
                if is_array && !types.iter().all(|ty| ty.same_shape(types[0])) =>
            {
                return self.try_apply(op, &self.broadcast(operands)?);
            }
            _ => {}
        }
        let is_pointer = |ty: &Type| ty.element().pointer().is_some();
        if types.iter().any(is_pointer) {
            match (op, operands) {
                (Op::Add, &[a, b]) if is_pointer(&types[0]) => {
                    return self.try_apply(Op::Offset, &[a, b]);
                }
                (Op::Add, &[a, b]) => return self.try_apply(Op::Offset, &[b, a]),
                (Op::Sub, &[a, b])
                    if !types[1].is_vector() && types[1].element().int().is_some() =>
                {
                    return self.try_apply(Op::Offset, &[a, -b.cast(samebits_types::I64)]);
                }
                _ => {}
            }
        }
        self.checked_node(op, typing::implied_type(op, &types)?, operands, &types, Attr::None)
    }

    /// Any node but a parameter, slot or statement value.
    pub fn try_node<'g>(
        &'g self,
        op: Op,
        ty: impl Into<Type>,
        operands: &[Expr<'g>],
        attr: Attr,
    ) -> Result<Expr<'g>, Error> {
        self.checked_node(op, ty.into(), operands, &self.types_of(operands)?, attr)
    }

    /// A node like `node`, which may be another kernel's, on other operands.
    pub fn try_copy<'g>(&'g self, node: &Node, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        self.try_node(node.op(), node.ty(), operands, node.attr().clone())
    }

    /// Returns `results`, unless every path has returned already, then verifies the kernel.
    pub fn finish(&self, results: &[Expr<'_>]) -> Result<Kernel, Error> {
        if !self.has_returned() || !results.is_empty() {
            self.ret(results)?;
        }
        self.check_size()?;
        let kernel = freeze::freeze(self)?;
        crate::verify::verify(&kernel)?;
        Ok(kernel)
    }

    fn checked_node(
        &self,
        op: Op,
        ty: Type,
        operands: &[Expr<'_>],
        types: &[Type],
        mut attr: Attr,
    ) -> Result<Expr<'_>, Error> {
        typing::check(op, ty, types, &attr, self.attributes.layout())?;
        require!(
            !((op.is_math() || op.is_reduction()) && self.attributes.is_strict()),
            Strict,
            "`{op}` cannot be used in a `strict` kernel, because the exceptions that it raises are not defined"
        );
        let operand_element = types.get(usize::from(op == Op::PowInt)).unwrap_or(&ty).element();
        let mut ids: SmallVec<[NodeId; 3]> = operands.iter().map(|operand| operand.id()).collect();
        match attr {
            // Each value has one spelling, so that equal nodes are found equal.
            Attr::Order(_) if operand_element.size() == ty.element().size() => attr = Attr::None,
            Attr::Poly(value) if op == Op::Poly => {
                return Ok(self.poly(ty.element().int().expect("checked"), value));
            }
            _ if op == Op::Broadcast && types[0] == ty => return Ok(Expr::new(self, ids[0])),
            _ if op == Op::Broadcast && operands[0].op() == Op::Const => {
                return Ok(self.intern(Node::leaf(
                    Op::Const,
                    ty,
                    operands[0].node().attr().clone(),
                )));
            }
            Attr::Callee(ref mut callee) => {
                require!(
                    !self.attributes.is_strict(),
                    Strict,
                    "a `strict` kernel cannot call a private function"
                );
                ids[1] = ids[callee.kernel().params().len() - 1];
                *callee = callee.in_modes(self.attributes.denormals())?;
            }
            _ => {}
        }
        let node = Node::new(op, ty, operand_element, &ids, attr);
        let is_anchored = self.anchors.get() && node.is_float_arithmetic();
        let expr = self.intern(node);
        if is_anchored {
            self.push(Effect::Anchor(expr.id()))?;
        }
        Ok(expr)
    }

    pub(crate) fn types_of(&self, operands: &[Expr<'_>]) -> Result<SmallVec<[Type; 3]>, Error> {
        let is_own = |operand: &Expr<'_>| std::ptr::eq(operand.graph(), self);
        require!(
            operands.iter().all(is_own),
            ForeignNode,
            "the nodes of two graphs cannot be mixed"
        );
        Ok(operands.iter().map(|operand| operand.ty()).collect())
    }

    fn intern(&self, node: Node) -> Expr<'_> {
        Expr::new(self, self.arena.borrow_mut().intern(node, self.origin.get()))
    }

    pub(crate) fn with_node<T>(&self, id: NodeId, read: impl FnOnce(&Node) -> T) -> T {
        read(&self.arena.borrow().nodes()[id.index()])
    }

    pub(crate) fn reserve(&self, nodes: usize) {
        self.arena.borrow_mut().reserve(nodes);
    }

    pub(crate) fn set_anchoring(&self, anchors: bool) -> bool {
        self.anchors.replace(anchors)
    }
}

/// The address space of a pointer type.
fn space_of(ty: Type) -> Result<AddressSpace, Error> {
    ScalarMode::pointer(ty.element())
        .ok_or_else(|| Error::of_type(format!("an address is a pointer, not {ty}")))
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Graph({:?}, {} nodes)", self.name, self.node_count())
    }
}
