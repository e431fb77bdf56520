//! Refusing at once a kernel whose math would lower to too many nodes.

use std::collections::HashMap;

use samebits_graph::{Error, Graph, Kernel, MAX_NODES, Node, Op};
use samebits_types::Type;

/// No lowering is so long that fewer calls than this could reach the limit.
const FEW_CALLS: usize = 16;

/// The nodes of one lowered call, by the operands that they depend on: none, the first, the second, or
/// both.
type Sizes = [usize; 4];

/// Fails if `lower` would certainly give `kernel` more than [`MAX_NODES`]. Lowering would find that
/// too, but only after it had built them all.
pub(crate) fn check(
    kernel: &Kernel,
    mut lower: impl FnMut(&Kernel) -> Result<Kernel, Error>,
) -> Result<(), Error> {
    let calls = || kernel.nodes().filter(|(_, node)| is_call(kernel, node));
    if calls().count() < FEW_CALLS {
        return Ok(());
    }
    let mut known: HashMap<(Op, Type, Type), Sizes> = HashMap::new();
    // Calls on one operand may share nodes, as `sin` and `cos` do, so only the largest counts.
    let (mut shared, mut total) = (vec![0; kernel.nodes().len()], 0);
    for (id, node) in calls() {
        let last = *node.operands().last().expect("a call has operands");
        let key = (node.op(), node.ty(), kernel[last].ty());
        let sizes = match known.get(&key) {
            Some(&sizes) => sizes,
            None => *known.entry(key).or_insert(sizes(&lower(&lone_call(kernel, node)?)?)),
        };
        total += sizes[3];
        for (operand, &size) in node.operands().iter().zip(&sizes[1..]) {
            let counted = &mut shared[operand.index()];
            total += size.saturating_sub(*counted);
            *counted = size.max(*counted);
        }
        if total > MAX_NODES {
            let (name, op, each) = (kernel.name(), node.op(), sizes[1..].iter().sum::<usize>());
            let count = calls().filter(|(_, other)| other.op() == op).count();
            let error = Error::too_many_nodes().because(format!(
                "`{name}` has {count} calls of `{op}`, which this `--target` lowers to {each} nodes each; put the calls in a `for` loop, or split the function"
            ));
            // Nodes are numbered in the order in which statements need them.
            let mut statements = kernel.body().walk();
            let user = statements.find(|it| it.effect().operands().iter().any(|&used| used >= id));
            return Err(user.into_iter().fold(error, Error::at));
        }
    }
    Ok(())
}

/// An integer power with a constant operand is left out, since the constant decides its length.
fn is_call(kernel: &Kernel, node: &Node) -> bool {
    let is_variable = || node.operands().iter().all(|&id| kernel[id].constant().is_none());
    node.op().is_math() || node.op() == Op::Sqrt || node.op() == Op::PowInt && is_variable()
}

/// A kernel of only `call`, on parameters.
fn lone_call(kernel: &Kernel, call: &Node) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let operands = call.operands().iter().zip(["x", "y"]);
    let params: Vec<_> = operands.map(|(&id, name)| graph.param(name, kernel[id].ty())).collect();
    graph.finish(&[graph.try_copy(call, &params)?])
}

fn sizes(lowered: &Kernel) -> Sizes {
    let mut dependences: Vec<usize> = (0..lowered.params().len()).map(|index| 1 << index).collect();
    let mut sizes = Sizes::default();
    for (_, node) in lowered.nodes().skip(dependences.len()) {
        let own = node.operands().iter().fold(0, |all, id| all | dependences[id.index()]);
        dependences.push(own);
        sizes[own] += 1;
    }
    sizes
}
