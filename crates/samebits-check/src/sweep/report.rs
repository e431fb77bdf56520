//! What a sweep found.

use std::fmt;

use samebits_fpenv::{DenormalMode, Float};
use samebits_types::ScalarFloatMode;
use serde::{Deserialize, Serialize};

use super::mode_change::ModeChange;
use super::tally::{Tally, Worst, call_text, hex};
use crate::shard::Part;
use crate::shard::json::{Number, as_format, as_text};

/// All that decides what a sweep tries and how it judges. Its shards have the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    pub subject: String,
    pub against: String,
    #[serde(rename = "type", with = "as_format")]
    pub format: ScalarFloatMode,
    #[serde(with = "as_text")]
    pub mode: DenormalMode,
    /// One for each parameter.
    pub ranges: Vec<Option<[Number; 2]>>,
    /// `None` if every input is tried.
    pub samples: Option<u64>,
    pub seed: u64,
    /// The inputs of all shards together.
    pub total_inputs: u64,
    pub metric: Option<String>,
    pub bound: Option<Number>,
    pub profile: bool,
    /// Tells a user's own function from another of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absolute_bound: Option<Number>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative_bound: Option<Number>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wants_correct: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Results {
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profile: Vec<Option<Number>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode_change: Option<ModeChange>,
}

/// What a sweep found. It prints as a few lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepReport {
    pub(super) job: Setup,
    pub(super) results: Results,
}

impl SweepReport {
    /// The [name](super::Sweep::with_label) of what was measured.
    pub fn label(&self) -> &str {
        &self.job.subject
    }

    /// The name of what the results were measured against.
    pub fn against(&self) -> &str {
        &self.job.against
    }

    /// The format of the inputs and results.
    pub fn format(&self) -> ScalarFloatMode {
        self.job.format
    }

    /// The concrete denormal mode that the results were judged in.
    pub fn mode(&self) -> DenormalMode {
        self.job.mode
    }

    /// Whether every input within the bounds was tried.
    pub fn is_exhaustive(&self) -> bool {
        self.job.samples.is_none() && self.is_complete()
    }

    /// `exhaustive`, `sampled`, or `partial` for a shard.
    pub fn coverage(&self) -> &'static str {
        match (self.is_complete(), self.job.samples) {
            (false, _) => "partial",
            (true, None) => "exhaustive",
            (true, Some(_)) => "sampled",
        }
    }

    /// The number of inputs tried.
    pub fn inputs(&self) -> u64 {
        self.results.tally.inputs
    }

    /// The number of results that were correctly rounded.
    pub fn correct(&self) -> u64 {
        self.results.tally.correct
    }

    /// The largest error, as [`UlpError::ulps`](crate::oracle::UlpError::ulps) measures it.
    pub fn max_ulp(&self) -> f64 {
        self.results.tally.max_ulp.0
    }

    /// The largest error by the sweep's [metric](super::Sweep::with_metric), which is ulps by default.
    pub fn max_error(&self) -> f64 {
        self.worst().map_or(0.0, |worst| worst.measure)
    }

    /// The largest absolute error, if the sweep [measured that](super::Sweep::against_wide). Wrong specials do not count.
    pub fn max_absolute(&self) -> Option<f64> {
        self.results.tally.worst_absolute.map(|it| it.measure)
    }

    /// The same for relative error, which for a smaller true value is relative to the least normal number.
    pub fn max_relative(&self) -> Option<f64> {
        self.results.tally.worst_relative.map(|it| it.measure)
    }

    /// The input with the largest error, if any input was tried.
    pub fn worst(&self) -> Option<Worst> {
        self.results.tally.worst
    }

    /// The number of results that are infinitely far from the true value, such as a NaN for a number. A report of an
    /// earlier release does not have it, and gives 0.
    pub fn wrong_specials(&self) -> u64 {
        self.results.tally.wrong_specials
    }

    /// The input with the largest finite error, if there is one.
    pub fn worst_finite(&self) -> Option<Worst> {
        self.results.tally.worst_finite.or(self.worst().filter(|it| it.measure.is_finite()))
    }

    /// A call that left the float mode changed. It has no effect on [`holds`](Self::holds).
    pub fn mode_change(&self) -> Option<&ModeChange> {
        self.results.mode_change.as_ref()
    }

    /// Whether every result was under 1 ulp from the true value.
    pub fn is_faithful(&self) -> bool {
        self.max_ulp() < 1.0
    }

    /// Whether the results met each of the sweep's [bounds](super::Sweep::with_bound), or if it has none, whether
    /// every result was faithful.
    pub fn holds(&self) -> bool {
        self.bounds().iter().all(|bound| bound.1)
    }

    /// Each bound in words, and whether it holds.
    fn bounds(&self) -> Vec<(String, bool)> {
        let job = &self.job;
        let other = |bound: Option<Number>, error: Option<f64>, name: &str| {
            let holds =
                |bound: f64| self.wrong_specials() == 0 && error.is_none_or(|it| it <= bound);
            bound.map(|Number(bound)| (format!("at most {bound:e} {name}"), holds(bound)))
        };
        let stated = [
            job.bound.map(|it| {
                (format!("at most {} {}", it.0, self.unit()), self.allows(self.max_error()))
            }),
            other(job.absolute_bound, self.max_absolute(), "absolute"),
            other(job.relative_bound, self.max_relative(), "relative"),
            job.wants_correct
                .then(|| ("correctly rounded".into(), self.correct() == self.inputs())),
        ];
        match Vec::from_iter(stated.into_iter().flatten()) {
            none if none.is_empty() => vec![("under 1 ulp".into(), self.is_faithful())],
            stated => stated,
        }
    }

    pub(super) fn allows(&self, error: f64) -> bool {
        self.job.bound.map_or(error < 1.0, |bound| error <= bound.0)
    }

    /// The largest error to four places. It is never rounded across a whole or a half.
    pub fn max_ulp_text(&self) -> String {
        ulp_text(self.max_ulp())
    }

    /// The same for the largest finite error, or `-` if there is none.
    pub fn max_finite_ulp_text(&self) -> String {
        self.worst_finite().map_or("-".into(), |it| ulp_text(it.error.ulps()))
    }

    pub(super) fn max_error_text(&self) -> String {
        match self.job.metric {
            Some(_) => format!("{:.4e}", self.max_error()),
            None => self.max_ulp_text(),
        }
    }

    pub(super) fn unit(&self) -> &str {
        self.job.metric.as_deref().unwrap_or("ulp")
    }

    /// The share of results that were correctly rounded. It is `100.0000%` only if all were.
    pub fn correct_share_text(&self) -> String {
        let millionths = u128::from(self.correct()) * 1_000_000 / u128::from(self.inputs().max(1));
        format!("{}.{:04}%", millionths / 10_000, millionths % 10_000)
    }

    /// All its lines but the one about the bound.
    pub(crate) fn write_figures(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (inputs, format, coverage) = (self.inputs(), self.format(), self.coverage());
        writeln!(f, "inputs:            {inputs} of {format}, {coverage}")?;
        if inputs == 0 {
            return Ok(());
        }
        writeln!(f, "correctly rounded: {}", self.correct_share_text())?;
        let hidden = self.results.tally.worst_finite;
        if let Some(special) =
            self.worst().filter(|_| self.wrong_specials() > 0 && self.max_error().is_infinite())
        {
            writeln!(f, "wrong specials:    {}", self.wrong_specials())?;
            write_case(f, "first of them:", special)?;
            if hidden.is_none() {
                return Ok(());
            }
        }
        let error = match (hidden, &self.job.metric) {
            (None, _) => self.max_error_text(),
            (Some(worst), Some(_)) => format!("{:.4e}", worst.measure),
            (Some(_), None) => self.max_finite_ulp_text(),
        };
        let rest = if hidden.is_some() { ", among the rest" } else { "" };
        writeln!(f, "largest error:     {error} {} from {}{rest}", self.unit(), self.against())?;
        hidden.or(self.worst()).map_or(Ok(()), |worst| write_case(f, "worst input:", worst))
    }
}

