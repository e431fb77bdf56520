//! All that LLVM allows a function to do, as a kernel.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Location};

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
}

impl Modelling {
    /// A model for this side.
    pub fn new(role: Role) -> Self {
        Self { role, denormal: DenormalMode::IEEE, optional_flush: false }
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
}

impl Model {
    /// It takes the function's arguments, and then for each choice the `bool` lanes that take the
    /// second result. It gives, in order:
    ///
    /// 1. each of the function's results;
    /// 2. for each of those, the lanes that are poison;
    /// 3. for each of those, the bits that may be anything, as an integer of its width;
    /// 4. whether the call has undefined behaviour;
    /// 5. for each choice, the lanes in which its two results differed. That depends only on the
    ///    choices before it.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// Its choices, in order.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }
}
