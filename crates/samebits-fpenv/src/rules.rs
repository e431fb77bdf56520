//! The choices that IEEE 754 leaves to a machine.

use samebits_types::ScalarFloatMode;

use crate::Exceptions;

/// What a conversion gives for an infinity, or a value that rounds past the greatest finite one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// An infinity, or NaN in a format that has none. A format with neither saturates.
    Plain,
    /// The greatest finite value.
    Saturate,
}

impl Overflow {
    /// The bits that an overflow with this sign gives.
    pub const fn result(self, format: ScalarFloatMode, negative: bool) -> u64 {
        let magnitude = match (self, format.infinity()) {
            (Self::Saturate, _) if negative && format.is_scale() => 0,
            (Self::Saturate, _) => format.max_finite(),
            (Self::Plain, None) if !format.has_nan() => format.max_finite(),
            (Self::Plain, Some(infinity)) => infinity,
            (Self::Plain, None) => format.quiet_nan(),
        };
        format.with_sign(magnitude, negative)
    }
}

/// When a result counts as tiny. The three differ only where it rounds to the least normal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tininess {
    /// The exact result is below the least normal number, as on Arm.
    BeforeRounding,
    /// It would still be below after rounding with an unbounded exponent, as on x86.
    AfterRounding,
    /// The result is subnormal or zero once rounded to its format, as software sees it.
    Subnormal,
}

/// Which quiet NaN an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NanRule {
    /// Always the positive NaN with no payload, which is what a kernel means. Unlike under
    /// `DefaultNan`, `fma(0, inf, quiet NaN)` raises nothing.
    Fixed,
    /// The first NaN operand, quieted; with none, the positive NaN with no payload.
    FirstOperand,
    /// The first NaN operand, quieted; with none, the negative NaN with no payload.
    X86,
    /// The first signalling NaN, else the first quiet one, where `fma` puts its addend first.
    /// `fma(0, inf, quiet NaN)` is invalid and gives the default NaN.
    Arm,
    /// The first signalling NaN, else the first quiet one.
    /// `fma(0, inf, quiet NaN)` is invalid and gives that NaN.
    S390x,
    /// Always the positive NaN with no payload, as on RISC-V, 32-bit NEON, and Arm with FPCR.DN.
    DefaultNan,
}

impl NanRule {
    /// The NaN that an invalid operation makes from operands that are not NaNs.
    pub const fn default_nan(self, format: ScalarFloatMode) -> u64 {
        format.with_sign(format.quiet_nan(), matches!(self, Self::X86) && format.has_nan())
    }

    /// Whether a NaN operand's sign and payload reach the result.
    pub const fn keeps_payloads(self) -> bool {
        !matches!(self, Self::Fixed | Self::DefaultNan)
    }

    /// What an overflow with this sign gives. In a format with no infinity that may be a NaN.
    pub const fn overflowed(
        self,
        format: ScalarFloatMode,
        overflow: Overflow,
        negative: bool,
    ) -> u64 {
        let result = overflow.result(format, negative);
        if format.is_nan(result) && !self.keeps_payloads() { format.quiet_nan() } else { result }
    }

    /// Whether a signalling NaN wins over an earlier quiet one.
    pub const fn prefers_signalling(self) -> bool {
        matches!(self, Self::Arm | Self::S390x)
    }
}

/// How a machine detects tininess and chooses NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatRules {
    flush: Tininess,
    underflow: Tininess,
    flush_raises: Exceptions,
    nan: NanRule,
}

impl FloatRules {
    /// What a kernel means on every machine: one NaN, and flushing what is subnormal once rounded.
    pub const PORTABLE: Self = Self::GENERIC.with_nan(NanRule::Fixed);
    /// No machine in particular: a NaN keeps its payload as IEEE 754 recommends, flushing is as
    /// software does it, and underflow is detected after rounding.
    pub const GENERIC: Self = Self {
        flush: Tininess::Subnormal,
        underflow: Tininess::AfterRounding,
        flush_raises: Exceptions::UNDERFLOW.union(Exceptions::INEXACT),
        nan: NanRule::FirstOperand,
    };
    /// SSE, AVX and AVX-512.
    pub const X86: Self = Self::GENERIC.with_flush(Tininess::AfterRounding).with_nan(NanRule::X86);
    /// AArch64 and VFP, where a flushed result is not counted as inexact.
    pub const ARM: Self = Self {
        flush: Tininess::BeforeRounding,
        underflow: Tininess::BeforeRounding,
        flush_raises: Exceptions::UNDERFLOW,
        nan: NanRule::Arm,
    };
    /// RISC-V, which has no flush mode.
    pub const RISCV: Self = Self::GENERIC.with_nan(NanRule::DefaultNan);
    /// IBM Z, which has no flush mode.
    pub const S390X: Self =
        Self::GENERIC.with_underflow(Tininess::BeforeRounding).with_nan(NanRule::S390x);

    /// These rules, flushing the results that are tiny by `tininess`.
    #[must_use]
    pub const fn with_flush(self, tininess: Tininess) -> Self {
        Self { flush: tininess, ..self }
    }

    /// These rules, raising underflow for the inexact results that are tiny by `tininess`.
    #[must_use]
    pub const fn with_underflow(self, tininess: Tininess) -> Self {
        Self { underflow: tininess, ..self }
    }

    /// These rules, choosing NaNs by `nan`.
    #[must_use]
    pub const fn with_nan(self, nan: NanRule) -> Self {
        Self { nan, ..self }
    }

    /// Which results a flushing output mode replaces.
    pub const fn flush(self) -> Tininess {
        self.flush
    }

    /// Which inexact results raise underflow.
    pub const fn underflow(self) -> Tininess {
        self.underflow
    }

    /// What flushing a result raises.
    pub const fn flush_raises(self) -> Exceptions {
        self.flush_raises
    }

    /// Which quiet NaN an operation gives.
    pub const fn nan(self) -> NanRule {
        self.nan
    }
}

impl Default for FloatRules {
    fn default() -> Self {
        Self::GENERIC
    }
}
