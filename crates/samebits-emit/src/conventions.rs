//! What the preparation of a kernel must know of a language.

use samebits_graph::{Op, OpSet};
use samebits_target::{Architecture, Bug, Target};
use samebits_types::ScalarMode;

/// What a language can express. Start from [`new`](Self::new), and change the fields that differ.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Conventions {
    /// What messages call it.
    pub name: &'static str,
    /// Takes from a target what the language cannot reach. Lowering then leaves none of that.
    pub restrict: fn(Target) -> Target,
    /// Whether a function may not have this name, beyond the names of C and its library.
    pub reserves: fn(&str) -> bool,
    /// Whether its code runs on the target's CPU, rather than on a device with a compiler of its own.
    /// Only then does a function return a value, keep exception flags and take private pointers.
    pub runs_on_cpu: bool,
    /// Whether it has vector types of every length, scalable ones too.
    pub has_vectors: bool,
    /// Whether its writer keeps subroutines apart. For any other, they are inlined.
    pub(crate) has_calls: bool,
}

impl Conventions {
    /// A language for the CPU that has every op of its target, and vectors only as arrays.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            restrict: |it| it,
            reserves: |_| false,
            runs_on_cpu: true,
            has_vectors: false,
            has_calls: false,
        }
    }
}

/// A language and a target.
#[derive(Clone, Debug)]
pub struct Platform {
    pub(crate) conventions: Conventions,
    target: Target,
}

impl Platform {
    pub(crate) fn new(conventions: Conventions, target: &Target) -> Self {
        let lacking = if conventions.has_calls { OpSet::empty() } else { Op::Call.into() };
        let target = target.through_compiler().without(ScalarMode::data_types(), lacking);
        let has_f16c = target.architecture().is_some_and(|cpu| cpu.has("f16c"));
        let target =
            target.with_half_casts(has_f16c && conventions.has_calls && conventions.runs_on_cpu);
        Self { conventions, target: (conventions.restrict)(target) }
    }

    /// The target, as the language reaches it.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The CPU that the output is for. With none, it must be right on any.
    pub fn cpu(&self) -> Option<&Architecture> {
        self.target.architecture().filter(|it| self.conventions.runs_on_cpu && !it.is_opencl())
    }

    /// Whether the CPU is known to have this feature, such as `avx2`.
    pub fn has(&self, feature: &str) -> bool {
        self.cpu().is_some_and(|cpu| cpu.has(feature))
    }

    /// Whether the CPU is known, and its tools have `bug`.
    pub fn has_bug(&self, bug: Bug) -> bool {
        self.cpu().is_some_and(|cpu| cpu.bugs.contains(&bug))
    }

    /// Whether the output may be built for a CPU whose tools have `bug`.
    pub fn may_have_bug(&self, bug: Bug) -> bool {
        self.cpu().is_none() || self.has_bug(bug)
    }
}
