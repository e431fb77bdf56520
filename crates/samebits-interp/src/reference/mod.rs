//! The reference engine: one call at a time, one lane at a time.

mod array;
mod memory;
mod nondeterminism;

use std::cell::LazyCell;
use std::convert::Infallible;
use std::ops::Range;

use samebits_fpenv::FpEnv;
use samebits_graph::CrossLane::*;
use samebits_graph::{
    Attr, Direction, Effect, Kernel, Loop, Node, NodeId, Op, Statement, Step, Subroutine, View,
};
use samebits_types::{ByteOrder, ScalarMode, Type, U64};

use crate::bulk::array::Accelerator;
use crate::lane::Lane;
use crate::regions::Plan;
use crate::{Argument, Error, Machine, Outcome, Value, math};
use array::Arrays;
use memory::{Memory, Place, from_bytes, to_bytes};

/// Runs a kernel with software floats, checks every access, and tracks which bits depend on a
/// machine's choice of NaN.
#[derive(Debug)]
pub struct Reference<'k> {
    kernel: &'k Kernel,
    machine: Machine,
    order: ByteOrder,
    steps: Vec<Step<'k>>,
    /// Node `i` has `lanes[starts[i]..starts[i + 1]]`. A pointer has two: its object and its offset.
    starts: Vec<usize>,
    /// The first is always zero, and stands for an operand that is not there.
    lanes: Vec<Lane>,
    /// For each lanewise node, where it reads each operand.
    sources: Vec<Option<[Source; 3]>>,
    plan: Plan,
    accelerator: Option<Accelerator>,
}

/// Lane `i` of an operand is at `start + i * step`. One `bool` can be the condition of many lanes.
#[derive(Clone, Copy, Debug, Default)]
struct Source {
    start: usize,
    step: usize,
}

impl<'k> Reference<'k> {
    /// Prepares `kernel` to run on `machine`.
    pub fn new(kernel: &'k Kernel, machine: &Machine) -> Result<Self, Error> {
        let order = machine.admit(kernel)?;
        let count = |ty: Type| {
            if ty.element().pointer().is_some() { 2 } else { ty.lanes_at(machine.vscale) }
        };
        let total: u128 = kernel.nodes().map(|(_, node)| count(node.ty()) as u128).sum();
        machine.check_memory("the kernel's values", total * size_of::<Lane>() as u128)?;

        let (mut starts, mut lanes) = (vec![1], Vec::with_capacity(1 + total as usize));
        lanes.push(Lane::default());
        for (_, node) in kernel.nodes() {
            let initial = |lane| match node.op() {
                Op::Slot if lane == 0 => node.index().map(|slot| slot as u64),
                _ => node.constant_lane(lane, machine.vscale),
            };
            lanes.extend((0..count(node.ty())).map(|lane| Lane::from(initial(lane).unwrap_or(0))));
            starts.push(lanes.len());
        }
        let source = |id: &NodeId| Source {
            start: starts[id.index()],
            step: kernel[*id].ty().is_vector().into(),
        };
        let sources = |node: &Node| {
            std::array::from_fn(|i| node.operands().get(i).map(source).unwrap_or_default())
        };
        let sources =
            kernel.nodes().map(|(_, node)| node.is_lanewise().then(|| sources(node))).collect();
        let steps = kernel.schedule();
        Ok(Self {
            kernel,
            machine: machine.clone(),
            order,
            plan: Plan::of(kernel, &steps),
            accelerator: None,
            steps,
            starts,
            lanes,
            sources,
        })
    }

    /// Has the bulk engine run its loops over arrays.
    pub(crate) fn accelerated(self) -> Result<Self, Error> {
        Ok(Self {
            accelerator: Some(Accelerator::new(self.kernel, &self.plan, &self.machine)?),
            ..self
        })
    }

