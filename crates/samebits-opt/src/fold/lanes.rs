//! Folding a node whose operands are known in every lane.

use samebits_fpenv::{DenormalMode, FloatRules, FpEnv};
use samebits_graph::{Attr, Attributes, Expr, Literal, Node, Op};
use samebits_types::ByteOrder;

use super::mode_of;
use crate::Obstacle;

/// The lanes of a constant. One lane stands for them all if they are alike.
fn lanes_of(expr: Expr<'_>) -> Option<Vec<u64>> {
    match expr.op() {
        Op::Const => expr.constant().map(|bits| vec![bits]),
        Op::ConstVector => expr.node().table().map(<[u64]>::to_vec),
        _ => None,
    }
}

fn lane(lanes: &[u64], index: usize) -> u64 {
    lanes[index.min(lanes.len() - 1)]
}

pub(super) fn fold(expr: Expr<'_>, rules: FloatRules) -> Option<Result<Expr<'_>, Obstacle>> {
    let operands: Vec<Vec<u64>> =
        expr.operands().into_iter().map(lanes_of).collect::<Option<_>>()?;
    let node = expr.node();
    let lanes = if node.op() == Op::XPow || node.op().is_estimate() {
        return None;
    } else if node.op() == Op::ConstVector {
        lanes_of(expr)?
    } else if node.is_lanewise() {
        let count = operands.iter().map(Vec::len).max()?;
        let at =
            |index| std::array::from_fn(|i| operands.get(i).map_or(0, |lanes| lane(lanes, index)));
        match (0..count).map(|index| evaluate(expr, &node, at(index), rules)).collect() {
            Ok(lanes) => lanes,
            Err(obstacle) => return Some(Err(obstacle)),
        }
    } else {
        across_lanes(expr, &node, &operands)?
    };
    if lanes.iter().all(|&bits| bits == lanes[0]) {
        return Some(Ok(expr.literal(Literal::Bits(lanes[0]))));
    }
    expr.graph().try_node(Op::ConstVector, node.ty(), &[], Attr::Table(lanes.into())).ok().map(Ok)
}

/// One lane, if it is the same in every mode that the kernel allows.
fn evaluate(
    expr: Expr<'_>,
    node: &Node,
    operands: [u64; 3],
    rules: FloatRules,
) -> Result<u64, Obstacle> {
    let attributes: Attributes = expr.graph().attributes();
    let run = |mode: DenormalMode| {
        let mut env = FpEnv::new(attributes.denormals().resolve(mode), rules);
        let bits = match node.op().math_function().zip(node.ty().element().float()) {
            Some((function, format)) => samebits_math::evaluate(function, format, &operands, &env),
            None => node.evaluate(operands, &mut env).expect("it is lanewise"),
        };
        (bits, env.raised())
    };
    let (bits, mut raised) = run(DenormalMode::IEEE);
    if (node.is_float_arithmetic() || node.op() == Op::Call) && attributes.denormals().is_dynamic()
    {
        for (other, also_raised) in DenormalMode::DYNAMIC.concrete().map(run) {
            if other != bits {
                return Err(Obstacle::ModesDisagree(mode_of(expr)));
            }
            raised |= also_raised;
        }
    }
    // Where machines differ on tininess the result is inexact, so no strict kernel has that folded.
    if attributes.is_strict() && !raised.is_empty() { Err(Obstacle::Raises) } else { Ok(bits) }
}

fn across_lanes(expr: Expr<'_>, node: &Node, operands: &[Vec<u64>]) -> Option<Vec<u64>> {
    let (a, element) = (operands.first()?, node.ty().element());
    let count_of = |expr: Expr<'_>| expr.ty().lanes().to_constant().map(|count| count as usize);
    match node.op() {
        Op::Broadcast | Op::Column | Op::Transpose => Some(a.clone()),
        op if op == Op::Element || op.is_reduction() => None,
        Op::Any => Some(vec![a.contains(&1).into()]),
        Op::All => Some(vec![(!a.contains(&0)).into()]),
        Op::Series if operands[1] == [0] => Some(a.clone()),
        Op::Series => {
            let at = |index: usize| {
                a[0].wrapping_add(operands[1][0].wrapping_mul(index as u64)) & element.mask()
            };
            Some((0..count_of(expr)?).map(at).collect())
        }
        Op::FirstLanes if a[0] == 0 => Some(vec![0]),
        Op::FirstLanes => {
            Some((0..count_of(expr)? as u64).map(|index| (index < a[0]).into()).collect())
        }
        Op::Bitcast => {
            let stated = if let Attr::Order(order) = *node.attr() { Some(order) } else { None };
            let is_big =
                stated.or(expr.graph().attributes().layout().byte_order())? == ByteOrder::Big;
            let [from, to] =
                [node.operand_element(), element].map(|element| element.size() as usize);
            let shift = |byte: usize, size: usize| {
                8 * if is_big { size - 1 - byte % size } else { byte % size }
            };
            let byte = |at: usize| (lane(a, at / from) >> shift(at, from) & 0xff) << shift(at, to);
            Some(
                (0..count_of(expr)?)
                    .map(|index| (index * to..(index + 1) * to).map(byte).sum())
                    .collect(),
            )
        }
        _ if a.len() == 1 && operands.iter().all(|lanes| lanes == a) => Some(a.clone()),
        _ => {
            let counts: Vec<usize> =
                expr.operands().into_iter().map(count_of).collect::<Option<_>>()?;
            let source = |index| {
                node.lane_source(index, &counts, 1)
                    .map(|(operand, index)| lane(&operands[operand], index))
            };
            (0..count_of(expr)?).map(source).collect()
        }
    }
}
