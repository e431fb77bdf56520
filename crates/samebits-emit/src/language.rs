//! The built-in languages.

use std::fmt;

use samebits_target::Target;

use crate::{Conventions, Error, Function, Platform, Writer, c, cuda, llvm, opencl, rust};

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
    /// Stable Rust that needs only `core`.
    Rust,
    /// CUDA C++, for nvcc and NVRTC.
    Cuda,
}

impl Language {
    /// The language of a device, and C for a CPU.
    pub fn default_for(target: &Target) -> Self {
        match target.architecture() {
            Some(it) if it.is_opencl() => Self::OpenCl,
            Some(it) if it.is_cuda() => Self::Cuda,
            _ => Self::C,
        }
    }

    fn writer(self) -> &'static dyn Writer {
        match self {
            Self::C => &c::C,
            Self::Llvm => &llvm::Llvm,
            Self::OpenCl => &opencl::OpenCl,
            Self::Rust => &rust::Rust,
            Self::Cuda => &cuda::Cuda,
        }
    }
}

impl Writer for Language {
    fn conventions(&self) -> Conventions {
        self.writer().conventions()
    }

    fn source(&self, platform: &Platform, functions: &[Function]) -> Result<String, Error> {
        self.writer().source(platform, functions)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.conventions().name)
    }
}