    /// Runs the kernel once.
    pub fn call(&mut self, arguments: &[Argument]) -> Result<Outcome, Error> {
        let (kernel, machine) = (self.kernel, &self.machine);
        let lengths = Argument::lengths(kernel.params(), arguments, machine.vscale)?;
        let (accelerator, views) = (self.accelerator.as_mut(), Default::default());
        let has_flags = accelerator.is_none();
        let mut call = Call {
            kernel,
            machine,
            order: self.order,
            starts: &self.starts,
            sources: &self.sources,
            lanes: &mut self.lanes,
            memory: Memory::new(kernel, machine, self.order, arguments)?,
            env: machine.environment(kernel),
            arrays: Arrays { plan: &self.plan, accelerator, lengths, views },
            steps: 0,
            is_nondet: false,
        };
        let mut objects = kernel.slots().len() as u64..;
        for (id, node) in
            kernel.nodes().take(if call.arrays.lengths.is_empty() { 0 } else { usize::MAX })
        {
            if let Attr::Name(name) = node.attr() {
                call.set(id, &[(call.arrays.lengths[name] as u64).into()]);
            }
        }
        for ((id, node), argument) in kernel.nodes().zip(arguments) {
            match argument {
                Argument::Value(value) if node.ty().is_array() => {
                    call.arrays.bind(id, node.ty(), value)
                }
                Argument::Value(value) => {
                    call.lanes[call.starts[id.index()]..]
                        .iter_mut()
                        .zip(value.lanes())
                        .for_each(|(own, lane)| *own = lane);
                }
                Argument::Buffer(_) => {
                    call.set(id, &[objects.next().unwrap_or(0).into(), 0.into()])
                }
                &Argument::Alias { buffer, offset } => {
                    call.set(id, &[((kernel.slots().len() + buffer) as u64).into(), offset.into()])
                }
            }
        }
        let results = call.run(&self.steps);
        let results = machine.check_math().and(results)?.unwrap_or_default();
        let (buffers, trace) = call.memory.finish();
        let is_strict = kernel.attributes().is_strict();
        Ok(Outcome {
            results,
            buffers,
            raised: has_flags.then(|| call.env.raised()),
            trace,
            is_strict,
            is_nondet: call.is_nondet,
        })
    }
}

struct Call<'a> {
    kernel: &'a Kernel,
    machine: &'a Machine,
    order: ByteOrder,
    starts: &'a [usize],
    sources: &'a [Option<[Source; 3]>],
    lanes: &'a mut [Lane],
    memory: Memory<'a>,
    arrays: Arrays<'a>,
    env: FpEnv,
    steps: u64,
    is_nondet: bool,
}

/// The results, once a `return` has run.
type Returned = Option<Vec<Value>>;

