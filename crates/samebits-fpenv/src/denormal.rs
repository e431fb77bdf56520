//! Denormal modes, in LLVM's spelling.

use std::{fmt, str::FromStr};

use samebits_types::ScalarFloatMode;

/// Text that is not a denormal mode.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a denormal mode; expected `ieee`, `preserve-sign`, `positive-zero` or `dynamic`"
)]
pub struct UnknownMode(String);

/// What happens to a subnormal number on its way into or out of an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Denormal {
    /// It stays as it is.
    #[default]
    Ieee,
    /// It becomes the zero of its sign.
    PreserveSign,
    /// It becomes +0. A true -0 stays -0.
    PositiveZero,
    /// One of the other three, chosen at run time.
    Dynamic,
}

impl Denormal {
    /// All four, `Dynamic` last.
    pub const ALL: [Self; 4] = [Self::Ieee, Self::PreserveSign, Self::PositiveZero, Self::Dynamic];

    /// The name in LLVM IR and in the text format.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ieee => "ieee",
            Self::PreserveSign => "preserve-sign",
            Self::PositiveZero => "positive-zero",
            Self::Dynamic => "dynamic",
        }
    }

    /// What it can turn out to be at run time.
    pub fn concrete(self) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().take(3).filter(move |&mode| self == mode || self == Self::Dynamic)
    }

    /// `bits`, or the zero that replaces them if they are subnormal. `Dynamic` acts as `Ieee`.
    #[inline(always)]
    pub const fn flush(self, format: ScalarFloatMode, bits: u64) -> u64 {
        match self {
            Self::PreserveSign if format.is_subnormal(bits) => {
                format.with_sign(0, format.is_negative(bits))
            }
            Self::PositiveZero if format.is_subnormal(bits) => 0,
            _ => bits,
        }
    }
}

impl fmt::Display for Denormal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Denormal {
    type Err = UnknownMode;

    fn from_str(name: &str) -> Result<Self, UnknownMode> {
        Self::ALL
            .into_iter()
            .find(|mode| mode.name() == name)
            .ok_or_else(|| UnknownMode(name.into()))
    }
}

/// How one format's results and operands are flushed. It reads and prints as `OUTPUT,INPUT`, and
/// one name alone stands for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    /// What happens to results.
    pub output: Denormal,
    /// What happens to operands.
    pub input: Denormal,
}

impl DenormalMode {
    /// Nothing is flushed.
    pub const IEEE: Self = Self::new(Denormal::Ieee, Denormal::Ieee);
    /// Operands and results are flushed and keep their signs, as with FTZ and DAZ, or FPCR.FZ.
    pub const PRESERVE_SIGN: Self = Self::new(Denormal::PreserveSign, Denormal::PreserveSign);
    /// Both are chosen at run time.
    pub const DYNAMIC: Self = Self::new(Denormal::Dynamic, Denormal::Dynamic);

    /// The mode with these two parts, in the order of its spelling.
    pub const fn new(output: Denormal, input: Denormal) -> Self {
        Self { output, input }
    }

    /// All 16 pairs.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Denormal::ALL.into_iter().flat_map(|out| Denormal::ALL.map(|input| Self::new(out, input)))
    }

    /// What it can turn out to be at run time.
    pub fn concrete(self) -> impl Iterator<Item = Self> + Clone {
        let with_output = move |out| self.input.concrete().map(move |input| Self::new(out, input));
        self.output.concrete().flat_map(with_output)
    }

    /// Whether either part is chosen at run time.
    pub fn is_dynamic(self) -> bool {
        self.output == Denormal::Dynamic || self.input == Denormal::Dynamic
    }

    /// This mode with its `Dynamic` parts taken from `run_time`.
    pub fn resolve(self, run_time: Self) -> Self {
        let pick = |own, chosen| if own == Denormal::Dynamic { chosen } else { own };
        Self::new(pick(self.output, run_time.output), pick(self.input, run_time.input))
    }
}

impl fmt::Display for DenormalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.output, self.input)
    }
}

impl FromStr for DenormalMode {
    type Err = UnknownMode;

    fn from_str(text: &str) -> Result<Self, UnknownMode> {
        let (output, input) = text.split_once(',').unwrap_or((text, text));
        Ok(Self::new(output.trim().parse()?, input.trim().parse()?))
    }
}

/// A denormal mode for every format: one general mode, and overrides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DenormalModes {
    general: DenormalMode,
    formats: [DenormalMode; ScalarFloatMode::ALL.len()],
}

impl DenormalModes {
    /// These modes, but with `mode` for `format`.
    #[must_use]
    pub fn with_override(mut self, format: ScalarFloatMode, mode: DenormalMode) -> Self {
        self.formats[format.index()] = mode;
        self
    }

    /// The mode of the formats that have no override.
    pub fn general(&self) -> DenormalMode {
        self.general
    }

    /// The formats whose mode differs from the general one.
    pub fn overrides(&self) -> impl Iterator<Item = (ScalarFloatMode, DenormalMode)> {
        let modes = ScalarFloatMode::ALL.iter().copied().zip(self.formats);
        modes.filter(|&(_, mode)| mode != self.general)
    }

    /// The mode of `format`.
    #[inline]
    pub fn of(&self, format: ScalarFloatMode) -> DenormalMode {
        self.formats[format.index()]
    }

    /// Whether any format's mode is chosen at run time.
    pub fn is_dynamic(&self) -> bool {
        self.formats.iter().any(|mode| mode.is_dynamic())
    }

    /// These modes with their `Dynamic` parts taken from `run_time`.
    #[must_use]
    pub fn resolve(self, run_time: DenormalMode) -> Self {
        let formats = self.formats.map(|mode| mode.resolve(run_time));
        Self { general: self.general.resolve(run_time), formats }
    }
}

impl From<DenormalMode> for DenormalModes {
    fn from(general: DenormalMode) -> Self {
        Self { general, formats: [general; _] }
    }
}
