//! Emitted code, against the interpreter on the kernel that was lowered for it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use samebits_emit::{Emitter, Language};
use samebits_graph::Kernel;
use samebits_interp::Machine;
use samebits_target::{Registers, Target};

use super::interpreted::{only_if, refusal};
use crate::fuzz::{Answer, Backend, Batch, Refusal};
use crate::native::{Native, Session, Toolchain};
use crate::{Error, machine_of};

/// On many more than this, gcc can take minutes and gigabytes, and shrinking would repeat that.
const MAX_C_NODES: usize = 4000;

pub(super) struct Compiled {
    emitter: Emitter,
    toolchain: Toolchain,
    /// What the code really runs on, which for a target of no architecture is the host.
    hardware: Target,
}

impl Compiled {
    pub fn new(emitter: Emitter, toolchain: &Toolchain) -> Result<Self, Error> {
        toolchain.check(&emitter)?;
        let target = emitter.target();
        let hardware =
            if target.architecture().is_some() { target.clone() } else { Target::host() };
        Ok(Self { emitter, toolchain: toolchain.clone(), hardware })
    }

    /// The kernel to emit. Each has its own length, where that is fixed before compiling.
    fn source(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        Ok(match self.emitter.target().registers() {
            Registers::Scalable => batch.kernel().clone(),
            _ => samebits_vector::fix_vscale(batch.kernel(), batch.vscale())?,
        })
    }

    fn build(&self, batches: &[Batch]) -> Result<Native, Refusal> {
        let named = |(index, batch)| Ok(self.source(batch)?.with_name(format!("k{index}"))?);
        let kernels = batches.iter().enumerate().map(named).collect::<Result<Vec<_>, Refusal>>()?;
        Ok(Native::bundle(&self.emitter, &kernels, &self.toolchain)?)
    }

    /// An error is one of the whole program.
    fn run_together(&self, batches: &[Batch]) -> Result<Vec<Answer>, Refusal> {
        let (native, mut sessions) = (self.build(batches)?, HashMap::<u32, Session>::new());
        let is_scalable = self.emitter.target().registers() == Registers::Scalable;
        let mut answers = Vec::new();
        for (index, batch) in batches.iter().enumerate() {
            let vscale = if is_scalable { batch.vscale() } else { 1 };
            let session = match sessions.entry(vscale) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(native.start_at(vscale)?),
            };
            let outcomes =
                batch.calls().iter().map(|call| Ok(session.call(index, call, batch.denormal())?));
            answers.push(outcomes.collect::<Answer>());
            if answers[index].is_err() {
                sessions.remove(&vscale);
            }
        }
        Ok(answers)
    }
}

impl Backend for Compiled {
    fn run(&self, batch: &Batch) -> Answer {
        self.run_together(std::slice::from_ref(batch))?.remove(0)
    }

    fn run_all(&self, batches: &[Batch]) -> Vec<Answer> {
        match (self.run_together(batches), batches) {
            (Ok(answers), _) => answers,
            (Err(refusal), [_]) => vec![Err(refusal)],
            // Halving finds the kernels that the compiler fails on.
            _ => batches
                .chunks(batches.len().div_ceil(2).max(1))
                .flat_map(|half| self.run_all(half))
                .collect(),
        }
    }

    fn machine(&self) -> Machine {
        machine_of(self.emitter.target()).with_rules(self.hardware.rules())
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        let is_dynamic = batch.kernel().attributes().denormals().is_dynamic();
        only_if(!is_dynamic || self.hardware.check_run_time_mode(batch.denormal()).is_ok())?;
        match self.emitter.emit(&[self.source(batch)?]) {
            Ok(output) => {
                let lowered = output.functions()[0].kernel();
                let is_c = self.emitter.language() == Language::C;
                only_if(!is_c || lowered.nodes().len() <= MAX_C_NODES)?;
                Ok(lowered.clone())
            }
            Err(samebits_emit::Error::Unsupported { .. }) => Err(Refusal::Unsupported),
            Err(samebits_emit::Error::Target(error)) => Err(refusal(error, self.emitter.target())),
            Err(error) => Err(error.into()),
        }
    }
}
