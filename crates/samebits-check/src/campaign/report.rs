//! A report as it is saved.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Findings, Shard};
use crate::shard::json::as_text;
use crate::{Error, ReportError};

/// What one shard of a check found, in a form that can be saved and merged. An unsharded check is
/// [`Shard::WHOLE`].
#[derive(Clone, Debug, PartialEq)]
pub struct ShardReport(pub(super) Stored);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stored {
    version: u32,
    /// Another release may try other inputs, so its shards do not fit.
    release: String,
    #[serde(with = "as_text")]
    pub shard: Shard,
    /// For scripts. It is never trusted.
    #[serde(skip_deserializing)]
    holds: bool,
    #[serde(flatten)]
    pub findings: Findings,
}

impl ShardReport {
    /// The version of the JSON form. It changes only if an older reader would misread it.
    pub const VERSION: u32 = 1;

    /// The report of a check that was run with `shard`.
    pub fn new(shard: Shard, findings: impl Into<Findings>) -> Self {
        let (release, findings) = (env!("CARGO_PKG_VERSION").into(), findings.into());
        Self(Stored { version: Self::VERSION, release, shard, holds: false, findings })
    }

    /// The share that it covers.
    pub fn shard(&self) -> Shard {
        self.0.shard
    }

    /// What was found.
    pub fn findings(&self) -> &Findings {
        &self.0.findings
    }

    /// Whether no fault was found. One shard of several may have checked nothing, but a whole job may not.
    pub fn holds(&self) -> bool {
        self.findings().holds() || (self.is_idle() && self.shard().count() > 1)
    }

    /// Whether it is of a fuzzing run that checked no kernel.
    pub fn is_idle(&self) -> bool {
        matches!(self.findings(), Findings::Fuzz(report) if report.is_idle())
    }

    /// Its JSON form, which ends with a line end. Equal reports have equal text.
    pub fn to_json(&self) -> String {
        let stored = Stored { holds: self.holds(), ..self.0.clone() };
        serde_json::to_string_pretty(&stored).expect("every key is a string") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote. Fields that it does not know are passed over.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Heading {
            version: u32,
        }
        let json = samebits_text::to_text(json);
        let unreadable = |error| match json.contains('\0') {
            true => ReportError::Unreadable(samebits_text::NOT_TEXT.into()),
            false => ReportError::Unreadable(format!("this is not a whole report: {error}")),
        };
        match serde_json::from_str(&json).map_err(unreadable)? {
            Heading { version: Self::VERSION } => {
                Ok(Self(serde_json::from_str(&json).map_err(unreadable)?))
            }
            Heading { version } => Err(ReportError::Version(version, Self::VERSION).into()),
        }
    }
}

impl fmt::Display for ShardReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings().fmt(f)?;
        match self.shard() {
            Shard::WHOLE => Ok(()),
            shard => write!(f, "\nThis is only shard {shard}."),
        }
    }
}
