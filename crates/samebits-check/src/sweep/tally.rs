//! The counts and the worst case of some inputs.

use std::cmp::Reverse;

use samebits_fpenv::Float;
use samebits_interp::Value;
use samebits_types::ScalarFloatMode;
use serde::{Deserialize, Serialize};

use crate::arguments::parse_bit_pattern;
use crate::oracle::UlpError;
use crate::shard::json::{Number, as_format};

/// The input with the largest error. Of several, it is the one with the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Worst {
    /// A function of one argument has it twice.
    pub(super) arguments: [Float; 2],
    pub(super) arity: usize,
    pub(super) result: Float,
    pub(super) error: UlpError,
    /// The error by the sweep's metric.
    pub(super) measure: f64,
}

pub(super) fn hex(value: Float) -> String {
    format!("{:x}", Value::from(value))
}

/// The arguments of a call as bits, then as numbers.
pub(crate) fn call_text(format: ScalarFloatMode, call: &[u64]) -> String {
    let floats = call.iter().map(|&bits| Float::from_bits(format, bits));
    let (bits, numbers): (Vec<_>, Vec<_>) = floats.map(|it| (hex(it), it.to_string())).unzip();
    format!("{} ({})", bits.join(" "), numbers.join(", "))
}

impl Worst {
    /// The input.
    pub fn arguments(&self) -> &[Float] {
        &self.arguments[..self.arity]
    }

    /// The bits of the input, as the command line takes them.
    pub fn arguments_text(&self) -> String {
        self.arguments().iter().copied().map(hex).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn wanted(&self) -> Float {
        Float::from_bits(self.result.format(), self.error.correct())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(rename = "type", with = "as_format")]
    format: ScalarFloatMode,
    arguments: Vec<String>,
    got: String,
    wanted: String,
    is_correctly_rounded: bool,
    ulps: Number,
    error: Number,
}

impl From<Worst> for Stored {
    fn from(worst: Worst) -> Self {
        Self {
            format: worst.result.format(),
            arguments: worst.arguments().iter().copied().map(hex).collect(),
            got: hex(worst.result),
            wanted: hex(worst.wanted()),
            is_correctly_rounded: worst.error.is_correct(),
            ulps: Number(worst.error.ulps()),
            error: Number(worst.measure),
        }
    }
}

impl TryFrom<Stored> for Worst {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let float = |word: &String| match parse_bit_pattern(word, stored.format.bit_size()) {
            Some(Ok(bits)) => Ok(Float::from_bits(stored.format, bits as u64)),
            _ => Err(format!("`{word}` is not the bits of an {}", stored.format)),
        };
        let ([x @ y] | [x, y]) = &stored.arguments[..] else {
            return Err("the worst input must have one or two arguments".into());
        };
        let wanted = float(&stored.wanted)?.bits();
        Ok(Self {
            arguments: [float(x)?, float(y)?],
            arity: stored.arguments.len(),
            result: float(&stored.got)?,
            error: UlpError::new(stored.ulps.0, wanted, stored.is_correctly_rounded),
            measure: stored.error.0,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub inputs: u64,
    #[serde(rename = "correctly_rounded")]
    pub correct: u64,
    /// Under another metric, this need not be the worst case's.
    pub max_ulp: Number,
    pub worst: Option<Worst>,
    /// The results whose error is infinite.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub wrong_specials: u64,
    /// The worst of the others, if [`worst`](Self::worst) is one of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_finite: Option<Worst>,
    /// The results with the largest absolute and relative errors, if those are measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_absolute: Option<Worst>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_relative: Option<Worst>,
}

#[inline(always)]
fn is_worse(than: &Option<Worst>, case: Worst) -> bool {
    let key = |case: &Worst| (case.measure, Reverse(case.arguments.map(Float::bits)));
    than.as_ref().is_none_or(|it| case.measure >= it.measure && key(&case) > key(it))
}

#[inline(always)]
fn keep_worse(worst: &mut Option<Worst>, case: Worst) {
    if is_worse(worst, case) {
        *worst = Some(case);
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tally {
    #[inline(always)]
    pub fn consider(&mut self, case: Worst) {
        self.max_ulp.0 = self.max_ulp.0.max(case.error.ulps());
        let other = if is_worse(&self.worst, case) { self.worst.replace(case) } else { Some(case) };
        let is_hidden = self.worst.as_ref().is_some_and(|it| it.measure.is_infinite());
        if let Some(other) = other.filter(|it| is_hidden && it.measure.is_finite()) {
            keep_worse(&mut self.worst_finite, other);
        }
    }

    /// Measures the absolute and the relative error of `case`, unless it is a special value that is right or wrong.
    #[inline(always)]
    pub fn consider_others(&mut self, case: Worst, true_value: f64) {
        let (format, result) = (case.result.format(), case.result.to_f64());
        if case.error.ulps().is_infinite() || (case.error.is_correct() && !result.is_finite()) {
            return;
        }
        let (absolute, size) = ((result - true_value).abs(), true_value.abs());
        // It is a NaN where the formats' overflows meet.
        let measured = |error: f64| Worst {
            measure: if error.is_nan() { f64::INFINITY } else { error },
            ..case
        };
        keep_worse(&mut self.worst_absolute, measured(absolute));
        // Below the normal numbers even the right result has few good bits.
        let least = crate::oracle::scaled(1.0, format.min_exponent());
        let relative =
            if size < least && case.error.is_correct() { 0.0 } else { absolute / size.max(least) };
        keep_worse(&mut self.worst_relative, measured(relative));
    }

    pub fn merge(mut self, other: Self) -> Self {
        other.worst.into_iter().chain(other.worst_finite).for_each(|case| self.consider(case));
        other
            .worst_absolute
            .into_iter()
            .for_each(|case| keep_worse(&mut self.worst_absolute, case));
        other
            .worst_relative
            .into_iter()
            .for_each(|case| keep_worse(&mut self.worst_relative, case));
        Self {
            inputs: self.inputs.saturating_add(other.inputs),
            correct: self.correct.saturating_add(other.correct),
            wrong_specials: self.wrong_specials.saturating_add(other.wrong_specials),
            max_ulp: Number(self.max_ulp.0.max(other.max_ulp.0)),
            ..self
        }
    }
}
