//! From kernels to source.

use std::fmt;

use samebits_fpenv::DenormalMode;
use samebits_graph::{Kernel, Op, OpSet};
use samebits_target::{Architecture, Lowering, Registers, Target};
use samebits_types::{F32, ScalarMode};

use crate::names::Symbols;
use crate::{Error, Function, c, llvm};

/// What can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// C11, with GNU vectors where the compiler has them.
    C,
    /// LLVM IR that LLVM 19 to 22 read.
    Llvm,
    /// OpenCL C 1.2, or 2.0 for atomics.
    OpenCl,
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::C => "C",
            Self::Llvm => "LLVM IR",
            Self::OpenCl => "OpenCL C",
        })
    }
}

/// Writes kernels in one language for one target.
#[derive(Clone, Debug)]
#[must_use]
pub struct Emitter {
    pub(crate) language: Language,
    pub(crate) target: Target,
    pub(crate) lowering: Lowering,
    pub(crate) wraps: bool,
}

/// Source text, and how to call what it defines.
#[derive(Clone, Debug)]
pub struct Output {
    source: String,
    header: String,
    functions: Vec<Function>,
}

impl Output {
    /// The whole source file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// A C header for the functions of C or LLVM source.
    pub fn header(&self) -> &str {
        &self.header
    }

    /// The function of each kernel, in order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }
}

impl Emitter {
    /// An emitter with the default [`Lowering`].
    pub fn new(language: Language, target: &Target) -> Self {
        let without = |target: Target, element: ScalarMode, ops: &[Op]| {
            let kept = target.ops(element) - OpSet::of(ops);
            if target.has_type(element) { target.with_ops(element, kept) } else { target }
        };
        let mut target = target.through_compiler();
        if language != Language::Llvm {
            // C has no operator for these, and compilers find them again in what they expand to.
            target = ScalarMode::data_types().fold(target, |target, element| {
                without(target, element, &[Op::Abs, Op::CopySign, Op::Min, Op::Max])
            });
        }
        if language == Language::OpenCl {
            target = without(target, F32.into(), &[Op::Div, Op::Sqrt])
                .with_denormal_modes(&[DenormalMode::IEEE])
                .with_registers(Registers::Fixed(32));
        }
        Self { language, target, lowering: Lowering::default(), wraps: false }
    }

    /// Lowers with these choices. A target that does not list its denormal modes always flushes in
    /// software.
    pub fn with_lowering(self, lowering: Lowering) -> Self {
        Self { lowering, ..self }
    }

    /// Makes each function trust its caller to have set its [mode](Function::mode) and rounding to
    /// nearest, which saves the check. A twin, `NAME_with_mode`, is right in any mode.
    pub fn with_mode_wrappers(self, wraps: bool) -> Self {
        Self { wraps, ..self }
    }

    /// What it writes.
    pub fn language(&self) -> Language {
        self.language
    }

    /// The target, as this language reaches it.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Its choices in lowering.
    pub fn lowering(&self) -> Lowering {
        self.lowering
    }

    /// One source file with a function for each of `kernels`.
    pub fn emit(&self, kernels: &[Kernel]) -> Result<Output, Error> {
        self.emit_each(&kernels.iter().map(|kernel| (kernel, self.lowering)).collect::<Vec<_>>())
    }

    /// Like [`emit`](Self::emit), with a lowering for each kernel. So one file can have both a kernel
    /// and its mapped form.
    pub fn emit_each(&self, kernels: &[(&Kernel, Lowering)]) -> Result<Output, Error> {
        let mut symbols = Symbols::new(self.language, kernels.iter().map(|it| it.0.name()));
        let functions = kernels
            .iter()
            .map(|&(kernel, lowering)| Function::new(self, kernel, lowering, &mut symbols))
            .collect::<Result<Vec<_>, _>>()?;
        let source = match self.language {
            Language::C | Language::OpenCl => c::source(self, &functions)?,
            Language::Llvm => llvm::source(self, &functions)?,
        };
        Ok(Output { source, header: c::header(&functions), functions })
    }

    /// The CPU that the output is for, if it is for one.
    pub(crate) fn machine(&self) -> Option<Architecture> {
        let is_cpu =
            |&it: &Architecture| it != Architecture::OpenCl && self.language != Language::OpenCl;
        self.target.architecture().filter(is_cpu)
    }

    pub(crate) fn lower(&self, kernel: &Kernel, lowering: Lowering) -> Result<Kernel, Error> {
        let lowering = match self.target.denormal_modes() {
            None => lowering.with_software_flush(true),
            Some(_) => lowering,
        };
        // C has no scalable vectors. Arrays can stand in for them, but would not make a fast loop.
        if self.language == Language::C
            && self.target.registers() == Registers::Scalable
            && !kernel.uses_vscale()
        {
            return Ok(
                lowering.run(kernel, &self.target.clone().with_registers(Registers::Fixed(128)))?
            );
        }
        Ok(lowering.run(kernel, &self.target)?)
    }
}
