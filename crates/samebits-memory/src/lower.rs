//! From portable form to one machine's.

use samebits_graph::{Address, Attr, Error, Expr, Graph, Kernel, Node, Translation, Translator};
use samebits_types::{ByteOrder, Layout, Type};

use crate::swap::{carrier, retyped, stated, swapped};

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

/// The integers on which `ty` is swapped.
fn carriers(ty: Type) -> Type {
    ty.with_element(carrier(ty.element()))
}

struct Lowering {
    order: ByteOrder,
}

impl Lowering {
    /// The plain form of an access to `ty`, and whether its data needs a swap.
    fn plain<'g>(&self, ty: Type, address: Address<'g>) -> (Address<'g>, bool) {
        let swaps =
            ty.element().size() > 1 && address.access.order() == Some(self.order.opposite());
        (stated(address, None), swaps)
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
        let ty = node.ty();
        match *node.attr() {
            Attr::Order(order) if order == self.order => Ok(operands[0].bitcast_lanes(ty, None)),
            Attr::Order(_) => {
                let bits = swapped(operands[0]).bitcast_lanes(carriers(ty), None);
                Ok(retyped(swapped(bits), ty.element()))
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
        match self.plain(ty, address) {
            (address, true) => {
                Ok(retyped(graph.load(carriers(ty), address)?.bswap(), ty.element()))
            }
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
