//! Wide vectors as several of one register each.
//!
//! In C a barrier can name one register. On a wider vector it would be a trip through memory.

use std::collections::HashMap;

use samebits_graph::{
    AccessFlags, Address, Effect, Error, Expr, Graph, Kernel, Literal, Node, NodeId, Op, Statement,
    Translation, Translator,
};
use samebits_target::Registers;
use samebits_types::Type;

use crate::Platform;
use crate::prepare::barrier::is_float_operation;

/// The bytes of a vector register, as far as a barrier can name one.
pub(crate) fn register_bytes(platform: &Platform) -> usize {
    match platform.target().registers() {
        Registers::Fixed(bits @ 128..) if platform.has("avx2") => bits as usize / 8,
        _ => 16,
    }
}

/// `kernel` with no operation on more than `bytes`. It is `None` if it has none, or has a vector that is not a fixed
/// power of two of lanes.
pub(crate) fn split(kernel: &Kernel, bytes: usize) -> Result<Option<Kernel>, Error> {
    if kernel.nodes().any(|(_, it)| it.ty().is_scalable() || !it.ty().lanes_at(1).is_power_of_two())
    {
        return Ok(None);
    }
    let mut lanes_of_part = HashMap::new();
    for (_, node) in
        kernel.nodes().filter(|(_, node)| is_float_operation(node) || node.ty().is_vector())
    {
        let read = if node.is_lanewise() || node.op() == Op::Bitcast {
            node.operand_element().size()
        } else {
            1
        };
        let size = node.ty().element().size().max(read);
        let (whole, part) = (node.ty().lanes_at(1), bytes / size as usize);
        if part < whole {
            lanes_of_part.entry(whole).and_modify(|it| *it = part.min(*it)).or_insert(part);
        }
    }
    if lanes_of_part.is_empty() {
        return Ok(None);
    }
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let mut splitter = Splitter { lanes_of_part, parts: HashMap::new() };
    Translation::with_same_signature(kernel, &graph).finish(&mut splitter).map(Some)
}

/// Whether any of `conditions` holds, lane by lane. Tests of signs are joined before they are made.
fn either<'g>(conditions: &[Expr<'g>]) -> Expr<'g> {
    let [_, _, ..] = conditions else { return conditions[0] };
    let (first, second) = conditions.split_at(conditions.len() / 2);
    let tested = |condition: Expr<'g>| match condition.operands()[..] {
        [word, zero] if condition.op() == Op::Lt && zero.constant() == Some(0) => {
            word.element().int().map(|_| word)
        }
        _ => None,
    };
    let [a, b] = [first, second].map(either);
    tested(a).zip(tested(b)).map_or_else(|| a | b, |(a, b)| (a | b).lt(0))
}

/// Each value is also built whole, from its parts. That is dropped unless something needs it.
struct Splitter<'g> {
    /// By the lanes of the whole, so that all the operands of an op are split alike.
    lanes_of_part: HashMap<usize, usize>,
    parts: HashMap<NodeId, Vec<Expr<'g>>>,
}

impl<'g> Splitter<'g> {
    /// The type of each part of `ty`, and the lane at which each starts.
    fn layout(&self, ty: Type) -> (Type, Vec<usize>) {
        let lanes = self.lanes_of_part.get(&ty.lanes_at(1));
        let part =
            lanes.and_then(|&lanes| Type::fixed(ty.element(), lanes as u32).ok()).unwrap_or(ty);
        (part, (0..ty.lanes_at(1)).step_by(part.lanes_at(1)).collect())
    }