impl Call<'_> {
    fn range(&self, id: NodeId) -> Range<usize> {
        self.starts[id.index()]..self.starts[id.index() + 1]
    }

    fn get(&self, id: NodeId) -> &[Lane] {
        &self.lanes[self.range(id)]
    }

    fn set(&mut self, id: NodeId, lanes: &[Lane]) {
        let range = self.range(id);
        self.lanes[range].copy_from_slice(lanes);
    }

    /// Reads every source before it writes any target.
    fn copy(&mut self, targets: &[NodeId], sources: &[NodeId]) {
        let values: Vec<Vec<Lane>> = sources.iter().map(|&id| self.get(id).to_vec()).collect();
        let arrays =
            targets.iter().zip(sources).filter(|(id, _)| self.kernel[**id].ty().is_array());
        let views = Vec::from_iter(arrays.map(|(&target, &source)| (target, self.view(source))));
        targets.iter().zip(values).for_each(|(&id, lanes)| self.set(id, &lanes));
        self.arrays.views.extend(views);
    }

    /// The bits of a value that decides what the call does next.
    fn steer(&mut self, id: NodeId, lane: usize) -> u64 {
        let Lane { bits, nondet } = self.get(id)[lane];
        self.is_nondet |= nondet != 0;
        bits
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps > self.machine.step_limit { Err(self.machine.out_of_steps()) } else { Ok(()) }
    }

    fn run(&mut self, steps: &[Step<'_>]) -> Result<Returned, Error> {
        for step in steps {
            let returned = match step {
                Step::Node(id) => {
                    self.compute(*id)?;
                    continue;
                }
                Step::Rare { steps, .. } => self.run(steps)?,
                Step::Statement { statement, blocks } => self.statement(statement, blocks)?,
            };
            if returned.is_some() {
                return Ok(returned);
            }
        }
        Ok(None)
    }

    fn compute(&mut self, id: NodeId) -> Result<(), Error> {
        let (node, range) = (&self.kernel[id], self.range(id));
        self.spend(range.len())?;
        if node.ty().is_array() || matches!(node.op().view(), View::Array(_) | View::Reduction(_)) {
            return self.compute_array(id);
        }
        self.compute_lanes(id);
        Ok(())
    }

    fn compute_lanes(&mut self, id: NodeId) {
        let (node, range) = (&self.kernel[id], self.range(id));
        let Some([a, b, c]) = &self.sources[id.index()] else {
            let lanes = self.across_lanes(node, range.len());
            return self.set(id, &lanes);
        };
        for lane in 0..range.len() {
            let read = |source: &Source| self.lanes[source.start + lane * source.step];
            let (a, b, c) = (read(a), read(b), read(c));
            self.lanes[range.start + lane] =
                self.lane(node, [a.bits, b.bits, c.bits], [a.nondet, b.nondet, c.nondet]);
        }
    }

    fn lane(&mut self, node: &Node, [a, b, c]: [u64; 3], nondet: [u64; 3]) -> Lane {
        if let Some(callee) = node.callee().filter(|_| c != 0 || nondet[2] != 0) {
            let arguments =
                [(a, nondet[0]), (b, nondet[1])].map(|(bits, nondet)| Lane { bits, nondet });
            let result = self.subroutine(callee, arguments);
            let unknown = if nondet[2] == 0 { result.nondet } else { node.ty().element().mask() };
            return Lane { bits: result.bits * c, nondet: unknown };
        } else if node.op() == Op::Call {
            return Lane::default();
        }
        let bits = math::lane(self.machine.math.as_deref(), node, [a, b, c], &mut self.env);
        let made_nan = node.ty().element().float().filter(|format| format.is_nan(bits));
        if made_nan.is_none() && nondet[0] | nondet[1] | nondet[2] == 0 {
            return bits.into();
        }
        let operands = std::array::from_fn(|i| Lane { bits: [a, b, c][i], nondet: nondet[i] });
        if self.kernel.attributes().is_strict() && node.is_float_arithmetic() {
            self.is_nondet |= nondeterminism::reads_unknown_number(node, operands);
        }
        Lane { bits, nondet: nondeterminism::of_result(node, operands, made_nan) }
    }

    #[inline(never)]
    fn subroutine(&mut self, callee: &Subroutine, arguments: [Lane; 2]) -> Lane {
        let Ok(result) = callee.run(arguments, &mut |node, operands| {
            let padded: [Lane; 3] =
                std::array::from_fn(|i| operands.get(i).copied().unwrap_or_default());
            self.steps += 1;
            Ok::<Lane, Infallible>(match node.constant() {
                Some(bits) => bits.into(),
                None => self.lane(node, padded.map(|it| it.bits), padded.map(|it| it.nondet)),
            })
        });
        result
    }

    /// The ops that are not lane by lane.
    #[inline(never)]
    fn across_lanes(&self, node: &Node, count: usize) -> Vec<Lane> {
        let operands: Vec<&[Lane]> = node.operands().iter().map(|&id| self.get(id)).collect();
        let (a, element) = (operands[0], node.ty().element());
        // An op that only moves lanes need not look at them all.
        let is_unknown =
            LazyCell::new(|| operands.iter().copied().flatten().any(|lane| lane.nondet != 0));
        let computed = |bits: u64| Lane {
            bits: bits & element.mask(),
            nondet: if *is_unknown { element.mask() } else { 0 },
        };
        match node.op().view() {
            View::Leaf(_) | View::Math(_) | View::Array(_) | View::Reduction(_) => {
                unreachable!("`{}` is computed elsewhere", node.op())
            }
            // A bitcast that changes the lanes.
            View::Lanewise(_) => {
                let order = if let Attr::Order(order) = *node.attr() { order } else { self.order };
                let bytes: Vec<_> = a
                    .iter()
                    .flat_map(|&lane| to_bytes(lane, node.operand_element(), order))
                    .collect();
                bytes
                    .chunks(element.size() as usize)
                    .map(|bytes| from_bytes(bytes, order))
                    .collect()
            }
            View::CrossLane(Offset) => {
                let int = self.kernel[node.operands()[1]].ty().element().int().unwrap_or(U64);
                vec![
                    a[0],
                    computed(a[1].bits.wrapping_add(int.value_of(operands[1][0].bits) as u64)),
                ]
            }
            View::CrossLane(Series) => (0..count as u64)
                .map(|i| computed(a[0].bits.wrapping_add(i.wrapping_mul(operands[1][0].bits))))
                .collect(),
            View::CrossLane(FirstLanes) => {
                (0..count as u64).map(|i| computed((i < a[0].bits).into())).collect()
            }
            View::CrossLane(Any) => vec![computed(a.iter().any(|lane| lane.bits != 0).into())],
            View::CrossLane(All) => vec![computed(a.iter().all(|lane| lane.bits != 0).into())],
            View::CrossLane(
                Splat | InterleaveLo | InterleaveHi | ExtractEven | ExtractOdd | Reverse | Shuffle
                | Extract | Insert,
            ) => {
                let counts: Vec<usize> = operands.iter().map(|lanes| lanes.len()).collect();
                let source = |lane| {
                    node.lane_source(lane, &counts, self.machine.vscale)
                        .expect("these ops only move lanes")
                };
                (0..count).map(source).map(|(operand, lane)| operands[operand][lane]).collect()
            }
        }
    }

    #[inline(never)]
    fn statement(
        &mut self,
        statement: &Statement,
        blocks: &[Vec<Step<'_>>],
    ) -> Result<Returned, Error> {
        match statement.effect() {
            Effect::Load(load) => {
                let place = self.place(Direction::Load, load.pointer, load.mask, load.result)?;
                let lanes =
                    self.memory.load(&place, &load.access).map_err(|error| error.of(statement))?;
                self.set(load.result, &lanes);
            }
            Effect::Store(store) => {
                let place = self.place(Direction::Store, store.pointer, store.mask, store.value)?;
                let lanes = &self.lanes[self.range(store.value)];
                self.memory
                    .store(&place, &store.access, lanes)
                    .map_err(|error| error.of(statement))?;
            }
            Effect::For(l) => {
                return self.for_loop(l, &blocks[0]).map_err(|error| error.in_loop(statement));
            }
            Effect::If(branch) => {
                let is_true = self.steer(branch.condition, 0) != 0;
                let (block, steps) = if is_true {
                    (&branch.then, &blocks[0])
                } else {
                    (&branch.otherwise, &blocks[1])
                };
                let returned = self.run(steps)?;
                self.copy(&branch.results, block.yields());
                return Ok(returned);
            }
            Effect::Return(values) => {
                let value = |&id: &NodeId| match self.kernel[id].ty() {
                    ty if ty.is_array() => self.array_value(id),
                    ty => Ok(Value::from_lanes(ty.element(), self.get(id))),
                };
                return values.iter().map(value).collect::<Result<_, _>>().map(Some);
            }
            // An anchor has done its work once the schedule has computed its node.
            Effect::Anchor(_) => {}
        }
        Ok(None)
    }

    fn for_loop(&mut self, l: &Loop, body: &[Step<'_>]) -> Result<Returned, Error> {
        let int = self.kernel[l.index].ty().element().int().unwrap_or(U64);
        let [mut index, end, step] =
            [l.start, l.end, l.step].map(|id| int.value_of(self.steer(id, 0)));
        let trips = if step > 0 && index < end { (end - index - 1) / step + 1 } else { 0 };
        let left = self.machine.step_limit.saturating_sub(self.steps);
        if crate::limit::must_run_out(l, body, trips as u128, left) {
            return Err(self.machine.out_of_steps());
        }
        self.copy(&l.carried, &l.initial);
        while step > 0 && index < end {
            self.spend(1 + l.carried.iter().map(|&id| self.range(id).len()).sum::<usize>())?;
            self.set(l.index, &[int.wrap(index).into()]);
            if let Some(results) = self.run(body)? {
                return Ok(Some(results));
            }
            self.copy(&l.carried, l.body.yields());
            index += step;
        }
        self.copy(&l.results, &l.carried);
        Ok(None)
    }

    fn place(
        &mut self,
        direction: Direction,
        pointer: NodeId,
        mask: Option<NodeId>,
        data: NodeId,
    ) -> Result<Place, Error> {
        let (element, count): (ScalarMode, usize) =
            (self.kernel[data].ty().element(), self.range(data).len());
        self.spend(count)?;
        let lanes =
            (0..count).map(|lane| mask.is_none_or(|mask| self.steer(mask, lane) != 0)).collect();
        Ok(Place {
            direction,
            object: self.steer(pointer, 0) as usize,
            offset: self.steer(pointer, 1) as i64,
            element,
            lanes,
        })
    }
}
