//! `samebits emit`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::campaign::Output;
use super::options::Destination;
use super::overwrite;
use super::source::Input;
use crate::check::cross::Suite;
use crate::emit::{Emitter, Language};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum To {
    C,
    Llvm,
    Opencl,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The language to write
    #[arg(long)]
    to: To,
    #[command(flatten)]
    destination: Destination,
    /// Also write a C header for the functions
    #[arg(long, value_name = "PATH")]
    header: Option<PathBuf>,
    /// Also write a C program that calls the output on stored inputs, and exits with 1 if a bit differs
    #[arg(long, value_name = "PATH")]
    self_test: Option<PathBuf>,
    /// Make each function trust its caller's float mode, and give it a twin, NAME_with_mode, that does not
    #[arg(long)]
    wrap: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(
        options.header.is_none() || options.to != To::Opencl,
        "OpenCL kernels are not called through a header"
    );
    let outputs =
        [("--header", options.header.as_deref()), ("--self-test", options.self_test.as_deref())];
    overwrite::check([options.input.path()], &outputs)?;
    let language = match options.to {
        To::C => Language::C,
        To::Llvm => Language::Llvm,
        To::Opencl => Language::OpenCl,
    };
    let emitter = Emitter::new(language, &options.destination.target)
        .with_lowering(options.destination.lowering())
        .with_mode_wrappers(options.wrap);
    let source = options.input.read()?;
    let output =
        emitter.emit(source.module.kernels()).map_err(|error| source.locate(error.into()))?;
    if let Some(path) = &options.self_test {
        let program = Suite::new(source.specimens()?).as_lowered().self_test(&emitter, &output)?;
        Output::open(path)?.write(program)?;
    }
    if let Some(path) = &options.header {
        Output::open(path)?.write(output.header())?;
    }
    out.write_all(output.source().as_bytes())?;
    source.check_complete()
}
