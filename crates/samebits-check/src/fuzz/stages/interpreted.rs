//! The stages that need no compiler.

use samebits_fpenv::DenormalMode;
use samebits_graph::Kernel;
use samebits_interp::{Bulk, Engine, Interpreter, Machine, Reference};
use samebits_memory::{lower, raise};
use samebits_run::FlatCall;
use samebits_target::{Error, Lowering, Signature, Target};
use samebits_types::ByteOrder;

use crate::fuzz::{Answer, Backend, Batch, Refusal};
use crate::{expand_math, machine_of};

pub(super) fn only_if(applies: bool) -> Result<(), Refusal> {
    if applies { Ok(()) } else { Err(Refusal::Unsupported) }
}

/// Only the refusals that the manual lists are not failures.
pub(super) fn refusal(error: Error, target: &Target) -> Refusal {
    match error {
        Error::Legalize(samebits_legalize::Error::Strict { .. }) => Refusal::Unsupported,
        Error::Illegal { .. } if !Target::NAMES.contains(&target.name()) => Refusal::Unsupported,
        _ => error.into(),
    }
}

pub(super) struct Lowered {
    pub target: Target,
    pub lowering: Lowering,
    /// Whether it flushes in software.
    pub is_soft: bool,
}

impl Backend for Lowered {
    fn run(&self, batch: &Batch) -> Answer {
        let lowered = self.lowering.with_vscale(batch.vscale()).run(batch.kernel(), &self.target);
        let lowered = lowered.map_err(|error| refusal(error, &self.target))?;
        if !batch.kernel().has_arrays() {
            return Ok(batch.interpret(&lowered, machine_of(&self.target))?);
        }
        let (signature, order) = (
            Signature::of(batch.kernel(), false),
            self.target.byte_order().unwrap_or(ByteOrder::HOST),
        );
        let mut engine = Reference::new(&lowered, &batch.machine(machine_of(&self.target)))?;
        let call = |arguments: &Vec<_>| {
            let flat = FlatCall::new(&signature, &lowered, arguments, batch.vscale(), order)?;
            Ok(flat.restore(&engine.call(flat.arguments())?))
        };
        batch.calls().iter().map(call).collect()
    }

    /// The lowered kernel runs on the model of the hardware, and must give what the kernel means.
    fn machine_for(&self, batch: &Batch) -> Machine {
        machine_of(&self.target)
            .with_rules(self.lowering.rules(batch.kernel(), self.target.rules()))
    }

    fn has_exact_nans(&self) -> bool {
        true
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        let (kernel, modes) = (batch.kernel(), batch.kernel().attributes().denormals());
        only_if(!self.is_soft || modes != DenormalMode::IEEE.into())?;
        only_if(!modes.is_dynamic() || self.target.check_run_time_mode(batch.denormal()).is_ok())?;
        Ok(expand_math(kernel, &self.target, self.lowering)?)
    }
}

/// A stage that runs on the plain machine, and only on the kernels that it `applies` to.
pub(super) struct Plain {
    applies: fn(&Kernel) -> bool,
    run: fn(&Batch) -> Answer,
}

pub(super) const RAISED: Plain = Plain { applies: Kernel::uses_memory, run: raised };
pub(super) const IN_BULK: Plain =
    Plain { applies: |it| it.has_arrays() || Bulk::supports(it), run: in_bulk };

fn raised(batch: &Batch) -> Answer {
    let round_trip = |kernel: &Kernel, order| raise(&lower(kernel, order)?);
    let kernel = round_trip(&round_trip(batch.kernel(), ByteOrder::Big)?, ByteOrder::Little)?;
    Ok(batch.interpret(&kernel, Machine::default())?)
}

fn in_bulk(batch: &Batch) -> Answer {
    let mut engine =
        Interpreter::new(batch.kernel(), &batch.machine(Machine::default()), Engine::Bulk)?;
    Ok(engine.call_all(batch.calls()).into_iter().collect::<Result<_, _>>()?)
}

impl Backend for Plain {
    fn run(&self, batch: &Batch) -> Answer {
        (self.run)(batch)
    }

    fn has_exact_nans(&self) -> bool {
        true
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        only_if((self.applies)(batch.kernel())).map(|()| batch.kernel().clone())
    }
}
