//! A kernel as one expression on scalars.

use std::collections::HashMap;

use samebits_graph::{Attr, Block, Effect, Expr, Graph, Kernel, Literal, Loop, Node, NodeId, Op};
use samebits_types::{BOOL, ByteOrder, ScalarMode, U64};

use crate::{Error, unsupported};

const MAX_NODES: usize = 1 << 18;
const MAX_ROUNDS: u32 = 1 << 10;

type Lanes<'g> = Vec<Expr<'g>>;

/// `kernel` with a scalar for each lane of each parameter and result at `vscale`, and with no branch, loop or call.
///
/// It fails if the kernel has memory or arrays, or a loop whose range is not constant, or if the result is too large.
pub fn flatten(kernel: &Kernel, vscale: u32) -> Result<Kernel, Error> {
    if kernel.uses_memory() || kernel.has_arrays() {
        return Err(unsupported("a kernel with memory or arrays"));
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes().with_strict(false));
    let lanes = |(index, param): (usize, &samebits_graph::Param)| {
        let lane = |lane| graph.param(format!("p{index}_{lane}"), param.ty().element());
        (0..param.ty().lanes_at(vscale)).map(lane).collect()
    };
    let mut flat = Flattener {
        graph: &graph,
        nodes: kernel.nodes().map(|(_, node)| node).collect(),
        vscale,
        params: kernel.params().iter().enumerate().map(lanes).collect(),
        known: vec![None; kernel.nodes().len()],
        defined: HashMap::new(),
        returns: Vec::new(),
        rounds: 0,
    };
    flat.block(kernel.body(), graph.constant(BOOL, true))?;
    let (_, last) = flat.returns.pop().unwrap_or((graph.constant(BOOL, true), Vec::new()));
    let results =
        flat.returns.iter().rfold(last, |rest, (taken, own)| selected(*taken, own, &rest));
    Ok(graph.finish(&results)?)
}

fn selected<'g>(condition: Expr<'g>, a: &[Expr<'g>], b: &[Expr<'g>]) -> Lanes<'g> {
    a.iter().zip(b).map(|(&a, &b)| condition.select(a, b)).collect()
}

struct Flattener<'k, 'g> {
    graph: &'g Graph,
    nodes: Vec<&'k Node>,
    vscale: u32,
    params: Vec<Lanes<'g>>,
    known: Vec<Option<Lanes<'g>>>,
    /// What the statements have defined.
    defined: HashMap<NodeId, Lanes<'g>>,
    /// The first of these whose condition is true ends the call.
    returns: Vec<(Expr<'g>, Lanes<'g>)>,
    rounds: u32,
}

