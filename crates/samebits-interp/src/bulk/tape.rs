//! The tape: recording instructions, giving their registers places, and running them.

use std::collections::{HashMap, HashSet};

use samebits_types::{F32, F64};
use smallvec::SmallVec;

use super::Simd;
use super::routine::{
    Bound, CHUNK, Frame, NanBits, Pass, Place, Routine, Width, routine, with_word,
};

/// The bytes of registers that a block aims at. The L1 cache need only hold those in use at a time.
const BLOCK_BYTES: usize = 48 << 10;
/// With fewer chunks than this, starting each instruction costs more than missing that cache.
const MIN_CHUNKS: usize = 8;
const MAX_CHUNKS: usize = 64;

/// A register that has no place yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reg {
    id: u32,
    pub width: Width,
}

/// Why a block was given up.
pub(super) enum Stop {
    OutOfSteps,
    /// A NaN that was made speculatively would show.
    Nan,
    /// An argument for this parameter is outside its bounds.
    OutOfBounds(usize),
}

enum Instruction<Compute, Register> {
    Compute(Compute),
    /// Goes on at this position unless the `bool` is true for some call.
    SkipUnlessAny(Register, usize),
    /// Goes back to this position.
    Repeat(usize),
    /// Stops if the `bool` is true for some call, which has a bad argument for this parameter.
    RefuseIfAny(Register, usize),
    /// Stops a speculative pass if the float is a NaN for some call.
    StopAtNan(Register),
}

struct Pending {
    routine: Routine,
    operands: SmallVec<[Reg; 3]>,
    result: Reg,
}

#[derive(Default)]
pub(super) struct Recorder {
    instructions: Vec<Instruction<Pending, Reg>>,
    /// For each register, its bits if it is a constant.
    registers: Vec<(Width, Option<u64>)>,
    constants: HashMap<(Width, u64), Reg>,
    /// The registers that may hold a NaN that was made speculatively.
    speculative: HashSet<Reg>,
    /// The registers that may hold a constant NaN, which needs no second pass.
    with_constant_nan: HashSet<Reg>,
    /// How many stretches that may be skipped are open.
    open_skips: usize,
}

impl Recorder {
    pub fn position(&self) -> usize {
        self.instructions.len()
    }

    fn add_register(&mut self, width: Width, bits: Option<u64>) -> Reg {
        self.registers.push((width, bits));
        Reg { id: self.registers.len() as u32 - 1, width }
    }

    pub fn register(&mut self, width: Width) -> Reg {
        self.add_register(width, None)
    }

    pub fn constant(&mut self, width: Width, bits: u64) -> Reg {
        let known = self.constants.get(&(width, bits)).copied();
        let reg = known.unwrap_or_else(|| self.add_register(width, Some(bits)));
        self.constants.insert((width, bits), reg);
        let format = if width == Width::W32 { F32 } else { F64 };
        self.with_constant_nan.extend(format.is_nan(bits).then_some(reg));
        reg
    }

    pub fn constant_bits(&self, reg: Reg) -> Option<u64> {
        self.registers[reg.id as usize].1
    }

    /// Runs `routine` into a new register.
    pub fn emit(&mut self, routine: Routine, operands: &[Reg]) -> Reg {
        let result = self.register(routine.result_width());
        let passes_constant_nan = routine.nan_bits == NanBits::Passes
            && operands.iter().any(|operand| self.with_constant_nan.contains(operand));
        self.with_constant_nan.extend(passes_constant_nan.then_some(result));
        let is_speculative = match routine.nan_bits {
            // Once a constant NaN is mixed in, it could not be told from a speculative one.
            nan_bits if nan_bits == NanBits::Shows || passes_constant_nan => {
                operands.iter().for_each(|&operand| self.settle(operand));
                false
            }
            NanBits::Shows | NanBits::Ignores => false,
            NanBits::Passes => operands.iter().any(|operand| self.speculative.contains(operand)),
            NanBits::Makes => true,
        };
        self.speculative.extend(is_speculative.then_some(result));
        self.instructions.push(Instruction::Compute(Pending {
            routine,
            operands: operands.into(),
            result,
        }));
        result
    }