fn write_case(f: &mut fmt::Formatter<'_>, label: &str, case: Worst) -> fmt::Result {
    let numbers: Vec<String> = case.arguments().iter().map(Float::to_string).collect();
    writeln!(f, "{label:18} {} ({})", case.arguments_text(), numbers.join(", "))?;
    writeln!(f, "got:               {} ({})", hex(case.result), case.result)?;
    writeln!(f, "wanted:            {} ({})", hex(case.wanted()), case.wanted())
}

fn ulp_text(ulps: f64) -> String {
    let half = (ulps * 2.0).round() / 2.0;
    let shown = if ulps > half {
        ulps.max(half + 1e-4)
    } else if ulps < half {
        ulps.min(half - 1e-4)
    } else {
        ulps
    };
    format!("{shown:.4}")
}

impl Part for SweepReport {
    fn absorb(&mut self, other: Self) {
        let Results { tally, profile, mode_change } = &mut self.results;
        *mode_change = mode_change.take().into_iter().chain(other.results.mode_change).min();
        *tally = tally.merge(other.results.tally);
        for (own, other) in profile.iter_mut().zip(other.results.profile) {
            *own = own.iter().chain(&other).copied().max_by(|a, b| a.0.total_cmp(&b.0));
        }
    }

    fn is_complete(&self) -> bool {
        self.inputs() == self.job.total_inputs
    }

    fn holds(&self) -> bool {
        self.holds()
    }
}

impl fmt::Display for SweepReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_figures(f)?;
        let Tally { worst_absolute, worst_relative, .. } = self.results.tally;
        for (label, case) in
            [("absolute error:", worst_absolute), ("relative error:", worst_relative)]
        {
            let Some(case) = case else { continue };
            let bits = Vec::from_iter(case.arguments().iter().map(|it| it.bits()));
            writeln!(f, "{label:18} {:.4e} at {}", case.measure, call_text(self.format(), &bits))?;
        }
        if let Some(change) = self.mode_change() {
            writeln!(f, "note:              {change}")?;
        }
        let line = |(bound, holds): (String, bool)| {
            format!("bound:             {bound}: {}", if holds { "holds" } else { "BROKEN" })
        };
        f.write_str(&Vec::from_iter(self.bounds().into_iter().map(line)).join("\n"))
    }
}
