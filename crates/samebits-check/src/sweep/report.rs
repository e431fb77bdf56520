//! What a sweep found.

use std::fmt;

use samebits_fpenv::Float;
use samebits_interp::Value;
use samebits_types::ScalarFloatMode;

use crate::{Function, UlpError};

/// The input with the largest error. Of several, it is the one with the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Worst {
    /// A function of one argument has it twice.
    pub(super) arguments: [Float; 2],
    pub(super) arity: usize,
    pub(super) result: Float,
    pub(super) error: UlpError,
}

impl Worst {
    /// The input.
    pub fn arguments(&self) -> &[Float] {
        &self.arguments[..self.arity]
    }

    /// The bits of the input, as the command line takes them.
    pub fn arguments_text(&self) -> String {
        let hex = |&argument: &Float| format!("{:x}", Value::from(argument));
        self.arguments().iter().map(hex).collect::<Vec<_>>().join(" ")
    }

    /// What it gave.
    pub fn result(&self) -> Float {
        self.result
    }

    /// How far that is from the true value.
    pub fn error(&self) -> UlpError {
        self.error
    }
}

/// The counts and the worst case of some inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tally {
    pub inputs: u64,
    pub correct: u64,
    pub worst: Option<Worst>,
}

impl Tally {
    pub fn max_ulp(&self) -> f64 {
        self.worst.map_or(0.0, |worst| worst.error.ulps())
    }

    pub fn consider(&mut self, case: Worst) {
        let key =
            |case: Worst| (case.error.ulps(), std::cmp::Reverse(case.arguments.map(Float::bits)));
        if self.worst.is_none_or(|worst| key(case) > key(worst)) {
            self.worst = Some(case);
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        other.worst.into_iter().for_each(|case| self.consider(case));
        Self { inputs: self.inputs + other.inputs, correct: self.correct + other.correct, ..self }
    }
}

/// What a sweep found. It prints as a few lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    pub(super) function: Function,
    pub(super) format: ScalarFloatMode,
    pub(super) is_exhaustive: bool,
    pub(super) tally: Tally,
}

impl Report {
    /// What the results were measured against.
    pub fn function(&self) -> Function {
        self.function
    }

    /// The format of the inputs and results.
    pub fn format(&self) -> ScalarFloatMode {
        self.format
    }

    /// Whether every input within the bounds was tried.
    pub fn is_exhaustive(&self) -> bool {
        self.is_exhaustive
    }

    /// `exhaustive` or `sampled`.
    pub fn coverage(&self) -> &'static str {
        if self.is_exhaustive { "exhaustive" } else { "sampled" }
    }

    /// The number of inputs tried.
    pub fn inputs(&self) -> u64 {
        self.tally.inputs
    }

    /// The number of results that were correctly rounded.
    pub fn correct(&self) -> u64 {
        self.tally.correct
    }

    /// The largest error, as [`UlpError::ulps`] measures it.
    pub fn max_ulp(&self) -> f64 {
        self.tally.max_ulp()
    }

    /// The input with the largest error, if any input was tried.
    pub fn worst(&self) -> Option<Worst> {
        self.tally.worst
    }

    /// Whether every result was under 1 ulp from the true value.
    pub fn is_faithful(&self) -> bool {
        self.max_ulp() < 1.0
    }

    /// The largest error to four places. It is never rounded across a whole or a half.
    pub fn max_ulp_text(&self) -> String {
        let (ulps, half) = (self.max_ulp(), (self.max_ulp() * 2.0).round() / 2.0);
        let shown = if ulps > half {
            ulps.max(half + 1e-4)
        } else if ulps < half {
            ulps.min(half - 1e-4)
        } else {
            ulps
        };
        format!("{shown:.4}")
    }

    /// The share of results that were correctly rounded. It is `100.0000%` only if all were.
    pub fn correct_share_text(&self) -> String {
        let millionths = u128::from(self.correct()) * 1_000_000 / u128::from(self.inputs().max(1));
        format!("{}.{:04}%", millionths / 10_000, millionths % 10_000)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "inputs:            {} of {}, {}",
            self.inputs(),
            self.format,
            self.coverage()
        )?;
        writeln!(f, "correctly rounded: {}", self.correct_share_text())?;
        write!(f, "largest error:     {} ulp from {}", self.max_ulp_text(), self.function)?;
        if let Some(worst @ Worst { result, error, .. }) = self.worst() {
            let numbers: Vec<String> = worst.arguments().iter().map(Float::to_string).collect();
            write!(f, "\nworst input:       {} ({})", worst.arguments_text(), numbers.join(", "))?;
            for (label, value) in
                [("got:", result), ("wanted:", Float::from_bits(self.format, error.correct()))]
            {
                write!(f, "\n{label:18} {:x} ({value})", Value::from(value))?;
            }
        }
        Ok(())
    }
}
