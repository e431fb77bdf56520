//! `samebits emit`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::campaign::Output;
use super::options::{Destination, cuda};
use super::overwrite;
use super::source::Input;
use crate::check::cross::Suite;
use crate::emit::{Emitter, Language};
use crate::target::{MathOptions, Target};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum To {
    C,
    Llvm,
    Opencl,
    Rust,
    Cuda,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// The language to write
    #[arg(long)]
    to: To,
    /// The target to lower for; `samebits targets` lists the built-in ones. Without one, Rust runs on any machine, and CUDA is for `cuda`
    #[arg(long, value_name = "T|FILE.toml", value_parser = super::options::target, required_if_eq_any([("to", "c"), ("to", "llvm"), ("to", "opencl")]))]
    target: Option<Target>,
    #[command(flatten)]
    destination: Destination,
    /// Also write a C header for the functions. Rust output then exports them to C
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
    let language = match options.to {
        To::C => Language::C,
        To::Llvm => Language::Llvm,
        To::Opencl => Language::OpenCl,
        To::Rust => Language::Rust,
        To::Cuda => Language::Cuda,
    };
    let (is_for_device, lowering) =
        (matches!(options.to, To::Opencl | To::Cuda), options.destination.lowering());
    ensure!(
        options.header.is_none() || !is_for_device,
        "{language} kernels are not called through a header"
    );
    let has_one_answer = lowering.fixes_nans() && lowering.math() == MathOptions::default();
    ensure!(
        options.self_test.is_none() || options.target.is_some() || is_for_device || has_one_answer,
        "these options make the bits depend on the machine, so `--self-test` needs a `--target`"
    );
    let outputs =
        [("--header", options.header.as_deref()), ("--self-test", options.self_test.as_deref())];
    let files = options.target.iter().flat_map(Target::files).map(PathBuf::as_path);
    overwrite::check(files.chain([options.input.path()]), &outputs)?;
    let emitter = match &options.target {
        Some(target) => Emitter::new(language, target),
        None if is_for_device => Emitter::new(language, &cuda()),
        None => Emitter::rust(),
    };
    let emitter = emitter
        .with_lowering(lowering)
        .with_mode_wrappers(options.wrap)
        .with_c_exports(options.header.is_some() || options.self_test.is_some());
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
