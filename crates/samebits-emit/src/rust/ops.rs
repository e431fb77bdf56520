//! Ops on values of any shape: by the unit where it has them, and else one lane at a time.

use samebits_graph::{Node, Op};
use samebits_types::{BOOL, F32, U16};

use super::lanes::Lanes;
use super::module::{Module, each_lane, expanded, lanes_of};
use super::scalar::{self, literal};
use super::shape::{Shape, Value};
use super::unit::{Held, Operation, x86};
use crate::prepare::barrier::is_half_cast;

impl Module<'_> {
    /// `op` by the unit, if all its values are in registers and the unit has it.
    pub fn on_unit(
        &mut self,
        op: Op,
        operands: &[Value],
        result: Shape,
        constant: Option<u64>,
    ) -> Option<Value> {
        let from = operands.last()?.shape.register()?;
        let to = result.register().or(op.is_comparison().then_some(from))?;
        let spelling = self.unit.spell(Operation { op, from, to, constant })?;
        Some(self.spelled(op.name(), operands, result, &spelling))
    }

    /// The mask `x` in another shape.
    pub fn reshaped(&mut self, x: Value, shape: Shape) -> Value {
        if x.shape == shape {
            return x;
        }
        let x = [x];
        self.on_unit(Op::Cast, &x, shape, None)
            .unwrap_or_else(|| self.by_lanes("mask", &x, shape, |_, mut lanes| lanes.remove(0)))
    }

    /// `x`, unknown to the compiler. A joint stands between two of `+`, `-`, `*` and `/`.
    pub fn barrier(&mut self, x: Value, is_joint: bool) -> Value {
        let shape = x.shape;
        if let Shape::Array(Lanes { element, .. }) = shape {
            return self.by_lanes("hide", &[x], shape, |this, lanes| {
                this.barrier(Value::new(&lanes[0], Shape::Scalar(element)), is_joint).text
            });
        }
        let body = self.unit.barrier(match shape {
            Shape::Scalar(_) if shape.lanes().is_float() => Held::Float,
            Shape::Scalar(_) => Held::Integer,
            _ => Held::Vector,
        });
        if is_joint && self.unit.arch().is_none_or(|arch| arch == "wasm32") {
            let body = format!("if JOINS_NOTHING {{\n    return a;\n}}\n{body}");
            return self.compute("join", &[x], shape, &body);
        }
        self.compute("hide", &[x], shape, &body)
    }

    /// `a` where `condition` holds, and else `b`. The two have one shape.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let shape = a.shape;
        let condition = match (condition.shape, shape.register()) {
            (Shape::Scalar(_), _) => {
                return Value::new(format!("if {condition} {{ {a} }} else {{ {b} }}"), shape);
            }
            (_, Some(lanes)) => self.reshaped(condition, Shape::mask_for(lanes, self.unit)),
            _ => condition,
        };
        let operands = [condition, a, b];
        if let Shape::Bits(_) = shape {
            return self.compute("select", &operands, shape, "a & b | !a & c");
        }
        self.on_unit(Op::Select, &operands, shape, None).unwrap_or_else(|| {
            self.by_lanes("select", &operands, shape, |_, x| {
                format!("if {} {{ {} }} else {{ {} }}", x[0], x[1], x[2])
            })
        })
    }

    /// Whether some lane of `mask` is `truth`.
    pub fn some_lane(&mut self, mask: Value, truth: bool) -> String {
        let (not, shape, result) = (if truth { "" } else { "!" }, mask.shape, Shape::Scalar(BOOL));
        match shape {
            Shape::Scalar(_) => format!("{not}{mask}"),
            Shape::Bits(count) => format!("{not}{mask} & {:#x} != 0", u64::MAX >> (64 - count)),
            Shape::Mask(lanes) => {
                let mut apply = |op, operands: &[Value]| self.on_unit(op, operands, shape, None);
                let mut mask = if truth { Some(mask) } else { apply(Op::Not, &[mask]) };
                if lanes != lanes.filled() {
                    let valid = (0..lanes.filled().count).map(|lane| u64::from(lane < lanes.count));
                    let valid = self.constant(shape, &Vec::from_iter(valid));
                    mask = mask.and_then(|mask| self.on_unit(Op::And, &[mask, valid], shape, None));
                }
                let (mask, test) =
                    (mask.expect("every unit has logic"), self.unit.any(lanes.filled()));
                self.compute("any", &[mask], result, &expanded(&test)).text
            }
            _ => {
                let mask = [mask];
                let statement = format!("r |= {not}{};", lanes_of(&mask)[0]);
                self.built("any", &mask, result, &each_lane(shape.lanes().count, &statement)).text
            }
        }
    }

    /// One lane of an arithmetic or logical `node`.
    pub fn scalar(&mut self, node: &Node, operands: Vec<String>) -> String {
        scalar::operation(node, &operands).unwrap_or_else(|| {
            // `core` has these only as vector intrinsics.
            let [from, to] = [node.operand_element(), node.ty().element()].map(Shape::scalar);
            let [source, result] = [from, to].map(|it| it.lanes().filled());
            let spelling = self
                .spelling(node, source, result, None)
                .expect("the target has only what its unit spells");
            let splat = |name| format!("let {name} = [{name}; {}];\n", source.count);
            let splats: String = ["a", "b", "c"][..operands.len()].iter().map(splat).collect();
            let body = format!("{splats}cast::<_, {}>({})[0]", result.array(), expanded(&spelling));
            let operands = Vec::from_iter(operands.into_iter().map(|x| Value::new(x, from)));
            self.compute(node.op().name(), &operands, to, &body).text
        })
    }

    fn spelling(
        &self,
        node: &Node,
        from: Lanes,
        to: Lanes,
        constant: Option<u64>,
    ) -> Option<String> {
        if is_half_cast(node) {
            let widens = from.element == U16.into();
            return Some(x86::half_cast(if widens { to } else { from }.with(F32), widens));
        }
        self.unit.spell(Operation { op: node.op(), from, to, constant })
    }

    /// An arithmetic or logical `node`, whose last operand may be a `constant`. Masks among them have one shape.
    pub fn lanewise(&mut self, node: &Node, operands: &[Value], constant: Option<u64>) -> Value {
        let (op, from, usual) = (node.op(), operands[0].shape, Shape::of(node.ty(), self.unit));
        let result = match (from, usual) {
            (Shape::Scalar(_), Shape::Scalar(_)) => {
                let texts = operands.iter().map(|it| it.text.clone()).collect();
                return Value::new(self.scalar(node, texts), usual);
            }
            (Shape::Bits(_), _) if matches!(op, Op::And | Op::Or | Op::Xor | Op::Not) => {
                let texts = operands.iter().map(|it| it.text.clone()).collect();
                return Value::new(self.scalar(node, texts), from);
            }
            (Shape::Bits(_) | Shape::Mask(_), Shape::Register(lanes)) => {
                let one = lanes.element.float().map_or(1, |format| format.one());
                let [one, zero] = [one, 0].map(|bits| self.constant(usual, &[bits]));
                return self.select(operands[0].clone(), one, zero);
            }
            (Shape::Register(lanes), _) if op.is_comparison() => {
                Some(Shape::mask_for(lanes, self.unit))
            }
            (Shape::Mask(_), _) if matches!(op, Op::And | Op::Or | Op::Xor | Op::Not) => Some(from),
            (Shape::Register(_), Shape::Register(_)) => Some(usual),
            _ => None,
        };
        if let Some((result, from)) = result.zip(from.register())
            && let Some(spelling) =
                self.spelling(node, from, result.register().unwrap_or(from), constant)
        {
            return self.spelled(op.name(), operands, result, &spelling);
        }
        self.by_lanes(op.name(), operands, usual, |this, lanes| this.scalar(node, lanes))
    }

    /// A vector that takes each lane from the operand and the lane that `source` gives.
    pub fn gathered(&mut self, node: &Node, operands: &[Value]) -> Value {
        let result = Shape::of(node.ty(), self.unit);
        if node.op() == Op::Splat {
            return self.by_lanes("splat", operands, result, |_, mut lanes| lanes.remove(0));
        }
        let counts = Vec::from_iter(operands.iter().map(|it| it.shape.lanes().count));
        let statement = |lane: usize| {
            let value = match node.lane_source(lane, &counts, 1) {
                Some((operand, at)) => {
                    operands[operand].shape.lane(["a", "b"][operand], &at.to_string())
                }
                None => literal(result.lanes().element, 0),
            };
            result.set(&lane.to_string(), &value)
        };
        let statements = Vec::from_iter((0..result.lanes().count).map(statement));
        self.built(node.op().name(), operands, result, &statements.join("\n"))
    }
}
