//! One NaN on every machine.
//!
//! Hardware chooses the sign and payload of the NaNs that it makes. Arithmetic cannot tell them apart,
//! so a computed NaN is repaired only where its bits can be seen, and as late as possible: an
//! accumulator is repaired once, after its loop.

use std::collections::HashSet;

use samebits_graph::{
    Address, Block, Effect, Error, Expr, Graph, Kernel, Literal, Node, NodeId, Op, Statement,
    Translation, Translator,
};
use samebits_types::ScalarFloatMode;

/// `kernel`, so that it gives its bits whichever NaNs the machine's arithmetic makes.
pub fn fix_nans(kernel: &Kernel) -> Result<Kernel, Error> {
    fix_nans_of(kernel, |_| true)
}

/// Like [`fix_nans`], where only the arithmetic that `is_hardware` accepts makes NaNs of its own.
pub fn fix_nans_of(kernel: &Kernel, is_hardware: impl Fn(&Node) -> bool) -> Result<Kernel, Error> {
    repaired(kernel, &is_hardware)
}

fn repaired(kernel: &Kernel, is_hardware: &dyn Fn(&Node) -> bool) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let own = Translation::with_same_signature(kernel, &graph)
        .finish(&mut Repairs::new(kernel, is_hardware));
    own?.map_some_subroutines(|it| !it.is_integral(), |callee| repaired(callee, is_hardware))
}

/// The operands whose NaNs reach the result of `node`, if it only moves floats or changes their signs.
fn passed_on(node: &Node) -> &[NodeId] {
    match node.op() {
        _ if node.ty().element().float().is_none() || node.is_float_arithmetic() => &[],
        Op::Bitcast | Op::FromWord | Op::Lookup | Op::Call => &[],
        Op::Select => &node.operands()[1..],
        Op::CopySign => &node.operands()[..1],
        _ => node.operands(),
    }
}

/// The operands whose bits `node` may turn into those of a number.
fn shown_by(node: &Node) -> &[NodeId] {
    match node.op() {
        Op::Bitcast | Op::ToWord | Op::Call => node.operands(),
        Op::CopySign => &node.operands()[1..],
        _ => &[],
    }
}

/// Whether `node` is a repair that is already there, as in a kernel that is lowered twice.
fn is_repair(kernel: &Kernel, node: &Node) -> bool {
    let (Op::Select, &[test, a, b]) = (node.op(), node.operands()) else { return false };
    let (x, nan) = match kernel[test].op() {
        Op::Eq => (a, b),
        Op::Ne => (b, a),
        _ => return false,
    };
    let is_one_nan = |format: ScalarFloatMode| kernel[nan].constant() == Some(format.quiet_nan());
    kernel[test].operands() == [x, x] && node.ty().element().float().is_some_and(is_one_nan)
}

/// The values that `effect` joins, each with one of those that flow into it.
fn joins(effect: &Effect) -> Vec<(NodeId, NodeId)> {
    let lists: Vec<(&[NodeId], &[NodeId])> = match effect {
        Effect::For(l) => {
            vec![(&l.carried, &l.initial), (&l.carried, l.body.yields()), (&l.results, &l.carried)]
        }
        Effect::If(it) => {
            vec![(&it.results, it.then.yields()), (&it.results, it.otherwise.yields())]
        }
        Effect::Anchor(_) | Effect::Load(_) | Effect::Store(_) | Effect::Return(_) => Vec::new(),
    };
    lists.into_iter().flat_map(|(to, from)| to.iter().copied().zip(from.iter().copied())).collect()
}

/// For each node, whether it is among `starts` or can be reached from one along `edges`.
fn reached(starts: impl Iterator<Item = NodeId>, edges: &[Vec<NodeId>]) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; edges.len()], Vec::from_iter(starts));
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(&edges[id.index()]);
        }
    }
    is_reached
}

struct Repairs<'k> {
    /// For each node, whether its NaNs may be the machine's, and all stand for the one NaN.
    is_raw: Vec<bool>,
    /// For each node, whether it needs the true bits of what flows into it. That is so if it is seen,
    /// and its NaNs cannot be repaired later because they are not all the one NaN.
    is_exact: Vec<bool>,
    exact_nodes: HashSet<&'k Node>,
}

