//! `samebits run`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::campaign::Output;
use super::options::{EngineName, Running};
use super::source::{Input, Source, read_limited};
use crate::check::arguments::{buffer_params, parse_arguments};
use crate::check::native::{self, Native};
use crate::graph::{Kernel, Param};
use crate::interp::{Argument, Engine, Interpreter, Outcome};

/// The most calls, and about the most bytes of buffers, that `--batch` makes at once.
const BATCH_CALLS: usize = 4096;
const BATCH_BYTES: usize = 1 << 24;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// A number, a bit pattern (0x7fc00000), lanes joined by commas, or a buffer (hex:0011aabb,
    /// zero:16, @path, alias:NAME+OFFSET)
    #[arg(value_name = "ARG", conflicts_with = "batch")]
    arguments: Vec<String>,
    /// Make one call for each line of standard input, and print one line for each
    #[arg(long)]
    batch: bool,
    /// End the line with the exceptions raised
    #[arg(long)]
    flags: bool,
    /// Print each access to global memory on standard error
    #[arg(long)]
    trace: bool,
    /// Write the final bytes of the buffer NAME to a file, rather than print them
    #[arg(long, value_name = "NAME=PATH", value_parser = destination, conflicts_with = "batch")]
    write: Vec<(String, PathBuf)>,
    /// What runs the kernel
    #[arg(long, default_value = "reference")]
    engine: EngineName,
    #[command(flatten)]
    running: Running,
}

fn destination(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) =
        text.split_once('=').context("expected a parameter's name, `=` and a path")?;
    Ok((name.into(), path.into()))
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(
        !(options.batch && options.input.is_stdin()),
        "`--batch` reads its calls from standard input, so the kernel must come from a file"
    );
    let source = options.input.read()?;
    let (kernel, prepared);
    let runner = if options.engine == EngineName::Native {
        kernel = source.kernel()?;
        ensure!(!options.trace, "native code cannot be traced; leave out `--engine native`");
        ensure!(
            !options.flags || kernel.attributes().is_strict(),
            "native code keeps exception flags only for a `strict` kernel"
        );
        let (emitter, toolchain) = options.running.native(kernel)?;
        Runner::Native(Box::new(
            Native::build(&emitter, std::slice::from_ref(kernel), &toolchain)?.start()?,
        ))
    } else {
        prepared = options.running.prepare(source.kernel()?)?;
        kernel = &prepared.0;
        // Only the reference engine keeps flags.
        let engine = if options.flags { Engine::Reference } else { options.engine.interpreted() };
        Runner::Interpreter(Interpreter::new(
            kernel,
            &prepared.1.clone().with_trace(options.trace),
            engine,
        )?)
    };
    let mut session = Session { options, source: &source, kernel, runner };
    if options.batch { session.batch(out) } else { session.single(out) }
}

enum Runner<'a> {
    Interpreter(Interpreter<'a>),
    Native(Box<native::Session>),
}

struct Session<'a> {
    options: &'a Options,
    source: &'a Source,
    kernel: &'a Kernel,
    runner: Runner<'a>,
}

