//! Making, running and inlining the private functions that a kernel calls.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use samebits_fpenv::{DenormalModes, FpEnv};
use samebits_types::{BOOL, ScalarMode, Type, U64};
use smallvec::SmallVec;

use crate::error::require;
use crate::kernel::{Checked, Instruction};
use crate::{
    Attr, Attributes, Effect, Error, Expr, Graph, Kernel, Loop, Node, NodeId, Op, Step, Subroutine,
};

/// The most nodes that one call may compute, with those of its loops and of its own calls.
const MAX_STEPS: u64 = 1 << 20;
const MAX_DEPTH: u32 = 16;

fn compute(kernel: &Kernel, id: NodeId) -> Instruction {
    let operand = |index| kernel[id].operands().get(index).copied().unwrap_or(id);
    Instruction::Compute(id, std::array::from_fn(operand))
}

/// Appends the instructions for `steps` to `code`, and gives the number of nodes that they compute.
fn compile(kernel: &Kernel, steps: &[Step<'_>], code: &mut Vec<Instruction>) -> Result<u64, Error> {
    let mut count = 0;
    for step in steps {
        count += match step {
            Step::Node(id) => {
                code.push(compute(kernel, *id));
                1 + kernel[*id].callee().map_or(0, |callee| callee.0.steps)
            }
            Step::Rare { steps, .. } => compile(kernel, steps, code)?,
            Step::Statement { statement, blocks } => match statement.effect() {
                Effect::Return(_) => 0,
                effect => {
                    let fixed = if let Effect::For(l) = effect {
                        indices(kernel, l).zip(Some(l))
                    } else {
                        None
                    };
                    let Some((indices, l)) = fixed.filter(|_| !effect.may_return()) else {
                        let message = match effect {
                            Effect::For(_) if effect.may_return() => {
                                "a private function cannot return from inside a loop"
                            }
                            Effect::For(_) => {
                                "each bound of a loop in a private function must be a literal, or a `const` that is one"
                            }
                            _ => {
                                "a private function has no control flow but `for` loops; use `select`"
                            }
                        };
                        return Err(Error::new(crate::ErrorKind::Structure, message).at(statement));
                    };
                    let mut body = Vec::new();
                    let count =
                        indices.len() as u64 * (1 + compile(kernel, &blocks[0], &mut body)?);
                    code.push(Instruction::Repeat(l.clone(), indices, body));
                    count
                }
            },
        };
        require!(
            count <= MAX_STEPS,
            Limit,
            "a call of a private function may take at most {MAX_STEPS} steps"
        );
    }
    Ok(count)
}

/// The indices of a loop with constant bounds, up to the first that is too many.
fn indices(kernel: &Kernel, l: &Loop) -> Option<Vec<u64>> {
    let int = kernel[l.index].ty().element().int().unwrap_or(U64);
    let bound = |id: NodeId| kernel[id].constant().map(|bits| int.value_of(bits));
    let (start, end, step) = (bound(l.start)?, bound(l.end)?, bound(l.step)?);
    let all = (0..=MAX_STEPS).map(|trip| start + i128::from(trip) * step);
    Some(all.take_while(|&index| step > 0 && index < end).map(|index| int.wrap(index)).collect())
}

impl Subroutine {
    /// It fails if `kernel` is not as the type describes, if it is strict, or if it has vectors, memory, math
    /// ops or bounds on a parameter. A call may take 2^20 steps, and calls may nest 16 deep.
    pub fn new(mut kernel: Kernel) -> Result<Self, Error> {
        let name = kernel.name();
        let is_plain = kernel.params.iter().all(|it| it.bounds().is_none() && !it.is_uniform());
        require!(
            matches!((kernel.params.len(), kernel.results.len()), (1 | 2, 1)) && is_plain,
            Signature,
            "the private function `{name}` must have one result, and one or two parameters with no bounds and no `uniform`"
        );
        let math = kernel.nodes.iter().map(Node::op).find(|op| op.is_math());
        let uses = [
            (kernel.attributes.is_strict(), "be `strict`".into()),
            (kernel.uses_memory(), "use memory".into()),
            (kernel.has_arrays(), "use arrays".into()),
            (
                kernel.uses_vscale() || kernel.nodes.iter().any(|it| it.ty().is_vector()),
                "use vectors".into(),
            ),
        ];
        let math =
            math.map(|op| (true, format!("use `{op}`, even by way of a constant or a call")));
        if let Some((_, what)) = uses.into_iter().chain(math).find(|it: &(bool, String)| it.0) {
            let message = format!("the private function `{name}` cannot {what}");
            return Err(Error::new(crate::ErrorKind::Structure, message));
        }
        let callees = || kernel.nodes.iter().filter_map(Node::callee);
        let depth = 1 + callees().map(|callee| callee.0.depth).max().unwrap_or(0);
        require!(depth <= MAX_DEPTH, Limit, "private functions may nest at most {MAX_DEPTH} deep");

        let constants = kernel.nodes().filter(|(_, node)| node.op() == Op::Const);
        let mut code = Vec::from_iter(constants.map(|(id, _)| compute(&kernel, id)));
        let steps = compile(&kernel, &kernel.schedule(), &mut code)?;
        // Attributes that cannot matter are dropped, so that all its callers share it.
        let has_float_arithmetic = kernel.has_float_arithmetic();
        let modes =
            if has_float_arithmetic { kernel.attributes.denormals() } else { <_>::default() };
        kernel.attributes = Attributes::default().with_denormals(modes);
        let mut seen = hashbrown::HashSet::new();
        let is_new =
            |node: &&Node| seen.insert((node.op(), node.ty().element(), node.operand_element()));
        let kinds = kernel.node_kinds().filter(is_new).cloned().collect();
        Ok(Self(Arc::new(Checked { kernel, code, steps, depth, has_float_arithmetic, kinds })))
    }

    /// Its name, which another subroutine may have too.
    pub fn name(&self) -> &str {
        self.0.kernel.name()
    }

    /// Its body.
    pub fn kernel(&self) -> &Kernel {
        &self.0.kernel
    }

    /// The type that it gives.
    pub fn result(&self) -> ScalarMode {
        self.0.kernel.results[0].element()
    }

    /// The number of nodes that one call computes.
    pub fn steps(&self) -> u64 {
        self.0.steps
    }

    /// One node for each op and types that it has at any depth. Their operands mean nothing.
    pub fn node_kinds(&self) -> impl Iterator<Item = &Node> {
        self.0.kinds.iter()
    }

    /// Whether it has only integers and `bool`s, as the slow path of a math function does.
    pub fn is_integral(&self) -> bool {
        self.node_kinds().all(|node| node.ty().element().float().is_none())
    }

    /// Whether its own body has a loop.
    pub fn has_loop(&self) -> bool {
        self.0.kernel.body.statements.len() > 1
    }

    /// The node that calls it in each lane, or in those where `mask` is true. The others are zero. It fails
    /// unless the arguments and the mask have its types and one number of lanes.
    pub fn call<'g>(
        &self,
        arguments: &[Expr<'g>],
        mask: Option<Expr<'g>>,
    ) -> Result<Expr<'g>, Error> {
        let (wanted, name) = (self.0.kernel.params.len(), self.name());
        let counted = crate::syntax::counted(wanted, "argument");
        require!(arguments.len() == wanted, Type, "`{name}` takes {counted}");
        let (graph, shape) = (arguments[0].graph(), arguments[0].ty());
        let mask = mask.unwrap_or_else(|| graph.constant(shape.with_element(BOOL), true));
        let operands = [arguments[0], arguments[wanted - 1], mask];
        graph.try_node(
            Op::Call,
            shape.with_element(self.result()),
            &operands,
            Attr::Callee(self.clone()),
        )
    }

    /// The nodes that the [`call`](Self::call) stands for, with loops unrolled. It fails if the graph grows too large.
    pub fn inline(call: Expr<'_>) -> Result<Expr<'_>, Error> {
        inlined(call.graph(), &call.node(), call.ty(), &call.operands(), &|_| true)
    }

    pub(crate) fn in_modes(&self, modes: DenormalModes) -> Result<Self, Error> {
        let attributes = self.0.kernel.attributes;
        if !self.0.has_float_arithmetic || attributes.denormals() == modes {
            return Ok(self.clone());
        }
        let modes = attributes.with_denormals(modes);
        Self::new(
            self.0
                .kernel
                .map_nodes(modes, |graph, node, operands| graph.try_copy(node, operands))?,
        )
    }

    /// Runs it on values of any kind. `apply` gives the value of a node from those of its operands, which
    /// are padded to three. It gets each constant, and the index of a loop as a constant.
    pub fn run<V: Copy, E>(
        &self,
        arguments: [V; 2],
        apply: &mut impl FnMut(&Node, [V; 3]) -> Result<V, E>,
    ) -> Result<V, E> {
        let kernel = &self.0.kernel;
        let mut values = vec![arguments[1]; kernel.nodes.len()];
        values[0] = arguments[0];
        self.execute(&self.0.code, &mut values, apply)?;
        let last = kernel.body.statements.last().expect("it ends with a `return`");
        Ok(values[last.effect.operands()[0].index()])
    }

    fn execute<V: Copy, E>(
        &self,
        code: &[Instruction],
        values: &mut [V],
        apply: &mut impl FnMut(&Node, [V; 3]) -> Result<V, E>,
    ) -> Result<(), E> {
        let mut moved = Vec::new();
        let mut copy = |values: &mut [V], to: &[NodeId], from: &[NodeId]| {
            moved.extend(from.iter().map(|id| values[id.index()]));
            to.iter().zip(moved.drain(..)).for_each(|(id, value)| values[id.index()] = value);
        };
        for instruction in code {
            match instruction {
                &Instruction::Compute(id, [a, b, c]) => {
                    let operands = [values[a.index()], values[b.index()], values[c.index()]];
                    values[id.index()] = apply(&self.0.kernel[id], operands)?;
                }
                Instruction::Repeat(l, indices, body) => {
                    copy(values, &l.carried, &l.initial);
                    for &index in indices {
                        let index =
                            Node::leaf(Op::Const, self.0.kernel[l.index].ty(), Attr::Bits(index));
                        values[l.index.index()] = apply(&index, [values[0]; 3])?;
                        self.execute(body, values, apply)?;
                        copy(values, &l.carried, &l.body.yields);
                    }
                    copy(values, &l.results, &l.carried);
                }
            }
        }
        Ok(())
    }

    /// The bits of its result. The second argument is ignored if it has one parameter.
    pub fn evaluate(&self, arguments: [u64; 2], env: &mut FpEnv) -> u64 {
        let Ok(bits) = self.run(arguments, &mut |node, operands| {
            let bits = node.evaluate(operands, env).or_else(|| node.constant());
            Ok::<u64, Infallible>(bits.expect("its nodes are lanewise, and not math"))
        });
        bits
    }
}

impl PartialEq for Subroutine {
    fn eq(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(Self::kernel);
        Arc::ptr_eq(&self.0, &other.0)
            || (a.attributes, &a.params, &a.nodes, &a.body)
                == (b.attributes, &b.params, &b.nodes, &b.body)
    }
}

impl Eq for Subroutine {}

impl Hash for Subroutine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.steps, self.0.kernel.nodes.len(), self.0.kernel.nodes.last()).hash(state);
    }
}

