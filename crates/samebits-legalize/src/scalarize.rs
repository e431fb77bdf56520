//! Vector operations, one lane at a time.

use samebits_graph::{Error, Expr, Kernel, Literal, Node, Op};

/// `kernel`, with each lanewise node on fixed vectors that `is_wanted` done on scalars. That is for
/// a vector unit whose arithmetic differs from the scalar unit's.
pub fn scalarize(kernel: &Kernel, is_wanted: impl Fn(&Node) -> bool) -> Result<Kernel, Error> {
    kernel.map_nodes(kernel.attributes(), |graph, node, operands| {
        let ty = node.ty();
        if !(ty.is_vector() && !ty.is_scalable() && node.is_lanewise() && is_wanted(node)) {
            return graph.try_copy(node, operands);
        }
        (0..ty.lanes_at(1) as i64).try_fold(graph.constant(ty, Literal::Bits(0)), |vector, lane| {
            let scalars: Vec<Expr<'_>> =
                operands.iter().map(|&operand| lane_of(operand, lane)).collect();
            Ok(vector.insert(
                graph.try_node(node.op(), ty.element(), &scalars, node.attr().clone())?,
                lane,
            ))
        })
    })
}

/// Looks through what the node before has just inserted.
fn lane_of(mut vector: Expr<'_>, lane: i64) -> Expr<'_> {
    while vector.op() == Op::Insert && !vector.operands()[1].ty().is_vector() {
        if vector.node().poly() == Some(lane.into()) {
            return vector.operands()[1];
        }
        vector = vector.operands()[0];
    }
    if vector.ty().is_vector() { vector.extract(vector.element(), lane) } else { vector }
}
