//! Loop counters on a machine with no 64-bit integers.
//!
//! A range of plain literals counts in `u64`. Such a counter fits a `u32`, and so does much of what is made of it.

use samebits_graph::{
    Effect, Error, Expr, Graph, Kernel, Node, Op, Statement, Translation, Translator,
};
use samebits_types::{U32, U64};

/// `kernel`, with `u32` for each `u64` counter of a constant range, and for the arithmetic on it that provably fits.
pub fn narrow_counters(kernel: &Kernel) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let own = Translation::with_same_signature(kernel, &graph).finish(&mut Counters)?;
    let is_wide = |node: &Node| node.ty().element() == U64.into();
    own.map_some_subroutines(|it| it.node_kinds().any(is_wide), narrow_counters)
}

/// The `u64` `x` as a `u32`, if it was made from one. Any other value is given as it is.
fn narrowed(x: Expr<'_>) -> Option<Expr<'_>> {
    match x.constant() {
        _ if x.element() != U64.into() => Some(x),
        Some(bits) => x.graph().try_constant(x.ty().with_element(U32), bits).ok(),
        None => x
            .operands()
            .first()
            .copied()
            .filter(|it| x.op() == Op::Cast && it.element() == U32.into()),
    }
}

fn greatest(x: Expr<'_>) -> i128 {
    samebits_facts::facts(x).integer_range().map_or(i128::MAX, |range| *range.end())
}

struct Counters;

impl<'g> Translator<'g> for Counters {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let (plain, op) = (graph.try_copy(node, operands)?, node.op());
        let narrow: Option<Vec<_>> = operands.iter().map(|&it| narrowed(it)).collect();
        let Some(narrow) = narrow.filter(|it| it != operands) else { return Ok(plain) };
        let reads_value =
            op.is_comparison() || op.is_cast() || matches!(op, Op::Lookup | Op::Offset);
        let keeps_value = match op {
            Op::Shl | Op::Shr => greatest(operands[1]) < 32,
            _ => op.is_homogeneous() && op != Op::Bswap || matches!(op, Op::Select | Op::Splat),
        };
        Ok(match plain.element() == U64.into() {
            false if reads_value => graph.try_copy(node, &narrow)?,
            true if keeps_value && greatest(plain) <= u32::MAX.into() => graph
                .try_node(op, node.ty().with_element(U32), &narrow, node.attr().clone())?
                .cast(U64),
            _ => plain,
        })
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let Effect::For(l) = statement.effect() else {
            return translation.copy_statement(self, statement);
        };
        let operands = translation.values(self, &statement.effect().operands())?;
        let [Some(start), Some(end), Some(step)] =
            [0, 1, 2].map(|at| narrowed(operands[at]).filter(|it| *it != operands[at]))
        else {
            return translation.copy_statement(self, statement);
        };
        let open = translation.graph().open_loop(start, end, step, &operands[3..])?;
        // The mask changes no value, but shows how small the counter is.
        let mask = (greatest(end) as u64 + 1).next_power_of_two() - 1;
        translation.define(&[(open.index() & mask).cast(U64)]);
        translation.define(open.carried());
        let next = translation.block(self, &l.body)?;
        translation.define(&open.close(&next)?);
        Ok(())
    }
}