impl fmt::Debug for Subroutine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Subroutine({:?}, {} nodes)", self.name(), self.0.kernel.nodes.len())
    }
}

/// A copy of `node` with the lanes of `shape`, or if it is a call that `is_chosen`, the nodes of its callee.
fn inlined<'g>(
    graph: &'g Graph,
    node: &Node,
    shape: Type,
    operands: &[Expr<'g>],
    is_chosen: &dyn Fn(&Node) -> bool,
) -> Result<Expr<'g>, Error> {
    let ty = shape.with_element(node.ty().element());
    let Some(callee) = node.callee().filter(|_| is_chosen(node)) else {
        graph.check_size()?;
        // What depends only on the index of a loop is settled here, so that no trip has a copy of a whole table.
        let constants: Option<SmallVec<[u64; 3]>> =
            operands.iter().map(|it| it.constant()).collect();
        if let Some(condition) =
            operands.first().and_then(|it| it.constant()).filter(|_| node.op() == Op::Select)
        {
            return Ok(operands[if condition != 0 { 1 } else { 2 }]);
        }
        if let Some(bits) = constants
            .filter(|bits| !bits.is_empty() && !node.is_float_arithmetic() && node.op() != Op::Call)
        {
            let padded = std::array::from_fn(|i| bits.get(i).copied().unwrap_or(0));
            if let Some(bits) = node.evaluate(padded, &mut FpEnv::default()) {
                return graph.try_constant(ty, crate::Literal::Bits(bits));
            }
        }
        return graph.try_node(node.op(), ty, operands, node.attr().clone());
    };
    let result = callee.run([operands[0], operands[1]], &mut |node, operands| {
        inlined(graph, node, shape, &operands[..node.operands().len()], is_chosen)
    })?;
    Ok(operands[2].select(result, crate::Literal::Bits(0)))
}

