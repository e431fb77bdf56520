//! What a comparison found.

use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_text::ParseError;

use super::{Difference, Side};

/// What comparing two functions found. It prints as one line, and a difference as several.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// No input that was tried tells them apart.
    Same(Coverage),
    /// This one does.
    Differs(Box<Difference>),
    /// They could not be compared.
    NotChecked(Obstacle),
}

/// What was tried on two functions that agree.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub(super) is_exhaustive: bool,
    pub(super) calls: u64,
    pub(super) open: u64,
    pub(super) refused: u64,
    pub(super) over_limit: u64,
    /// The choices of B, if they are too many to be made in every way.
    pub(super) sampled_choices: u64,
    pub(super) modes: Vec<DenormalMode>,
    pub(super) vscales: Vec<u32>,
}

impl Coverage {
    /// Whether every input was tried, in each mode and at each vector length that is listed.
    pub fn is_exhaustive(&self) -> bool {
        self.is_exhaustive
    }

    /// The calls that were compared, over all modes and vector lengths.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// How many of the calls leave B free in some of its result, because A has poison, `undef` or
    /// undefined behaviour there, or shows the bits of a NaN.
    pub fn open_calls(&self) -> u64 {
        self.open
    }

    /// What `dynamic` stood for. It is empty if that makes no difference.
    pub fn modes(&self) -> &[DenormalMode] {
        &self.modes
    }

    /// The vector lengths. It is empty if they make no difference.
    pub fn vscales(&self) -> &[u32] {
        &self.vscales
    }
}

/// Why two functions could not be compared.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The reader refused this one.
    #[error("line {} of {}, {}", .1.location().line, .0, .1.message())]
    Refused(Side, ParseError),
    /// Only this side has a function of the name.
    #[error("only {0} has it")]
    Unpaired(Side),
    /// Their types differ.
    #[error("A is {0}, but B is {1}")]
    Signatures(String, String),
    /// On these arguments, A has more choices than could be searched for one that matches B.
    #[error("A has too many choices to tell whether it allows B's result for {0}")]
    Undecided(String),
    /// They could not be run.
    #[error("{0}")]
    CannotRun(String),
}

impl Obstacle {
    pub(super) fn cannot_run(error: impl fmt::Display) -> Self {
        Self::CannotRun(error.to_string())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(coverage) => write!(f, "same {coverage}"),
            Self::Differs(difference) => {
                f.write_str("differs")?;
                difference.to_string().lines().try_for_each(|line| write!(f, "\n  {line}"))
            }
            Self::NotChecked(obstacle) => write!(f, "not checked: {obstacle}"),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extent = if self.is_exhaustive { "exhaustive" } else { "sampled" };
        write!(f, "({extent}): {} call{}", self.calls, if self.calls == 1 { "" } else { "s" })?;
        match &self.modes[..] {
            [] => {}
            [only] => write!(f, " in the mode {only}")?,
            modes => write!(f, " in {} modes", modes.len())?,
        }
        if !self.vscales.is_empty() {
            let vscales: Vec<String> = self.vscales.iter().map(u32::to_string).collect();
            write!(f, " at vscale {}", vscales.join(", "))?;
        }
        let notes = [
            (self.open, "of them leave B free"),
            (self.refused, "more were bad accesses in A"),
            (self.over_limit, "more went over the step limit"),
            (self.sampled_choices, "choices of B were made in only 4 ways"),
        ];
        notes
            .iter()
            .filter(|note| note.0 > 0)
            .try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}
