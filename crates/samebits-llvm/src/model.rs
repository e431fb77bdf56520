//! All that LLVM allows a function to do, as a kernel.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Location};

use crate::Output;
use crate::fast_math::Instructions;

/// The side of a rewrite that a function is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// What was there before. Its model allows at least all that LLVM does.
    Original,
    /// What replaces it. Its model does only what LLVM allows.
    Replacement,
}

/// Which [`Model`] to make.
#[derive(Clone, Copy, Debug)]
pub struct Modelling {
    pub(super) role: Role,
    pub(super) denormal: DenormalMode,
    pub(super) optional_flush: bool,
    pub(super) has_states: bool,
    pub(super) has_seed: bool,
    pub(super) has_quiet_nans: bool,
    pub(super) is_rewritten: bool,
    pub(super) locates_undefined: bool,
}

impl Modelling {
    /// A model for this side.
    pub fn new(role: Role) -> Self {
        Self {
            role,
            denormal: DenormalMode::IEEE,
            optional_flush: false,
            has_states: false,
            has_seed: false,
            has_quiet_nans: false,
            is_rewritten: false,
            locates_undefined: false,
        }
    }

    /// Sets what `dynamic` stands for. The default is `ieee,ieee`.
    #[must_use]
    pub fn with_denormal(self, denormal: DenormalMode) -> Self {
        Self { denormal, ..self }
    }

    /// Makes flushing each result a [`Choice`], as it is in LLVM. By default it is exact.
    #[must_use]
    pub fn with_optional_flush(self, optional_flush: bool) -> Self {
        Self { optional_flush, ..self }
    }

    /// Gives the model a `u8` parameter for each argument, with the [`ArgumentState`] of each lane.
    /// In an original its bounds say which states the argument may be in.
    #[must_use]
    pub fn with_argument_states(self, has_states: bool) -> Self {
        Self { has_states, ..self }
    }

    /// Gives a replacement's model a `u32` parameter, from which it draws its `undef` values, its
    /// frozen poison and the bits of its NaNs. By default each has one fixed value.
    #[must_use]
    pub fn with_seed(self, has_seed: bool) -> Self {
        Self { has_seed: has_seed && self.role == Role::Replacement, ..self }
    }

    /// Draws only quiet NaNs, as hardware does. LLVM may also pass a signalling operand on.
    #[must_use]
    pub fn with_quiet_nans(self, has_quiet_nans: bool) -> Self {
        Self { has_quiet_nans, ..self }
    }

    /// Leaves out what rewriting changes. In an original, each result that [may be rewritten](crate::Function::may_be_rewritten)
    /// is poison. A replacement is not held to `nnan`, `ninf`, `nsz` or `nofpclass`.
    #[must_use]
    pub fn with_rewriting(self, is_rewritten: bool) -> Self {
        Self { is_rewritten, ..self }
    }

    /// Gives the model one more result, a `u32`: the line that first has undefined behaviour, or 0.
    #[must_use]
    pub fn with_undefined_line(self, locates_undefined: bool) -> Self {
        Self { locates_undefined, ..self }
    }
}

/// What a caller passes in one lane of an argument. Only the first is allowed for `noundef`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentState {
    /// The value that is given.
    Defined = 0,
    /// Poison.
    Poison = 1,
    /// `undef`.
    Undef = 2,
}

/// An instruction that may give either of two results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(super) location: Location,
    pub(super) effect: &'static str,
}

/// Says what taking the second result does.
impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {} {}", self.location.line, self.effect)
    }
}

/// A function with its poison, its undefined behaviour and its choices made explicit.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) kernel: Kernel,
    pub(super) choices: Vec<Choice>,
    pub(super) outputs: Vec<Output>,
    pub(super) instructions: Instructions,
    pub(super) may_be_rewritten: Vec<bool>,
}

impl Model {
    /// It takes the function's arguments, then their [states](Modelling::with_argument_states) and a
    /// [seed](Modelling::with_seed) if those were asked for, and then for each choice the `bool`
    /// lanes that take the second result. It gives, in order:
    ///
    /// 1. each of the function's results;
    /// 2. for each of those, the lanes that are poison;
    /// 3. for each of those, the bits that may be anything, as an integer of its width;
    /// 4. whether the call has undefined behaviour;
    /// 5. for each choice, the lanes in which its two results differed. That depends only on the
    ///    choices before it;
    /// 6. for each of the function's results, the bits of a NaN that may be otherwise as long as it
    ///    stays a NaN;
    /// 7. whether a loop was left unfinished before any undefined behaviour, so that the rest means nothing. An original counts that as undefined.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Its choices, in order.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }
}
