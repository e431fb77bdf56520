//! What `sweep --against` can name.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::source::{Input, has_extension};
use crate::check::oracle::Function;
use crate::check::sweep::{LibraryFunction, Sweep, WideFunction};
use crate::types::F64;

#[derive(Clone)]
pub enum Against {
    Known(Function),
    /// A file of kernels or a shared library, and a function of it.
    Own(PathBuf, String),
}

impl FromStr for Against {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.rsplit_once(':') {
            Some((path, name)) if !path.is_empty() && !name.is_empty() => {
                Ok(Self::Own(path.into(), name.into()))
            }
            None if !text.contains('.') => text.parse().map(Self::Known).map_err(|error| {
                anyhow!("{error}; for your own, write `FILE.sb:NAME` or `LIBRARY:SYMBOL`")
            }),
            _ => {
                bail!("name the file and its function, as in `gelu.sb:gelu_f64` or `libm.so.6:erf`")
            }
        }
    }
}

/// An [`Against`] that is ready to be asked.
pub enum Standard {
    Known(Function),
    Own(Box<WideFunction>),
}

fn is_source(path: &Path) -> bool {
    has_extension(path, "sb") || has_extension(path, "ll")
}

impl Against {
    /// The number of its arguments, if its name or its source says.
    pub fn arity(&self) -> Result<Option<usize>> {
        Ok(match self {
            Self::Known(function) => Some(function.arity()),
            Self::Own(path, name) if is_source(path) => {
                Some(Input::new(path, name).read()?.kernel()?.params().len())
            }
            Self::Own(_, symbol) => symbol.parse().ok().map(Function::arity),
        })
    }

    /// A library's function takes `arity` doubles, and each call of it may take `time_limit`.
    pub fn load(&self, arity: usize, time_limit: Duration) -> Result<Standard> {
        let own = match self {
            Self::Known(function) => return Ok(Standard::Known(*function)),
            Self::Own(path, name) if is_source(path) => {
                WideFunction::kernel(Input::new(path, name).read()?.kernel()?)?
            }
            Self::Own(path, symbol) => {
                let stem =
                    symbol.strip_suffix(['f', 'l']).filter(|it| it.parse::<Function>().is_ok());
                ensure!(
                    stem.is_none() || symbol.parse::<Function>().is_ok(),
                    "the function to measure against must take and give `double`, as `{}` does",
                    stem.unwrap_or_default()
                );
                WideFunction::library(&LibraryFunction::load_with_time_limit(
                    path, symbol, F64, arity, time_limit,
                )?)
            }
        };
        Ok(Standard::Own(own.into()))
    }
}

impl Standard {
    pub fn sweep(&self) -> Sweep<'_> {
        match self {
            Self::Known(function) => Sweep::new(*function),
            Self::Own(function) => Sweep::against_wide(function),
        }
    }
}
