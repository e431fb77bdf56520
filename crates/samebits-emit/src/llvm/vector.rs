//! The ops that are not lanewise.

use samebits_graph::CrossLane::*;
use samebits_graph::{Node, Op, View};
use samebits_target::Bug;
use samebits_types::{BOOL, I64, ScalarMode, Type, U8, U16, U32};

use super::body::{Body, Value};
use super::node::list;

impl Body<'_> {
    /// `or` or `and` over the lanes of a mask.
    pub fn reduce(&mut self, op: &str, ty: Type, mask: Value) -> Value {
        if ty.is_vector() {
            self.call(
                "i1",
                &format!("vector.reduce.{op}"),
                &[&mask.ty],
                std::slice::from_ref(&mask),
            )
        } else {
            mask
        }
    }

    fn splat(&mut self, x: &Value, ty: Type) -> Value {
        let (name, indices) = (self.ty(ty), self.ty(ty.with_element(U32)));
        let first = self.op(&name, format!("insertelement {name} poison, {x}, i32 0"));
        self.op(&name, format!("shufflevector {first}, {name} poison, {indices} zeroinitializer"))
    }

    /// 0, 1, 2, ….
    fn lane_numbers(&mut self, ty: Type) -> Value {
        let name = self.ty(ty);
        if ty.is_scalable() {
            return self.call(&name, "experimental.stepvector", &[&name], &[]);
        }
        Value::new(
            name,
            format!(
                "<{}>",
                list(
                    ty.element(),
                    (0..ty.lanes_at(1) as u64).map(|lane| lane & ty.element().mask())
                )
            ),
        )
    }

    pub fn shuffle(
        &mut self,
        ty: Type,
        a: &Value,
        b: &Value,
        lanes: impl Iterator<Item = usize>,
    ) -> Value {
        let indices = format!(
            "{} <{}>",
            self.ty(ty.with_element(U32)),
            list(U32.into(), lanes.map(|lane| lane as u64))
        );
        self.op(&self.ty(ty), format!("shufflevector {a}, {b}, {indices}"))
    }

    /// `bswap` as a shuffle of bytes, where LLVM's own is wrong.
    pub fn short_swap(&mut self, ty: Type, x: &Value) -> Option<Value> {
        let lanes = ty.lanes_at(1);
        let is_short = ty.is_vector() && ty.element().size() == 2 && lanes < 4;
        (is_short && self.machine.platform.has_bug(Bug::ShortByteSwap)).then_some(())?;
        let bytes = Type::fixed(U8, 2 * lanes as u32).ok()?;
        let split = self.convert("bitcast", x.clone(), &self.ty(bytes));
        let swapped = self.shuffle(bytes, &split, &split, (0..2 * lanes).map(|byte| byte ^ 1));
        Some(self.convert("bitcast", swapped, &x.ty))
    }

    pub fn across_lanes(&mut self, node: &Node, operands: &[Value]) -> Value {
        let (ty, types) =
            (node.ty(), node.operands().iter().map(|&id| self.kernel[id].ty()).collect::<Vec<_>>());
        let (name, a, b) = (self.ty(ty), &operands[0], &operands[operands.len() - 1]);
        let View::CrossLane(op) = node.op().view() else { unreachable!("it is not lanewise") };
        match op {
            Offset => {
                let bytes = self.resize(
                    b.clone(),
                    types[1].element().int().is_some_and(|int| int.is_signed()),
                    I64.into(),
                );
                self.op("ptr", format!("getelementptr i8, {a}, {bytes}"))
            }
            Splat => self.splat(a, ty),
            Series => {
                let (base, step, numbers) =
                    (self.splat(a, ty), self.splat(b, ty), self.lane_numbers(ty));
                let offsets = self.binary("mul", &numbers, step.name);
                self.binary("add", &base, offsets.name)
            }
            FirstLanes if ty.is_scalable() => self.call(
                &name,
                "get.active.lane.mask",
                &[&name, "i64"],
                &[Value::new("i64", 0), a.clone()],
            ),
            FirstLanes => {
                let count = self.call(
                    "i64",
                    "umin",
                    &["i64"],
                    &[a.clone(), Value::new("i64", ty.lanes_at(1))],
                );
                let count = self.resize(count, false, U16.into());
                let (counts, numbers) = (
                    self.splat(&count, ty.with_element(U16)),
                    self.lane_numbers(ty.with_element(U16)),
                );
                self.op(&name, format!("icmp ult {numbers}, {}", counts.name))
            }
            Any => self.reduce("or", types[0], a.clone()),
            All => self.reduce("and", types[0], a.clone()),
            Extract if !ty.is_vector() => {
                let lane = self.poly(node.poly().unwrap_or_default());
                self.op(&name, format!("extractelement {a}, {lane}"))
            }
            Insert if !types[1].is_vector() => {
                let lane = self.poly(node.poly().unwrap_or_default());
                self.op(&name, format!("insertelement {a}, {b}, {lane}"))
            }
            Extract | Insert if types[0].is_scalable() => self.subvector(node, &types, operands),
            InterleaveLo | InterleaveHi | ExtractEven | ExtractOdd | Reverse
                if ty.is_scalable() =>
            {
                self.permute(node.op(), ty, a, b)
            }
            InterleaveLo | InterleaveHi | ExtractEven | ExtractOdd | Reverse | Shuffle
            | Extract | Insert => {
                let counts: Vec<usize> = types.iter().map(|ty| ty.lanes_at(1)).collect();
                let b = match op {
                    Insert => self.shuffle(ty, b, b, (0..counts[0]).map(|lane| lane % counts[1])),
                    _ => b.clone(),
                };
                let sources =
                    (0..ty.lanes_at(1)).filter_map(|lane| node.lane_source(lane, &counts, 1));
                self.shuffle(ty, a, &b, sources.map(|(operand, lane)| operand * counts[0] + lane))
            }
        }
    }

    fn permute(&mut self, op: Op, ty: Type, a: &Value, b: &Value) -> Value {
        if ty.element() == BOOL {
            // LLVM 22 crashes on interleaved constant predicates.
            let bytes = ty.with_element(U8);
            let [a, b] = [a, b].map(|x| self.convert("zext", x.clone(), &self.ty(bytes)));
            let permuted = self.permute(op, bytes, &a, &b);
            return self.convert("trunc", permuted, &self.ty(ty));
        }
        let (name, both) =
            (self.ty(ty), self.machine.shaped(ty, 2, &super::machine::element_type(ty.element())));
        let half = |is_high: bool| {
            Value::new("i64", usize::from(is_high) * ty.lanes_at(1) / self.machine.vscale_unit)
        };
        let [low, high] = [false, true].map(half);
        match op {
            Op::Reverse => self.call(&name, "vector.reverse", &[&name], std::slice::from_ref(a)),
            Op::InterleaveLo | Op::InterleaveHi => {
                let zipped =
                    self.call(&both, "vector.interleave2", &[&both], &[a.clone(), b.clone()]);
                self.call(
                    &name,
                    "vector.extract",
                    &[&name, &both],
                    &[zipped, if op == Op::InterleaveLo { low } else { high }],
                )
            }
            _ => {
                let mut joined = Value::new(&both, "poison");
                for (part, at) in [(a, low), (b, high)] {
                    joined = self.call(
                        &both,
                        "vector.insert",
                        &[&both, &name],
                        &[joined, part.clone(), at],
                    );
                }
                let pair = self.call(
                    &format!("{{ {name}, {name} }}"),
                    "vector.deinterleave2",
                    &[&both],
                    &[joined],
                );
                self.op(&name, format!("extractvalue {pair}, {}", u8::from(op == Op::ExtractOdd)))
            }
        }
    }

    /// LLVM's own subvectors start only at multiples of their length, so these go through memory.
    fn subvector(&mut self, node: &Node, types: &[Type], operands: &[Value]) -> Value {
        let element: ScalarMode =
            if node.ty().element().size() == 1 { U8.into() } else { node.ty().element() };
        let mut stored = |index: usize| {
            self.convert(
                "zext",
                operands[index].clone(),
                &self.ty(types[index].with_element(element)),
            )
        };
        let (whole, part) = (stored(0), (node.op() == Op::Insert).then(|| stored(1)));
        let (memory, offset) = (
            self.alloca(&whole.ty),
            self.poly(node.poly().unwrap_or_default() * i64::from(element.size())),
        );
        let (inside, size) =
            (self.op("ptr", format!("getelementptr i8, {memory}, {offset}")), element.size());
        self.line(format!("store {whole}, {memory}, align {size}"));
        let source = match part {
            Some(part) => {
                self.line(format!("store {part}, {inside}, align {size}"));
                memory
            }
            None => inside,
        };
        let loaded = self.ty(node.ty().with_element(element));
        let result = self.op(&loaded, format!("load {loaded}, {source}, align {size}"));
        self.convert("trunc", result, &self.ty(node.ty()))
    }
}