impl<'k> Repairs<'k> {
    fn new(kernel: &'k Kernel, is_hardware: impl Fn(&Node) -> bool) -> Self {
        let effects = || kernel.body().walk().map(Statement::effect);
        let moves = kernel.nodes().filter(|(_, node)| !is_repair(kernel, node));
        let moves =
            moves.flat_map(|(id, node)| passed_on(node).iter().map(move |&from| (id, from)));
        let mut inward = vec![Vec::new(); kernel.nodes().len()];
        let mut outward = inward.clone();
        for (to, from) in moves.chain(effects().flat_map(joins)) {
            inward[to.index()].push(from);
            outward[from.index()].push(to);
        }
        let floats = |is_chosen: &dyn Fn(NodeId, &Node) -> bool| {
            let floats = kernel.nodes().filter(|(_, node)| node.ty().element().float().is_some());
            floats.filter(|&(id, node)| is_chosen(id, node)).map(|(id, _)| id).collect::<Vec<_>>()
        };
        let computed = floats(&|_, node| node.is_float_arithmetic() && is_hardware(node));
        let other = floats(&|id, node| match (node.op(), node.ty().element().float()) {
            (Op::Neg | Op::CopySign, _) => true,
            (Op::Const, Some(format)) => node
                .constant()
                .is_some_and(|bits| format.is_nan(bits) && bits != format.quiet_nan()),
            _ => {
                inward[id.index()].is_empty()
                    && !node.is_float_arithmetic()
                    && !is_repair(kernel, node)
            }
        });
        let written = effects().flat_map(|effect| match effect {
            Effect::Store(store) => std::slice::from_ref(&store.value),
            Effect::Return(values) => values,
            Effect::Anchor(_) | Effect::Load(_) | Effect::For(_) | Effect::If(_) => &[],
        });
        let shown = kernel.nodes().flat_map(|(_, node)| shown_by(node)).chain(written).copied();

        let is_seen = reached(shown, &inward);
        let has_other_nans = reached(other.into_iter(), &outward);
        let both = |a: &[bool], b: &[bool], is_b: bool| -> Vec<bool> {
            a.iter().zip(b).map(|(&a, &b)| a && b == is_b).collect()
        };
        let is_raw = both(&reached(computed.into_iter(), &outward), &has_other_nans, false);
        let is_exact = both(&is_seen, &has_other_nans, true);
        let exact_nodes = kernel.nodes().filter(|(id, _)| is_exact[id.index()]);
        let exact_nodes = exact_nodes.map(|(_, node)| node).collect();
        Self { is_raw, is_exact, exact_nodes }
    }

    /// The true bits of `value`, which is the counterpart of `id`.
    fn exact<'g>(&self, id: NodeId, value: Expr<'g>) -> Expr<'g> {
        match value.element().float().filter(|_| self.is_raw[id.index()]) {
            Some(format) => value.differs(value).select(Literal::Bits(format.quiet_nan()), value),
            None => value,
        }
    }

    /// The counterparts of `ids` for a statement. Those for which `needs_bits` holds are repaired.
    fn values<'g>(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        ids: &[NodeId],
        needs_bits: impl Fn(&Self, usize) -> bool,
    ) -> Result<Vec<Expr<'g>>, Error> {
        let values = translation.values(self, ids)?.into_iter().zip(ids).enumerate();
        let value = |(index, (x, &id))| if needs_bits(self, index) { self.exact(id, x) } else { x };
        Ok(values.map(value).collect())
    }

    /// Copies `block`, and gives what it yields to `variables`.
    fn yields<'g>(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        block: &Block,
        variables: &[NodeId],
    ) -> Result<Vec<Expr<'g>>, Error> {
        translation.block(self, block)?;
        self.values(translation, block.yields(), |this, at| this.is_exact[variables[at].index()])
    }
}

impl<'g> Translator<'g> for Repairs<'_> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let passed = if self.exact_nodes.contains(node) { passed_on(node) } else { &[] };
        let operand = |(&id, &x): (&NodeId, &Expr<'g>)| {
            if passed.contains(&id) || shown_by(node).contains(&id) { self.exact(id, x) } else { x }
        };
        graph.try_copy(node, &node.operands().iter().zip(operands).map(operand).collect::<Vec<_>>())
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let (graph, ids) = (translation.graph(), statement.effect().operands());
        match statement.effect() {
            Effect::Return(_) => graph.ret(&self.values(translation, &ids, |_, _| true)?)?,
            Effect::Store(store) => {
                let values = self.values(translation, &ids, |_, _| true)?;
                let mut address = Address::new(values[0], store.access.clone());
                address.mask = values.get(2).copied();
                graph.store(values[1], address)?
            }
            Effect::For(l) => {
                let range = translation.values(self, &ids[..3])?;
                let initial = self.values(translation, &l.initial, |this, at| {
                    this.is_exact[l.carried[at].index()]
                })?;
                let open = graph.open_loop(range[0], range[1], range[2], &initial)?;
                translation.define(&[open.index()]);
                translation.define(open.carried());
                let next = self.yields(translation, &l.body, &l.carried)?;
                translation.define(&open.close(&next)?);
            }
            Effect::If(branch) => {
                let mut open = graph.open_if(translation.values(self, &ids)?[0])?;
                let if_true = self.yields(translation, &branch.then, &branch.results)?;
                open.otherwise()?;
                let if_false = self.yields(translation, &branch.otherwise, &branch.results)?;
                translation.define(&open.close(&if_true, &if_false)?);
            }
            _ => translation.copy_statement(self, statement)?,
        }
        Ok(())
    }
}
