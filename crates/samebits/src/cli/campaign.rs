//! The options of the commands whose work can be split, and their reports.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::check::campaign::{OutputFile, Shard, ShardReport};

#[derive(clap::Args)]
pub struct Sharding {
    /// Do only the Ith of N shares, counting from 1 or from 0. `samebits merge` joins their reports
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE, hide_default_value = true)]
    pub shard: Shard,
}

#[derive(clap::Args)]
pub struct Saving {
    /// Save the report as JSON, atomically. With no PATH, print that instead of the text
    #[arg(long, value_name = "PATH", num_args = 0..=1, default_missing_value = "-")]
    pub json: Option<PathBuf>,
}

/// A file that is known to be writable before the work begins.
pub struct Output<'a>(&'a Path, OutputFile);

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl<'a> Output<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(Self(path, OutputFile::new(path).with_context(|| cannot_write(path))?))
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.1.write(bytes).with_context(|| cannot_write(self.0))
    }
}

/// Where a report will go.
pub enum Reporter<'a> {
    Text,
    Json,
    TextAndFile(Output<'a>),
}

impl Saving {
    pub fn reporter(&self) -> Result<Reporter<'_>> {
        Ok(match &self.json {
            None => Reporter::Text,
            Some(path) if path == Path::new("-") => Reporter::Json,
            Some(path) => Reporter::TextAndFile(Output::open(path)?),
        })
    }
}

impl Reporter<'_> {
    /// Prints and saves `report`, and says whether it holds.
    pub fn publish(&self, report: &ShardReport, out: &mut impl Write) -> Result<bool> {
        // If one of the two fails, the other still has the result.
        let (saved, printed) = match self {
            Self::Text => (Ok(()), writeln!(out, "{report}")),
            Self::Json => (Ok(()), out.write_all(report.to_json().as_bytes())),
            Self::TextAndFile(file) => (file.write(report.to_json()), writeln!(out, "{report}")),
        };
        saved?;
        // A closed pipe must not hide a fault from the exit status.
        let holds = report.findings().holds();
        if holds {
            printed?;
        }
        Ok(holds)
    }
}
