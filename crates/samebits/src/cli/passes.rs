//! `samebits opt`, `lower` and `raise`, which print a module.

use std::io::{self, Write};

use anyhow::Result;

use super::options::Destination;
use super::source::Input;
use crate::graph::Kernel;
use crate::opt::Optimizer;
use crate::target::Target;
use crate::vector::forward_stores;

/// Prints what `pass` makes of each kernel.
pub fn print(
    input: &Input,
    out: &mut impl Write,
    mut pass: impl FnMut(&Kernel) -> Result<Kernel>,
) -> Result<()> {
    let source = input.read()?;
    let module =
        source.module.try_map(|kernel| pass(kernel).map_err(|error| source.locate(error)))?;
    out.write_all(crate::text::print(&module).as_bytes())?;
    source.check_complete()
}

#[derive(clap::Args)]
pub struct Opt {
    #[command(flatten)]
    input: Input,
    /// Say on standard error which rules fired, and which the mode held back and why
    #[arg(long)]
    explain: bool,
}

impl Opt {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let optimized = |kernel: &Kernel| -> Result<Kernel> {
            if !self.explain {
                return Ok(Optimizer::default().run(kernel)?);
            }
            let (kernel, explanation) = Optimizer::default().explain(kernel)?;
            explanation
                .to_string()
                .lines()
                .try_for_each(|line| writeln!(io::stderr(), "{}: {line}", kernel.name()))?;
            Ok(kernel)
        };
        print(&self.input, out, |kernel| {
            // Folding finds the offsets that forwarding needs, and forwarding finds more to fold.
            let kernel = optimized(kernel)?;
            let forwarded = forward_stores(&kernel)?;
            if forwarded == kernel { Ok(kernel) } else { optimized(&forwarded) }
        })
    }
}

#[derive(clap::Args)]
pub struct Lower {
    #[command(flatten)]
    input: Input,
    /// The target to lower for; `samebits targets` lists the built-in ones
    #[arg(long, value_name = "T|FILE.toml", value_parser = super::options::target)]
    target: Target,
    /// In place of the module, print the count of each op and what it was made for
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    destination: Destination,
}

impl Lower {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let lowering = self.destination.lowering();
        if !self.stats {
            return print(&self.input, out, |kernel| Ok(lowering.run(kernel, &self.target)?));
        }
        let source = self.input.read()?;
        for (index, kernel) in source.module.kernels().iter().enumerate() {
            let stats = lowering
                .stats(kernel, &self.target)
                .map_err(|error| source.locate(error.into()))?;
            write!(out, "{}{stats}", if index == 0 { "" } else { "\n" })?;
        }
        source.check_complete()
    }
}
