//! Float arithmetic that a machine lacks, or has only in another denormal mode.
//!
//! Such an operation is its IEEE form between two software flushes. The IEEE form in turn is built so
//! that the machine's own mode cannot touch it.

use std::collections::{HashMap, HashSet};

use samebits_fpenv::{Denormal, DenormalMode, DenormalModes, Overflow, Tininess};
use samebits_graph::{Attr, Attributes, Expr, Graph, Kernel, Node, NodeId, Op, OpSet, Subroutine};
use samebits_types::{F16, F32, F64, ScalarFloatMode, ScalarMode, Type};

use crate::fields::Fields;
use crate::flush::{Side, flush};
use crate::quotient::{COARSEST_ESTIMATE, Divider, slow_division};
use crate::soft::Direction;
use crate::{Error, Machine, lacking_type, soft, tininess};

struct Legalizer<'a> {
    ops: &'a dyn Fn(ScalarMode) -> OpSet,
    wanted: Attributes,
    hardware: DenormalModes,
    /// Whether the hardware flushes some results that round up to a normal number.
    flushes_early: bool,
    has_half_casts: bool,
    reciprocal_error: &'a dyn Fn(ScalarFloatMode) -> Option<f64>,
    /// The values that a static mode has flushed, which are never subnormal.
    flushed: HashSet<NodeId>,
}

pub(crate) fn legalize(kernel: &Kernel, machine: Machine<'_>) -> Result<Kernel, Error> {
    let Machine { ops, modes: hardware, tininess, has_half_casts, reciprocal_error } = machine;
    let wanted = kernel.attributes();
    let flushes_early = tininess != Tininess::Subnormal && !wanted.is_strict();
    let has_half_casts = has_half_casts && hardware == DenormalMode::IEEE.into();
    let mut legalizer = Legalizer {
        ops,
        wanted,
        hardware,
        flushes_early,
        has_half_casts,
        reciprocal_error,
        flushed: HashSet::new(),
    };
    let mut callees: HashMap<Subroutine, Subroutine> = HashMap::new();
    kernel.map_nodes(kernel.attributes().with_denormals(hardware), |graph, node, operands| {
        let Some(callee) = node.callee() else { return legalizer.node(graph, node, operands) };
        if callee.is_integral() && !crate::legal::lacks_any(callee, ops) {
            return Ok(graph.try_copy(node, operands)?);
        }
        if !callees.contains_key(callee) {
            // An estimate is a math op, which a subroutine cannot have.
            let plain = Machine { reciprocal_error: &|_| None, ..machine };
            let legal = Subroutine::new(legalize(callee.kernel(), plain)?)?;
            callees.insert(callee.clone(), legal);
        }
        Ok(graph.try_node(Op::Call, node.ty(), operands, Attr::Callee(callees[callee].clone()))?)
    })
}

fn is_narrow(format: ScalarFloatMode) -> bool {
    format.size() < 4
}

