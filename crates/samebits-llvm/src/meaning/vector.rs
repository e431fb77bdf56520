//! Operations that move or combine lanes.

use samebits_graph::{Attr, Expr, Op};
use samebits_types::{BOOL, Poly, Type, U64};

use super::lanes::{Data, Lanes};
use super::logic::{any, bits, like, mask, not, or, resized, spread};
use super::{Builder, Flags};
use crate::{Read, Role};
use samebits_source::At;

/// The doublings from vscale 1 to the greatest that an engine runs.
const VSCALE_DOUBLINGS: u32 = 4;

/// A lane that `x` has at every vscale. A scalar is its own lane 0.
pub(super) fn lane_of(x: Expr<'_>, lane: usize) -> Expr<'_> {
    let node = x.node();
    match node.op() {
        _ if !x.ty().is_vector() => x,
        Op::Const | Op::ConstVector => {
            bits(x, x.element().into(), node.constant_lane(lane, 1).unwrap_or(0))
        }
        Op::Splat => x.operands()[0],
        Op::Insert if node.poly() == Some((lane as i64).into()) => lane_of(x.operands()[1], 0),
        _ => x.extract(x.element(), lane as i64),
    }
}

impl<'g> Lanes<'g> {
    pub fn lane(self, lane: usize) -> Self {
        Self::from_parts(self.parts().map(|part| lane_of(part, lane)), self.width)
    }

    pub fn splat(self, shape: Type) -> Self {
        Self::from_parts(self.parts().map(|part| spread(part, shape)), self.width)
    }

    /// The fixed vector `data` of these scalars, which are as many as its lanes.
    pub fn gather(lanes: &[Self], data: Data) -> Self {
        let gathered = |part: usize| {
            let lanes: Vec<Expr<'g>> = lanes.iter().map(|lane| lane.parts()[part]).collect();
            let (first, ty) = (lanes[0], data.ty.with_element(lanes[0].element()));
            if lanes.iter().all(|&lane| lane == first) {
                return spread(first, ty);
            }
            let table =
                Attr::Table(lanes.iter().map(|lane| lane.constant().unwrap_or(0)).collect());
            let constants = first.graph().try_node(Op::ConstVector, ty, &[], table);
            let others = lanes.iter().zip(0i64..).filter(|(lane, _)| lane.constant().is_none());
            others
                .fold(constants.expect("there is a constant for each lane"), |all, (&lane, at)| {
                    all.insert(lane, at)
                })
        };
        Self::from_parts(std::array::from_fn(gathered), data.width)
    }
}

impl<'g> Builder<'g> {
    /// An op that only moves lanes, and gives a vector with those of `shape`.
    pub fn rearrange(
        &self,
        op: Op,
        shape: Type,
        attr: Attr,
        operands: &[Lanes<'g>],
    ) -> Read<Lanes<'g>> {
        let mut parts = operands[0].parts();
        for (index, part) in parts.iter_mut().enumerate() {
            let inputs: Vec<Expr<'g>> = operands.iter().map(|x| x.parts()[index]).collect();
            let ty = shape.with_element(part.element());
            let moved = self.graph.try_node(op, ty, &inputs, attr.clone()).at(self.at)?;
            let is_shared =
                |&value: &u64| inputs.iter().all(|input| input.constant() == Some(value));
            *part = part.constant().filter(is_shared).map_or(moved, |value| bits(moved, ty, value));
        }
        Ok(Lanes::from_parts(parts, operands[0].width))
    }

    /// 0, 1, 2 and so on, as `u64` lanes.
    pub fn lane_numbers(&self, shape: Type) -> Expr<'g> {
        self.graph.constant(U64, 0).series(1, shape)
    }

    /// The lane of `shape` that `index` names, as a mask, and whether there may be none.
    fn named_lane(&self, shape: Type, index: Lanes<'g>) -> (Expr<'g>, Expr<'g>) {
        let number = resized(index.unsigned(), U64);
        let is_bad = or(number.ge(self.graph.lanes(shape)), or(index.poison, self.open(index)));
        (self.lane_numbers(shape).equals(spread(number, shape)), is_bad)
    }

    pub fn extract_element(&mut self, x: Lanes<'g>, index: Lanes<'g>) -> Read<Lanes<'g>> {
        let data = x.data();
        if let Some(lane) = index.known().filter(|&lane| lane < data.count() as u64) {
            return Ok(x.lane(lane as usize));
        }
        let (is_named, is_bad) = self.named_lane(data.ty, index);
        let first = x.lane(0).splat(data.ty);
        // Each round halves the lanes, and keeps the named one of its pair.
        let (mut x, mut is_named) = (x, is_named);
        for _ in 0..rounds(data) {
            let [even, odd] = self.deinterleave(x, first)?;
            let none = like(is_named, 0);
            let is_odd = is_named.extract_odd(none);
            (x, is_named) = (Lanes::merge(is_odd, odd, even), is_odd | is_named.extract_even(none));
        }
        Ok(x.lane(0).poisoned(is_bad))
    }

    pub fn insert_element(
        &self,
        x: Lanes<'g>,
        lane: Lanes<'g>,
        index: Lanes<'g>,
    ) -> Read<Lanes<'g>> {
        let data = x.data();
        if let Some(at) = index.known().filter(|&at| at < data.count() as u64) {
            return self.rearrange(Op::Insert, data.ty, Attr::Poly((at as i64).into()), &[x, lane]);
        }
        let (is_named, is_bad) = self.named_lane(data.ty, index);
        Ok(Lanes::merge(is_named, lane.splat(data.ty), x).poisoned(is_bad))
    }

    pub fn shuffle(&mut self, a: Lanes<'g>, b: Lanes<'g>, mask: Lanes<'g>) -> Read<Lanes<'g>> {
        let (from, shape) = (a.data(), mask.value.ty());
        let fits = from.ty.is_scalable() == shape.is_scalable();
        self.require(fits, "fixed and scalable vectors do not mix")?;
        let is_poison = or(mask.poison, mask.undef);
        if mask.known() == Some(0) || is_poison.constant() == Some(1) {
            return Ok(a.lane(0).splat(shape).poisoned(is_poison));
        }
        self.require(
            !shape.is_scalable(),
            "a scalable `shufflevector` takes only `zeroinitializer`",
        )?;
        self.spend(shape.lanes_at(1) as u64)?;
        let source = |lane| match mask.lane(lane) {
            lane if or(lane.poison, lane.undef).constant() == Some(1) => Some(0),
            lane => lane.known().filter(|&source| source < 2 * from.count() as u64),
        };
        let table: Option<_> = (0..shape.lanes_at(1)).map(source).collect();
        let table =
            table.ok_or_else(|| self.fault("the mask must list lanes of the two operands"))?;
        Ok(self.rearrange(Op::Shuffle, shape, Attr::Table(table), &[a, b])?.poisoned(is_poison))
    }

    /// The even and the odd lanes of `a` followed by `b`.
    pub fn deinterleave(&self, a: Lanes<'g>, b: Lanes<'g>) -> Read<[Lanes<'g>; 2]> {
        let part = |op| self.rearrange(op, a.value.ty(), Attr::None, &[a, b]);
        Ok([part(Op::ExtractEven)?, part(Op::ExtractOdd)?])
    }

    /// `a0, b0, a1, b1` and so on, as `to`.
    pub fn interleave(&self, a: Lanes<'g>, b: Lanes<'g>, to: Data) -> Read<Lanes<'g>> {
        let (half, mut result) = (a.value.ty(), Lanes::constant(self.graph, to, 0));
        for (op, offset) in [(Op::InterleaveLo, Poly::default()), (Op::InterleaveHi, half.lanes())]
        {
            let part = self.rearrange(op, half, Attr::None, &[a, b])?;
            result = self.rearrange(Op::Insert, to.ty, Attr::Poly(offset), &[result, part])?;
        }
        Ok(result)
    }

    fn combine(&mut self, name: &str, a: Lanes<'g>, b: Lanes<'g>) -> Option<Lanes<'g>> {
        match (name, a.data().is_float()) {
            ("add" | "mul" | "and" | "or" | "xor", false) => {
                Some(self.integer(name, Flags::default(), a, b))
            }
            ("smin" | "smax" | "umin" | "umax", false) => self.integer_intrinsic(name, &[a, b]),
            ("fadd", true) => Some(self.arithmetic(Op::Add, &[a, b])),
            ("fmul", true) => Some(self.arithmetic(Op::Mul, &[a, b])),
            ("fmin", true) => self.float_intrinsic("minnum", &[a, b]),
            ("fmax", true) => self.float_intrinsic("maxnum", &[a, b]),
            ("fminimum" | "fmaximum", true) => self.float_intrinsic(&name[1..], &[a, b]),
            _ => None,
        }
    }

    /// `llvm.vector.reduce.NAME`, if there is one. Those that round have a start, and go in order.
    pub fn reduce(
        &mut self,
        name: &str,
        start: Option<Lanes<'g>>,
        x: Lanes<'g>,
    ) -> Read<Option<Lanes<'g>>> {
        let result = self.reduce_in_one_order(name, start, x)?;
        if self.role != Some(Role::Original)
            || !matches!(name, "fmin" | "fmax")
            || !x.data().is_float()
        {
            return Ok(result);
        }
        // A signalling NaN may swallow the lanes that it meets, in any order.
        let signals = any(self.may_signal(x));
        Ok(result.map(|it| Lanes { nondet: or(it.nondet, mask(signals, it.nondet.ty())), ..it }))
    }

    fn reduce_in_one_order(
        &mut self,
        name: &str,
        start: Option<Lanes<'g>>,
        x: Lanes<'g>,
    ) -> Read<Option<Lanes<'g>>> {
        let data = x.data();
        if start.is_some() != matches!(name, "fadd" | "fmul") {
            return Ok(None);
        } else if data.width == 1 && matches!(name, "and" | "or") {
            let value = if name == "or" { any(x.value) } else { not(any(not(x.value))) };
            let [poison, nondet, undef] = [x.poison, x.nondet, x.undef].map(any);
            return Ok(Some(Lanes {
                poison,
                nondet,
                undef,
                ..Lanes::exact(spread(value, BOOL.into()), 1)
            }));
        } else if !data.ty.is_scalable() {
            self.spend(data.count() as u64)?;
            let mut lanes = start.into_iter().chain((0..data.count()).map(|lane| x.lane(lane)));
            let first = lanes.next();
            return Ok(
                first.and_then(|first| lanes.try_fold(first, |a, b| self.combine(name, a, b)))
            );
        }
        self.require(
            start.is_none(),
            "an ordered reduction of a scalable vector is not supported",
        )?;
        let neutral = match name {
            "add" | "xor" | "mul" => Lanes::constant(self.graph, data, (name == "mul").into()),
            _ => x.lane(0).splat(data.ty),
        };
        let mut x = x;
        for _ in 0..rounds(data) {
            let [even, odd] = self.deinterleave(x, neutral)?;
            let Some(combined) = self.combine(name, even, odd) else { return Ok(None) };
            x = combined;
        }
        Ok(Some(x.lane(0)))
    }
}

/// How often the lanes must be halved to leave one.
fn rounds(data: Data) -> u32 {
    data.count().next_power_of_two().ilog2()
        + if data.ty.is_scalable() { VSCALE_DOUBLINGS } else { 0 }
}
