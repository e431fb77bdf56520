//! The kinds of report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::fuzz::FuzzReport;
use crate::shard::Part;
use crate::sweep::SweepReport;
use crate::verify::VerifyReport;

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
                self.part().holds()
            }

            pub(super) fn part(&self) -> &dyn Part {
                match self {
                    $(Self::$kind(report) => &**report,)*
                }
            }

            pub(super) fn absorb(&mut self, other: Self) {
                match (self, other) {
                    $((Self::$kind(own), Self::$kind(other)) => own.absorb(*other),)*
                    _ => unreachable!("shards of different kinds are refused first"),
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

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.part().fmt(f)
    }
}