impl Kernel {
    /// The subroutines that it calls at any depth, each once and after those that it calls.
    pub fn subroutines(&self) -> Vec<&Subroutine> {
        fn visit<'k>(
            kernel: &'k Kernel,
            seen: &mut HashSet<&'k Subroutine>,
            all: &mut Vec<&'k Subroutine>,
        ) {
            for callee in kernel.nodes.iter().filter_map(Node::callee) {
                if seen.insert(callee) {
                    if callee.0.depth > 1 {
                        visit(callee.kernel(), seen, all);
                    }
                    all.push(callee);
                }
            }
        }
        let mut all = Vec::new();
        visit(self, &mut HashSet::new(), &mut all);
        all
    }

    /// Its nodes, and then those of its subroutines.
    pub fn all_nodes(&self) -> impl Iterator<Item = &Node> {
        let callees = std::iter::once(self).flat_map(Self::subroutines);
        self.nodes.iter().chain(callees.flat_map(|callee| &callee.kernel().nodes))
    }

    /// Its nodes, and then the [kinds](Subroutine::node_kinds) of its subroutines'. That is far fewer than all.
    pub fn node_kinds(&self) -> impl Iterator<Item = &Node> {
        let callees = self.nodes.iter().filter_map(Node::callee);
        self.nodes.iter().chain(callees.flat_map(Subroutine::node_kinds))
    }

    /// This kernel, with each subroutine that it calls directly replaced by what `pass` makes of it.
    pub fn map_subroutines<E: From<Error>>(
        self,
        mut pass: impl FnMut(&Kernel) -> Result<Kernel, E>,
    ) -> Result<Self, E> {
        self.replace_subroutines(|callee| Ok(Subroutine::new(pass(callee.kernel())?)?))
    }

    /// The same for those that `is_chosen`.
    pub fn map_some_subroutines<E: From<Error>>(
        self,
        is_chosen: impl Fn(&Subroutine) -> bool,
        mut pass: impl FnMut(&Kernel) -> Result<Kernel, E>,
    ) -> Result<Self, E> {
        self.replace_subroutines(|callee| match is_chosen(callee) {
            true => Ok(Subroutine::new(pass(callee.kernel())?)?),
            false => Ok(callee.clone()),
        })
    }

    /// This kernel, with each subroutine that it calls directly replaced by what `replace` gives for it.
    pub fn replace_subroutines<E: From<Error>>(
        mut self,
        mut replace: impl FnMut(&Subroutine) -> Result<Subroutine, E>,
    ) -> Result<Self, E> {
        let mut known: HashMap<Subroutine, Subroutine> = HashMap::new();
        for callee in self.nodes.iter().filter_map(Node::callee) {
            if !known.contains_key(callee) {
                known.insert(callee.clone(), replace(callee)?);
            }
        }
        if known.iter().any(|(old, new)| old != new) {
            self =
                self.map_nodes(self.attributes, |graph, node, operands| match node.callee() {
                    Some(old) => graph.try_node(
                        Op::Call,
                        node.ty(),
                        operands,
                        Attr::Callee(known[old].clone()),
                    ),
                    None => graph.try_copy(node, operands),
                })?;
        }
        Ok(self)
    }

    /// This kernel, with each call that `is_chosen` replaced by the nodes of its subroutine, whose loops are
    /// unrolled. It fails if that is too large.
    pub fn inline_subroutines(self, is_chosen: impl Fn(&Node) -> bool) -> Result<Self, Error> {
        if !self.nodes.iter().any(|node| node.op() == Op::Call && is_chosen(node)) {
            return Ok(self);
        }
        self.map_nodes(self.attributes, |graph, node, operands| {
            inlined(graph, node, node.ty(), operands, &is_chosen)
        })
    }
}
