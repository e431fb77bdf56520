//! What a comparison found.

use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::syntax::counted;

use super::{Difference, Obstacle};

/// What comparing two functions found. It prints as one line, and a difference as several. With
/// `{:#}`, a second line counts the [trials with poison](Coverage::poison_trials).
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
    pub(super) partial: u64,
    pub(super) vacuous: u64,
    pub(super) refused: u64,
    pub(super) over_limit: u64,
    pub(super) draw_trials: u64,
    pub(super) argument_trials: u64,
    /// Those of them in which A left some or all of the result open.
    pub(super) open_trials: u64,
    pub(super) longest_count: u64,
    pub(super) longest_buffer: Option<u64>,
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

    /// The calls with well-defined arguments, over all modes and vector lengths.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// In how many of the calls some of the result was not compared, because A has poison, `undef` or
    /// undefined behaviour there, or shows the bits of a NaN that it computed.
    pub fn open_calls(&self) -> u64 {
        self.partial + self.vacuous
    }

    /// In how many of the [open calls](Self::open_calls) no bit of the result was compared.
    pub fn vacuous_calls(&self) -> u64 {
        self.vacuous
    }

    /// The trials beside the calls in which an argument was poison or `undef`.
    pub fn poison_trials(&self) -> u64 {
        self.argument_trials
    }

    /// The trials beside the calls in which B's NaNs, `undef`s and frozen poison had other bits.
    pub fn nondeterminism_trials(&self) -> u64 {
        self.draw_trials
    }

    /// The most elements of one buffer that A reached in a call that was compared. It is `None` if the
    /// functions take no pointer.
    pub fn longest_buffer(&self) -> Option<u64> {
        self.longest_buffer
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

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(coverage) => {
                write!(f, "same {coverage}")?;
                let Coverage { argument_trials: count, open_trials: open, .. } = coverage;
                if f.alternate() && *count > 0 {
                    write!(
                        f,
                        "\n  also:   {count} trials with an argument that is poison or undef"
                    )?;
                    if *open > 0 {
                        write!(f, "; in {open} of them A left some or all of the result open")?;
                    }
                }
                Ok(())
            }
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
        write!(f, "({extent}): {}", counted(self.calls, "call"))?;
        match &self.modes[..] {
            [] => {}
            [only] => write!(f, " in the mode {only}")?,
            modes => write!(f, " in {} modes", modes.len())?,
        }
        if !self.vscales.is_empty() {
            let vscales: Vec<String> = self.vscales.iter().map(u32::to_string).collect();
            write!(f, " at vscale {}", vscales.join(", "))?;
        }
        if let Some(elements) = self.longest_buffer {
            f.write_str(", with ")?;
            if self.longest_count > 0 {
                write!(f, "counts up to {} and ", self.longest_count)?;
            }
            write!(f, "buffers of up to {}", counted(elements, "element"))?;
        }
        let notes = [
            (
                self.vacuous,
                "of them compared nothing, since A is poison, undefined or nondeterministic",
            ),
            (self.partial, "of them compared only the bits that A defines"),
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
