//! What a comparison found.

use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::syntax::counted;

use samebits_llvm::{FastMath, Setting};

use super::tally::Findings;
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
    pub(super) found: Box<Findings>,
    pub(super) has_pointer: bool,
    /// The choices of B, if they are too many to be made in every way.
    pub(super) sampled_choices: u64,
    /// What `dynamic` stood for, and the vector lengths. Each is empty if it makes no difference.
    pub(super) modes: Vec<DenormalMode>,
    pub(super) vscales: Vec<u32>,
    pub(super) basis: Basis,
    pub(super) unproved: Option<String>,
}

/// Why two functions count as the same.
#[derive(Clone, Debug)]
pub(super) enum Basis {
    Calls,
    /// This solver proved it.
    Proof(String),
    /// A has these flags, and the two agree as real functions on this many samples.
    Flags(FastMath, u64),
}

impl Coverage {
    /// What the verdict rests on: `proved`, `exhaustive`, `sampled` or `as its flags allow`.
    pub fn basis(&self) -> &'static str {
        match self.basis {
            Basis::Proof(_) => "proved",
            Basis::Flags(..) => "as its flags allow",
            Basis::Calls if self.found.is_exhaustive => "exhaustive",
            Basis::Calls => "sampled",
        }
    }

    /// Whether a solver proved it for every call with well-defined arguments, in each mode and at each vector length that it prints.
    pub fn is_proved(&self) -> bool {
        matches!(self.basis, Basis::Proof(_))
    }

    /// Why there is no proof, if one was asked for.
    pub fn unproved(&self) -> Option<&str> {
        self.unproved.as_deref()
    }

    /// Makes it claim only what one of several settings can show.
    pub(super) fn limit_to(&mut self, setting: &Setting, has_solver: bool) {
        let (reach, is_compared) =
            (&mut self.found.calls.reach, self.found.calls.vacuous < self.found.calls.calls);
        if is_compared || matches!(self.basis, Basis::Flags(..)) {
            (reach.count, reach.elements) =
                (setting.count().unwrap_or(0), setting.longest_buffer().unwrap_or(0));
        }
        (self.found.is_exhaustive, self.has_pointer) = (false, setting.longest_buffer().is_some());
        if self.is_proved() {
            self.basis = Basis::Calls;
        }
        self.unproved = has_solver.then(|| {
            "a proof would not cover every buffer, address, round of a loop or callee".into()
        });
    }

    /// With what another setting showed.
    pub(super) fn joined(mut self, other: Self) -> Self {
        let (own, found) = (&mut self.found, *other.found);
        own.calls.add(found.calls);
        own.draw_trials += found.draw_trials;
        own.argument_trials += found.argument_trials;
        own.open_trials += found.open_trials;
        self.basis = match (self.basis, other.basis) {
            (Basis::Flags(a, first), Basis::Flags(b, second)) => {
                Basis::Flags(a | b, first + second)
            }
            (Basis::Calls, basis) | (basis, _) => basis,
        };
        Self {
            has_pointer: self.has_pointer || other.has_pointer,
            sampled_choices: self.sampled_choices.max(other.sampled_choices),
            ..self
        }
    }

    /// Whether every input was tried, in each mode and at each vector length that it prints.
    pub fn is_exhaustive(&self) -> bool {
        self.found.is_exhaustive && !matches!(self.basis, Basis::Flags(..))
    }

    /// The calls with well-defined arguments, over all modes and vector lengths.
    pub fn calls(&self) -> u64 {
        self.found.calls.calls
    }

    /// In how many of the calls some of the result was not compared, because A has poison, `undef` or
    /// undefined behaviour there, or shows the bits of a NaN that it computed.
    pub fn open_calls(&self) -> u64 {
        self.found.calls.partial + self.vacuous_calls()
    }

    /// In how many of the [open calls](Self::open_calls) no bit of the result was compared.
    pub fn vacuous_calls(&self) -> u64 {
        self.found.calls.vacuous
    }

    /// The trials beside the calls in which an argument was poison or `undef`.
    pub fn poison_trials(&self) -> u64 {
        self.found.argument_trials
    }

    /// The trials beside the calls in which B's NaNs, `undef`s and frozen poison had other bits.
    pub fn nondeterminism_trials(&self) -> u64 {
        self.found.draw_trials
    }

    /// The most elements of one buffer that A reached in a call that was compared. It is `None` if the
    /// functions take no pointer.
    pub fn longest_buffer(&self) -> Option<u64> {
        self.has_pointer.then_some(self.found.calls.reach.elements)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(coverage) => {
                write!(f, "same {coverage}")?;
                let Findings { argument_trials: count, open_trials: open, .. } = &*coverage.found;
                coverage.unproved.iter().try_for_each(|why| write!(f, "; not proved: {why}"))?;
                if f.alternate() && *count > 0 && !matches!(coverage.basis, Basis::Flags(..)) {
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
        let tally = &self.found.calls;
        match &self.basis {
            Basis::Calls => write!(f, "({}): {}", self.basis(), counted(tally.calls, "call")),
            Basis::Proof(solver) => write!(f, "(proved): by {solver}, for every call"),
            Basis::Flags(flags, samples) => {
                write!(
                    f,
                    "(as its flags allow: {flags}): equal as real functions on {}",
                    counted(*samples, "sample")
                )
            }
        }?;
        match &self.modes[..] {
            [] => {}
            [only] => write!(f, " in the mode {only}")?,
            modes => write!(f, " in {} modes", modes.len())?,
        }
        if !self.vscales.is_empty() {
            let vscales: Vec<String> = self.vscales.iter().map(u32::to_string).collect();
            write!(f, " at vscale {}", vscales.join(", "))?;
        }
        let count = (tally.reach.count > 0).then(|| format!("counts up to {}", tally.reach.count));
        let buffers =
            self.longest_buffer().map(|it| format!("buffers of up to {}", counted(it, "element")));
        if count.is_some() || buffers.is_some() {
            write!(f, ", with {}", Vec::from_iter(count.into_iter().chain(buffers)).join(" and "))?;
        }
        if tally.longest_array > 0 {
            write!(f, ", with arrays of up to {}", counted(tally.longest_array as u64, "element"))?;
        }
        if !matches!(self.basis, Basis::Calls) {
            return Ok(());
        }
        let notes = [
            (
                tally.vacuous,
                "of them compared nothing, since A is poison, undefined or nondeterministic",
            ),
            (tally.partial, "of them compared only the bits that A defines"),
            (tally.refused, "more were bad accesses in A"),
            (tally.over_limit, "more went over the step limit"),
            (self.sampled_choices, "choices of B were made in only 4 ways"),
        ];
        notes
            .iter()
            .filter(|note| note.0 > 0)
            .try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}
