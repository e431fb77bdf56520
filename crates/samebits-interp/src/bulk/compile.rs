//! From a kernel's nodes to instructions.

use std::collections::HashMap;

use samebits_fpenv::FpEnv;
use samebits_graph::{Attr, CrossLane, Kernel, Lanewise, Node, NodeId, Op, Param, View};
use samebits_types::{BOOL, ByteOrder, ScalarMode, U32, U64};
use smallvec::SmallVec;

use super::fuse::{self, Fusion};
use super::routine::{NanBits, Routine, Width, Word, routine, with_word};
use super::tape::{Recorder, Reg, Tape};
use crate::{Error, Machine, math};

/// One register for each lane of a value.
pub(super) type Lanes = SmallVec<[Reg; 1]>;

pub(super) struct Compiler<'a> {
    pub kernel: &'a Kernel,
    pub machine: &'a Machine,
    pub env: FpEnv,
    pub tape: Recorder,
    pub values: Vec<Lanes>,
    /// What a float register becomes through its format's input mode. It only holds what is sure to
    /// have run, so each stretch that may be skipped has a layer of its own.
    pub flushed: Vec<HashMap<(Reg, ScalarMode), Reg>>,
    pub fusions: Vec<Fusion>,
    order: ByteOrder,
}

/// About what one lane of one node costs in instructions and registers.
const BYTES_PER_LANE: u128 = 256;

pub(super) fn compile(kernel: &Kernel, machine: &Machine) -> Result<Tape, Error> {
    let order = machine.admit(kernel)?;
    let inlined =
        kernel.clone().inline_subroutines(|call| call.callee().is_some_and(|it| !it.has_loop()));
    let kernel = inlined.as_ref().unwrap_or(kernel);
    let lanes: u128 =
        kernel.nodes().map(|(_, node)| node.ty().lanes_at(machine.vscale) as u128).sum();
    machine.check_memory("the kernel's registers", lanes * BYTES_PER_LANE)?;

    let (env, tape) = (machine.environment(kernel), Recorder::default());
    let fusions = fuse::plan(kernel, &env);
    let mut compiler = Compiler {
        kernel,
        machine,
        fusions,
        env,
        tape,
        values: Vec::new(),
        flushed: vec![HashMap::new()],
        order,
    };
    let mut inputs: Vec<Vec<Reg>> = Vec::new();
    for (_, node) in kernel.nodes() {
        let (width, lanes) =
            (Width::of(node.ty().element()), 0..node.ty().lanes_at(machine.vscale));
        let value = if let Some(param) = kernel.params().get(compiler.values.len()) {
            inputs.push(lanes.map(|_| compiler.tape.register(width)).collect());
            inputs[inputs.len() - 1].iter().map(|&raw| compiler.argument(param, raw)).collect()
        } else {
            let constants = lanes.map_while(|lane| node.constant_lane(lane, machine.vscale));
            constants.map(|bits| compiler.tape.constant(width, bits)).collect()
        };
        compiler.values.push(value);
    }
    let mut outputs = compiler.body();
    for reg in outputs.iter_mut().flatten() {
        compiler.tape.settle(*reg);
        if compiler.tape.constant_bits(*reg).is_some() {
            *reg = compiler.tape.variable(*reg);
        }
    }
    Ok(compiler.tape.finish(&inputs, &outputs))
}

