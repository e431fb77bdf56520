//! Emitted code, against the interpreter.

use std::collections::HashMap;
use std::sync::OnceLock;

use samebits_emit::{Emitter, Language};
use samebits_graph::Kernel;
use samebits_interp::Machine;
use samebits_target::{Registers, Target};

use super::Stages;
use super::interpreted::{only_if, refusal};
use crate::fuzz::{Answer, Backend, Batch, Refusal};
use crate::{Error, expand_math, machine_of};
use samebits_run::{Error as RunError, Native, Session, runner};

/// On many more than this, gcc can take minutes and gigabytes, and shrinking would repeat that.
const MAX_C_NODES: usize = 4000;

/// What a tool says when the machine has run out of disk, memory or processes, or has killed it for that.
const EXHAUSTION: [&str; 6] = [
    "No space left on device",
    "Disk quota exceeded",
    "Resource temporarily unavailable",
    "Too many open files",
    "SIGKILL",
    "Killed",
];

pub(super) struct Compiled<'a> {
    pub emitter: Emitter,
    pub stages: &'a Stages,
    pub hardware: Target,
    /// A fault of the environment, which ends the search.
    pub halt: &'a OnceLock<Error>,
}

impl Compiled<'_> {
    /// The kernel to emit. Each has its own length, where that is fixed before compiling.
    fn source(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        Ok(match self.emitter.target().registers() {
            Registers::Scalable => batch.kernel().clone(),
            _ => samebits_vector::fix_vscale(batch.kernel(), batch.vscale())?,
        })
    }

    fn build(&self, batches: &[Batch]) -> Result<Native, Refusal> {
        let named = |(index, batch)| Ok(self.source(batch)?.with_name(format!("kernel{index}"))?);
        let kernels = batches.iter().enumerate().map(named).collect::<Result<Vec<_>, Refusal>>()?;
        let toolchain = self.stages.toolchain_for(&batches[0]);
        let runner = runner::for_many(self.emitter.language());
        Native::build_with(runner, &self.emitter, self.emitter.emit(&kernels)?, &toolchain)
            .map_err(|it| self.blame(it))
    }

    /// `error` as a finding, unless the environment is at fault.
    fn blame(&self, error: RunError) -> Refusal {
        let is_exhausted = |log: &str| EXHAUSTION.iter().any(|sign| log.contains(sign));
        let fault = match error {
            RunError::Io(_) => error,
            _ if error.is_missing() => error,
            RunError::Build(ref log) | RunError::Crash(ref log) if is_exhausted(log) => error,
            _ => match Native::try_out(&self.emitter, &self.stages.toolchain) {
                Ok(()) => return error.into(),
                Err(fault) => fault,
            },
        };
        self.halt.get_or_init(|| fault.into());
        Refusal::Unsupported
    }

    /// An error is one of the whole program.
    fn run_together(&self, batches: &[Batch]) -> Result<Vec<Answer>, Refusal> {
        let (native, mut sessions) = (self.build(batches)?, HashMap::<u32, Session>::new());
        let is_scalable = self.emitter.target().registers() == Registers::Scalable;
        let mut answers = Vec::new();
        for (index, batch) in batches.iter().enumerate() {
            let vscale = if is_scalable { batch.vscale() } else { 1 };
            let running = sessions.remove(&vscale).map_or_else(|| native.start_at(vscale), Ok);
            let mut session = running.map_err(|it| self.blame(it))?;
            let call = |call: &Vec<_>| session.call_from_every_mode(index, call, batch.denormal());
            let outcomes: Result<_, _> = batch.calls().iter().map(call).collect();
            answers.push(outcomes.map_err(|it| self.blame(it)));
            if answers[index].is_ok() {
                sessions.insert(vscale, session);
            }
        }
        Ok(answers)
    }
}

impl Backend for Compiled<'_> {
    fn run(&self, batch: &Batch) -> Answer {
        self.run_together(std::slice::from_ref(batch))?.remove(0)
    }

    fn run_all(&self, batches: &[Batch]) -> Vec<Answer> {
        match (self.run_together(batches), batches) {
            (Ok(answers), _) => answers,
            _ if self.halt.get().is_some() => vec![Err(Refusal::Unsupported); batches.len()],
            (Err(refusal), [_]) => vec![Err(refusal)],
            // Halving finds the kernels that the compiler fails on.
            _ => batches
                .chunks(batches.len().div_ceil(2).max(1))
                .flat_map(|half| self.run_all(half))
                .collect(),
        }
    }

    fn machine_for(&self, batch: &Batch) -> Machine {
        let rules = self.emitter.lowering().rules(batch.kernel(), self.hardware.rules());
        machine_of(self.emitter.target()).with_rules(rules)
    }

    fn has_exact_nans(&self) -> bool {
        true
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        let is_dynamic = batch.kernel().attributes().denormals().is_dynamic();
        only_if(!is_dynamic || self.hardware.check_run_time_mode(batch.denormal()).is_ok())?;
        match self.emitter.emit(&[self.source(batch)?]) {
            Ok(output) => {
                let lowered = output.functions()[0].kernel();
                let is_c = matches!(self.emitter.language(), Language::C | Language::Cuda);
                only_if(!is_c || lowered.nodes().len() <= MAX_C_NODES)?;
                Ok(expand_math(batch.kernel(), self.emitter.target(), self.emitter.lowering())?)
            }
            Err(samebits_emit::Error::Unsupported { .. }) => Err(Refusal::Unsupported),
            Err(samebits_emit::Error::Target(error)) => Err(refusal(error, self.emitter.target())),
            Err(error) => Err(error.into()),
        }
    }
}