    fn parts(&self, x: Expr<'g>) -> Vec<Expr<'g>> {
        let (ty, starts) = self.layout(x.ty());
        let part = |start: usize| match x.constant() {
            _ if ty == x.ty() => x,
            Some(bits) => x.graph().constant(ty, Literal::Bits(bits)),
            None => x.extract(ty, start as i64),
        };
        self.parts.get(&x.id()).cloned().unwrap_or_else(|| starts.into_iter().map(part).collect())
    }

    fn join(&mut self, ty: Type, parts: Vec<Expr<'g>>) -> Expr<'g> {
        let [first, _, ..] = parts[..] else { return parts[0] };
        let placed = parts.iter().zip(self.layout(ty).1);
        let empty = first.graph().constant(ty, Literal::Bits(0));
        let whole = placed.fold(empty, |whole, (&part, start)| whole.insert(part, start as i64));
        self.parts.insert(whole.id(), parts);
        whole
    }

    fn flatten(&self, values: &[Expr<'g>]) -> Vec<Expr<'g>> {
        values.iter().flat_map(|&value| self.parts(value)).collect()
    }

    /// Undoes `flatten`, for values of the types of `like`.
    fn regroup(&mut self, like: &[Expr<'g>], parts: &[Expr<'g>]) -> Vec<Expr<'g>> {
        let mut parts = parts.iter().copied();
        let whole = |value: &Expr<'g>| {
            let own = parts.by_ref().take(self.layout(value.ty()).1.len()).collect();
            self.join(value.ty(), own)
        };
        like.iter().map(whole).collect()
    }

    /// The part of the result of `node`, which moves lanes, that has the type `ty` and starts at `start`.
    /// `None` if it draws on too many parts of the operands.
    fn gathered(
        &self,
        node: &Node,
        operands: &[Expr<'g>],
        ty: Type,
        start: usize,
    ) -> Option<Expr<'g>> {
        let counts: Vec<usize> = operands.iter().map(|it| it.ty().lanes_at(1)).collect();
        let parts: Vec<Vec<Expr<'g>>> = operands.iter().map(|&it| self.parts(it)).collect();
        let source = |lane| {
            let (operand, lane) = node.lane_source(start + lane, &counts, 1)?;
            let size = counts[operand] / parts[operand].len();
            Some((parts[operand][lane / size], lane % size))
        };
        let lanes: Vec<(Expr<'g>, usize)> =
            (0..ty.lanes_at(1)).map(source).collect::<Option<_>>()?;
        let (a, first) = lanes[0];
        let b = lanes.iter().map(|lane| lane.0).find(|&part| part != a).unwrap_or(a);
        let size = a.ty().lanes_at(1);
        let index = |&(part, lane): &(Expr<'g>, usize)| {
            [a, b].iter().position(|&it| it == part).map(|which| (which * size + lane) as u64)
        };
        let indices: Vec<u64> = lanes.iter().map(index).collect::<Option<_>>()?;
        Some(match () {
            () if a.ty() == ty && indices.iter().copied().eq(0..size as u64) => a,
            () if !ty.is_vector() => a.extract(ty, first as i64),
            () if a == b && !a.ty().is_vector() => a.splat(ty),
            () if a.ty() == b.ty() && a.ty().is_vector() => a.shuffle(b, &indices),
            () if node.op() == Op::Insert && counts[1] == 1 => {
                let lane = node.poly()?.to_constant()? - start as i64;
                parts[0][start / ty.lanes_at(1)].insert(operands[1], lane)
            }
            () => return None,
        })
    }

    /// Where each part of a value of `ty` lies, unless the access must stay one.
    fn addresses(&self, ty: Type, whole: &Address<'g>) -> Option<Vec<Address<'g>>> {
        let ((part, starts), element) = (self.layout(ty), ty.element());
        let is_one = whole.access.flags().intersects(AccessFlags::ATOMIC | AccessFlags::VOLATILE);
        let alignment =
            whole.access.alignment(element).min(part.lanes_at(1) as u32 * element.size());
        let masks = whole.mask.map(|mask| self.parts(mask));
        let address = |(index, start): (usize, usize)| {
            let pointer = whole.pointer + start as i64 * i64::from(element.size());
            let mut address = Address::new(pointer, whole.access.clone().with_alignment(alignment));
            address.mask = masks.as_ref().map(|masks| masks[index % masks.len()]);
            address
        };
        (part != ty && !is_one).then(|| starts.into_iter().enumerate().map(address).collect())
    }
}

impl<'g> Translator<'g> for Splitter<'g> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let (whole, (ty, starts)) = (graph.try_copy(node, operands)?, self.layout(node.ty()));
        let split: Vec<Vec<Expr<'g>>> = operands.iter().map(|&it| self.parts(it)).collect();
        if operands.is_empty() || (starts.len() == 1 && split.iter().all(|parts| parts.len() == 1))
        {
            return Ok(whole);
        }
        let part = |(index, start): (usize, usize)| match node.op() {
            _ if node.is_lanewise() => {
                let operands: Vec<Expr<'g>> = split.iter().map(|it| it[index % it.len()]).collect();
                graph.try_node(node.op(), ty, &operands, node.attr().clone()).ok()
            }
            Op::Any => split[0].iter().copied().reduce(|a, b| a | b).map(|it| it.any()),
            Op::All => split[0].iter().copied().reduce(|a, b| a & b).map(|it| it.all()),
            Op::Series => Some(
                (operands[0] + operands[1] * Literal::Bits(start as u64 & ty.element().mask()))
                    .series(operands[1], ty),
            ),
            Op::FirstLanes if start == 0 => Some(operands[0].first_lanes(ty)),
            Op::FirstLanes => {
                let (count, start) = (operands[0], start as u64);
                Some(count.lt(start).select(0, count - start).first_lanes(ty))
            }
            _ => self.gathered(node, operands, ty, start),
        };
        let mut parts: Option<Vec<Expr<'g>>> = starts.into_iter().enumerate().map(part).collect();
        if let (Some(parts), [conditions @ [_, _, ..], _, usual]) = (
            parts.as_mut().filter(|_| node.is_rare()),
            &Vec::from_iter(split.iter().map(Vec::as_slice))[..],
        ) {
            // With one branch for all the parts, their instructions stay interleaved.
            let any = either(conditions);
            for (part, &usual) in parts.iter_mut().zip(*usual) {
                *part = any.select_rare(*part, usual);
            }
        }
        Ok(parts.map_or(whole, |parts| self.join(node.ty(), parts)))
    }

    fn load(
        &mut self,
        graph: &'g Graph,
        ty: Type,
        address: Address<'g>,
    ) -> Result<Expr<'g>, Error> {
        let Some(addresses) = self.addresses(ty, &address) else { return graph.load(ty, address) };
        let parts = addresses.into_iter().map(|address| graph.load(self.layout(ty).0, address));
        Ok(self.join(ty, parts.collect::<Result<_, _>>()?))
    }

    fn store(
        &mut self,
        graph: &'g Graph,
        value: Expr<'g>,
        address: Address<'g>,
    ) -> Result<(), Error> {
        match self.addresses(value.ty(), &address) {
            Some(all) => {
                self.parts(value).into_iter().zip(all).try_for_each(|(x, at)| graph.store(x, at))
            }
            None => graph.store(value, address),
        }
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let (graph, ids) = (translation.graph(), statement.effect().operands());
        match statement.effect() {
            Effect::For(l) => {
                let operands = translation.values(self, &ids)?;
                let (range, initial) = operands.split_at(3);
                let open = graph.open_loop(range[0], range[1], range[2], &self.flatten(initial))?;
                translation.define(&[open.index()]);
                translation.define(&self.regroup(initial, open.carried()));
                let next = translation.block(self, &l.body)?;
                let results = open.close(&self.flatten(&next))?;
                translation.define(&self.regroup(initial, &results));
            }
            Effect::If(branch) => {
                let mut open = graph.open_if(translation.values(self, &ids)?[0])?;
                let if_true = translation.block(self, &branch.then)?;
                open.otherwise()?;
                let if_false = translation.block(self, &branch.otherwise)?;
                let results = open.close(&self.flatten(&if_true), &self.flatten(&if_false))?;
                let like = if branch.then.returns() { if_false } else { if_true };
                translation.define(&self.regroup(&like, &results));
            }
            _ => translation.copy_statement(self, statement)?,
        }
        Ok(())
    }
}
