//! The expression that computes each node.

use samebits_fpenv::FloatClass;
use samebits_graph::CrossLane::*;
use samebits_graph::{CrossLane, Node, NodeId, Op, View};
use samebits_types::BOOL;

use super::POINTER;
use super::body::Body;
use super::scalar::{literal, type_name};
use super::shape::{Shape, Value};
use super::unit::x86;
use crate::prepare::barrier::{is_barrier, is_real};
use crate::prepare::definition::Role;

impl Body<'_, '_> {
    /// The value of `id`, which is a constant or has been computed.
    pub fn value(&mut self, id: NodeId) -> Value {
        let shape = self.shapes[id.index()].unwrap_or_else(|| self.shape(self.kernel[id].ty()));
        self.value_as(id, shape)
    }

    /// The same in `shape`, which only for a mask can be another than its own.
    pub fn value_as(&mut self, id: NodeId, shape: Shape) -> Value {
        let node = &self.kernel[id];
        match (node.op(), node.constant()) {
            (_, Some(bits)) => self.module.constant(shape, &[bits]),
            (Op::ConstVector, _) => self.module.constant(shape, node.table().unwrap_or_default()),
            (Op::Slot, _) => {
                let offset =
                    self.frame.offsets()[node.index().unwrap_or(0)].eval(&[0]).unwrap_or(0);
                Value::new(format!("frame.wrapping_add({offset})"), POINTER)
            }
            _ => {
                let own = self.shapes[id.index()].expect("it comes before its users");
                let text = self.nested.remove(&id).unwrap_or_else(|| format!("v{}", id.index()));
                self.module.reshaped(Value::new(text, own), shape)
            }
        }
    }

    /// The values of `ids`, all in the shape of the first that is no constant.
    fn alike(&mut self, ids: &[NodeId]) -> Vec<Value> {
        let shape = ids.iter().find_map(|id| self.shapes[id.index()]);
        let shape = shape.unwrap_or_else(|| self.shape(self.kernel[ids[0]].ty()));
        ids.iter().map(|&id| self.value_as(id, shape)).collect()
    }

    pub fn node(&mut self, id: NodeId) -> Value {
        let (node, ids) = (&self.kernel[id], self.kernel[id].operands());
        if node.op() == Op::Select {
            let [a, b] = self.alike(&ids[1..]).try_into().expect("it has two arms");
            if self.is_blend(node) {
                return self.blend(ids[0], a, b);
            }
            let mask = a.shape.register().filter(|_| self.kernel[ids[0]].ty().is_vector());
            let condition = match mask.map(|lanes| Shape::mask_for(lanes, self.module.unit)) {
                Some(shape) => self.value_as(ids[0], shape),
                None => self.value(ids[0]),
            };
            return self.module.select(condition, a, b);
        }
        if matches!(node.op(), Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::Shr) {
            // Only an operator gets brackets: rustc's lint of needless ones copies the file for each that it finds.
            for id in ids {
                self.nested.entry(*id).and_modify(|text| *text = format!("({text})"));
            }
        }
        let is_logic = node.op().is_homogeneous() || node.op().is_comparison();
        let mut operands = match is_logic {
            true => self.alike(ids),
            false => ids.iter().map(|&id| self.value(id)).collect(),
        };
        match (node.op(), node.op().view()) {
            _ if is_barrier(node) => {
                self.module.barrier(operands.remove(0), self.is_joint[id.index()])
            }
            (Op::Bitcast, _) => {
                let shape = self.shape(node.ty());
                self.module.bitcast(operands.remove(0), shape)
            }
            (Op::Lookup, _) => self.lookup(node, operands.remove(0)),
            (Op::Call, _) => self.subroutine(node, operands),
            (op, _) if op.is_math() => self.hook(node, &operands),
            (_, View::CrossLane(op)) => self.across_lanes(op, node, operands),
            _ => self.module.lanewise(node, &operands, self.kernel[ids[ids.len() - 1]].constant()),
        }
    }

