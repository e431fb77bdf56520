//! The `samebits` command.

mod against;
mod array;
mod batch;
mod buffer;
mod campaign;
mod check;
mod diff;
mod emit;
mod fuzz;
mod inspect;
mod merge;
mod options;
mod overwrite;
mod passes;
mod run;
mod solver;
mod source;
mod survey;
mod sweep;
mod targets;
mod verify;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Write a numeric kernel once and get the same bits on any machine.
#[derive(Parser)]
#[command(
    name = "samebits",
    version,
    after_help = "Example:\n  echo 'fn f(x: f32) -> f32 { return sin(x) }' | samebits run - 1.5 --target minimal"
)]
enum Command {
    /// Run a kernel, and show each result as bits and as a number
    #[command(
        after_help = "Examples:\n  samebits run wave.sb 0.5 -2\n  samebits run copy.sb hex:0011aabb zero:4 --write dst=out.bin"
    )]
    Run(run::Options),
    /// Run a file's functions on every target and compiler here, and compare every bit
    #[command(
        after_help = "Examples:\n  samebits check rotate.sb\n  samebits check wave.sb --target host,aarch64"
    )]
    Check(check::Options),
    /// Print the optimised module
    #[command(after_help = "Example:\n  samebits opt wave.sb --explain")]
    Opt(passes::Opt),
    /// Print a module lowered for a target
    #[command(
        after_help = "Examples:\n  samebits lower wave.sb --target minimal\n  samebits lower gelu.sb --target chip.toml --stats"
    )]
    Lower(passes::Lower),
    /// Print a `little` or `big` module in portable form
    #[command(after_help = "Example:\n  samebits lower pcm.sb --target s390x | samebits raise -")]
    Raise(source::Input),
    /// Print lowered source that needs no math library
    #[command(
        after_help = "Example:\n  samebits emit sine.sb --to c --target x86-64-v3 --map --header sine.h > sine.c"
    )]
    Emit(emit::Options),
    /// Measure the error in ulp of a kernel, or of a shared library's function
    #[command(
        override_usage = "samebits sweep [OPTIONS] --against <FUNC> <FILE>\n       samebits sweep [OPTIONS] --against <FUNC> --lib <PATH:SYMBOL> --type <T>",
        after_help = "Examples:\n  samebits sweep sine.sb --against sin --target host\n  samebits sweep gelu.sb --against gelu.sb:gelu_f64\n  samebits sweep --lib libm.so.6:log2f --type f32 --against log2 --range 0.5,2 --plot log2f.svg"
    )]
    Sweep(sweep::Options),
    /// Compare the passes, the bulk engine and native code with the interpreter, on random kernels
    #[command(
        after_help = "Examples:\n  samebits fuzz --target host --time 60\n  samebits fuzz --target s390x --stage native --via llvm --count 500"
    )]
    Fuzz(fuzz::Options),
    /// Look for an input on which two functions of the same name differ
    #[command(
        after_help = "Examples:\n  samebits opt wave.sb | samebits diff wave.sb -\n  samebits diff before.ll after.ll --optional-flush"
    )]
    Diff(diff::Options),
    /// Check that lowered math has its accuracy, and that the optimiser's rules are sound
    #[command(
        after_help = "Examples:\n  samebits verify --quick\n  samebits verify --all --shard 3/16 --json 3.json"
    )]
    Verify(verify::Options),
    /// Join the reports of the shards of one job
    #[command(after_help = "Example:\n  samebits merge reports/*.json --json whole.json")]
    Merge(merge::Options),
    /// Show an encoding's fields, class and canonical form
    #[command(
        after_help = "Examples:\n  samebits inspect f16 0.1\n  samebits inspect d64dpd 0x22380000000003ff --json"
    )]
    Inspect(inspect::Options),
    /// List the targets, and which of them can run on this machine
    #[command(
        after_help = "Examples:\n  samebits targets\n  samebits targets --show aarch64 > mine.toml"
    )]
    Targets(targets::Options),
}

/// Says whether it found no fault, such as a difference or a broken bound.
fn dispatch(command: Command, out: &mut impl Write) -> Result<bool> {
    match command {
        Command::Run(options) => run::run(&options, out)?,
        Command::Opt(options) => options.run(out)?,
        Command::Lower(options) => options.run(out)?,
        Command::Raise(input) => passes::print(&input, out, |it| Ok(crate::memory::raise(it)?))?,
        Command::Emit(options) => emit::run(&options, out)?,
        Command::Check(options) => return check::run(&options, out),
        Command::Fuzz(options) => return fuzz::run(&options, out),
        Command::Sweep(options) => return sweep::run(&options, out),
        Command::Verify(options) => return verify::run(&options, out),
        Command::Merge(options) => return merge::run(&options, out),
        Command::Diff(options) => return diff::run(&options, out),
        Command::Inspect(options) => inspect::run(&options, out)?,
        Command::Targets(options) => targets::run(&options, out)?,
    }
    Ok(true)
}

/// Puts a space before a word like `-1.5` or `-inf`, so that it is not taken for an option.
fn shield_negative_number(word: OsString) -> OsString {
    let is_number = |rest: &str| {
        let rest = rest.to_lowercase();
        rest.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '∞')
            || rest.starts_with("inf")
            || rest.starts_with("nan")
    };
    match word.to_str() {
        Some(text) if text.strip_prefix('-').is_some_and(is_number) => format!(" {text}").into(),
        _ => word,
    }
}

fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Command, clap::Error> {
    Command::try_parse_from(words.into_iter().map(shield_negative_number))
}

/// What [`main`] would print rather than run `words`: its help, or a usage error. It is for fuzzing.
#[doc(hidden)]
pub fn refusal(words: impl IntoIterator<Item = OsString>) -> Option<String> {
    parse(words).err().map(|error| error.to_string())
}

/// Is the command: it reads `words`, of which the first is its own name, prints, and gives the exit
/// status. It handles signals, and ends the process itself after `--help` or bad usage.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let command = parse(words).unwrap_or_else(|error| error.exit());
    if let Err(error) = crate::check::clean_up_on_interrupt() {
        return fail(&anyhow::Error::from(error).context("cannot watch for signals"));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let (verdict, flushed) = (dispatch(command, &mut out), out.flush());
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match (verdict, flushed) {
        (Ok(false), _) => ExitCode::from(1),
        (Ok(true), Ok(())) => ExitCode::SUCCESS,
        (Ok(true), Err(error)) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        (Err(error), _) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        (Ok(true), Err(error)) => {
            fail(&anyhow::Error::from(error).context("cannot write the output"))
        }
        (Err(error), _) => fail(&error),
    }
}

fn fail(error: &anyhow::Error) -> ExitCode {
    // If standard error is closed too, the exit status has to say it all.
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::from(2)
}
