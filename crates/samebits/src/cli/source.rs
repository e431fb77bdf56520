//! Reading the module that a command works on.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use crate::check::cross::Specimen;
use crate::check::diff::Candidate;
use crate::check::file_test::FileTest;
use crate::graph::{Kernel, Location, Module};
use crate::interp::Limit;
use crate::text::{MAX_SOURCE_SIZE, ParseError, decode, llvm, parse};
use crate::types::Layout;
use crate::{check, emit, graph, interp, target, vector};

/// How LLVM IR can begin, after its comments.
const LLVM_OPENINGS: [&str; 10] =
    ["source_filename", "target", "module", "define", "declare", "attributes", "@", "%", "$", "!"];

/// How bitcode begins once it is decoded, bare or in its wrapper. The LLVM reader says what to do.
const BITCODE_OPENINGS: [&str; 2] = ["BC\u{fffd}", "\u{fffd}\u{fffd}\u{17}"];

#[derive(clap::Args)]
pub struct Input {
    /// A `.sb` or `.ll` file, or `-` for either on standard input
    file: PathBuf,
    /// The function to use, if the file has several
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
}

pub struct Source {
    name: String,
    text: String,
    /// Only the function that `--fn` names, if it names one.
    pub module: Module,
    /// The functions of LLVM IR that are not in `module`, and why.
    refusals: Vec<(String, ParseError)>,
}

/// A file, as it was read.
pub struct Document {
    pub name: String,
    text: String,
    content: Content,
}

enum Content {
    Kernels(Module),
    Llvm(llvm::Module),
}

/// At most one byte more than `limit`, so that a huge or endless input is refused quickly.
pub fn read_limited(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The same of the file at `path`.
pub fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    read_limited(File::open(path)?, limit)
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = names.take(21).collect();
    names.iter_mut().skip(20).for_each(|name| *name = "…");
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The extension decides. Standard input and `<(opt …)` have none, so then the first line does.
fn is_llvm(path: &Path, text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(';')).unwrap_or_default();
    let mut openings = LLVM_OPENINGS.iter().chain(&BITCODE_OPENINGS);
    has_extension(path, "ll")
        || !has_extension(path, "sb") && openings.any(|opening| first.starts_with(opening))
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = match path == Path::new("-") {
            true => ("<stdin>".into(), read_limited(io::stdin(), MAX_SOURCE_SIZE)),
            false => (path.display().to_string(), read_file(path, MAX_SOURCE_SIZE)),
        };
        let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
        let text = decode(&bytes).map_err(|error| error.in_file(&name))?.into_owned();
        let content = match is_llvm(path, &text) {
            true => llvm::parse_bytes(&bytes).map(Content::Llvm),
            false => parse(&text).map(Content::Kernels),
        };
        Ok(Self { content: content.map_err(|error| error.in_file(&name))?, name, text })
    }

    /// LLVM IR that is in no file.
    pub fn of_llvm(name: &str, text: String) -> Result<Self> {
        let module = llvm::parse(&text).map_err(|error| error.in_file(name))?;
        Ok(Self { name: name.into(), text, content: Content::Llvm(module) })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether LLVM IR may call the function `name`, apart from defining it.
    pub fn is_used(&self, name: &str) -> bool {
        let calls = [format!("@{name}("), format!("@\"{name}\"(")];
        calls.iter().map(|call| self.text.matches(call).count()).sum::<usize>() > 1
    }

    pub fn is_llvm(&self) -> bool {
        matches!(self.content, Content::Llvm(_))
    }

    /// Its functions, or only the one that is `wanted`.
    pub fn functions(&self, wanted: Option<&str>) -> Vec<Candidate<'_>> {
        match (&self.content, wanted) {
            (Content::Kernels(module), None) => module.kernels().iter().map(Into::into).collect(),
            (Content::Llvm(module), None) => module.functions().iter().map(Into::into).collect(),
            (Content::Kernels(module), Some(name)) => {
                Vec::from_iter(module.kernel(name).map(Into::into))
            }
            (Content::Llvm(module), Some(name)) => {
                Vec::from_iter(module.function(name).map(Into::into))
            }
        }
    }

    /// What it calls the function that is `name` in `other`.
    pub fn own_name<'a>(&self, name: &'a str, other: &'a Self) -> &'a str {
        match &other.content {
            Content::Llvm(module) if !self.is_llvm() => module
                .function(name)
                .and_then(|function| function.kernel().ok())
                .map_or(name, Kernel::name),
            _ => name,
        }
    }
}

impl Input {
    /// The function `name` of the file at `path`.
    pub fn new(path: &Path, name: &str) -> Self {
        Self { file: path.into(), function: Some(name.into()) }
    }