    /// Whether the select `node` is one of scalar floats on AVX, and may be hard to predict. LLVM would branch.
    fn is_blend(&self, node: &Node) -> bool {
        let is_nan = |id: &NodeId| {
            let constant = self.kernel[*id].constant().zip(node.ty().element().float());
            constant.is_some_and(|(bits, format)| {
                FloatClass::NAN.contains(FloatClass::of(format, bits))
            })
        };
        self.module.unit.detected().is_some()
            && node.ty().is_scalar()
            && is_real(node.ty().element())
            && !node.is_rare()
            && !node.operands()[1..].iter().any(is_nan)
    }

    fn blend(&mut self, condition: NodeId, a: Value, b: Value) -> Value {
        let (test, shape) = (&self.kernel[condition], a.shape);
        let (lanes, has_operands) = (shape.lanes(), !self.escaped.contains(&condition));
        let mask = match test.op() {
            Op::Not if has_operands => return self.blend(test.operands()[0], b, a),
            op if has_operands && op.is_comparison() && test.operand_element() == lanes.element => {
                let operands = self.alike(test.operands());
                self.module.compute(op.name(), &operands, shape, &x86::scalar_mask(op, lanes))
            }
            _ => {
                let (condition, word) = (self.value(condition), lanes.signed().element);
                self.module.compute("mask", &[condition], shape, &format!("cast(-(a as {word}))"))
            }
        };
        self.module.compute("blend", &[mask, a, b], shape, &x86::scalar_blend(lanes))
    }

    fn subroutine(&mut self, node: &Node, operands: Vec<Value>) -> Value {
        let (result, count) =
            (self.shape(node.ty()), node.callee().map_or(0, |it| it.kernel().params().len()));
        let [scalar, whole] = [false, true].map(|is_whole| {
            self.module.subroutines.symbol(node, Role::Private, is_whole).map(String::from)
        });
        let (is_vector, zero) = (node.ty().is_vector(), self.module.constant(result, &[0]));
        if let Some(symbol) = whole.filter(|_| is_vector).or(scalar.clone().filter(|_| !is_vector))
        {
            let call = format!("{symbol}({})", crate::lines::joined(&operands[..count]));
            return self.module.select(operands[2].clone(), Value::new(call, result), zero);
        }
        let (symbol, zero) = (scalar.expect("it was defined"), literal(result.lanes().element, 0));
        self.module.by_lanes("call", &operands, result, |_, x| {
            format!("if {} {{ {symbol}({}) }} else {{ {zero} }}", x[2], x[..count].join(", "))
        })
    }

    /// An instruction of the target's own, as calls of the user's function.
    fn hook(&mut self, node: &Node, operands: &[Value]) -> Value {
        let hook =
            self.module.platform.hook(node).expect("lowering leaves only the target's own math");
        let (result, ty) = (self.shape(node.ty()), type_name(node.ty().element()));
        let params = vec![format!("_: {ty}"); operands.len()].join(", ");
        let declaration = format!(
            "unsafe extern \"C\" {{ #[link_name = \"{hook}\"] safe fn hook({params}) -> {ty}; }}"
        );
        self.module.by_lanes(node.op().name(), operands, result, |_, lanes| {
            format!("{{ {declaration} hook({}) }}", lanes.join(", "))
        })
    }

    fn across_lanes(&mut self, op: CrossLane, node: &Node, mut operands: Vec<Value>) -> Value {
        let (result, element) = (self.shape(node.ty()), node.ty().element());
        match op {
            Offset => Value::new(
                format!("{}.wrapping_offset({} as isize)", operands[0], operands[1]),
                result,
            ),
            Any => Value::new(self.module.some_lane(operands.remove(0), true), Shape::Scalar(BOOL)),
            All => Value::new(
                format!("!({})", self.module.some_lane(operands.remove(0), false)),
                result,
            ),
            Series => self.module.by_lanes("series", &operands, result, |_, _| {
                format!("a.wrapping_add(b.wrapping_mul(l as {element}))")
            }),
            FirstLanes => match result {
                Shape::Bits(count) => {
                    let body = format!("if a < {count} {{ !(!0u64 << a) as _ }} else {{ !0 }}");
                    self.module.compute("first_lanes", &operands, result, &body)
                }
                _ => self
                    .module
                    .by_lanes("first_lanes", &operands, result, |_, _| "(l as u64) < a".into()),
            },
            Splat | InterleaveLo | InterleaveHi | ExtractEven | ExtractOdd | Reverse | Shuffle
            | Extract | Insert => self.module.gathered(node, &operands),
        }
    }
}
