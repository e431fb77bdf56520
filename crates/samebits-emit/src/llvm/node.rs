//! Constants and lanewise ops.

use samebits_graph::Lanewise::*;
use samebits_graph::{Node, NodeId, Op, View};
use samebits_types::{BOOL, F16, F32, F64, Poly, ScalarMode, Type};

use super::body::{Body, Value};
use super::machine::element_type;
use crate::lines::joined;
use crate::prepare::barrier::is_barrier;
use crate::prepare::definition::Role;
use crate::prepare::guard::may_raise;
use crate::prepare::software::needs_routine;

pub(super) fn literal(element: ScalarMode, bits: u64) -> String {
    match element {
        ScalarMode::Bool => (bits != 0).to_string(),
        // Every version reads a float's bits this way, NaN payloads included.
        ScalarMode::Float(F32 | F64) => {
            format!("bitcast (i{} u0x{bits:X} to {})", element.bit_size(), element_type(element))
        }
        _ => element.bits_type().signed().value_of(bits).to_string(),
    }
}

pub(super) fn list(element: ScalarMode, lanes: impl IntoIterator<Item = u64>) -> String {
    joined(
        lanes
            .into_iter()
            .map(|bits| format!("{} {}", element_type(element), literal(element, bits))),
    )
}

impl Body<'_> {
    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        Value::new(
            self.ty(ty),
            match ty.is_vector() {
                true if bits == 0 => "zeroinitializer".into(),
                true => format!("splat ({})", list(ty.element(), [bits])),
                false if ty.element().pointer().is_some() => "null".into(),
                false => literal(ty.element(), bits),
            },
        )
    }

    /// The value of a polynomial, as an `i64`.
    pub fn poly(&mut self, poly: Poly) -> Value {
        let [constant, slope] = poly.coefficients();
        if slope == 0 {
            return Value::new("i64", constant);
        }
        let vscale = self.call("i64", "vscale", &["i64"], &[]);
        let vscale = self.binary("lshr", &vscale, self.machine.vscale_unit.ilog2());
        let scaled = self.binary("mul", &vscale, slope);
        self.binary("add", &scaled, constant - slope)
    }

    /// Gives a value to the constants and the slots.
    pub fn leaves(&mut self) {
        let frame = self.frame.clone();
        let base = (!frame.offsets().is_empty()).then(|| {
            let size = self.poly(frame.size());
            self.op("ptr", format!("alloca i8, {size}, align {}", frame.alignment()))
        });
        for (id, node) in self.kernel.nodes() {
            let value = match (node.op(), node.ty(), &base) {
                (Op::Const, ty, _) => self.constant(ty, node.constant().unwrap_or(0)),
                (Op::ConstVector, ty, _) => Value::new(
                    self.ty(ty),
                    format!(
                        "<{}>",
                        list(ty.element(), node.table().unwrap_or_default().iter().copied())
                    ),
                ),
                (Op::Vscale, ty, _) => {
                    let vscale = self.poly(Poly::new([1, 1]));
                    self.resize(vscale, false, ty)
                }
                (Op::Slot, _, Some(base)) => {
                    let offset = self.poly(frame.offsets()[node.index().unwrap_or(0)]);
                    self.op("ptr", format!("getelementptr i8, {base}, {offset}"))
                }
                _ => continue,
            };
            self.values.insert(id, value);
        }
    }

    pub fn convert(&mut self, opcode: &str, x: Value, ty: &str) -> Value {
        if x.ty == ty { x } else { self.op(ty, format!("{opcode} {x} to {ty}")) }
    }

    /// The integers `x` in the width of `ty`.
    pub fn resize(&mut self, x: Value, is_signed: bool, ty: Type) -> Value {
        let bits: u32 =
            x.ty.trim_end_matches('>')
                .rsplit('i')
                .next()
                .and_then(|digits| digits.parse().ok())
                .unwrap_or(0);
        let opcode = if bits > ty.element().precision() {
            "trunc"
        } else if is_signed {
            "sext"
        } else {
            "zext"
        };
        self.convert(opcode, x, &self.ty(ty))
    }

    /// `x`, written to memory and read back where the source says.
    fn pinned(&mut self, x: Value) -> Value {
        let memory = self.alloca(&x.ty);
        self.line(format!("store volatile {x}, {memory}"));
        self.op(&x.ty, format!("load volatile {}, {memory}", x.ty))
    }

    /// `x`, unknown to the compiler. Inline assembly hides more than a fence does, and a fence takes
    /// any shape of float.
    fn barrier(&mut self, ty: Type, x: Value, is_second: bool) -> Value {
        if let Some(register) = self.machine.register(ty) {
            let call = format!(
                "call {} asm \"\", \"={register},0\"({x}) nounwind willreturn memory(none)",
                x.ty
            );
            return self.op(&x.ty, call);
        }
        let floats = self.ty(ty.with_element(if ty.element().size() == 8 { F64 } else { F32 }));
        let float = self.convert("bitcast", x.clone(), &floats);
        // LLVM merges two fences in a row, so the second stands between negations.
        let negated = |this: &mut Self, x: Value| {
            if is_second { this.op(&floats, format!("fneg {x}")) } else { x }
        };
        let float = negated(self, float);
        let fenced = self.call(&floats, "arithmetic.fence", &[&floats], &[float]);
        let fenced = negated(self, fenced);
        self.convert("bitcast", fenced, &x.ty)
    }

    pub fn node(&mut self, id: NodeId) -> Value {
        let (node, is_software) = (&self.kernel[id], self.definition.role == Role::Software);
        let operands: Vec<Value> = node.operands().iter().map(|&id| self.get(id)).collect();
        if is_software && needs_routine(node) {
            let (ty, routine) = (self.ty(node.ty()), self.software.routine(self.kernel, node));
            self.op(&ty, format!("call {ty} @{routine}({})", joined(operands)))
        } else if is_barrier(node) && !is_software {
            self.barrier(
                node.ty(),
                operands[0].clone(),
                is_barrier(&self.kernel[node.operands()[0]]),
            )
        } else if self.kernel.attributes().is_strict() && may_raise(node) {
            let operands: Vec<Value> = operands.into_iter().map(|it| self.pinned(it)).collect();
            let value = self.lanewise(node, &operands);
            self.pinned(value)
        } else if node.is_lanewise() || node.op() == Op::Bitcast {
            self.lanewise(node, &operands)
        } else {
            self.across_lanes(node, &operands)
        }
    }

    fn lanewise(&mut self, node: &Node, operands: &[Value]) -> Value {
        if let Some(hook) = self.machine.platform.hook(node) {
            return self.hook(&hook, node.ty(), operands);
        }
        let (op, from, ty) = (node.op(), node.operand_element(), self.ty(node.ty()));
        let (a, b) = (operands[0].clone(), &operands[operands.len() - 1].name);
        let (is_float, is_signed) =
            (from.float().is_some(), from.int().is_some_and(|int| int.is_signed()));
        // A float has no signedness to choose by.
        let pick = |float: &'static str, signed, unsigned| {
            if is_float {
                float
            } else if is_signed {
                signed
            } else {
                unsigned
            }
        };
        let View::Lanewise(own) = op.view() else { unreachable!("lowering leaves no `{op}`") };
        let opcode = match own {
            Add => pick("fadd", "add", "add"),
            Sub => pick("fsub", "sub", "sub"),
            Mul => pick("fmul", "mul", "mul"),
            Div => pick("fdiv", "sdiv", "udiv"),
            Rem => pick("", "srem", "urem"),
            Shr => pick("", "ashr", "lshr"),
            And | Or | Xor | Shl => op.name(),
            Eq => pick("fcmp oeq", "icmp eq", "icmp eq"),
            Ne => pick("fcmp une", "icmp ne", "icmp ne"),
            Lt => pick("fcmp olt", "icmp slt", "icmp ult"),
            Le => pick("fcmp ole", "icmp sle", "icmp ule"),
            Neg if is_float => return self.op(&ty, format!("fneg {a}")),
            Neg => return self.binary("sub", &self.constant(node.ty(), 0), b),
            Not => return self.binary("xor", &a, self.constant(node.ty(), from.mask()).name),
            Select => return self.op(&ty, format!("select {}", joined(operands))),
            Bitcast if node.is_lanewise() => return self.convert("bitcast", a, &ty),
            Bitcast => {
                let stored = self.in_lowered_order(self.kernel[node.operands()[0]].ty(), a);
                let loaded = self.convert("bitcast", stored, &ty);
                return self.in_lowered_order(node.ty(), loaded);
            }
            Cast => return self.cast(from, a, node.ty()),
            Lookup => return self.lookup(node, a),
            Call => return self.subroutine(node, operands),
            Abs if is_signed => {
                return self.call(&ty, "abs", &[&ty], &[a, self.constant(BOOL.into(), 0)]);
            }
            Abs if !is_float => return a,
            Bswap if from.size() == 1 => return a,
            Bswap => {
                let short = self.short_swap(node.ty(), &a);
                return short.unwrap_or_else(|| self.call(&ty, "bswap", &[&ty], operands));
            }
            Abs => return self.call(&ty, "fabs", &[&ty], operands),
            Min => return self.call(&ty, pick("", "smin", "umin"), &[&ty], operands),
            Max => return self.call(&ty, pick("", "smax", "umax"), &[&ty], operands),
            CopySign | Fma | Sqrt | Floor | Ceil | Trunc | Rint => {
                return self.call(&ty, op.name(), &[&ty], operands);
            }
            Minimum | Maximum | Canonicalize | XPow | PowInt | CastSat | RcpEstimate
            | RsqrtEstimate | CastRounded | CastStochastic | ToWord | FromWord => {
                unreachable!("lowering for a compiler leaves no `{op}`")
            }
        };
        self.op(&ty, format!("{opcode} {a}, {b}"))
    }

    fn cast(&mut self, from: ScalarMode, x: Value, ty: Type) -> Value {
        let (to, is_signed) =
            (ty.element(), |it: ScalarMode| it.int().is_some_and(|int| int.is_signed()));
        // An f16 is otherwise only its bits.
        let halves = self.ty(ty.with_element(F16)).replace("i16", "half");
        let opcode = match (from.float(), to.float()) {
            (Some(F16), _) => {
                let x = self.convert("bitcast", x, &halves);
                return self.convert("fpext", x, &self.ty(ty));
            }
            (_, Some(F16)) => {
                let x = self.convert("fptrunc", x, &halves);
                return self.convert("bitcast", x, &self.ty(ty));
            }
            (None, None) => return self.resize(x, is_signed(from), ty),
            (None, Some(_)) if is_signed(from) => "sitofp",
            (None, Some(_)) => "uitofp",
            (Some(_), None) if is_signed(to) => "fptosi",
            (Some(_), None) => "fptoui",
            (Some(_), Some(_)) if to.size() > from.size() => "fpext",
            (Some(_), Some(_)) => "fptrunc",
        };
        self.convert(opcode, x, &self.ty(ty))
    }
}
