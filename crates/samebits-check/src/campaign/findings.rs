//! The kinds of report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::fuzz::FuzzReport;
use crate::sweep::SweepReport;
use crate::verify::VerifyReport;

/// What a kind of report needs so that its shards can be merged.
///
/// It is stored as two fields. `job` has all that decides what is tried, and must be equal in every
/// shard. `results` has what was found, and no times.
pub(crate) trait Part: fmt::Display {
    /// Adds the results of another shard of the same job. The order must not matter.
    fn absorb(&mut self, other: Self);

    /// Whether it has the results of the whole job, each once.
    fn is_complete(&self) -> bool;

    /// Whether no fault was found.
    fn holds(&self) -> bool;
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident($report:ty),)*) => {
        /// What a check of any kind found. It prints as the command does.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Findings {
            $($(#[$doc])* $kind(Box<$report>),)*
        }

        $(impl From<$report> for Findings {
            fn from(report: $report) -> Self {
                Self::$kind(Box::new(report))
            }
        })*

        impl Findings {
            /// Whether no fault was found.
            pub fn holds(&self) -> bool {
                match self {
                    $(Self::$kind(report) => Part::holds(&**report),)*
                }
            }

            pub(super) fn is_complete(&self) -> bool {
                match self {
                    $(Self::$kind(report) => Part::is_complete(&**report),)*
                }
            }

            pub(super) fn absorb(&mut self, other: Self) {
                match (self, other) {
                    $((Self::$kind(own), Self::$kind(other)) => own.absorb(*other),)*
                    _ => unreachable!("shards of different kinds are refused first"),
                }
            }
        }

        impl fmt::Display for Findings {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$kind(report) => report.fmt(f),)*
                }
            }
        }
    };
}

kinds! {
    /// Of a [`Sweep`](crate::sweep::Sweep).
    Sweep(SweepReport),
    /// Of a [`Verification`](crate::verify::Verification).
    Verify(VerifyReport),
    /// Of a [`Fuzz`](crate::fuzz::Fuzz) run.
    Fuzz(FuzzReport),
}
