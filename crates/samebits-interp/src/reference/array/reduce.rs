//! Reductions, as their definitions read.

use samebits_fpenv::{Accumulator, Float, FpEnv};
use samebits_graph::{Node, Op};
use samebits_types::ScalarMode;

use super::super::{Call, nondeterminism};
use crate::Error;
use crate::lane::Lane;
use crate::packed::Packed;
use crate::view::View;

/// The sum of `terms`, each of which is one operand or the product of two.
fn sum(node: &Node, terms: impl Iterator<Item = (u64, Option<u64>)>, env: &mut FpEnv) -> u64 {
    match (node.operand_element(), node.ty().element()) {
        (ScalarMode::Float(from), ScalarMode::Float(to)) => {
            let (mut sum, read) =
                (Accumulator::new(), |bits| Float::from_bits(from, env.read(from, bits)));
            for term in terms {
                match term {
                    (a, Some(b)) => sum.add_product(read(a), read(b)),
                    (a, None) => sum.add(read(a)),
                }
            }
            env.round_sum(to, &sum)
        }
        (ScalarMode::Int(from), to) => {
            let term = |(a, b): (u64, Option<u64>)| {
                (from.value_of(a) as u64).wrapping_mul(b.map_or(1, |b| from.value_of(b) as u64))
            };
            terms.map(term).fold(0, u64::wrapping_add) & to.mask()
        }
        _ => unreachable!("a sum takes and gives one kind of number"),
    }
}

/// `max`, `min` or `argmax` of `elements`, each of which has its index before it.
fn extreme(node: &Node, elements: impl Iterator<Item = (usize, u64)>, env: &mut FpEnv) -> u64 {
    let (element, is_least, mut is_empty) = (node.operand_element(), node.op() == Op::Least, true);
    let key = |bits: u64| match element {
        ScalarMode::Float(format) if format.is_nan(bits) => None,
        ScalarMode::Float(format) => {
            let bits = env.read(format, bits);
            Some(2 * i128::from(format.rank(bits)) + i128::from(!format.is_negative(bits)))
        }
        ScalarMode::Int(int) => Some(int.value_of(bits)),
        _ => Some(bits.into()),
    };
    let keyed = elements.inspect(|_| is_empty = false).filter_map(|it| Some((key(it.1)?, it)));
    // Of equal keys, this gives the first.
    let best = keyed.min_by_key(|&(key, _)| if is_least { key } else { -key }).map(|it| it.1);
    match (best, element) {
        _ if node.op() == Op::ArgMax => best.map_or(0, |it| it.0 as u64),
        (Some((_, bits)), ScalarMode::Float(format)) => env.canonicalize(format, bits),
        (Some((_, bits)), _) => bits,
        (None, ScalarMode::Float(format)) if is_empty => {
            format.with_sign(format.infinity().unwrap_or(format.max_finite()), !is_least)
        }
        (None, ScalarMode::Float(format)) => env.nan(format, &[]),
        (None, ScalarMode::Int(int)) => {
            int.wrap(if is_least { int.max_value() } else { int.min_value() })
        }
        (None, _) => is_least.into(),
    }
}

impl Call<'_> {
    pub(super) fn reduce(&mut self, node: &Node) -> Result<Packed, Error> {
        let (a, mut b) =
            (self.view(node.operands()[0]), node.operands().get(1).map(|&id| self.view(id)));
        let is_product = node.op() == Op::MatMul;
        if is_product {
            b = b.map(View::transposed);
        }
        self.spend_on(self.arrays.grid(node.ty()), a.lengths[1].max(1))?;
        if let Some(simd) = self.arrays.accelerator.as_ref().map(|it| it.simd) {
            let mut packed = self.allocate(node.ty())?;
            if crate::bulk::sum::all(
                simd,
                node,
                (&a, b.as_ref()),
                &mut self.env,
                self.machine,
                &mut packed,
            )? {
                return Ok(packed);
            }
        }
        let has_nondet = [Some(&a), b.as_ref()]
            .into_iter()
            .flatten()
            .flat_map(|it| &it.data)
            .any(|it| it.has_nondet());
        self.tabulate(node.ty(), |call, row, column| {
            // Each row of a reduction gives an element of a list.
            let (own, other) =
                (a.row(if is_product { row } else { column }), b.as_ref().map(|b| b.row(column)));
            let bits = if matches!(node.op(), Op::Sum | Op::Dot | Op::MatMul) {
                let mut other = other.clone();
                sum(
                    node,
                    own.clone()
                        .map(|a| (a.bits, other.as_mut().and_then(|it| Some(it.next()?.bits)))),
                    &mut call.env,
                )
            } else {
                let simd = call.arrays.accelerator.as_ref().map(|it| it.simd);
                let range = simd.and_then(|simd| {
                    crate::bulk::array::locate_extreme(simd, node, &a, column, &call.env)
                });
                extreme(
                    node,
                    range.unwrap_or(0..a.lengths[1]).map(|at| (at, a.get(column, at).bits)),
                    &mut call.env,
                )
            };
            let read = own.chain(other.into_iter().flatten()).take(if has_nondet {
                usize::MAX
            } else {
                0
            });
            Lane { bits, nondet: nondeterminism::of_reduction(node, read, bits) }
        })
    }
}
