//! Finished kernels, and modules of them. A kernel has nodes, and a node may own a kernel as its subroutine.

mod node;
mod origin;

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use samebits_types::{Layout, Type};

use crate::error::require;
use crate::{Attributes, Block, Error, Loop, Op, Param, Slot};
pub use node::{Attr, Node, NodeId};
pub use origin::Origin;
pub(crate) use origin::Origins;

/// A verified, immutable function.
///
/// It holds only the nodes that its statements need, numbered in the order in which they first need
/// them, after the parameters. So `==` is structural, and [`nodes`](Self::nodes) is an order in which
/// a kernel without control flow can be evaluated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) attributes: Attributes,
    pub(crate) params: Vec<Param>,
    pub(crate) results: Vec<Type>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) body: Block,
    pub(crate) origins: Origins,
}

/// A pure function of one or two scalars, which [`Op::Call`] applies to each lane.
///
/// It runs in its caller's denormal modes. Its only statements are loops with constant bounds and a last
/// `return`, so every call takes the same steps and can be replaced by plain nodes. `==` ignores its name.
///
/// ```
/// use samebits_graph::{Graph, Subroutine, types::F32};
///
/// let callee = Graph::new("square");
/// let x = callee.param("x", F32);
/// let square = Subroutine::new(callee.finish(&[x * x])?)?;
///
/// let caller = Graph::new("fourth");
/// let twice = square.call(&[square.call(&[caller.param("x", F32)], None)?], None)?;
/// assert!(caller.finish(&[twice])?.to_string().contains("private fn square(x: f32) -> f32"));
/// # Ok::<(), samebits_graph::Error>(())
/// ```
#[derive(Clone)]
pub struct Subroutine(pub(crate) Arc<Checked>);

pub(crate) struct Checked {
    pub kernel: Kernel,
    pub code: Vec<Instruction>,
    pub steps: u64,
    pub depth: u32,
    pub has_float_arithmetic: bool,
    /// One node for each op and types that it or its own subroutines have.
    pub kinds: Vec<Node>,
}

pub(crate) enum Instruction {
    /// A node and its operands. They are padded to three, since a loop of any length would be slower.
    Compute(NodeId, [NodeId; 3]),
    /// A loop, the bits of each of its indices, and its body.
    Repeat(Box<Loop>, Vec<u64>, Vec<Instruction>),
}

impl Kernel {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// This kernel under another name.
    pub fn with_name(self, name: impl Into<String>) -> Result<Self, Error> {
        let name = name.into();
        crate::signature::check_name(&name)?;
        Ok(Self { name, ..self })
    }

    /// Its layout, denormal modes and strictness.
    pub fn attributes(&self) -> Attributes {
        self.attributes
    }

    /// Its parameters. They are also its first nodes.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The types of its results.
    pub fn results(&self) -> &[Type] {
        &self.results
    }

    /// Its private slots.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Its nodes, each after its operands.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Node)> + DoubleEndedIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId::new(index), node))
    }

    /// Its statements. Every path through them returns.
    pub fn body(&self) -> &Block {
        &self.body
    }

    /// For each node, how many times other nodes, statements and yields read it.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.nodes.len()];
        let mut count = |ids: &[NodeId]| ids.iter().for_each(|id| counts[id.index()] += 1);
        self.nodes.iter().for_each(|node| count(node.operands()));
        for statement in self.body.walk() {
            count(&statement.effect.operands());
            statement.effect.blocks().iter().for_each(|block| count(&block.yields));
        }
        counts
    }

    /// Whether the vector length is part of a type, a value or the size of a slot in it.
    pub fn uses_vscale(&self) -> bool {
        let is_scaled =
            |node: &Node| node.ty().is_scalable() || matches!(node.op(), Op::Poly | Op::Vscale);
        self.nodes.iter().any(is_scaled)
            || self.slots.iter().any(|it| it.size().to_constant().is_none())
    }

    /// Whether any node [is float arithmetic](Node::is_float_arithmetic), here or in a subroutine, so that
    /// the float mode matters.
    pub fn has_float_arithmetic(&self) -> bool {
        self.node_kinds().any(Node::is_float_arithmetic)
    }

    /// Whether any value in it is an array.
    pub fn has_arrays(&self) -> bool {
        self.nodes.iter().any(|node| node.ty().is_array())
    }

    /// Whether it has an array or a reduction. Those must be lowered to loops before a target can run it.
    pub fn needs_loops(&self) -> bool {
        self.nodes.iter().any(|node| node.ty().is_array() || node.op().is_reduction())
    }

    /// The named lengths of its parameters, in order of first use.
    pub fn lengths(&self) -> Vec<&'static str> {
        Param::lengths(&self.params)
    }

    /// Whether it has a pointer or a slot.
    pub fn uses_memory(&self) -> bool {
        self.nodes.iter().any(|node| node.ty().element().pointer().is_some())
    }
}

/// Panics if `id` is out of range, as one from another kernel may be.
impl Index<NodeId> for Kernel {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

/// Kernels with distinct names and one layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    layout: Layout,
    kernels: Vec<Kernel>,
    names: HashSet<String>,
}

impl Module {
    /// A module with no kernels.
    pub fn new(layout: Layout) -> Self {
        Self { layout, ..Self::default() }
    }

    /// Adds a kernel, which must have the module's layout and a new name.
    pub fn push(&mut self, kernel: Kernel) -> Result<(), Error> {
        let (name, layout) = (kernel.name(), kernel.attributes().layout());
        require!(
            layout == self.layout,
            Signature,
            "`{name}` is {layout}, but the module is {}",
            self.layout
        );
        require!(
            self.names.insert(name.to_owned()),
            Signature,
            "there is already a function `{name}`"
        );
        self.kernels.push(kernel);
        Ok(())
    }

    /// The layout of every kernel in it.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Its kernels, in order.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name() == name)
    }

    /// The module of what `pass` makes of each kernel. It takes their layout.
    pub fn try_map<E: From<Error>>(
        &self,
        mut pass: impl FnMut(&Kernel) -> Result<Kernel, E>,
    ) -> Result<Self, E> {
        let mut module = Self::new(self.layout);
        for kernel in &self.kernels {
            let kernel = pass(kernel)?;
            if module.kernels.is_empty() {
                module.layout = kernel.attributes().layout();
            }
            module.push(kernel)?;
        }
        Ok(module)
    }
}

impl From<Kernel> for Module {
    fn from(kernel: Kernel) -> Self {
        let names = HashSet::from([kernel.name.clone()]);
        Self { layout: kernel.attributes().layout(), kernels: vec![kernel], names }
    }
}