impl Compiler<'_> {
    pub fn constant(&mut self, element: impl Into<ScalarMode>, bits: u64) -> Reg {
        self.tape.constant(Width::of(element.into()), bits)
    }

    /// Drops stray high bits of an argument, and checks its bounds.
    fn argument(&mut self, param: &Param, raw: Reg) -> Reg {
        let element = param.ty().element();
        let value = match element.precision() {
            1 => self.tape.emit(routine!(|a: u32| u32::from(a != 0)), &[raw]),
            8 | 16 => self.int_cast(U32, element.bits_type(), raw),
            _ => raw,
        };
        if let Some(bounds) = param.bounds() {
            let [low, high] =
                [bounds.low(), bounds.high()].map(|bits| self.constant(element, bits));
            let [above, below] = [[low, value], [value, high]].map(|pair| match element {
                ScalarMode::Float(format) => self.compare_unflushed(Op::Le, format, pair),
                _ => self.integer(Op::Le, element, &pair),
            });
            let outside = self.tape.emit(routine!(|a: u32, b: u32| (a & b) ^ 1), &[above, below]);
            self.tape.refuse_if_any(outside, self.values.len());
        }
        value
    }

    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        let select =
            with_word!(a.width, W => routine!(|c: u32, a: W, b: W| if c != 0 { a } else { b }));
        self.tape.emit(select.with_nan_bits(NanBits::Passes), &[condition, a, b])
    }

    /// `op` over all of `lanes`.
    pub fn reduce(&mut self, op: Op, element: ScalarMode, lanes: &[Reg]) -> Reg {
        lanes[1..].iter().fold(lanes[0], |all, &lane| self.integer(op, element, &[all, lane]))
    }

    pub fn node(&mut self, id: NodeId) {
        use CrossLane::*;
        if self.fused(id) {
            return;
        }
        let (node, vscale) = (&self.kernel[id], self.machine.vscale);
        let operands: SmallVec<[Lanes; 3]> =
            node.operands().iter().map(|id| self.values[id.index()].clone()).collect();
        let (a, element, lanes) =
            (&operands[0], node.ty().element(), 0..node.ty().lanes_at(vscale));
        self.values[id.index()] = match node.op().view() {
            View::Leaf(_) => unreachable!("a leaf has its registers from the start"),
            View::Lanewise(_) if !node.is_lanewise() => self.regroup(node, a),
            View::Lanewise(_) | View::Math(_) => {
                let at = |lane: usize| {
                    operands
                        .iter()
                        .map(|lanes| lanes[lane.min(lanes.len() - 1)])
                        .collect::<SmallVec<[Reg; 3]>>()
                };
                lanes.map(|lane| self.lane(node, &at(lane))).collect()
            }
            View::CrossLane(Series) => {
                let next =
                    |&lane: &Reg| Some(self.integer(Op::Add, element, &[lane, operands[1][0]]));
                std::iter::successors(Some(a[0]), next).take(lanes.len()).collect()
            }
            View::CrossLane(FirstLanes) => {
                let indices: Vec<Reg> = lanes.map(|lane| self.constant(U64, lane as u64)).collect();
                indices
                    .into_iter()
                    .map(|index| self.integer(Op::Lt, U64.into(), &[index, a[0]]))
                    .collect()
            }
            View::CrossLane(Any) => [self.reduce(Op::Or, BOOL, a)].into(),
            View::CrossLane(All) => [self.reduce(Op::And, BOOL, a)].into(),
            View::CrossLane(Offset) | View::Array(_) | View::Reduction(_) => {
                unreachable!("a supported kernel has none")
            }
            View::CrossLane(
                Splat | InterleaveLo | InterleaveHi | ExtractEven | ExtractOdd | Reverse | Shuffle
                | Extract | Insert,
            ) => {
                let counts: Vec<usize> = operands.iter().map(|lanes| lanes.len()).collect();
                let source = |lane| {
                    node.lane_source(lane, &counts, vscale).expect("these ops only move lanes")
                };
                lanes.map(source).map(|(operand, lane)| operands[operand][lane]).collect()
            }
        };
    }

    fn lane(&mut self, node: &Node, operands: &[Reg]) -> Reg {
        use Lanewise::*;
        let element = node.operand_element();
        let View::Lanewise(op) = node.op().view() else { return self.math(node, operands) };
        match op {
            Bitcast => operands[0],
            Select => self.select(operands[0], operands[1], operands[2]),
            Cast | CastSat => self.cast(node, operands[0]),
            CastRounded | CastStochastic => self.rounded_cast(node, operands),
            ToWord | FromWord => {
                self.int_cast(element.bits_type(), node.ty().element().bits_type(), operands[0])
            }
            RcpEstimate | RsqrtEstimate => self.math(node, operands),
            Lookup => self.lookup(node, operands[0]),
            PowInt => {
                let one_lane = self.one_lane(node);
                let power = with_word!(operands[0].width, W => with_word!(operands[1].width, E => {
                    routine!(|a: W, b: E| W::wrap(one_lane([a.as_u64(), b.as_u64(), 0])))
                }));
                self.tape.emit(power, operands)
            }
            Call => self.call(node, operands),
            Div if element.int().is_some() => self.scalar(node, operands),
            Rem | XPow => self.scalar(node, operands),
            Add | Sub | Mul | Div | Neg | Abs | Min | Max | And | Or | Xor | Not | Shl | Shr
            | Bswap | Eq | Ne | Lt | Le | Fma | Sqrt | CopySign | Minimum | Maximum | Floor
            | Ceil | Trunc | Rint | Canonicalize => match element.float() {
                Some(format) => self.float(node, format, operands),
                None => self.integer(node.op(), element, operands),
            },
        }
    }

    /// What the reference engine does for one lane of a node whose operands have its type.
    pub fn one_lane(&self, node: &Node) -> impl Fn([u64; 3]) -> u64 + Clone + Send + Sync + use<> {
        let shared =
            std::sync::Arc::new((node.clone(), self.env.clone(), self.machine.math.clone()));
        move |operands| math::lane(shared.2.as_deref(), &shared.0, operands, &mut shared.1.clone())
    }

    /// A model that is slow to ask gets a block of lanes at once.
    fn math(&mut self, node: &Node, operands: &[Reg]) -> Reg {
        let (op, format) = (node.op(), node.ty().element().float().expect("math is on floats"));
        let Some(model) = self.machine.math.clone().filter(|it| it.prefers_batches(op, format))
        else {
            return self.scalar(node, operands);
        };
        let (env, every_lane) = (self.env.clone(), self.constant(BOOL, 1));
        let run = move |columns: [&[u64]; 2]| math::lanes(&*model, op, format, columns, &env);
        let routine = with_word!(operands[0].width, W => Routine::gathered::<W, W, W>(run));
        self.tape.emit(routine, &[operands[0], operands[operands.len() - 1], every_lane])
    }

    /// For the ops that no CPU has in vector form.
    fn scalar(&mut self, node: &Node, operands: &[Reg]) -> Reg {
        let one_lane = self.one_lane(node);
        let routine = with_word!(Width::of(node.ty().element()), W => {
            routine!(|a: W, b: W, c: W| W::wrap(one_lane([a, b, c].map(Word::as_u64))))
        });
        self.tape.emit(routine, &padded(operands))
    }

    /// A bitcast that splits or joins lanes.
    fn regroup(&mut self, node: &Node, lanes: &[Reg]) -> Lanes {
        let order = if let Attr::Order(order) = *node.attr() { order } else { self.order };
        let (from, to) = (node.operand_element().bits_type(), node.ty().element().bits_type());
        let (wide, part) = if from.size() > to.size() { (from, to) } else { (to, from) };
        let parts = wide.size() / part.size();
        let shift = |i: u32| {
            u64::from(part.bit_size() * if order == ByteOrder::Little { i } else { parts - 1 - i })
        };
        let shifts: Vec<Reg> = (0..parts).map(|i| self.constant(wide, shift(i))).collect();
        let mut result = Lanes::new();
        if from == wide {
            for (&lane, &shift) in
                lanes.iter().flat_map(|lane| shifts.iter().map(move |shift| (lane, shift)))
            {
                let shifted = self.integer(Op::Shr, wide.into(), &[lane, shift]);
                result.push(self.int_cast(wide, part, shifted));
            }
        } else {
            for group in lanes.chunks(shifts.len()) {
                let widened: Vec<Reg> =
                    group.iter().map(|&lane| self.int_cast(part, wide, lane)).collect();
                let placed: Vec<Reg> = widened
                    .iter()
                    .zip(&shifts)
                    .map(|(&lane, &shift)| self.integer(Op::Shl, wide.into(), &[lane, shift]))
                    .collect();
                result.push(self.reduce(Op::Or, wide.into(), &placed));
            }
        }
        result
    }
}

/// Three operands, for a routine that takes that many whatever its op.
pub(super) fn padded(operands: &[Reg]) -> [Reg; 3] {
    std::array::from_fn(|i| operands[i.min(operands.len() - 1)])
}
