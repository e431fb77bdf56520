//! Reading kernels, and pointing at what is wrong with them.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use samebits_graph::Module;
use samebits_text::{MAX_SOURCE_SIZE, ParseError, decode, parse};

use crate::Error;

#[derive(Clone, Debug)]
pub(crate) enum Source {
    File(PathBuf),
    Text { name: String, text: String },
}

pub(crate) struct Parsed {
    name: String,
    text: String,
    pub module: Module,
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn read(&self) -> Result<Parsed, Error> {
        let (name, text) = match self {
            Self::Text { name, text } => (name.clone(), text.clone()),
            Self::File(path) => {
                let (name, mut bytes) = (path.display().to_string(), Vec::new());
                let read =
                    |file: File| file.take(MAX_SOURCE_SIZE as u64 + 1).read_to_end(&mut bytes);
                File::open(path)
                    .and_then(read)
                    .map_err(|error| Error::Read(path.clone(), error))?;
                let text = decode(&bytes).map_err(|error| error.in_file(&name))?.into_owned();
                (name, text)
            }
        };
        let module = parse(&text).map_err(|error| error.in_file(&name))?;
        Ok(Parsed { name, text, module })
    }
}

impl Parsed {
    /// `error` with the line at fault, where that is known.
    pub fn locate(&self, error: samebits_emit::Error) -> Error {
        match error.in_graph().and_then(|fault| Some((fault.location()?, fault.message()))) {
            Some((location, message)) => {
                ParseError::at(&self.text, location, message).in_file(&self.name).into()
            }
            None => Error::Kernel(format!("{}: {error}", self.name)),
        }
    }
}

/// Fails if two sources have a kernel of one name.
pub(crate) fn check_names(sources: &[Parsed]) -> Result<(), Error> {
    let mut homes = HashMap::new();
    for Parsed { name: second, module, .. } in sources {
        for name in module.kernels().iter().map(|it| it.name()) {
            if let Some(first) = homes.insert(name, second) {
                return Err(Error::Kernel(format!(
                    "both {first} and {second} have a function `{name}`"
                )));
            }
        }
    }
    Ok(())
}
