//! What a rule may need of the float environment.

use std::fmt;

use samebits_fpenv::{Denormal, DenormalMode};

bitflags::bitflags! {
    /// Conditions on the float environment. Under `dynamic`, one holds only if it does for every
    /// concrete mode. It prints as a phrase that can follow "needs".
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Needs: u8 {
        /// Subnormal operands are read as they are.
        const IEEE_INPUTS = 1;
        /// Subnormal results are written as they are.
        const IEEE_OUTPUTS = 1 << 1;
        /// Results are flushed only if operands are, so that no operation can tell a value from its
        /// canonical form.
        const INPUTS_FLUSH_IF_OUTPUTS_DO = 1 << 2;
        /// The kernel is not `strict`.
        const UNOBSERVED_FLAGS = 1 << 3;

        /// Nothing is flushed.
        const IEEE = Self::IEEE_INPUTS.bits() | Self::IEEE_OUTPUTS.bits();
    }
}

impl Needs {
    /// The conditions that hold for a format with this mode.
    pub fn met_by(mode: DenormalMode, strict: bool) -> Self {
        let always_flushes_inputs = !matches!(mode.input, Denormal::Ieee | Denormal::Dynamic);
        let mut met = Self::empty();
        met.set(Self::IEEE_INPUTS, mode.input == Denormal::Ieee);
        met.set(Self::IEEE_OUTPUTS, mode.output == Denormal::Ieee);
        met.set(
            Self::INPUTS_FLUSH_IF_OUTPUTS_DO,
            mode.output == Denormal::Ieee || always_flushes_inputs,
        );
        met.set(Self::UNOBSERVED_FLAGS, !strict);
        met
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrases = [
            (Self::IEEE_INPUTS, "unflushed inputs"),
            (Self::IEEE_OUTPUTS, "unflushed outputs"),
            (Self::INPUTS_FLUSH_IF_OUTPUTS_DO, "inputs to be flushed whenever outputs are"),
            (Self::UNOBSERVED_FLAGS, "a kernel that is not strict"),
        ];
        let needed: Vec<&str> =
            phrases.iter().filter(|(need, _)| self.contains(*need)).map(|row| row.1).collect();
        f.write_str(&if needed.is_empty() { "nothing".to_owned() } else { needed.join(" and ") })
    }
}
