//! `samebits run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::batch::{Lines, Row, Table};
use super::campaign::Output;
use super::options::{EngineName, Running};
use super::source::{Input, Source};
use super::{array, buffer, overwrite};
use crate::array::Signature;
use crate::check::arguments::{buffer_params, parse_call};
use crate::check::native::{self, FlatCall, Native};
use crate::graph::{Direction, Kernel, Param};
use crate::interp::{Argument, Engine, Interpreter, Outcome};
use crate::types::ByteOrder;

/// The most calls, and about the most bytes of buffers, that `--batch` makes at once.
const BATCH_CALLS: usize = 4096;
const BATCH_BYTES: usize = 1 << 24;

/// The most bytes that a line of `--batch` may have, apart from its buffers.
const LINE_BYTES: usize = 1 << 25;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// A number, a bit pattern (0x7fc00000), lanes joined by commas, an array (1,2,3 or 1,2/3,4 or zero:2,3 or
    /// @path.npy), or a buffer (hex:0011aabb, zero:16, @path, @path.npy, alias:NAME+OFFSET)
    #[arg(value_name = "ARG", conflicts_with = "batch")]
    arguments: Vec<String>,
    /// Make one call for each line of standard input, which may be CSV, and print one line for each
    #[arg(long)]
    batch: bool,
    /// Make one call for each row. Each argument that is not uniform is an array with one more dimension
    #[arg(long, conflicts_with_all = ["batch", "flags", "trace"])]
    map: bool,
    /// With `--batch`, read `1,5` as 1.5 and `1.000` as a thousand
    #[arg(long, requires = "batch")]
    decimal_comma: bool,
    /// End the line with the exceptions raised
    #[arg(long)]
    flags: bool,
    /// Print each access to global memory on standard error
    #[arg(long)]
    trace: bool,
    /// Write a result (out, or out0, out1…) or a buffer to a file, or to a `.npy` array, rather than print it
    #[arg(long, value_name = "NAME=PATH", value_parser = destination, conflicts_with = "batch")]
    write: Vec<(String, PathBuf)>,
    /// What runs the kernel
    #[arg(long, default_value = "reference")]
    engine: EngineName,
    #[command(flatten)]
    running: Running,
}

fn destination(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text.split_once('=').context("expected a name, `=` and a path")?;
    Ok((name.into(), path.into()))
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(
        !(options.batch && options.input.path() == Path::new("-")),
        "`--batch` reads its calls from standard input, so the kernel must come from a file"
    );
    let buffers = options.arguments.iter().filter_map(|word| word.strip_prefix('@'));
    let labels: Vec<String> =
        options.write.iter().map(|(name, _)| format!("--write {name}=")).collect();
    let written: Vec<_> = labels
        .iter()
        .zip(&options.write)
        .map(|(label, (_, path))| (&**label, Some(&**path)))
        .collect();
    let files = options.running.files().iter().map(PathBuf::as_path);
    overwrite::check(buffers.map(Path::new).chain(files).chain([options.input.path()]), &written)?;
    let source = options.input.read()?;
    let locate = |error| source.locate(error);
    let (kernel, prepared);
    kernel = source.kernel()?;
    let mut types = kernel.params().iter().map(Param::ty).chain(kernel.results().iter().copied());
    if let Some(ty) =
        types.find(|ty| options.map && (ty.is_vector() || ty.element().pointer().is_some()))
    {
        return Err(locate(crate::vector::Error::NotScalar(kernel.name().into(), ty).into()));
    }
    let mut flattened = None;
    let runner = if options.engine == EngineName::Native {
        ensure!(!options.trace, "native code cannot be traced; leave out `--engine native`");
        ensure!(
            !options.flags || kernel.attributes().is_strict(),
            "native code keeps exception flags only for a `strict` kernel"
        );
        let (emitter, toolchain) = options.running.native(kernel)?;
        let lowering = emitter.lowering().with_map(options.map);
        let native = Native::build(
            &emitter.with_lowering(lowering),
            std::slice::from_ref(kernel),
            &toolchain,
        )?;
        flattened =
            (options.map && !kernel.has_arrays()).then(|| native.functions()[0].kernel().clone());
        Runner::Native(Box::new(native.start()?))
    } else {
        prepared = options
            .running
            .prepare_mapped(kernel, options.map && kernel.has_arrays())
            .map_err(locate)?;
        flattened = flattened
            .or((kernel.has_arrays() && !prepared.0.has_arrays()).then(|| prepared.0.clone()));
        // Only the reference engine keeps flags.
        let engine = if options.flags { Engine::Reference } else { options.engine.interpreted() };
        let machine = prepared.1.clone().with_trace(options.trace);
        let interpreter = Interpreter::new(&prepared.0, &machine, engine);
        Runner::Interpreter(interpreter.map_err(|error| locate(error.into()))?)
    };
    let uses = buffer::uses(source.kernel()?, Direction::Load);
    let flattened = flattened.map(|lowered| (Signature::of(kernel, options.map), lowered));
    let mut session = Session { options, source: &source, kernel, uses, runner, flattened };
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
    /// For each parameter, how the source loads from it.
    uses: Vec<Vec<buffer::Use>>,
    runner: Runner<'a>,
    /// What the runner has in place of the kernel, if that takes pointers for its arrays.
    flattened: Option<(Signature, Kernel)>,
}