impl Session<'_> {
    fn parse<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Result<Vec<Argument>> {
        let words: Vec<&str> = words.into_iter().map(str::trim_start).collect();
        let read_file = |path: &str, limit| read_limited(File::open(path)?, limit);
        Ok(parse_arguments(
            self.kernel.params(),
            &words,
            self.options.running.max_memory,
            &read_file,
        )?)
    }

    fn call_all(&mut self, calls: &[Vec<Argument>]) -> Vec<Result<Outcome>> {
        match &mut self.runner {
            Runner::Interpreter(interpreter) => {
                let outcomes = interpreter.call_all(calls).into_iter();
                outcomes
                    .map(|outcome| {
                        outcome.map_err(|error| self.source.error_at(error.location(), error))
                    })
                    .collect()
            }
            Runner::Native(session) => calls
                .iter()
                .map(|call| Ok(session.call(0, call, self.options.running.denormal)?))
                .collect(),
        }
    }

    fn single(&mut self, out: &mut impl Write) -> Result<()> {
        let call = self.parse(self.options.arguments.iter().map(String::as_str))?;
        let names: Vec<&str> =
            buffer_params(self.kernel.params(), &call).map(Param::name).collect();
        for (name, _) in &self.options.write {
            ensure!(
                names.contains(&name.as_str()),
                "`--write` names `{name}`, which was not given a buffer"
            );
        }
        let outcome = self.call_all(std::slice::from_ref(&call)).remove(0)?;
        self.trace(&call, &outcome)?;

        let mut lines: Vec<String> =
            outcome.results().iter().map(|value| format!("{value:x} {value}")).collect();
        let words = self
            .options
            .arguments
            .iter()
            .zip(&call)
            .filter(|(_, argument)| matches!(argument, Argument::Buffer(_)));
        for ((name, buffer), (word, before)) in names.into_iter().zip(outcome.buffers()).zip(words)
        {
            let paths: Vec<_> = self
                .options
                .write
                .iter()
                .filter(|(wanted, _)| wanted == name)
                .map(|(_, path)| path)
                .collect();
            for path in &paths {
                Output::open(path)?.write(buffer.bytes())?;
            }
            let is_input_file = word.starts_with('@')
                && matches!(before, Argument::Buffer(bytes) if bytes == buffer.bytes());
            if paths.is_empty() && !is_input_file {
                lines.push(format!("{name} hex:{buffer:x}"));
            }
        }
        if let Some(flags) = self.flags(&outcome) {
            let last = lines.pop().map(|line| line + " ");
            lines.push(last.unwrap_or_default() + &flags);
        }
        Ok(lines.iter().try_for_each(|line| writeln!(out, "{line}"))?)
    }

    fn batch(&mut self, out: &mut impl Write) -> Result<()> {
        let (mut input, mut line) =
            (BufReader::with_capacity(1 << 20, io::stdin().lock()), Vec::new());
        let longest =
            (self.options.running.max_memory as u64).saturating_mul(2).saturating_add(1 << 20);
        let (mut numbers, mut calls, mut bytes) = (Vec::new(), Vec::new(), 0);
        for number in 1.. {
            line.clear();
            let is_end = input
                .by_ref()
                .take(longest)
                .read_until(b'\n', &mut line)
                .context("cannot read standard input")?
                == 0;
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{feff}');
            let is_call = !is_end && (self.kernel.params().is_empty() || !text.trim().is_empty());
            let parsed =
                is_call.then(|| self.parse(text.split_whitespace())).transpose().map(|call| {
                    bytes +=
                        call.iter()
                            .flatten()
                            .map(|argument| {
                                if let Argument::Buffer(bytes) = argument { bytes.len() } else { 0 }
                            })
                            .sum::<usize>();
                    numbers.extend(call.as_ref().map(|_| number));
                    calls.extend(call);
                });
            // Answering before waiting for more lets another program hold a dialogue.
            if parsed.is_err()
                || input.buffer().is_empty()
                || calls.len() == BATCH_CALLS
                || bytes > BATCH_BYTES
            {
                for ((outcome, call), number) in
                    self.call_all(&calls).into_iter().zip(&calls).zip(&numbers)
                {
                    let outcome =
                        outcome.with_context(|| format!("line {number} of standard input"))?;
                    self.trace(call, &outcome)?;
                    self.write_line(&outcome, out)?;
                }
                out.flush()?;
                (numbers, calls, bytes) = (Vec::new(), Vec::new(), 0);
            }
            parsed.with_context(|| format!("line {number} of standard input"))?;
            if is_end {
                break;
            }
        }
        Ok(())
    }

    fn write_line(&self, outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
        let flags = self.flags(outcome).unwrap_or_default();
        writeln!(out, "{}", format!("{outcome} {flags}").trim())
    }

    fn flags(&self, outcome: &Outcome) -> Option<String> {
        outcome.raised().filter(|_| self.options.flags).map(|raised| format!("flags:{raised}"))
    }

    fn trace(&self, call: &[Argument], outcome: &Outcome) -> io::Result<()> {
        for access in outcome.trace() {
            let name = buffer_params(self.kernel.params(), call)
                .nth(access.buffer)
                .map_or("", Param::name);
            let (active, lanes) =
                (access.lanes.iter().filter(|&&active| active).count(), access.lanes.len());
            let flags: String = access
                .flags
                .iter_names()
                .map(|(flag, _)| format!(", {}", flag.to_lowercase()))
                .collect();
            let (direction, offset, size, alignment) =
                (access.direction, access.offset, access.lane_size, access.alignment);
            writeln!(
                io::stderr(),
                "{direction} {name}+{offset}: {active} of {lanes} lanes of {size} bytes, align {alignment}{flags}"
            )?;
        }
        Ok(())
    }
}
