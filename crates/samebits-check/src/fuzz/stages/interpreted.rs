//! The stages that need no compiler.

use samebits_fpenv::{DenormalMode, Tininess};
use samebits_graph::{Kernel, Rewriter};
use samebits_interp::{Bulk, Machine};
use samebits_target::{Error, Lowering, Target};
use samebits_types::{ByteOrder, F32};

use crate::fuzz::{Answer, Backend, Batch, Refusal};
use crate::machine_of;

pub(super) fn only_if(applies: bool) -> Result<(), Refusal> {
    if applies { Ok(()) } else { Err(Refusal::Unsupported) }
}

/// Only the refusals that the manual lists are not failures.
pub(super) fn refusal(error: Error, target: &Target) -> Refusal {
    use samebits_legalize::Error::{AlwaysFlushed, Strict};
    match error {
        Error::Legalize(Strict { .. } | AlwaysFlushed(..)) => Refusal::Unsupported,
        Error::Illegal { .. } if !Target::NAMES.contains(&target.name()) => Refusal::Unsupported,
        _ => error.into(),
    }
}

pub(super) struct Optimised(pub Machine);

impl Backend for Optimised {
    fn run(&self, batch: &Batch) -> Answer {
        Ok(batch.interpret(&samebits_opt::optimize(batch.kernel())?, self.machine())?)
    }

    fn machine(&self) -> Machine {
        self.0.clone()
    }
}

pub(super) struct Lowered {
    pub target: Target,
    pub lowering: Lowering,
    /// Whether it flushes in software and fixes NaNs.
    pub is_soft: bool,
}

impl Backend for Lowered {
    fn run(&self, batch: &Batch) -> Answer {
        let lowered = self.lowering.with_vscale(batch.vscale()).run(batch.kernel(), &self.target);
        Ok(batch
            .interpret(&lowered.map_err(|error| refusal(error, &self.target))?, self.machine())?)
    }

    /// Hardware and software differ at the least normal number, unless the machine is like software.
    fn machine(&self) -> Machine {
        machine_of(&self.target).with_rules(self.target.rules().with_flush(Tininess::Subnormal))
    }

    /// Math is expanded, and nothing else is done. It is for sweeps to check the expansions.
    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        let (kernel, modes) = (batch.kernel(), batch.kernel().attributes().denormals());
        only_if(!self.is_soft || modes != DenormalMode::IEEE.into())?;
        only_if(!modes.is_dynamic() || self.target.check_run_time_mode(batch.denormal()).is_ok())?;
        let fixed = self.is_soft.then(|| samebits_legalize::fix_nans(kernel)).transpose()?;
        Ok(Rewriter::default().run(fixed.as_ref().unwrap_or(kernel), |expr| {
            let format = expr.element().float().filter(|_| expr.op().is_math())?;
            let ops = self.target.ops(if format.size() < 4 { F32 } else { format });
            samebits_math::patterns(false, ops).apply(expr)
        })?)
    }
}

pub(super) struct Raised;

impl Backend for Raised {
    fn run(&self, batch: &Batch) -> Answer {
        let round_trip = |kernel: &Kernel, order| {
            samebits_memory::raise(&samebits_memory::lower(kernel, order)?)
        };
        let kernel = round_trip(&round_trip(batch.kernel(), ByteOrder::Big)?, ByteOrder::Little)?;
        Ok(batch.interpret(&kernel, self.machine())?)
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        only_if(batch.kernel().uses_memory()).map(|()| batch.kernel().clone())
    }
}

pub(super) struct BulkEngine(pub Machine);

impl Backend for BulkEngine {
    fn run(&self, batch: &Batch) -> Answer {
        Ok(Bulk::new(batch.kernel(), &batch.machine(self.machine()))?.call_all(batch.calls())?)
    }

    fn machine(&self) -> Machine {
        self.0.clone()
    }

    fn meaning(&self, batch: &Batch) -> Result<Kernel, Refusal> {
        only_if(Bulk::supports(batch.kernel())).map(|()| batch.kernel().clone())
    }
}
