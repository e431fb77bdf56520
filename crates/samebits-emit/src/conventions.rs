//! What the preparation of a kernel must know of a language.

use samebits_graph::{Kernel, Node, Op, OpSet};
use samebits_target::{Architecture, Bug, Target};
use samebits_types::ScalarMode;

use crate::Error;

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
    /// Whether its code may be called in another float mode than the default, and can keep exception flags.
    pub(crate) has_float_modes: bool,
    /// Whether a caller who breaks a declared bound must still not cause an access outside an array.
    pub(crate) is_memory_safe: bool,
    /// Whether a mapped function comes with the function of one element or row.
    pub(crate) keeps_unmapped: bool,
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
            has_float_modes: true,
            is_memory_safe: false,
            keeps_unmapped: false,
        }
    }
}

/// A language and a target.
#[derive(Clone, Debug)]
pub struct Platform {
    pub(crate) conventions: Conventions,
    target: Target,
    /// Machines for which the output has code of its own, the best first.
    pub(crate) variants: Vec<Variant>,
    /// Whether the output chooses among them by itself, with `target` for any other machine.
    pub(crate) runs_anywhere: bool,
    pub(crate) exports_to_c: bool,
    pub(crate) threads: usize,
}

/// A machine that some kinds of kernel are also lowered for.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub platform: Platform,
    pub takes_scalars: bool,
    pub takes_vectors: bool,
}

impl Platform {
    pub(crate) fn new(conventions: Conventions, target: &Target) -> Self {
        let lacking = if conventions.has_calls { OpSet::empty() } else { Op::Call.into() };
        let target = target.through_compiler().without(ScalarMode::data_types(), lacking);
        let has_f16c = target.architecture().is_some_and(|cpu| cpu.has("f16c"));
        let target =
            target.with_half_casts(has_f16c && conventions.has_calls && conventions.runs_on_cpu);
        let target = (conventions.restrict)(target);
        Self {
            conventions,
            target,
            variants: Vec::new(),
            runs_anywhere: false,
            exports_to_c: false,
            threads: 1,
        }
    }

    /// The target, as the language reaches it.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The function that stands for one lane of `node`, if that is an instruction of the target's own. It takes and gives
    /// scalars of the node's type, and the user defines it.
    pub fn hook(&self, node: &Node) -> Option<String> {
        let format = node.ty().element().float()?;
        Some(self.target.instruction(node.op(), format)?.hook_name(node.op(), format))
    }

    /// The CPU that the output is for. With none, it must be right on any.
    pub fn cpu(&self) -> Option<&Architecture> {
        self.target.architecture().filter(|it| self.conventions.runs_on_cpu && !it.is_device())
    }

    /// Whether the output may be called in another float mode than the default, and has exception flags.
    pub fn has_float_modes(&self) -> bool {
        self.conventions.has_float_modes
            && self.target.architecture().is_none_or(|it| it.has_float_modes)
    }

    /// Fails for `kernel` if the target is a device, which this language for CPUs cannot reach.
    pub(crate) fn refuse_device(&self, kernel: Option<&Kernel>) -> Result<(), Error> {
        let device = self.target.architecture().filter(|it| it.is_device());
        device.zip(kernel).map_or(Ok(()), |(device, kernel)| {
            let own = if device.is_opencl() {
                "an OpenCL device takes OpenCL C"
            } else {
                "an NVIDIA GPU takes CUDA"
            };
            Err(Error::unsupported(kernel, format!("{own}, not {}", self.conventions.name)))
        })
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
