//! From one machine's form to portable form.

use std::collections::{HashMap, HashSet};

use samebits_graph::{
    Address, Attr, Effect, Error, Expr, Graph, Kernel, Node, NodeId, Op, Statement, Translation,
    Translator,
};
use samebits_types::{ByteOrder, GLOBAL, Layout, Type};

use crate::swap::{carrier, retyped, stated, unswapped};

/// A `little` or `big` kernel in portable form. A swap beside an access is folded into its order.
/// [Lowering](crate::lower) the result for the same order gives back `kernel`.
///
/// It fails if `kernel` reads a private slot at another width than it wrote it.
pub fn raise(kernel: &Kernel) -> Result<Kernel, Error> {
    let Some(order) = kernel.attributes().layout().byte_order() else { return Ok(kernel.clone()) };
    let graph =
        Graph::with_attributes(kernel.name(), kernel.attributes().with_layout(Layout::Portable));
    let mut raising = Raising {
        order,
        swapped_loads: swapped_loads(kernel),
        next_load: None,
        stand_ins: HashSet::new(),
        folded: HashSet::new(),
    };
    Translation::with_same_signature(kernel, &graph).finish(&mut raising)
}

/// The values that are only used swapped, each with the type that it is then used as.
fn swapped_loads(kernel: &Kernel) -> HashMap<NodeId, Type> {
    let (uses, mut types) = (kernel.use_counts(), HashMap::new());
    for (_, node) in kernel.nodes() {
        let Some(&operand) = node.operands().first().filter(|operand| uses[operand.index()] == 1)
        else {
            continue;
        };
        if node.op() == Op::Bswap
            && kernel[operand].op() == Op::Value
            && node.ty().element().size() > 1
        {
            types.insert(operand, node.ty());
        } else if is_float_of_bits(node) && kernel[operand].op() == Op::Bswap {
            types.entry(kernel[operand].operands()[0]).and_modify(|ty| *ty = node.ty());
        }
    }
    types
}

fn is_float_of_bits(node: &Node) -> bool {
    let element = node.ty().element();
    node.op() == Op::Bitcast
        && element.float().is_some()
        && node.operand_element() == carrier(element)
}

struct Raising {
    order: ByteOrder,
    swapped_loads: HashMap<NodeId, Type>,
    /// The type that the load being copied is used as, if its swap is folded.
    next_load: Option<Type>,
    /// The swaps and bitcasts that turn a folded load back into what was loaded. Their one user
    /// undoes them.
    stand_ins: HashSet<NodeId>,
    folded: HashSet<NodeId>,
}

impl<'g> Translator<'g> for Raising {
    type Error = Error;

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        if let Effect::Load(load) = statement.effect() {
            self.next_load = self.swapped_loads.get(&load.result).copied();
        }
        translation.copy_statement(self, statement)
    }

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        match operands {
            [operand] if self.stand_ins.remove(&operand.id()) => Ok(operand.operands()[0]),
            _ if node.op() == Op::Bitcast && *node.attr() == Attr::None => {
                graph.try_node(Op::Bitcast, node.ty(), operands, Attr::Order(self.order))
            }
            _ => graph.try_copy(node, operands),
        }
    }

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        if address.pointer.element() != GLOBAL {
            return graph.load(ty, address);
        }
        let Some(used_as) = self.next_load else {
            return graph.load(ty, stated(address, self.order));
        };
        let loaded = graph.load(used_as, stated(address, self.order.opposite()))?;
        let bits = retyped(loaded, ty.element());
        self.stand_ins
            .extend([bits, bits.bswap()].into_iter().filter(|&expr| expr != loaded).map(Expr::id));
        self.folded.insert(loaded.id());
        Ok(bits.bswap())
    }

    fn store(
        &mut self,
        graph: &'g Graph,
        value: Expr<'g>,
        address: Address<'g>,
    ) -> Result<(), Error> {
        if address.pointer.element() != GLOBAL {
            return graph.store(value, address);
        }
        match self.swap_source(value) {
            Some(source) => graph.store(source, stated(address, self.order.opposite())),
            None => graph.store(value, stated(address, self.order)),
        }
    }
}

impl Raising {
    /// What `value` is a swap of, unless lowering would cancel that swap against another.
    fn swap_source<'g>(&self, value: Expr<'g>) -> Option<Expr<'g>> {
        let bits =
            (value.op() == Op::Bswap && value.element().size() > 1).then(|| value.operands()[0])?;
        let origins =
            std::iter::successors(Some(bits), |x| (x.op() == Op::Bitcast).then(|| x.operands()[0]));
        if unswapped(bits).is_some()
            || origins.into_iter().any(|x| {
                self.folded.contains(&x.id())
                    || matches!(x.node().attr(), Attr::Order(order) if *order != self.order)
            })
        {
            return None;
        }
        let float = (bits.op() == Op::Bitcast).then(|| bits.operands()[0]);
        let is_plain =
            |float: &Expr<'g>| float.element().float().is_some() && float.to_bits() == bits;
        Some(float.filter(is_plain).unwrap_or(bits))
    }
}
