//! The environment that operations run in, and what they share: operands, NaNs and flags.

use samebits_types::ScalarFloatMode;

use crate::{DenormalMode, DenormalModes, Exceptions, FloatRules};

/// A float environment: denormal modes, a machine's rules, and the exceptions raised so far.
///
/// Its methods are the operations. They take and give bits, zero-extended to a `u64`. Arithmetic
/// reads through the input mode and writes through the output mode. `neg`, `abs` and `copysign`
/// need no environment: see [`ScalarFloatMode::with_sign`].
#[derive(Clone, Debug, Default)]
pub struct FpEnv {
    modes: DenormalModes,
    rules: FloatRules,
    raised: Exceptions,
}

impl FpEnv {
    /// An environment with no exception raised. A mode that is still `dynamic` acts as `ieee`, so
    /// [`resolve`](DenormalModes::resolve) it first.
    pub fn new(modes: impl Into<DenormalModes>, rules: FloatRules) -> Self {
        Self { modes: modes.into().resolve(DenormalMode::IEEE), rules, raised: Exceptions::empty() }
    }

    /// The denormal mode of `format`.
    #[inline]
    pub fn mode(&self, format: ScalarFloatMode) -> DenormalMode {
        self.modes.of(format)
    }

    /// The machine's rules.
    #[inline]
    pub fn rules(&self) -> FloatRules {
        self.rules
    }

    /// The exceptions raised so far.
    pub fn raised(&self) -> Exceptions {
        self.raised
    }

    /// The exceptions raised so far, which are then cleared.
    pub fn take_raised(&mut self) -> Exceptions {
        std::mem::take(&mut self.raised)
    }

    /// `bits` as an operation sees them.
    #[inline(always)]
    pub fn read(&self, format: ScalarFloatMode, bits: u64) -> u64 {
        self.mode(format).input.flush(format, bits & !format.padding_mask())
    }

    /// The result of an operation whose exact value is `bits`.
    #[inline]
    pub fn write(&mut self, format: ScalarFloatMode, bits: u64) -> u64 {
        let written = self.mode(format).output.flush(format, bits);
        self.raise_if(written != bits, self.rules.flush_raises());
        written
    }

    /// The result of an operation that has NaNs among its `operands`, or else that is invalid.
    #[cold]
    pub fn nan(&mut self, format: ScalarFloatMode, operands: &[u64]) -> u64 {
        let rule = self.rules.nan();
        let first = operands.iter().find(|&&bits| format.is_nan(bits));
        let signalling = operands.iter().find(|&&bits| format.is_signalling(bits));
        self.raise_if(first.is_none() || signalling.is_some(), Exceptions::INVALID);
        match signalling.filter(|_| rule.prefers_signalling()).or(first) {
            Some(bits) if rule.keeps_payloads() => bits | format.quiet_nan(),
            _ => rule.default_nan(format),
        }
    }

    /// The result of an invalid operation.
    pub(crate) fn invalid(&mut self, format: ScalarFloatMode) -> u64 {
        self.nan(format, &[])
    }

    #[inline]
    pub(crate) fn raise_if(&mut self, condition: bool, exceptions: Exceptions) {
        if condition {
            self.raised |= exceptions;
        }
    }
}