/// The calls of `--batch` that have been read and not yet answered.
#[derive(Default)]
struct Waiting {
    calls: Vec<Vec<Argument>>,
    lines: Vec<usize>,
    bytes: usize,
}

impl Waiting {
    fn push(&mut self, line: usize, call: Vec<Argument>) {
        for argument in &call {
            self.bytes += match argument {
                Argument::Buffer(bytes) => bytes.len(),
                Argument::Value(value) => value.bits().len() * value.element().size() as usize,
                _ => 0,
            };
        }
        self.lines.push(line);
        self.calls.push(call);
    }

    fn is_full(&self) -> bool {
        self.calls.len() == BATCH_CALLS || self.bytes > BATCH_BYTES
    }
}

fn at_line(number: usize) -> String {
    format!("line {number} of standard input")
}

impl Session<'_> {
    fn parse(&self, words: &[String]) -> Result<Vec<Argument>> {
        let words: Vec<&str> = words.iter().map(|word| word.trim_start()).collect();
        let read_file = |path: &str, limit| {
            let given = words.iter().zip(&self.uses);
            let given = given.filter(|(word, _)| word.strip_prefix('@') == Some(path));
            let uses: Vec<_> = given.flat_map(|(_, uses)| uses).copied().collect();
            buffer::read(Path::new(path), limit, &uses)
                .map_err(|error| io::Error::other(format!("{error:#}")))
        };
        let read_array = |path: &str, element, limit| {
            array::read(Path::new(path), element, limit)
                .map_err(|error| io::Error::other(format!("{error:#}")))
        };
        let (params, limit) = (self.kernel.params(), self.options.running.max_memory);
        Ok(parse_call(params, &words, self.options.map, limit, &read_file, &read_array)?)
    }

    fn call_all(&mut self, calls: &[Vec<Argument>]) -> Vec<Result<Outcome>> {
        let Some((signature, lowered)) = self.flattened.clone() else {
            return match &mut self.runner {
                Runner::Interpreter(interpreter) if self.options.map => {
                    let mapped = |call: &Vec<Argument>| {
                        interpreter.map(call).map(|results| Outcome::new(results, [], None))
                    };
                    calls
                        .iter()
                        .map(mapped)
                        .map(|it| it.map_err(|error| self.source.locate(error.into())))
                        .collect()
                }
                _ => self.call_as_they_are(calls),
            };
        };
        let order = lowered.attributes().layout().byte_order().unwrap_or(ByteOrder::HOST);
        let call = |arguments: &Vec<Argument>| {
            let flat = FlatCall::new(
                &signature,
                &lowered,
                arguments,
                self.options.running.vscale(),
                order,
            )?;
            Ok(flat.restore(&self.call_as_they_are(&[flat.arguments().into()]).remove(0)?))
        };
        calls.iter().map(call).collect()
    }

    fn call_as_they_are(&mut self, calls: &[Vec<Argument>]) -> Vec<Result<Outcome>> {
        match &mut self.runner {
            Runner::Interpreter(interpreter) => {
                let outcomes = interpreter.call_all(calls).into_iter();
                outcomes
                    .map(|outcome| outcome.map_err(|error| self.source.locate(error.into())))
                    .collect()
            }
            Runner::Native(session) => calls
                .iter()
                .map(|call| Ok(session.call(0, call, self.options.running.denormal)?))
                .collect(),
        }
    }

    fn single(&mut self, out: &mut impl Write) -> Result<()> {
        let call = self.parse(&self.options.arguments)?;
        let names: Vec<&str> =
            buffer_params(self.kernel.params(), &call).map(Param::name).collect();
        let count = self.kernel.results().len();
        let result_name = |index| if count == 1 { "out".to_owned() } else { format!("out{index}") };
        let results = Vec::from_iter(
            (0..count).map(result_name).map(|it| if names.contains(&&*it) { it + "_" } else { it }),
        );
        for (name, _) in &self.options.write {
            let known =
                Vec::from_iter(results.iter().map(String::as_str).chain(names.iter().copied()));
            ensure!(
                known.contains(&name.as_str()),
                "`--write` names `{name}`, which is no result and was not given a buffer; there is {}",
                if known.is_empty() { "nothing to write".into() } else { known.join(", ") }
            );
        }
        let outcome = self.call_all(std::slice::from_ref(&call)).remove(0)?;
        self.trace(&call, &outcome)?;

        let paths_of = |name: &str| {
            Vec::from_iter(self.options.write.iter().filter(|it| it.0 == name).map(|it| &it.1))
        };
        let mut lines = Vec::new();
        for ((name, value), &ty) in results.iter().zip(outcome.results()).zip(self.kernel.results())
        {
            for path in paths_of(name) {
                Output::open(path)?.write(array::file_contents(
                    path,
                    value,
                    ty,
                    self.options.map,
                )?)?;
            }
            lines.extend(paths_of(name).is_empty().then(|| format!("{value:x} {value}")));
        }
        let words = self
            .options
            .arguments
            .iter()
            .zip(&call)
            .filter(|(_, argument)| matches!(argument, Argument::Buffer(_)));
        for ((name, buffer), (word, before)) in names.into_iter().zip(outcome.buffers()).zip(words)
        {
            let paths = paths_of(name);
            for path in &paths {
                let contents =
                    buffer::file_contents(path, buffer.bytes(), self.source.kernel()?, name)?;
                Output::open(path)?.write(contents)?;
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
        let params = self.kernel.params();
        let has_buffers = params
            .iter()
            .any(|param| param.ty().element().pointer().is_some() || param.ty().is_array());
        let buffer_bytes = if has_buffers { self.options.running.max_memory } else { 0 };
        let longest = buffer_bytes.saturating_mul(2).saturating_add(LINE_BYTES);
        let mut lines = Lines::new(io::stdin().lock(), longest);
        let mut table = Table::new(params, self.options.decimal_comma);
        let (mut waiting, mut number) = (Waiting::default(), 0);
        while let Some(arrived) = lines.arrived().with_context(|| at_line(number + 1))? {
            for line in arrived {
                number += 1;
                let read = table.row(&line).and_then(|row| self.take(row, number, &mut waiting));
                if read.is_err() || waiting.is_full() {
                    self.answer(std::mem::take(&mut waiting), out)?;
                }
                read.with_context(|| at_line(number))?;
            }
            // Answering before waiting for more lets another program hold a dialogue.
            self.answer(std::mem::take(&mut waiting), out)?;
        }
        table.finish()
    }

    fn take(&self, row: Row, number: usize, waiting: &mut Waiting) -> Result<()> {
        match row {
            Row::Call(words) => waiting.push(number, self.parse(&words)?),
            Row::Title => _ = writeln!(io::stderr(), "note: line {number} is skipped as a heading"),
            Row::Nothing => {}
        }
        Ok(())
    }

    fn answer(
        &mut self,
        Waiting { calls, lines, .. }: Waiting,
        out: &mut impl Write,
    ) -> Result<()> {
        for ((outcome, call), number) in self.call_all(&calls).into_iter().zip(&calls).zip(lines) {
            let outcome = outcome.with_context(|| at_line(number))?;
            self.trace(call, &outcome)?;
            let flags = self.flags(&outcome).unwrap_or_default();
            writeln!(out, "{}", format!("{outcome} {flags}").trim())?;
        }
        Ok(out.flush()?)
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