    /// Makes sure that every bit of `reg` is right from here on.
    pub fn settle(&mut self, reg: Reg) {
        if self.speculative.contains(&reg) {
            self.instructions.push(Instruction::StopAtNan(reg));
            if self.open_skips == 0 {
                self.speculative.remove(&reg);
            }
        }
    }

    /// Copies `value` over `variable`.
    pub fn assign(&mut self, variable: Reg, value: Reg) {
        self.settle(value);
        let routine = with_word!(value.width, W => routine!(|a: W| a));
        self.instructions.push(Instruction::Compute(Pending {
            routine,
            operands: [value][..].into(),
            result: variable,
        }));
    }

    /// A new register that starts as `value` and may be assigned.
    pub fn variable(&mut self, value: Reg) -> Reg {
        let variable = self.register(value.width);
        self.assign(variable, value);
        variable
    }

    /// Starts a stretch that runs only if `condition` is true for some call, and gives its position.
    pub fn begin_skip(&mut self, condition: Reg) -> usize {
        self.open_skips += 1;
        self.instructions.push(Instruction::SkipUnlessAny(condition, 0));
        self.position() - 1
    }

    pub fn end_skip(&mut self, begun: usize) {
        self.open_skips -= 1;
        let end = self.position();
        if let Instruction::SkipUnlessAny(_, target) = &mut self.instructions[begun] {
            *target = end;
        }
    }

    pub fn repeat(&mut self, from: usize) {
        self.instructions.push(Instruction::Repeat(from));
    }

    pub fn refuse_if_any(&mut self, condition: Reg, param: usize) {
        self.instructions.push(Instruction::RefuseIfAny(condition, param));
    }

    /// For each register, the first and the last position at which it must keep its value.
    fn lifetimes(&self, inputs: &[Vec<Reg>], outputs: &[Vec<Reg>]) -> Vec<Option<(usize, usize)>> {
        let mut loop_ends: HashMap<usize, usize> = HashMap::new();
        for (position, instruction) in self.instructions.iter().enumerate() {
            if let Instruction::Repeat(start) = instruction {
                loop_ends.insert(*start, position);
            }
        }
        let mut lifetimes: Vec<Option<(usize, usize)>> = vec![None; self.registers.len()];
        let mut touch = |reg: &Reg, position: usize, loops: &[(usize, usize)]| {
            let (first, last) = lifetimes[reg.id as usize].get_or_insert((position, position));
            // What comes from outside a loop is needed again by its next iteration.
            let outermost = loops.get(loops.partition_point(|&(start, _)| start <= *first));
            *last = outermost.map_or(position, |&(_, end)| end).max(*last);
        };
        inputs.iter().flatten().for_each(|reg| touch(reg, 0, &[]));
        let mut loops: Vec<(usize, usize)> = Vec::new();
        for (position, instruction) in self.instructions.iter().enumerate() {
            loops.extend(loop_ends.get(&position).map(|&end| (position, end)));
            match instruction {
                Instruction::Compute(pending) => pending
                    .operands
                    .iter()
                    .chain([&pending.result])
                    .for_each(|reg| touch(reg, position, &loops)),
                Instruction::SkipUnlessAny(reg, _)
                | Instruction::RefuseIfAny(reg, _)
                | Instruction::StopAtNan(reg) => touch(reg, position, &loops),
                Instruction::Repeat(_) => drop(loops.pop()),
            }
        }
        outputs.iter().flatten().for_each(|reg| touch(reg, self.position(), &[]));
        lifetimes
    }

    /// Gives each register that is not a constant an offset, in units of one 32-bit register, and
    /// gives the total. A result never shares with its own operands, which a routine may read twice.
    fn allocate(&self, lifetimes: &[Option<(usize, usize)>]) -> (Vec<usize>, usize) {
        let lives = lifetimes.iter().enumerate().filter(|(id, _)| self.registers[*id].1.is_none());
        let mut events: Vec<(usize, bool, usize)> = lives
            .filter_map(|(id, life)| {
                life.map(|(first, last)| [(first, false, id), (last, true, id)])
            })
            .flatten()
            .collect();
        events.sort_unstable();
        let (mut offsets, mut total, mut free) =
            (vec![0; lifetimes.len()], 0, [Vec::new(), Vec::new()]);
        for (_, is_end, id) in events {
            let size = self.registers[id].0.lines();
            if is_end {
                free[size - 1].push(offsets[id]);
            } else if let Some(offset) = free[size - 1].pop() {
                offsets[id] = offset;
            } else {
                (offsets[id], total) = (total, total + size);
            }
        }
        (offsets, total)
    }

