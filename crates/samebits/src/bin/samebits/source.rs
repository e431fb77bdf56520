//! Reading the module that a command works on.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use samebits::graph::{Kernel, Location, Module};
use samebits::text::{MAX_SOURCE_SIZE, ParseError, parse_bytes};

#[derive(clap::Args)]
pub struct Input {
    /// A `.sb` file, or `-` for standard input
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
}

/// At most one byte more than `limit`, so that a huge or endless input is refused quickly.
pub fn read_limited(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn names(module: &Module) -> String {
    let mut names: Vec<&str> = module.kernels().iter().take(21).map(Kernel::name).collect();
    names.iter_mut().skip(20).for_each(|name| *name = "…");
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

impl Input {
    pub fn is_stdin(&self) -> bool {
        self.file == Path::new("-")
    }

    pub fn read(&self) -> Result<Source> {
        let (name, bytes) = match self.is_stdin() {
            true => ("<stdin>".into(), read_limited(io::stdin(), MAX_SOURCE_SIZE)),
            false => (
                self.file.display().to_string(),
                File::open(&self.file).and_then(|file| read_limited(file, MAX_SOURCE_SIZE)),
            ),
        };
        let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
        let mut module = parse_bytes(&bytes).map_err(|error| error.in_file(&name))?;
        if let Some(function) = &self.function {
            let kernel = module.kernel(function).with_context(|| {
                format!("{name} has no function `{function}`; it has {}", names(&module))
            })?;
            module = kernel.clone().into();
        }
        Ok(Source { name, text: String::from_utf8_lossy(&bytes).into_owned(), module })
    }
}

impl Source {
    /// The function, for a command that takes one.
    pub fn kernel(&self) -> Result<&Kernel> {
        match self.module.kernels() {
            [only] => Ok(only),
            [] => bail!("{} has no function", self.name),
            _ => bail!(
                "{} has several functions; pick one with `--fn NAME`: {}",
                self.name,
                names(&self.module)
            ),
        }
    }

    /// An error that shows the line at fault, if that is known.
    pub fn error_at(
        &self,
        location: Option<Location>,
        error: impl std::fmt::Display,
    ) -> anyhow::Error {
        match location {
            Some(location) => {
                ParseError::at(&self.text, location, error).in_file(&self.name).into()
            }
            None => anyhow!("{error}"),
        }
    }
}

/// The text of a file that is no larger than a source may be.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_limited(File::open(path)?, MAX_SOURCE_SIZE)?;
    Ok(String::from_utf8(bytes)?)
}
