//! The options of the commands whose work can be split, and their reports.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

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
pub struct Output<'a>(&'a Path, Sink);

enum Sink {
    File(OutputFile),
    /// The shell may have redirected these to a file, which must be added to and not replaced.
    Stdout,
    Stderr,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl<'a> Output<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let sink = match path.to_str() {
            Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => Sink::Stdout,
            Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => Sink::Stderr,
            _ => Sink::File(OutputFile::new(path).with_context(|| cannot_write(path))?),
        };
        Ok(Self(path, sink))
    }

    /// The canonical path of the file that it will replace or make, or `None` for a stream.
    pub fn destination(&self) -> Option<&Path> {
        match &self.1 {
            Sink::File(file) => file.destination(),
            Sink::Stdout | Sink::Stderr => None,
        }
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let written = match &self.1 {
            Sink::File(file) => file.write(bytes),
            Sink::Stdout => io::stdout().write_all(bytes.as_ref()).and(io::stdout().flush()),
            Sink::Stderr => io::stderr().write_all(bytes.as_ref()),
        };
        written.with_context(|| cannot_write(self.0))
    }
}

/// Where a report will go.
pub struct Reporter<'a> {
    file: Option<Output<'a>>,
    /// Whether JSON is printed in place of the text.
    prints_json: bool,
    has_details: bool,
}

impl Saving {
    /// The file that the report goes to, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.json.as_deref().filter(|&path| path != Path::new("-"))
    }

    pub fn reporter(&self) -> Result<Reporter<'_>> {
        let file = self.path().map(Output::open).transpose()?;
        Ok(Reporter {
            prints_json: self.json.is_some() && file.is_none(),
            has_details: false,
            file,
        })
    }
}

impl Reporter<'_> {
    pub fn with_details(self, has_details: bool) -> Self {
        Self { has_details, ..self }
    }

    /// Prints and saves `report`, and says whether it holds.
    pub fn publish(&self, report: &ShardReport, out: &mut impl Write) -> Result<bool> {
        // If one of the two fails, the other still has the result.
        let saved = self.file.as_ref().map_or(Ok(()), |file| file.write(report.to_json()));
        let text = match self {
            Self { prints_json: true, .. } => report.to_json(),
            Self { has_details: true, .. } => format!("{report:#}\n"),
            _ => format!("{report}\n"),
        };
        let printed = out.write_all(text.as_bytes());
        saved?;
        // A closed pipe must not hide a fault from the exit status.
        let holds = report.holds();
        ensure!(holds || !report.is_idle(), "no kernel was checked");
        if holds {
            printed?;
        }
        Ok(holds)
    }
}