    /// `inputs` and `outputs` have the lanes of each parameter and result. No output is a constant.
    pub fn finish(self, inputs: &[Vec<Reg>], outputs: &[Vec<Reg>]) -> Tape {
        let (offsets, total) = self.allocate(&self.lifetimes(inputs, outputs));
        let chunks = (BLOCK_BYTES / 64 / total.max(1)).clamp(MIN_CHUNKS, MAX_CHUNKS);
        // An odd spacing keeps the registers from all falling in the same cache sets.
        let spacing = chunks | 1;
        let (mut lines, mut constants) = (total * spacing, Vec::new());
        let mut places = Vec::with_capacity(self.registers.len());
        for (&(width, bits), offset) in self.registers.iter().zip(offsets) {
            let place = Place {
                line: bits.map_or(offset * spacing, |_| lines) as u32,
                width,
                is_constant: bits.is_some(),
            };
            constants.extend(bits.map(|bits| (place, bits)));
            lines += bits.map_or(0, |_| width.lines());
            places.push(place);
        }
        let place = |reg: &Reg| places[reg.id as usize];
        let bind = |instruction: Instruction<Pending, Reg>| match instruction {
            Instruction::Compute(Pending { routine, operands, result }) => {
                let operands: SmallVec<[Place; 3]> = operands.iter().map(place).collect();
                Instruction::Compute(Bound::new(routine, &operands, place(&result), chunks))
            }
            Instruction::SkipUnlessAny(reg, target) => {
                Instruction::SkipUnlessAny(place(&reg), target)
            }
            Instruction::Repeat(target) => Instruction::Repeat(target),
            Instruction::StopAtNan(reg) => Instruction::StopAtNan(place(&reg)),
            Instruction::RefuseIfAny(reg, param) => Instruction::RefuseIfAny(place(&reg), param),
        };
        let [inputs, outputs] = [inputs, outputs]
            .map(|values| values.iter().map(|lanes| lanes.iter().map(place).collect()).collect());
        Tape {
            instructions: self.instructions.into_iter().map(bind).collect(),
            constants,
            lines,
            block: chunks * CHUNK,
            inputs,
            outputs,
        }
    }
}

pub(super) struct Tape {
    instructions: Vec<Instruction<Bound, Place>>,
    constants: Vec<(Place, u64)>,
    lines: usize,
    /// The calls in a block.
    pub block: usize,
    pub inputs: Vec<Vec<Place>>,
    pub outputs: Vec<Vec<Place>>,
}

impl Tape {
    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    pub fn frame(&self) -> Frame {
        let mut frame = Frame::new(self.lines);
        for &(place, bits) in &self.constants {
            with_word!(place.width, W => frame.lanes_mut(place, CHUNK).fill(bits as W));
            frame.mark_uniform(place);
        }
        frame
    }

    pub fn run(
        &self,
        frame: &mut Frame,
        rows: usize,
        simd: Simd,
        step_limit: u64,
        pass: Pass,
    ) -> Result<(), Stop> {
        let (chunks, mut position, mut steps) = (rows.div_ceil(CHUNK), 0, 0);
        while let Some(instruction) = self.instructions.get(position) {
            position += 1;
            // Apart from the `match`, so that the usual case takes no indirect jump.
            if let Instruction::Compute(bound) = instruction {
                bound.run(frame, chunks, simd, pass);
                continue;
            }
            match *instruction {
                Instruction::StopAtNan(float)
                    if pass == Pass::Speculative && frame.has_nan(float, rows, simd) =>
                {
                    return Err(Stop::Nan);
                }
                Instruction::SkipUnlessAny(condition, target)
                    if !frame.any(condition, rows, simd) =>
                {
                    position = target
                }
                Instruction::RefuseIfAny(condition, param) if frame.any(condition, rows, simd) => {
                    return Err(Stop::OutOfBounds(param));
                }
                Instruction::Repeat(target) => {
                    steps += (position - target) as u64;
                    if steps > step_limit {
                        return Err(Stop::OutOfSteps);
                    }
                    position = target;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