    pub fn path(&self) -> &Path {
        &self.file
    }

    pub fn read(&self) -> Result<Source> {
        let document = Document::read(&self.file)?;
        let (functions, name) = (document.functions(self.function.as_deref()), &document.name);
        if let (Some(wanted), []) = (&self.function, &functions[..]) {
            let all = listed(document.functions(None).into_iter().map(Candidate::name));
            bail!("{name} has no function `{wanted}`; it has {all}");
        }
        let layout = match &document.content {
            Content::Kernels(module) => module.layout(),
            Content::Llvm(_) => Layout::Portable,
        };
        let (mut module, mut refusals) = (Module::new(layout), Vec::new());
        for function in functions {
            match function.kernel() {
                Ok(kernel) => module.push(kernel.clone())?,
                Err(error) => refusals.push((function.name().into(), error.clone().in_file(name))),
            }
        }
        let source = Source { name: document.name, text: document.text, module, refusals };
        if source.module.kernels().is_empty() {
            source.check_complete()?;
        }
        Ok(source)
    }
}

impl Source {
    /// The function, for a command that takes one.
    pub fn kernel(&self) -> Result<&Kernel> {
        let refused = self.refusals.iter().map(|(name, _)| name.as_str());
        match self.module.kernels() {
            [only] if self.refusals.is_empty() => Ok(only),
            [] => bail!(
                "{} has no function, or only generic or private ones, which need a caller",
                self.name
            ),
            several => bail!(
                "{} has several functions; pick one with `--fn NAME`: {}",
                self.name,
                listed(several.iter().map(Kernel::name).chain(refused))
            ),
        }
    }

    /// Its functions, each with the calls that the `#>` comments of a `.sb` file list.
    pub fn specimens(&self) -> Result<Vec<Specimen>> {
        if !self.text.lines().any(|line| line.trim_start().starts_with("#>")) {
            return Ok(self.module.kernels().iter().cloned().map(Specimen::from).collect());
        }
        let test = FileTest::parse(&self.text).with_context(|| self.name.clone())?;
        Ok(Specimen::all_of(&test)
            .filter(|it| self.module.kernel(it.kernel().name()).is_some())
            .collect())
    }

    /// Fails if a function was refused. A command that takes them all does the others first.
    pub fn check_complete(&self) -> Result<()> {
        let errors: Vec<String> =
            self.refusals.iter().map(|(_, error)| error.to_string()).collect();
        if errors.is_empty() { Ok(()) } else { bail!("{}", errors.join("\nerror: ")) }
    }

    /// `error` with the line at fault and the option that sets a limit, where those are known.
    pub fn locate(&self, error: anyhow::Error) -> anyhow::Error {
        if let Some(fault) = graph_error(&error) {
            return self.error_at(fault.location(), fault.message());
        }
        if let Some(fault @ &target::Error::Illegal { location, .. }) = lowering_error(&error) {
            return self.error_at(location, fault);
        }
        let Some(fault) = interpreter_error(&error) else { return error };
        let advice = match fault.limit() {
            Some(Limit::Steps) => "; `--max-steps` raises it",
            Some(Limit::Memory) => "; `--max-memory` raises it",
            None => "",
        };
        match fault.location() {
            None if fault.limit().is_some() => anyhow!("{}: {fault}{advice}", self.name),
            location => self.error_at(location, format!("{fault}{advice}")),
        }
    }

    fn error_at(&self, location: Option<Location>, error: impl std::fmt::Display) -> anyhow::Error {
        match location {
            Some(location) => {
                ParseError::at(&self.text, location, error).in_file(&self.name).into()
            }
            None => anyhow!("{error}"),
        }
    }
}

fn lowering_error(error: &anyhow::Error) -> Option<&target::Error> {
    let emitting = match error.downcast_ref() {
        Some(check::Error::Emit(fault)) => Some(fault),
        _ => error.downcast_ref(),
    };
    match emitting {
        Some(emit::Error::Target(fault)) => Some(fault),
        _ => error.downcast_ref(),
    }
}

fn graph_error(error: &anyhow::Error) -> Option<&graph::Error> {
    match lowering_error(error) {
        Some(target::Error::Graph(fault) | target::Error::Vector(vector::Error::Graph(fault))) => {
            Some(fault)
        }
        _ => error.downcast_ref(),
    }
}

fn interpreter_error(error: &anyhow::Error) -> Option<&interp::Error> {
    match error.downcast_ref() {
        Some(check::Error::Interpreter(fault)) => Some(fault),
        _ => error.downcast_ref(),
    }
}
