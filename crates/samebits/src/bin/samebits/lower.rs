//! `samebits lower`.

use std::io::Write;

use anyhow::Result;
use samebits::target::Target;

use crate::source::Input;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The target to lower for
    #[arg(long, value_name = "T")]
    target: Target,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let lowered = options.input.read()?.module.try_map(|kernel| options.target.lower(kernel))?;
    Ok(out.write_all(samebits::text::print(&lowered).as_bytes())?)
}
