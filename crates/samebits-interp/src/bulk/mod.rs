//! The bulk engine: many calls at once, one in each SIMD lane.
//!
//! A kernel is compiled to a tape of instructions on registers. A register holds one scalar for each
//! call in a block, and a block is sized so that the registers stay in the L1 cache. The lanes of a
//! vector value are separate registers, and control flow is done with masks.

pub(crate) mod array;
mod call;
mod cast;
mod column;
mod compile;
mod control;
mod float;
mod fuse;
mod integer;
mod narrow;
mod routine;
mod simd;
mod speculation;
pub(crate) mod sum;
mod tape;

use std::sync::Arc;

use samebits_graph::{Kernel, Param};
use samebits_types::Type;

pub use column::{Column, ColumnMut};
pub use simd::Simd;

use crate::argument::check_bounds;
use crate::error::require;
use crate::{Argument, Error, Machine, Outcome, Value};
use routine::Frame;
use speculation::Speculation;
use tape::{Stop, Tape};

/// A compiled kernel, and registers to run it in. Cloning it for another thread is cheap.
#[derive(Clone)]
pub struct Bulk {
    program: Arc<Program>,
    frame: Frame,
    simd: Simd,
    speculation: Speculation,
}

struct Program {
    tape: Tape,
    machine: Machine,
    params: Vec<Param>,
    results: Vec<Type>,
}

impl Bulk {
    /// Whether a kernel's calls can be batched: it has no memory, arrays or reductions, and is not strict.
    /// [`Engine::Bulk`](crate::Engine::Bulk) runs the loops of an array kernel on this engine.
    pub fn supports(kernel: &Kernel) -> bool {
        !kernel.uses_memory() && !kernel.needs_loops() && !kernel.attributes().is_strict()
    }

    /// Compiles `kernel` to run as it would on `machine`.
    pub fn new(kernel: &Kernel, machine: &Machine) -> Result<Self, Error> {
        require!(
            Self::supports(kernel),
            Unsupported,
            "the bulk engine batches the calls of kernels that have no memory, arrays or reductions, and are not strict"
        );
        let tape = compile::compile(kernel, machine)?;
        let frame = tape.frame();
        let program = Program {
            tape,
            machine: machine.clone(),
            params: kernel.params().to_vec(),
            results: kernel.results().to_vec(),
        };
        Ok(Self {
            program: Arc::new(program),
            frame,
            simd: Simd::best(),
            speculation: Speculation::default(),
        })
    }

    /// Uses these instructions rather than the best that the CPU has. The bits are the same.
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Makes one call for each row of the columns: one column for each parameter, and one for each
    /// result. The lanes of a vector are adjacent in its column.
    pub fn run(
        &mut self,
        inputs: &[Column<'_>],
        outputs: &mut [ColumnMut<'_>],
    ) -> Result<(), Error> {
        let Program { tape, machine, params, .. } = &*self.program;
        let calls = self.program.count_calls(inputs, outputs)?;
        for first in (0..calls).step_by(tape.block) {
            let rows = first..calls.min(first + tape.block);
            for &pass in self.speculation.next_passes() {
                for (column, lanes) in inputs.iter().zip(&tape.inputs) {
                    lanes.iter().enumerate().for_each(|(lane, &at)| {
                        column.read(rows.clone(), lane, lanes.len(), &mut self.frame, at)
                    });
                }
                match tape.run(&mut self.frame, rows.len(), self.simd, machine.step_limit, pass) {
                    Ok(()) => {
                        self.speculation.succeeded(pass);
                        break;
                    }
                    Err(Stop::Nan) => self.speculation.failed(),
                    Err(Stop::OutOfSteps) => return Err(machine.out_of_steps()),
                    Err(Stop::OutOfBounds(param)) => {
                        let lanes = tape.inputs[param].len();
                        (rows.start * lanes..rows.end * lanes)
                            .try_for_each(|i| check_bounds(&params[param], inputs[param].get(i)))?;
                    }
                }
            }
            for (column, lanes) in outputs.iter_mut().zip(&tape.outputs) {
                lanes.iter().enumerate().for_each(|(lane, &at)| {
                    column.write(rows.clone(), lane, lanes.len(), &mut self.frame, at)
                });
            }
        }
        machine.check_math()
    }

    /// Makes each call, and gives their outcomes in order. If one fails, so does the whole.
    pub fn call_all(&mut self, calls: &[Vec<Argument>]) -> Result<Vec<Outcome>, Error> {
        let program = Arc::clone(&self.program);
        let (params, vscale) = (&program.params, program.machine.vscale);
        let mut inputs: Vec<Vec<u64>> = vec![Vec::new(); params.len()];
        for arguments in calls {
            Argument::check_all(params, arguments, vscale)?;
            for (column, argument) in inputs.iter_mut().zip(arguments) {
                if let Argument::Value(value) = argument {
                    column.extend(value.bits());
                }
            }
        }
        let mut outputs: Vec<Vec<u64>> =
            program.results.iter().map(|ty| vec![0; ty.lanes_at(vscale) * calls.len()]).collect();
        let inputs: Vec<Column<'_>> = inputs.iter().map(|column| column[..].into()).collect();
        self.run(
            &inputs,
            &mut outputs.iter_mut().map(|column| (&mut column[..]).into()).collect::<Vec<_>>(),
        )?;

        let result = |call: usize, ty: &Type, column: &[u64]| {
            let lanes = ty.lanes_at(vscale);
            Value::from_bits(ty.element(), column[call * lanes..][..lanes].iter().copied())
        };
        let results = |call| {
            program
                .results
                .iter()
                .zip(&outputs)
                .map(|(ty, column)| result(call, ty, column))
                .collect()
        };
        Ok((0..calls.len())
            .map(|call| Outcome { results: results(call), ..Outcome::default() })
            .collect())
    }
}

impl Program {
    fn count_calls(
        &self,
        inputs: &[Column<'_>],
        outputs: &[ColumnMut<'_>],
    ) -> Result<usize, Error> {
        let (params, results) = (self.params.len(), self.results.len());
        require!(
            inputs.len() == params && outputs.len() == results,
            Arguments,
            "the kernel takes {params} columns and gives {results}"
        );
        let types = self.params.iter().map(Param::ty).chain(self.results.iter().copied());
        let mut calls = None;
        for (ty, column) in
            types.zip(inputs.iter().copied().chain(outputs.iter().map(ColumnMut::as_column)))
        {
            let (lanes, length) = (ty.lanes_at(self.machine.vscale), column.len());
            require!(
                column.holds(ty.element()),
                Arguments,
                "a column of {ty} must be a slice of that type, or of integers at least as wide"
            );
            require!(
                length == lanes * *calls.get_or_insert(length / lanes),
                Arguments,
                "the columns must hold the same whole number of calls"
            );
        }
        Ok(calls.unwrap_or(0))
    }
}

impl std::fmt::Debug for Bulk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let tape = &self.program.tape;
        write!(f, "Bulk({} instructions, {} calls a block, {})", tape.len(), tape.block, self.simd)
    }
}
