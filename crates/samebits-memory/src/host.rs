//! The order of the host's data.

use samebits_graph::{Address, Error, Expr, Graph, Kernel, Translation, Translator};
use samebits_types::{ByteOrder, Type};

use crate::swap::stated;

/// `kernel`, with `host` as the stated order of each portable access that has the `host` flag.
pub fn resolve_host_order(kernel: &Kernel, host: ByteOrder) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    Translation::with_same_signature(kernel, &graph).finish(&mut Host(host))
}

struct Host(ByteOrder);

impl Host {
    fn resolved<'g>(&self, address: Address<'g>) -> Address<'g> {
        let order = address.access.data_order(Some(self.0));
        stated(address, order)
    }
}

impl<'g> Translator<'g> for Host {
    type Error = Error;

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        graph.load(ty, self.resolved(address))
    }

    fn store(
        &mut self,
        graph: &'g Graph,
        value: Expr<'g>,
        address: Address<'g>,
    ) -> Result<(), Error> {
        graph.store(value, self.resolved(address))
    }
}