impl<'g> Flattener<'_, 'g> {
    /// What `block` yields, if it runs where `reached` is true.
    fn block(&mut self, block: &Block, reached: Expr<'g>) -> Result<Vec<Lanes<'g>>, Error> {
        for statement in block.statements() {
            let results = match statement.effect() {
                Effect::Return(results) => {
                    let lanes = self.values(results)?.concat();
                    self.returns.push((reached, lanes));
                    continue;
                }
                Effect::If(branch) => {
                    let condition = self.value(branch.condition)?[0];
                    let then = self.block(&branch.then, reached & condition)?;
                    match self.block(&branch.otherwise, reached & !condition)? {
                        otherwise if branch.then.returns() => otherwise,
                        _ if branch.otherwise.returns() => then,
                        otherwise => then
                            .iter()
                            .zip(&otherwise)
                            .map(|(a, b)| selected(condition, a, b))
                            .collect(),
                    }
                }
                Effect::For(repeat) => self.unrolled(repeat, reached)?,
                _ => continue,
            };
            self.defined.extend(statement.effect().results().iter().copied().zip(results));
        }
        self.values(block.yields())
    }

    fn unrolled(&mut self, repeat: &Loop, reached: Expr<'g>) -> Result<Vec<Lanes<'g>>, Error> {
        let bounds = self.values(&[repeat.start, repeat.end, repeat.step])?.concat();
        let number = |x: &Expr<'g>| Some(x.element().int()?.value_of(x.constant()?));
        let Some(&[mut index, end, step @ (1..)]) =
            bounds.iter().map(number).collect::<Option<Vec<_>>>().as_deref()
        else {
            return Err(unsupported("a loop whose range is not constant"));
        };
        let mut carried = self.values(&repeat.initial)?;
        while index < end {
            self.rounds += 1;
            if self.rounds > MAX_ROUNDS {
                return Err(unsupported(format_args!("a loop of more than {MAX_ROUNDS} rounds")));
            }
            // Only a later node can depend on the round.
            let first =
                repeat.carried.iter().fold(repeat.index.index(), |first, it| first.min(it.index()));
            self.known[first..].fill(None);
            self.defined.insert(repeat.index, vec![bounds[0].literal(Literal::Int(index))]);
            self.defined.extend(repeat.carried.iter().copied().zip(carried));
            carried = self.block(&repeat.body, reached)?;
            index += step;
            if repeat.body.returns() {
                return self.values(&repeat.initial);
            }
        }
        Ok(carried)
    }

    fn values(&mut self, ids: &[NodeId]) -> Result<Vec<Lanes<'g>>, Error> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn value(&mut self, root: NodeId) -> Result<Lanes<'g>, Error> {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let (node, waiting) = (self.nodes[id.index()], pending.len());
            if self.known[id.index()].is_none() {
                pending
                    .extend(node.operands().iter().filter(|it| self.known[it.index()].is_none()));
                if pending.len() > waiting {
                    continue;
                }
                let operands =
                    node.operands().iter().filter_map(|it| self.known[it.index()].as_deref());
                self.known[id.index()] = Some(self.lanes(id, node, &Vec::from_iter(operands))?);
                if self.graph.node_count() > MAX_NODES {
                    return Err(unsupported(format_args!(
                        "a kernel of more than {MAX_NODES} operations"
                    )));
                }
            }
            pending.pop();
        }
        Ok(self.known[root.index()].clone().unwrap_or_default())
    }

    fn lanes(&self, id: NodeId, node: &Node, operands: &[&[Expr<'g>]]) -> Result<Lanes<'g>, Error> {
        let (element, counts) =
            (node.ty().element(), Vec::from_iter(operands.iter().map(|it| it.len())));
        let lanes = 0..node.ty().lanes_at(self.vscale);
        let constant =
            |bits: u64| self.graph.constant(element, Literal::Bits(bits & element.mask()));
        let refusal = || unsupported(format_args!("`{}`", node.op()));
        let lane = |lane: usize| match node.op() {
            _ if node.is_lanewise() => self.scalar(
                node,
                &Vec::from_iter(operands.iter().map(|it| it[lane.min(it.len() - 1)])),
            ),
            Op::Series => Ok(operands[0][0] + operands[1][0] * constant(lane as u64)),
            Op::FirstLanes => Ok(operands[0][0].gt(lane as u64)),
            Op::Any => operands[0].iter().copied().reduce(|a, b| a | b).ok_or_else(refusal),
            Op::All => operands[0].iter().copied().reduce(|a, b| a & b).ok_or_else(refusal),
            Op::Bitcast => match node.attr() {
                &Attr::Order(order) => Ok(regrouped(operands[0], element, lane, order)),
                _ => Err(unsupported("a `bitcast` in the machine's byte order")),
            },
            _ => match node.lane_source(lane, &counts, self.vscale) {
                Some((operand, lane)) => operands[operand].get(lane).copied().ok_or_else(refusal),
                None => node.constant_lane(lane, self.vscale).map(constant).ok_or_else(refusal),
            },
        };
        match (node.op(), node.index()) {
            (Op::Param, Some(index)) => Ok(self.params[index].clone()),
            (Op::Value, _) => self.defined.get(&id).cloned().ok_or_else(refusal),
            _ => lanes.map(lane).collect(),
        }
    }

    fn scalar(&self, node: &Node, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let element = node.ty().element();
        let Some(callee) = node.callee() else {
            let attr = if node.op() == Op::Bitcast { Attr::None } else { node.attr().clone() };
            return Ok(self.graph.try_node(node.op(), element, operands, attr)?);
        };
        if callee.steps() > MAX_NODES as u64 / 16 {
            return Err(unsupported(format_args!("the long function `{}`", callee.name())));
        }
        let mut apply = |node: &Node, operands: [Expr<'g>; 3]| {
            self.scalar(node, &operands[..node.op().arity()])
        };
        let result: Expr<'g> = callee.run([operands[0], operands[1]], &mut apply)?;
        Ok(operands[2].select(result, result.literal(Literal::Bits(0))))
    }
}

/// The lane of `element` that is loaded from where `from` was stored in `order`.
fn regrouped<'g>(
    from: &[Expr<'g>],
    element: ScalarMode,
    lane: usize,
    order: ByteOrder,
) -> Expr<'g> {
    let (old, new) = (from[0].element().size() as usize, element.size() as usize);
    let place = |at: usize, count: usize| if order == ByteOrder::Big { count - 1 - at } else { at };
    let shift = |at, count| (8 * old.min(new) * place(at, count)) as u32;
    let word = |at: usize| from[at].to_bits().cast(U64);
    let bits = match new / old {
        0 => word(lane / (old / new)) >> shift(lane % (old / new), old / new),
        parts => (1..parts).fold(word(lane * parts) << shift(0, parts), |all, at| {
            all | word(lane * parts + at) << shift(at, parts)
        }),
    };
    bits.cast(element.bits_type()).bitcast(element)
}
