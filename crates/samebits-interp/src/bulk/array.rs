//! The loops of an array kernel at vector speed. The reference engine runs the statements between them.

use std::collections::HashMap;
use std::ops::Range;

use samebits_fpenv::{Denormal, FpEnv};
use samebits_graph::{Expr, Graph, Kernel, Node, NodeId, Op};
use samebits_types::ScalarMode;

use super::routine::Word;
use super::simd::dispatch;
use super::{Bulk, Column, ColumnMut, Simd};
use crate::packed::Packed;
use crate::regions::{Plan, Region};
use crate::view::View;
use crate::{Error, ErrorKind, Machine};

/// How many elements are gathered at a time.
pub(super) const STRETCH: usize = 4096;

/// Each region of a kernel, as a scalar kernel on its leaves.
#[derive(Debug)]
pub(crate) struct Accelerator {
    regions: HashMap<NodeId, Bulk>,
    pub simd: Simd,
}

fn as_kernel(kernel: &Kernel, region: &Region) -> Result<Kernel, samebits_graph::Error> {
    let graph = Graph::with_attributes("region", kernel.attributes());
    let mut values: HashMap<NodeId, Expr<'_>> = HashMap::new();
    for &id in region.leaves.iter() {
        values.insert(id, graph.param(format!("leaf{}", id.index()), kernel[id].ty().element()));
    }
    let mut last = None;
    let constants = region.leaves.iter().filter(|&&id| kernel[id].constant().is_some());
    for (&id, node) in constants.chain(&region.nodes).map(|id| (id, &kernel[*id])) {
        let operands = Vec::from_iter(node.operands().iter().map(|operand| values[operand]));
        last =
            Some(graph.try_node(node.op(), node.ty().element(), &operands, node.attr().clone())?);
        values.extend(last.map(|value| (id, value)));
    }
    graph.finish(last.as_slice())
}

impl Accelerator {
    pub fn new(kernel: &Kernel, plan: &Plan, machine: &Machine) -> Result<Self, Error> {
        // The caller pays for the steps.
        let machine = machine.clone().with_step_limit(u64::MAX);
        let compile = |(&id, region)| {
            let kernel = as_kernel(kernel, region)
                .map_err(|error| Error::new(ErrorKind::Unsupported, error.to_string()))?;
            Ok((id, Bulk::new(&kernel, &machine)?))
        };
        Ok(Self {
            regions: plan.regions.iter().map(compile).collect::<Result<_, Error>>()?,
            simd: Simd::best(),
        })
    }

    /// Computes the region of `root` from its `leaves`, which have its shape.
    pub fn region(&mut self, root: NodeId, leaves: &[View], out: &mut Packed) -> Result<(), Error> {
        let bulk = self.regions.get_mut(&root).expect("each region is compiled");
        let count = out.len;
        bulk.run_views(leaves, &mut [out], count)
    }
}

fn column(data: &Packed, range: Range<usize>) -> Column<'_> {
    match data.element.size() {
        1 => data.words::<u8>()[range].into(),
        2 => data.words::<u16>()[range].into(),
        4 => data.words::<u32>()[range].into(),
        _ => data.words::<u64>()[range].into(),
    }
}

fn column_mut(data: &mut Packed, range: Range<usize>) -> ColumnMut<'_> {
    match data.element.size() {
        1 => (&mut data.words_mut::<u8>()[range]).into(),
        2 => (&mut data.words_mut::<u16>()[range]).into(),
        4 => (&mut data.words_mut::<u32>()[range]).into(),
        _ => (&mut data.words_mut::<u64>()[range]).into(),
    }
}

impl Bulk {
    /// Makes a call for each of the `count` elements of `inputs`.
    pub(crate) fn run_views(
        &mut self,
        inputs: &[View],
        outputs: &mut [&mut Packed],
        count: usize,
    ) -> Result<(), Error> {
        let mut spares =
            Vec::from_iter(inputs.iter().map(|it| Packed::zeros(it.element(), STRETCH.min(count))));
        for first in (0..count).step_by(STRETCH) {
            let count = STRETCH.min(count - first);
            let stretches = inputs
                .iter()
                .zip(&mut spares)
                .map(|(view, spare)| view.stretch(first, count, spare));
            let columns = Vec::from_iter(stretches.map(|(data, at)| column(data, at..at + count)));
            self.run(
                &columns,
                &mut Vec::from_iter(
                    outputs.iter_mut().map(|it| column_mut(it, first..first + count)),
                ),
            )?;
        }
        Ok(())
    }
}

/// A short part of the row `row` that has the first element that the `max`, `min` or `argmax` `node` picks, if vectors can
/// find one.
pub(crate) fn locate_extreme(
    simd: Simd,
    node: &Node,
    view: &View,
    row: usize,
    env: &FpEnv,
) -> Option<Range<usize>> {
    const PART: usize = 64;
    #[inline(always)]
    fn locate<W: Word + Ord>(row: &[W], key: impl Fn(u64) -> u64) -> Range<usize> {
        let (mut best, mut first) = (W::wrap(0), 0);
        for (index, part) in row.as_chunks::<PART>().0.iter().enumerate() {
            let own = part.iter().fold(W::wrap(0), |all, it| all.max(W::wrap(key(it.as_u64()))));
            (best, first) = if own > best { (own, index * PART) } else { (best, first) };
        }
        let rest = row.len() - row.len() % PART;
        let is_last = row[rest..].iter().any(|it| W::wrap(key(it.as_u64())) > best);
        if is_last { rest..row.len() } else { first..row.len().min(first + PART) }
    }
    let (element, data, length) = (node.operand_element(), view.as_dense()?, view.lengths[1]);
    let (sign, reversal) =
        (1 << (8 * element.size() - 1), if node.op() == Op::Least { !0 } else { 0 });
    let (flip, negation, greatest) = match element {
        ScalarMode::Float(format) if format.has_unsigned_zero() || !format.has_nan() => {
            return None;
        }
        ScalarMode::Float(format) if env.mode(format).input != Denormal::Ieee => return None,
        ScalarMode::Float(format) => {
            (sign, sign - 1, format.infinity().unwrap_or(format.max_finite()))
        }
        _ => (if element.int().is_some_and(|int| int.is_signed()) { sign } else { 0 }, 0, !0),
    };
    // Unsigned integers in the same order, where a NaN is the least.
    let key = |bits: u64| match bits & (sign - 1) > greatest {
        true => 0,
        false => bits ^ flip ^ reversal ^ if bits & sign != 0 { negation } else { 0 },
    };
    let range = row * length..(row + 1) * length;
    Some(dispatch!(
        simd,
        match element.size() {
            1 => locate(&data.words::<u8>()[range], key),
            2 => locate(&data.words::<u16>()[range], key),
            4 => locate(&data.words::<u32>()[range], key),
            _ => locate(&data.words::<u64>()[range], key),
        }
    ))
}
