//! The `samebits` command.

mod arguments;
mod lower;
mod options;
mod run;
mod source;
mod sweep;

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
    /// Print a module lowered for a target
    #[command(after_help = "Example:\n  samebits lower wave.sb --target minimal")]
    Lower(lower::Options),
    /// Measure a kernel's error in ulp
    #[command(after_help = "Example:\n  samebits sweep sine.sb --against sin --target host")]
    Sweep(sweep::Options),
}

/// How a command that could do its work ended.
#[derive(Clone, Copy)]
enum Verdict {
    Fine,
    /// A check found a difference, or a bound was broken.
    Fault,
}

fn dispatch(command: Command, out: &mut impl Write) -> Result<Verdict> {
    match command {
        Command::Run(options) => run::run(&options, out).map(|()| Verdict::Fine),
        Command::Lower(options) => lower::run(&options, out).map(|()| Verdict::Fine),
        Command::Sweep(options) => sweep::run(&options, out),
    }
}

fn main() -> ExitCode {
    let command = Command::parse_from(std::env::args_os().map(arguments::shield_negative_number));
    let mut out = BufWriter::new(io::stdout().lock());
    let (verdict, flushed) = (dispatch(command, &mut out), out.flush());
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match (verdict, flushed) {
        (Ok(Verdict::Fault), _) => ExitCode::from(1),
        (Ok(Verdict::Fine), Ok(())) => ExitCode::SUCCESS,
        (Ok(Verdict::Fine), Err(error)) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        (Err(error), _) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        (Ok(Verdict::Fine), Err(error)) => {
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
