//! From portable form to one machine's.

use samebits_graph::{Address, Attr, Error, Expr, Graph, Kernel, Node, Translation, Translator};
use samebits_types::{ByteOrder, Layout, Type};

use crate::swap::{carrier, retyped, swapped};

/// `kernel` in plain accesses for a machine of this byte order. One that was written for the other
/// order is raised first. `host` accesses have their stated order, unless
/// [`resolve_host_order`](crate::resolve_host_order) has replaced it.
pub fn lower(kernel: &Kernel, order: ByteOrder) -> Result<Kernel, Error> {
    if kernel.attributes().layout() == Layout::Native(order.opposite()) {
        return lower(&crate::raise(kernel)?, order);
    }
    let graph = Graph::with_attributes(
        kernel.name(),
        kernel.attributes().with_layout(Layout::Native(order)),
    );
    Translation::with_same_signature(kernel, &graph).finish(&mut Lowering { order })
}

struct Lowering {
    order: ByteOrder,
}

impl Lowering {
    /// The plain form of an access to `ty`, and whether its data needs a swap.
    fn plain<'g>(&self, ty: Type, mut address: Address<'g>) -> (Address<'g>, bool) {
        let swaps =
            ty.element().size() > 1 && address.access.order() == Some(self.order.opposite());
        address.access = address.access.with_order(None);
        (address, swaps)
    }
}

impl<'g> Translator<'g> for Lowering {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let (&Attr::Order(stated), ty) = (node.attr(), node.ty()) else {
            return graph.try_copy(node, operands);
        };
        Ok(if stated == self.order {
            operands[0].bitcast_lanes(ty, None)
        } else {
            retyped(
                swapped(
                    swapped(operands[0])
                        .bitcast_lanes(ty.with_element(carrier(ty.element())), None),
                ),
                ty.element(),
            )
        })
    }

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        match self.plain(ty, address) {
            (address, true) => Ok(retyped(
                graph.load(ty.with_element(carrier(ty.element())), address)?.bswap(),
                ty.element(),
            )),
            (address, false) => graph.load(ty, address),
        }
    }

    fn store(
        &mut self,
        graph: &'g Graph,
        value: Expr<'g>,
        address: Address<'g>,
    ) -> Result<(), Error> {
        let (address, swaps) = self.plain(value.ty(), address);
        graph.store(if swaps { swapped(value) } else { value }, address)
    }
}
