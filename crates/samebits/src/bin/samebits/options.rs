//! The options that several commands share.

use std::borrow::Cow;

use anyhow::Result;
use samebits::fpenv::DenormalMode;
use samebits::graph::Kernel;
use samebits::interp::{Engine, Machine};
use samebits::target::Target;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum EngineName {
    /// One call at a time, with software floats
    Reference,
    /// Many calls at once, on this CPU's vector unit
    Bulk,
}

impl From<EngineName> for Engine {
    fn from(name: EngineName) -> Self {
        match name {
            EngineName::Reference => Self::Reference,
            EngineName::Bulk => Self::Bulk,
        }
    }
}

/// How a kernel is run.
#[derive(clap::Args)]
pub struct Running {
    /// Lower for this target first, and model its machine
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    /// The run-time mode for `dynamic`
    #[arg(long, value_name = "OUT,IN", default_value = "ieee,ieee")]
    denormal: DenormalMode,
    /// The most steps that one call may take
    #[arg(long, value_name = "N", default_value_t = Machine::DEFAULT_STEP_LIMIT)]
    max_steps: u64,
    /// The most bytes that one call's buffers and slots may have
    #[arg(long, value_name = "BYTES", default_value_t = Machine::DEFAULT_MEMORY_LIMIT)]
    pub max_memory: usize,
}

impl Running {
    /// The kernel to run, and the machine to run it on.
    pub fn prepare<'k>(&self, kernel: &'k Kernel) -> Result<(Cow<'k, Kernel>, Machine)> {
        let (kernel, machine) = match &self.target {
            Some(target) => {
                (Cow::Owned(target.lower(kernel)?), Machine::default().with_rules(target.rules()))
            }
            None => (Cow::Borrowed(kernel), Machine::default()),
        };
        Ok((
            kernel,
            machine
                .with_denormal(self.denormal)
                .with_step_limit(self.max_steps)
                .with_memory_limit(self.max_memory),
        ))
    }
}