impl Legalizer<'_> {
    fn node<'g>(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        let (op, modes) = (node.op(), self.wanted.denormals());
        let formats = [node.operand_element(), node.ty().element()].map(ScalarMode::float);
        // A subnormal gives the integer 0 in every mode, and no integer gives a subnormal.
        let ignores_mode = formats.contains(&None)
            && matches!(op, Op::Cast | Op::CastSat)
            && !self.wanted.is_strict();
        let has_mode = ignores_mode
            || formats.iter().flatten().all(|&format| modes.of(format) == self.hardware.of(format));
        if !node.is_float_arithmetic() || (has_mode && lacking_type(node, self.ops).is_none()) {
            return self.native(graph.try_copy(node, operands)?);
        }
        if has_mode && op == Op::Canonicalize && self.has(Op::Mul, node.ty().element()) {
            return Ok(operands[0] * 1.0);
        }
        if has_mode && op == Op::Ne && self.has(Op::Eq, node.operand_element()) {
            return Ok(!operands[0].equals(operands[1]));
        }
        if self.wanted.is_strict() {
            let mode = formats[0].or(formats[1]).map(|format| modes.of(format)).unwrap_or_default();
            return Err(Error::Strict { op, ty: operands[0].ty(), mode });
        }
        if ignores_mode {
            return self.ieee(op, node.ty(), operands);
        }
        let read = self.read(operands)?;
        let exact = match op {
            Op::CastRounded | Op::CastStochastic => self.directed(node, &read)?,
            _ => self.ieee(op, node.ty(), &read)?,
        };
        let flushed = self.flush(exact, Side::Output)?;
        Ok(self.hastened(op, operands, flushed))
    }

    /// `slow`, or if that is a division in software, one that mostly does without it.
    fn hastened<'g>(&self, op: Op, operands: &[Expr<'g>], slow: Expr<'g>) -> Expr<'g> {
        let divider = |format: ScalarFloatMode| {
            let estimate = (self.reciprocal_error)(format).filter(|&it| it <= COARSEST_ESTIMATE);
            let is_slow = !is_narrow(format) && !self.has(op, format) && !self.has(op, F64);
            Divider::new(format, (self.ops)(format.into()), estimate).filter(|_| is_slow)
        };
        let divider = slow.element().float().filter(|_| op == Op::Div).and_then(divider);
        divider.map_or(slow, |it| it.quotient(operands[0], operands[1], slow))
    }

    /// A cast that states its direction or takes a random number, with no flushing at all.
    fn directed<'g>(&self, node: &Node, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let direction = Direction { rounding: node.rounding(0), random: operands.get(1).copied() };
        Ok(match (Fields::of(operands[0]), node.ty().element()) {
            (_, ScalarMode::Float(to)) => direction.to_float(operands[0], to, node.overflow()),
            (Some(x), ScalarMode::Int(to)) => {
                direction.to_integer(x, self.ieee(Op::Cast, node.ty(), &[x.value])?, to)
            }
            _ => unreachable!("it takes or gives a float"),
        })
    }

    /// A node that the machine has, in the mode that is wanted.
    fn native<'g>(&mut self, x: Expr<'g>) -> Result<Expr<'g>, Error> {
        let is_at_risk = |_: &Fields<'_>| self.flushes_early && tininess::may_round_up_to_normal(x);
        let Some(result) = Fields::of(x).filter(is_at_risk) else { return Ok(x) };
        let read = self.read(&x.operands())?.into_iter().filter_map(Fields::of);
        Ok(tininess::corrected(result, &read.collect::<Vec<_>>()))
    }

    fn read<'g>(&mut self, operands: &[Expr<'g>]) -> Result<Vec<Expr<'g>>, Error> {
        let unpadded = |x: Expr<'g>| Fields::of(x).map_or(x, Fields::without_padding);
        operands.iter().map(|&operand| self.flush(unpadded(operand), Side::Input)).collect()
    }

    fn flush<'g>(&mut self, value: Expr<'g>, side: Side) -> Result<Expr<'g>, Error> {
        let Some(x) = Fields::of(value).filter(|_| !self.flushed.contains(&value.id())) else {
            return Ok(value);
        };
        let mode = self.wanted.denormals().of(x.format);
        let mode = if side == Side::Input { mode.input } else { mode.output };
        let flushed =
            flush(x, mode, side, if self.has(Op::Mul, x.format) { x.format } else { F32 })?;
        self.flushed.extend(
            matches!(mode, Denormal::PreserveSign | Denormal::PositiveZero).then_some(flushed.id()),
        );
        Ok(flushed)
    }

    fn has(&self, op: Op, element: impl Into<ScalarMode>) -> bool {
        (self.ops)(element.into()).has(op)
    }

    /// `op` with no flushing at all.
    fn ieee<'g>(&self, op: Op, ty: Type, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let (a, to) = (operands[0], ty.element());
        let native = a.graph().try_node(op, ty, operands, Attr::None)?;
        let is_native = lacking_type(&native.node(), self.ops).is_none();
        let flushes = |element: ScalarMode| {
            element.float().is_some_and(|format| self.hardware.of(format) != DenormalMode::IEEE)
        };
        let may_flush = (flushes(a.element()) || flushes(to))
            && (op.is_comparison() || (a.element().float().is_some() && to.float().is_some()));
        let floats: Vec<Fields<'g>> =
            operands.iter().filter_map(|&operand| Fields::of(operand)).collect();
        if is_native && !may_flush {
            return Ok(native);
        }
        let software = match op {
            Op::Cast | Op::CastSat => self.cast(op, to, a)?,
            Op::Canonicalize => return Ok(floats[0].with_one_nan()),
            Op::Min | Op::Max | Op::Minimum | Op::Maximum => {
                return Ok(soft::pick(op, floats[0], floats[1]));
            }
            _ if op.is_comparison() => return Ok(soft::compare(op, floats[0], floats[1])),
            // The machine's own instruction flushes as it will.
            _ if op.is_math() => return Ok(native),
            _ if floats[0].format.is_microscaling() => return self.through_f32(op, &floats),
            _ if op != Op::Fma && is_narrow(floats[0].format) && self.has(Op::Add, F32) => {
                return self.through_f32(op, &floats);
            }
            Op::Div | Op::Sqrt if !is_native && to == F32.into() && self.has(op, F64) => {
                return self.through_f64(op, operands);
            }
            // It is rare where the machine can multiply, so one copy serves the whole kernel.
            Op::Div if !is_native && self.has(Op::Call, to) && self.has(Op::Mul, to) => {
                return Ok(slow_division(floats[0].format)?.call(operands, None)?);
            }
            Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => {
                return Ok(soft::to_integral(op, floats[0]));
            }
            _ => soft::arithmetic(op, &floats),
        };
        let Some(result) = Fields::of(native).filter(|_| is_native) else { return Ok(software) };
        // The instruction is right unless it met a subnormal, or may have made one.
        let is_tiny = result.magnitude().le(result.format.min_normal());
        Ok(floats
            .iter()
            .fold(is_tiny, |any, operand| any | operand.is_subnormal())
            .select_rare(software, native))
    }

    /// A narrow float as the same f32.
    fn widened<'g>(&self, x: Fields<'g>) -> Expr<'g> {
        match x.format {
            F16 if self.has_half_casts => x.value.cast(F32),
            _ if self.has(Op::Mul, F32) => x.widened(),
            _ => soft::convert(x, F32, Overflow::Plain),
        }
    }

    /// `x` in the format `to`, with the one NaN.
    fn converted<'g>(&self, x: Fields<'g>, to: ScalarFloatMode, overflow: Overflow) -> Expr<'g> {
        match self.has_half_casts && (x.format, to, overflow) == (F32, F16, Overflow::Plain) {
            true => Fields { value: x.value.cast(F16), format: F16 }.with_one_nan(),
            false => soft::convert(x, to, overflow),
        }
    }

    /// An f32 has more than twice the precision, so rounding twice does no harm.
    fn through_f32<'g>(&self, op: Op, operands: &[Fields<'g>]) -> Result<Expr<'g>, Error> {
        let (format, wide): (_, Vec<Expr<'g>>) =
            (operands[0].format, operands.iter().map(|&operand| self.widened(operand)).collect());
        // Only bf16 and a scale come near the subnormals of f32.
        let apply = |op, wide: &[Expr<'g>]| match format.min_exponent() > F32.min_exponent()
            && self.has(op, F32)
        {
            true => Ok(wide[0].graph().try_apply(op, wide)?),
            false => self.ieee(op, wide[0].ty(), wide).map(|slow| self.hastened(op, wide, slow)),
        };
        let value = match op {
            // Only an MX format comes here with this, and its product is exact or of no account.
            Op::Fma => apply(Op::Add, &[apply(Op::Mul, &wide[..2])?, wide[2]])?,
            // What underflows must still be positive, to become the least scale.
            Op::Mul | Op::Div if format.is_scale() => {
                (apply(op, &wide)?.to_bits() | 1).bitcast(F32)
            }
            _ => apply(op, &wide)?,
        };
        Ok(self.converted(Fields { value, format: F32 }, format, Overflow::Plain))
    }

    fn through_f64<'g>(&self, op: Op, operands: &[Expr<'g>]) -> Result<Expr<'g>, Error> {
        let (narrow, wide) = (operands[0].ty(), operands[0].ty().with_element(F64));
        let operands: Vec<Expr<'g>> = operands
            .iter()
            .map(|&operand| self.ieee(Op::Cast, wide, &[operand]))
            .collect::<Result<_, _>>()?;
        self.ieee(Op::Cast, narrow, &[operands[0].graph().try_apply(op, &operands)?])
    }

    /// A cast that does not use the machine's instruction for it.
    fn cast<'g>(&self, op: Op, to: ScalarMode, a: Expr<'g>) -> Result<Expr<'g>, Error> {
        let overflow = if op == Op::CastSat { Overflow::Saturate } else { Overflow::Plain };
        let ty = a.ty().with_element(to);
        Ok(match (Fields::of(a), to.float()) {
            (Some(x), _) if is_narrow(x.format) && self.has(Op::Add, F32) => {
                let wide = Fields { value: self.widened(x), format: F32 };
                match to.float() {
                    Some(F32) if op == Op::Cast && wide.value.op() == Op::Cast => wide.value,
                    Some(F32) if op == Op::Cast => wide.with_one_nan(),
                    Some(to) if is_narrow(to) => self.converted(wide, to, overflow),
                    _ => self.ieee(op, ty, &[wide.value])?,
                }
            }
            (Some(x), Some(to)) if x.format == to && op == Op::Cast => x.with_one_nan(),
            (Some(x), Some(to)) => self.converted(x, to, overflow),
            (Some(_), None) => a.cast(to),
            (None, Some(to)) if !is_narrow(to) && self.has(Op::Cast, to) => a.cast(to),
            (None, Some(to)) => soft::from_integer(a, to, overflow),
            (None, None) => unreachable!("float arithmetic has a float"),
        })
    }
}
