//! One NaN on every machine.

use std::collections::HashSet;

use samebits_graph::{Error, Expr, Kernel, Literal, NodeId};

/// `kernel`, but every NaN that arithmetic gives is the positive quiet one with no payload. Then no
/// bit of any result depends on the machine. A NaN that is only moved stays as it is.
pub fn fix_nans(kernel: &Kernel) -> Result<Kernel, Error> {
    let mut fixed: HashSet<NodeId> = HashSet::new();
    kernel.map_nodes(kernel.attributes(), |graph, node, operands| {
        if !node.is_float_arithmetic() {
            return graph.try_copy(node, operands);
        }
        // Arithmetic cannot tell one quiet NaN from another, so only the end of a chain pays.
        let unfixed: Vec<Expr<'_>> = operands
            .iter()
            .map(|&x| if fixed.contains(&x.id()) { x.operands()[2] } else { x })
            .collect();
        let result = graph.try_copy(node, &unfixed)?;
        let Some(format) = result.element().float() else { return Ok(result) };
        let result = result.differs(result).select(Literal::Bits(format.quiet_nan()), result);
        fixed.insert(result.id());
        Ok(result)
    })
}
