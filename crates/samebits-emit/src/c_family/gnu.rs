//! Ops on whole GNU vectors.

use samebits_graph::{Kernel, Node, NodeId, Op};
use samebits_target::Bug;
use samebits_types::{BOOL, F64, ScalarIntMode, ScalarMode, Type};

use super::body::Body;
use super::scalar::{applied, symbol, wraps};
use super::syntax::{literal, type_name};
use crate::lines::joined;
use crate::prepare::barrier::{is_barrier, is_half_cast, is_real};
use crate::prepare::split::register_bytes;

/// The type of a mask's lanes, if `kernel` has vectors and GNU vectors can hold them all.
pub(crate) fn mask_bits(kernel: &Kernel) -> Option<ScalarIntMode> {
    let vectors = || kernel.nodes().map(|(_, node)| node.ty()).filter(|ty| ty.is_vector());
    let fits = |ty: Type| {
        !ty.is_scalable() && ty.lanes_at(1).is_power_of_two() && (2..=64).contains(&ty.lanes_at(1))
    };
    let widest = vectors().map(|ty| ty.element().bits_type().signed()).max_by_key(|int| int.size());
    widest.filter(|_| vectors().all(fits))
}

impl Body<'_> {
    /// The lanes that stand for those of `ty`.
    pub fn lanes_for(&self, ty: Type) -> ScalarMode {
        match (ty.element(), self.mask_lanes) {
            (ScalarMode::Bool, Some(mask)) => mask.into(),
            (element, _) if element.int().is_some() || is_real(element) => element,
            (element, _) => element.bits_type().into(),
        }
    }

    pub fn bytes_of(&self, ty: Type) -> usize {
        ty.lanes_at(1) * self.lanes_for(ty).size() as usize
    }

    pub fn vector_type(&mut self, ty: Type) -> String {
        let (element, bytes) = (self.lanes_for(ty), self.bytes_of(ty));
        let name = format!("sb_{}", ty.with_element(element));
        self.helpers.define(&name, || {
            format!(
                "#if SB_VECTORS\ntypedef {} {name} __attribute__((vector_size({bytes})));\n#endif",
                type_name(element)
            )
        })
    }

    pub fn unsigned_type(&mut self, ty: Type) -> String {
        self.vector_type(ty.with_element(self.lanes_for(ty).bits_type()))
    }

    pub fn vector_constant(&mut self, node: &Node) -> String {
        let (ty, element) = (node.ty(), self.lanes_for(node.ty()));
        let widened = |bits: u64| if ty.element() == BOOL { bits * element.mask() } else { bits };
        let lanes: Vec<u64> = node
            .constant()
            .as_slice()
            .iter()
            .chain(node.table().unwrap_or_default())
            .map(|&bits| widened(bits))
            .collect();
        let list = |element| {
            let literals: Vec<String> =
                lanes.iter().map(|&bits| literal(element, bits)).collect::<Option<_>>()?;
            Some(if node.op() == Op::Const {
                format!("SB_{}({})", ty.lanes_at(1), literals[0])
            } else {
                literals.join(", ")
            })
        };
        let name = self.vector_type(ty);
        match list(element) {
            Some(list) => format!("(({name}){{{list}}})"),
            None => format!(
                "(({name})({}){{{}}})",
                self.unsigned_type(ty),
                list(element.bits_type().into()).unwrap_or_default()
            ),
        }
    }

    /// The signed integers `x`, of the width of `from`, in that of `to`.
    fn resized(&mut self, x: String, from: Type, to: Type) -> String {
        let to = to.with_element(self.lanes_for(to).bits_type().signed());
        if self.bytes_of(from) == self.bytes_of(to) {
            x
        } else {
            format!("__builtin_convertvector({x}, {})", self.vector_type(to))
        }
    }

    /// The comparison `id` again, if its own lanes are as narrow as those of `ty` and a mask's are wider.
    /// gcc is slow to widen a mask and to narrow it.
    fn narrow_mask(&mut self, id: NodeId, ty: Type) -> Option<String> {
        let node = &self.kernel[id];
        let compared = self.kernel[*node.operands().first()?].ty();
        let is_narrow = self.bytes_of(compared) == self.bytes_of(ty)
            && self.bytes_of(ty) < self.bytes_of(node.ty());
        // The operands of one that was declared ahead may be out of scope.
        (node.op().is_comparison() && is_narrow && !self.declared.contains(&id)).then_some(())?;
        self.out.push(format!("(void){};", self.name(id)));
        let operands: Vec<String> = node.operands().iter().map(|&it| self.whole(it)).collect();
        Some(format!("({})", applied(symbol(node.op())?, &operands)))
    }

    /// Whether `ty` is just one register of the target, which inline assembly can then name.
    pub fn is_register(&self, ty: Type) -> bool {
        (16..=register_bytes(self.platform)).contains(&self.bytes_of(ty))
    }

    /// The vector `x`, unknown to the compiler.
    fn vector_barrier(&mut self, ty: Type, x: &str) -> String {
        let (vector, barrier) = (self.vector_type(ty), self.helpers.barrier_macro());
        let has_no_unit =
            ty.element() == F64.into() && self.platform.has_bug(Bug::NoF64VectorRegister);
        let (carrier, place) = match self.bytes_of(ty) {
            8 => ("double".into(), "SB_FLOAT_REGISTER"),
            _ if !self.is_register(ty) => (vector.clone(), "\"+m\""),
            _ if has_no_unit => (self.unsigned_type(ty), "SB_VECTOR_REGISTER"),
            _ => (vector.clone(), "SB_VECTOR_REGISTER"),
        };
        let definition = match carrier == vector {
            true => format!("{barrier}({vector}, {place}, x)"),
            false => format!(
                "__extension__({{ \\\n    union {{ {vector} own; {carrier} other; }} sb_two = {{(x)}}; \\\n    \
                sb_two.other = {barrier}({carrier}, {place}, sb_two.other); \\\n    sb_two.own; }})"
            ),
        };
        let name = format!("SB_BARRIER_{ty}");
        format!("{}({x})", self.helpers.define(&name, || format!("#define {name}(x) {definition}")))
    }

    /// The expression for the whole of a vector `node`, if there is a better one than a loop.
    pub fn vector(&mut self, id: NodeId) -> Option<String> {
        let (node, kernel) = (&self.kernel[id], self.kernel);
        let (op, ty, from) = (node.op(), node.ty(), kernel[*node.operands().first()?].ty());
        if op.is_math() {
            return None;
        }
        let name = self.vector_type(ty);
        let operands: Vec<String> = node.operands().iter().map(|&id| self.whole(id)).collect();
        if let Some(product) = self.half_product(node) {
            return Some(format!("{product}({})", operands.join(", ")));
        }
        let a = operands[0].clone();
        Some(match op {
            Op::Select if !from.is_vector() => format!("{a} ? {} : {}", operands[1], operands[2]),
            Op::Select => {
                let mask = self
                    .narrow_mask(node.operands()[0], ty)
                    .unwrap_or_else(|| self.resized(a, from, ty));
                self.select(ty, &format!("{mask}, {}, {}", operands[1], operands[2]))
            }
            Op::Call => {
                let symbol = self.subroutines.symbol(node, self.definition.role, true)?;
                let call = operands[..node.callee()?.kernel().params().len()].join(", ");
                let mask = self.resized(operands[2].clone(), kernel[node.operands()[2]].ty(), ty);
                let bits = self.unsigned_type(ty);
                format!("({name})(({bits}){mask} & ({bits}){symbol}({call}))")
            }
            Op::FirstLanes => self.first_lanes(ty, &a),
            Op::Series => {
                let (words, lanes) = (ty.with_element(ty.element().bits_type()), ty.lanes_at(1));
                let (unsigned, word, numbers) =
                    (self.vector_type(words), type_name(words.element()), self.lane_numbers(words));
                let [base, step] = [&a, &operands[1]]
                    .map(|it| format!("({unsigned}){{SB_{lanes}(({word}){it})}}"));
                format!("({name})({base} + {numbers} * {step})")
            }
            Op::Cast if is_half_cast(node) => return self.half_cast(from, ty, &a),
            Op::Splat => format!(
                "({name}){{SB_{}(({}){}{a})}}",
                ty.lanes_at(1),
                type_name(self.lanes_for(ty)),
                if from.element() == BOOL { "-" } else { "" }
            ),
            Op::Cast if is_real(from.element()) && is_real(ty.element()) => {
                format!("{}({a})", self.float_cast(from, ty))
            }
            Op::Cast => format!(
                "__builtin_convertvector({}{a}, {name})",
                if from.element() == BOOL { "-" } else { "" }
            ),
            Op::Bitcast if !from.is_vector() => return None,
            Op::Lookup if self.is_permute(node) => self.permute(node, &a),
            Op::Bitcast if is_barrier(node) => self.vector_barrier(ty, &a),
            Op::Bitcast if name == self.vector_type(from) => a,
            Op::Bitcast => format!("({name}){a}"),
            Op::Insert if kernel[node.operands()[1]].ty().is_vector() => {
                let counts = [ty.lanes_at(1), kernel[node.operands()[1]].ty().lanes_at(1)];
                let (part, lanes) = (&operands[1], 0..counts[0]);
                let sources = lanes.clone().filter_map(|lane| node.lane_source(lane, &counts, 1));
                format!(
                    "__builtin_shufflevector({a}, __builtin_shufflevector({part}, {part}, {}), {})",
                    joined(lanes.map(|lane| lane % counts[1])),
                    joined(sources.map(|(operand, lane)| operand * counts[0] + lane))
                )
            }
            Op::Extract
            | Op::InterleaveLo
            | Op::InterleaveHi
            | Op::ExtractEven
            | Op::ExtractOdd
            | Op::Reverse
            | Op::Shuffle => {
                let count = from.lanes_at(1);
                let sources =
                    (0..ty.lanes_at(1)).filter_map(|lane| node.lane_source(lane, &[count; 2], 1));
                format!(
                    "__builtin_shufflevector({a}, {}, {})",
                    operands.last()?,
                    joined(sources.map(|(operand, lane)| operand * count + lane))
                )
            }
            Op::Fma | Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => {
                format!("{}({})", self.vector_math(op, ty), operands.join(", "))
            }
            _ if op.is_comparison() => {
                // Comparing bytes gives plain `char`s, which some machines would widen without a sign.
                let signed =
                    self.vector_type(from.with_element(self.lanes_for(from).bits_type().signed()));
                self.resized(format!("({signed})({})", applied(symbol(op)?, &operands)), from, ty)
            }
            _ if wraps(op) && ty.element().int().is_some_and(ScalarIntMode::is_signed) => {
                let unsigned = self.unsigned_type(ty);
                format!(
                    "({name})({})",
                    applied(
                        symbol(op)?,
                        &operands
                            .iter()
                            .map(|operand| format!("({unsigned}){operand}"))
                            .collect::<Vec<_>>()
                    )
                )
            }
            _ => applied(symbol(op)?, &operands),
        })
    }
}
